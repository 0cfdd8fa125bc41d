//! `resource.Quantity`: what `ParseQuantity` followed by `String` gives.

use super::number::write_integer;
use super::{digits_value, split_decimal, split_digits, split_sign};

/// From 10^-9 to 10^18, in steps of a thousand.
const DECIMAL_SUFFIXES: [&str; 10] = ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"];
const BINARY_SUFFIXES: [&str; 7] = ["", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];
/// The power of ten to which a big decimal is rounded.
pub(crate) const NANO: i64 = -9;
const EXA: i64 = 18;

#[derive(Clone, Copy)]
enum Suffix {
    /// A power of ten, as a letter.
    Decimal(i64),
    /// A power of ten, as in `e3`.
    Exponent(i64),
    /// A power of 1024.
    Binary(usize),
}

struct Spelling<'a> {
    negative: bool,
    /// Without leading zeros.
    whole: &'a [u8],
    fraction: &'a [u8],
    has_digits: bool,
    suffix: Suffix,
}

/// `digits` times ten to the `exponent`, with no zero at either end of the ASCII digits.
struct Decimal {
    digits: Vec<u8>,
    exponent: i64,
}

/// The value of a quantity: ASCII `digits`, with no zero at either end, times ten to the `exponent`.
#[cfg(feature = "patch")]
#[derive(Clone)]
pub(crate) struct Amount {
    pub is_negative: bool,
    pub digits: Vec<u8>,
    pub exponent: i64,
    /// If Go holds it in an `int64`, the power of ten that this counts.
    pub scale: Option<i64>,
}

#[cfg(feature = "patch")]
impl Amount {
    pub(crate) fn new(is_negative: bool, digits: Vec<u8>, exponent: i64, scale: Option<i64>) -> Self {
        let mut decimal = Decimal { digits, exponent };
        decimal.trim();
        Self { is_negative, digits: decimal.digits, exponent: decimal.exponent, scale }
    }
}

#[cfg(feature = "patch")]
pub(crate) fn parse(text: &[u8]) -> Option<Amount> {
    let spelling = Spelling::parse(text).filter(|spelling| spelling.is_small() || spelling.has_digits)?;
    let Decimal { digits, exponent } = spelling.amount();
    let scale = match spelling.suffix {
        Suffix::Decimal(power) | Suffix::Exponent(power) => power - spelling.fraction.len() as i64,
        Suffix::Binary(_) => {
            let cap = i64::MAX.to_string().into_bytes();
            if !digits.is_empty() && (digits.len() as i64 + exponent, &digits) > (cap.len() as i64, &cap) {
                return Some(Amount::new(spelling.negative, cap, 0, None));
            }
            0
        }
    };
    Some(Amount::new(spelling.negative, digits, exponent, spelling.is_small().then_some(scale)))
}

/// Appends the canonical form, which needs no escapes in JSON, or says that `text` is no quantity.
#[inline]
pub(crate) fn write_canonical(out: &mut Vec<u8>, text: &[u8]) -> Option<()> {
    if is_plainly_canonical(text) {
        out.extend_from_slice(text);
        return Some(());
    }
    write_any(out, text)
}

/// The amount of a quantity such as `500m` or `2Gi` in billionths, or `None` if `text` is no quantity. An amount
/// that is too large gives the largest that fits.
#[cfg(feature = "patch")]
pub fn quantity_in_nanos(text: &str) -> Option<i128> {
    let spelling = Spelling::parse(text.as_bytes())?;
    let Decimal { digits, exponent } = spelling.amount();
    let mut nanos = 0_i128;
    for digit in digits {
        nanos = nanos.saturating_mul(10).saturating_add((digit - b'0').into());
    }
    let scale = 10_i128.saturating_pow(u32::try_from(exponent - NANO).unwrap_or(u32::MAX));
    nanos = nanos.saturating_mul(scale);
    Some(if spelling.negative { -nanos } else { nanos })
}

/// The usual case: up to three digits and a suffix that cannot overflow.
#[inline]
fn is_plainly_canonical(text: &[u8]) -> bool {
    matches!(
        split_digits(text),
        (
            [b'1'..=b'9'] | [b'1'..=b'9', _] | [b'1'..=b'9', _, _],
            b"" | b"m" | b"k" | b"M" | b"G" | b"Ki" | b"Mi" | b"Gi"
        ) | (b"0", b"")
    )
}

