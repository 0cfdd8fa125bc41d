//! Recognises the layouts of go-yaml's `parseTimestamp`, as leniently as Go's `time.Parse`.

/// Whether go-yaml would take the plain scalar for a date or a time.
pub(super) fn is_timestamp(text: &[u8]) -> bool {
    text.get(4) == Some(&b'-') && matches!(Rest(text).timestamp(), Some(Rest([])))
}

struct Rest<'a>(&'a [u8]);

impl Rest<'_> {
    fn timestamp(mut self) -> Option<Self> {
        self.date()?;
        if self.skip(b"Tt").is_some() {
            self.time()?;
            self.zone()?;
        } else if self.skip(b" ").is_some() {
            while self.skip(b" ").is_some() {}
            self.time()?;
        }
        Some(self)
    }

    fn date(&mut self) -> Option<()> {
        let year = self.number(4, 4, 9999)?;
        self.skip(b"-")?;
        let month = self.number(1, 2, 12)?;
        self.skip(b"-")?;
        let day = self.number(1, 2, 31)?;
        jiff::civil::Date::new(year, month as i8, day as i8).ok().map(drop)
    }

    fn time(&mut self) -> Option<()> {
        self.number(1, 2, 23)?;
        for _ in 0..2 {
            self.skip(b":")?;
            self.number(1, 2, 59)?;
        }
        if self.skip(b".,").is_some() {
            self.skip(b"0123456789")?;
            while self.skip(b"0123456789").is_some() {}
        }
        Some(())
    }

    fn zone(&mut self) -> Option<()> {
        if self.skip(b"Z").is_none() {
            self.skip(b"+-")?;
            self.number(2, 2, 24)?;
            self.skip(b":")?;
            self.number(2, 2, 60)?;
        }
        Some(())
    }

    #[inline]
    fn skip(&mut self, any_of: &[u8]) -> Option<()> {
        let (first, rest) = self.0.split_first()?;
        any_of.iter().any(|byte| byte == first).then(|| self.0 = rest)
    }

    #[inline]
    fn number(&mut self, min_digits: usize, max_digits: usize, max: i16) -> Option<i16> {
        let digits = self.0.iter().take(max_digits).take_while(|byte| byte.is_ascii_digit());
        let (value, len) =
            digits.fold((0, 0), |(value, len), digit| (value * 10 + i16::from(digit - b'0'), len + 1));
        self.0 = &self.0[len..];
        (len >= min_digits && value <= max).then_some(value)
    }
}