fn write_any(out: &mut Vec<u8>, text: &[u8]) -> Option<()> {
    let spelling = Spelling::parse(text)?;
    let is_small = spelling.is_small();
    if is_small && spelling.passes_for_canonical() {
        out.extend_from_slice(text);
        return Some(());
    }
    if !is_small && !spelling.has_digits {
        return None;
    }
    let amount = spelling.amount();
    if amount.digits.is_empty() {
        out.push(b'0');
        return Some(());
    }
    if spelling.negative {
        out.push(b'-');
    }
    match spelling.suffix {
        Suffix::Decimal(_) => amount.write_with_letter(out),
        Suffix::Exponent(_) => amount.write_with_exponent(out),
        Suffix::Binary(_) => amount.write_binary(out),
    }
    Some(())
}

impl Suffix {
    fn parse(text: &[u8]) -> Option<Self> {
        let among = |names: &[&str]| names.iter().position(|name| name.as_bytes() == text);
        if let Some(index) = among(&DECIMAL_SUFFIXES) {
            return Some(Self::Decimal(NANO + 3 * index as i64));
        }
        among(&BINARY_SUFFIXES).map(Self::Binary).or_else(|| {
            let [b'e' | b'E', power @ ..] = text else { return None };
            Some(Self::Exponent(str::from_utf8(power).ok()?.parse::<i32>().ok()?.into()))
        })
    }
}

impl<'a> Spelling<'a> {
    fn parse(text: &'a [u8]) -> Option<Self> {
        let (negative, rest) = split_sign(text);
        let (whole, fraction, suffix) = split_decimal(rest);
        let has_digits = !whole.is_empty() || !fraction.is_empty();
        let whole = &whole[whole.iter().take_while(|&&digit| digit == b'0').count()..];
        let suffix = Suffix::parse(suffix).filter(|_| !text.is_empty())?;
        Some(Self { negative, whole, fraction, has_digits, suffix })
    }

    /// Whether Go parses it into an `int64` rather than a big decimal.
    fn is_small(&self) -> bool {
        let (whole, fraction) = (self.whole.len().max(1), self.fraction.len());
        match self.suffix {
            Suffix::Binary(power) => fraction == 0 && whole + 3 * power <= 14,
            Suffix::Decimal(power) | Suffix::Exponent(power) => {
                whole + fraction <= 18 && power - fraction as i64 >= NANO
            }
        }
    }

    /// Go keeps the text of a small quantity that passes this test, even `+1`, `01` or `1.500`.
    fn passes_for_canonical(&self) -> bool {
        match self.suffix {
            Suffix::Binary(_) => digits_value(self.whole).is_some_and(|value| value % 8 != 0),
            Suffix::Decimal(power) | Suffix::Exponent(power) => {
                let digits = self.whole.iter().chain(self.fraction);
                !self.whole.is_empty()
                    && (power - self.fraction.len() as i64) % 3 == 0
                    && !digits.rev().take(3).eq(b"000")
            }
        }
    }

    /// The magnitude, rounded up to billionths.
    fn amount(&self) -> Decimal {
        let digits = [self.whole, self.fraction].concat();
        let mut amount = Decimal { digits, exponent: -(self.fraction.len() as i64) };
        match self.suffix {
            Suffix::Binary(power) => amount.multiply_and_add(1 << (10 * power), 0),
            Suffix::Decimal(power) | Suffix::Exponent(power) => amount.exponent += power,
        }
        amount.trim();
        if amount.exponent < NANO && !amount.digits.is_empty() {
            let excess = usize::try_from(NANO - amount.exponent).unwrap_or(usize::MAX);
            amount.digits.truncate(amount.digits.len().saturating_sub(excess));
            amount.exponent = NANO;
            amount.multiply_and_add(1, 1);
            amount.trim();
        }
        amount
    }
}

impl Decimal {
    /// `factor` is at most 2^60, so ten times it fits.
    fn multiply_and_add(&mut self, factor: u64, mut carry: u64) {
        for digit in self.digits.iter_mut().rev() {
            carry += u64::from(*digit - b'0') * factor;
            *digit = b'0' + (carry % 10) as u8;
            carry /= 10;
        }
        self.digits.splice(..0, itoa::Buffer::new().format(carry).bytes());
    }

    fn trim(&mut self) {
        while self.digits.pop_if(|digit| *digit == b'0').is_some() {
            self.exponent += 1;
        }
        self.digits.drain(..self.digits.iter().take_while(|&&digit| digit == b'0').count());
    }

    fn write_scaled(&self, out: &mut Vec<u8>, exponent: i64) {
        out.extend_from_slice(&self.digits);
        out.extend((exponent..self.exponent).map(|_| b'0'));
    }

    fn write_with_letter(&self, out: &mut Vec<u8>) {
        // Past the last letter Go drops the exponent, so that `1000E` becomes `1`. This keeps the value.
        let exponent = (self.exponent - self.exponent.rem_euclid(3)).min(EXA);
        self.write_scaled(out, exponent);
        out.extend_from_slice(DECIMAL_SUFFIXES[((exponent - NANO) / 3) as usize].as_bytes());
    }

    fn write_with_exponent(&self, out: &mut Vec<u8>) {
        let exponent = self.exponent - self.exponent.rem_euclid(3);
        self.write_scaled(out, exponent);
        if exponent != 0 {
            out.push(b'e');
            write_integer(out, exponent);
        }
    }

    fn write_binary(&self, out: &mut Vec<u8>) {
        const CAP: u64 = i64::MAX as u64;
        let whole_length = usize::try_from(self.digits.len() as i64 + self.exponent).unwrap_or(0);
        let whole: Vec<_> =
            self.digits.iter().chain(std::iter::repeat(&b'0')).take(whole_length).copied().collect();
        let value = digits_value(&whole).map_or(CAP, |value| value.min(CAP));
        if value < 1024 || (self.exponent < 0 && value < CAP) {
            return self.write_with_letter(out);
        }
        let power = value.trailing_zeros() / 10;
        write_integer(out, value >> (10 * power));
        out.extend_from_slice(BINARY_SUFFIXES[power as usize].as_bytes());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn canonical(text: &str) -> Option<String> {
        let mut out = Vec::new();
        write_canonical(&mut out, text.as_bytes()).map(|()| String::from_utf8(out).unwrap())
    }

    #[test]
    fn spellings_come_out_as_kube_apiserver_returns_them() {
        let cases = "0.5=500m 1000m=1 1000=1k 1.5=1500m 100.0=100 .5k=500 -0=0 0Gi=0 m=0 .=0 +=0 1.G=1.G +1=+1 \
            01=01 1.500=1.500 1E3=1E3 1e4=10e3 10e-1=1 1e-10=1e-9 0.1n=1n -0.9999999999=-1 1e300=1e300 1E=1E \
            1024Mi=1Gi 1.5Gi=1536Mi 0.5Ki=512 0.9765625Ki=1k 1.1Ki=1126400m 0.0001Ki=102400u 1000Ki=1000Ki \
            8Ei=9223372036854775807 -9Ei=-9223372036854775807 7Ei=7Ei 12345678901234567890=12345678901234567890";
        for (text, expected) in cases.split(' ').map(|case| case.split_once('=').unwrap()) {
            assert_eq!(canonical(text).as_deref(), Some(expected), "{text}");
        }
    }

    #[test]
    fn keeps_the_value_past_the_last_letter() {
        assert_eq!(canonical("1000000000000000000000").unwrap(), "1000E");
    }

    #[test]
    fn refuses_what_is_no_quantity() {
        for text in
            ["", "1K", "1ki", "1 m", "1e", "1e1.5", "1.2.3", "--1", "Ei", "e-10", "0x1", "1e4294967296"]
        {
            assert_eq!(canonical(text), None, "{text}");
        }
    }

    #[test]
    fn the_shortcut_agrees_with_the_whole_calculation() {
        for suffix in DECIMAL_SUFFIXES.iter().chain(&BINARY_SUFFIXES) {
            for text in (0..1100).map(|number| format!("{number}{suffix}")) {
                let mut expected = Vec::new();
                write_any(&mut expected, text.as_bytes()).unwrap();
                assert_eq!(canonical(&text).unwrap().as_bytes(), expected);
            }
        }
    }
}
