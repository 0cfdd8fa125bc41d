//! `metav1.Time` and `metav1.MicroTime`, read as Go's `time.Parse` does and written in UTC.
//!
//! Date libraries differ from Go in the spellings and years that they accept, so this does its own sums.

use std::time::{Duration, SystemTime};

use super::number::write_integer;
use super::{digits_value, split_digits};

const DAY: i64 = 86_400;
const NANOS_IN_SECOND: i64 = 1_000_000_000;
/// The calendar repeats every 400 years.
const DAYS_IN_ERA: i64 = 146_097;
/// From 1 March of year 0, which starts an era, to 1 January 1970.
const DAYS_TO_EPOCH: i64 = 719_468;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Precision {
    Seconds,
    Microseconds,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Instant {
    pub seconds: i64,
    pub nanos: u32,
}

impl Instant {
    /// Go's zero time, the start of year 1: `null` in JSON and an empty message in protobuf.
    pub(crate) const ZERO: Self = Self { seconds: -62_135_596_800, nanos: 0 };

    /// Cuts `nanos` to microseconds, and carries what is outside of a second.
    pub(crate) fn with_micros(seconds: i64, nanos: i32) -> Self {
        let nanos = i64::from(nanos - nanos % 1000);
        let seconds = seconds.saturating_add(nanos.div_euclid(NANOS_IN_SECOND));
        Self { seconds, nanos: nanos.rem_euclid(NANOS_IN_SECOND) as u32 }
    }
}

pub(crate) fn parse(text: &[u8], precision: Precision) -> Option<Instant> {
    let (&[y0, y1, y2, y3, b'-', m0, m1, b'-', d0, d1, b'T'], rest) = text.split_first_chunk()? else {
        return parse_far(text, precision);
    };
    let (hour, rest) = match *rest {
        [only, b':', ref rest @ ..] => (pair(b'0', only)?, rest),
        [tens, ones, b':', ref rest @ ..] => (pair(tens, ones)?, rest),
        _ => return None,
    };
    let (&[n0, n1, b':', s0, s1], rest) = rest.split_first_chunk()? else { return None };
    let (year, month, day) = (pair(y0, y1)? * 100 + pair(y2, y3)?, pair(m0, m1)?, pair(d0, d1)?);
    let (minute, second) = (pair(n0, n1)?, pair(s0, s1)?);
    if !(1..=days_in_month(year, month)).contains(&day) || hour > 23 || minute > 59 || second > 59 {
        return None;
    }
    let (nanos, zone) = fraction(rest, precision)?;
    let local = days_from_date(year, month, day) * DAY + hour * 3600 + minute * 60 + second;
    Some(Instant { seconds: local - zone_offset(zone)?, nanos })
}

/// A time before year 0 or after 9999, exactly as [`write`] spells it. Go takes such times from protobuf and
/// through a zone's offset, and then cannot read its own JSON. Here an object that was stored stays writable.
#[cold]
fn parse_far(text: &[u8], precision: Precision) -> Option<Instant> {
    let text = str::from_utf8(text).ok()?;
    let (year, rest) = text.split_at(text.get(1..)?.find('-')? + 1);
    let year: i64 = year.parse().ok()?;
    if (0..=9999).contains(&year) {
        return None;
    }
    let in_first_era = parse(format!("{:04}{rest}", year.rem_euclid(400)).as_bytes(), precision)?;
    let eras = i128::from(year.div_euclid(400)) * i128::from(DAYS_IN_ERA * DAY);
    let instant =
        Instant { seconds: (eras + i128::from(in_first_era.seconds)).try_into().ok()?, ..in_first_era };
    let mut written = Vec::new();
    write(&mut written, instant, precision);
    (written == text.as_bytes()).then_some(instant)
}

#[inline]
fn pair(tens: u8, ones: u8) -> Option<i64> {
    (tens.is_ascii_digit() && ones.is_ascii_digit()).then(|| i64::from((tens - b'0') * 10 + (ones - b'0')))
}

/// A Time takes any number of decimals, of which nine count; a MicroTime needs exactly six.
fn fraction(text: &[u8], precision: Precision) -> Option<(u32, &[u8])> {
    let (digits, rest) = match text {
        [b'.' | b',', b'0'..=b'9', ..] => split_digits(&text[1..]),
        _ => (&[][..], text),
    };
    if precision == Precision::Microseconds && digits.len() != 6 {
        return None;
    }
    let digits = &digits[..digits.len().min(9)];
    Some((digits_value(digits)? as u32 * 10_u32.pow(9 - digits.len() as u32), rest))
}

fn zone_offset(zone: &[u8]) -> Option<i64> {
    let [sign @ (b'+' | b'-'), h0, h1, b':', m0, m1] = *zone else { return (zone == b"Z").then_some(0) };
    let (hours, minutes) = (pair(h0, h1)?, pair(m0, m1)?);
    // Go allows one more of each than RFC 3339.
    (hours <= 24 && minutes <= 60)
        .then_some((hours * 3600 + minutes * 60) * if sign == b'-' { -1 } else { 1 })
}

fn days_in_month(year: i64, month: i64) -> i64 {
    match month {
        2 => 28 + i64::from(year % 4 == 0 && (year % 100 != 0 || year % 400 == 0)),
        4 | 6 | 9 | 11 => 30,
        1..=12 => 31,
        _ => 0,
    }
}

/// Howard Hinnant's `days_from_civil`. Years start in March, so that the leap day comes last.
fn days_from_date(year: i64, month: i64, day: i64) -> i64 {
    let (year, month) = if month > 2 { (year, month - 3) } else { (year - 1, month + 9) };
    let (era, year) = (year.div_euclid(400), year.rem_euclid(400));
    era * DAYS_IN_ERA + year * 365 + year / 4 - year / 100 + (153 * month + 2) / 5 + day - 1 - DAYS_TO_EPOCH
}

/// The inverse of [`days_from_date`].
fn date_from_days(days: i64) -> (i64, u32, u32) {
    let days = days + DAYS_TO_EPOCH;
    let (era, day) = (days.div_euclid(DAYS_IN_ERA), days.rem_euclid(DAYS_IN_ERA) as u32);
    let year = (day - day / 1460 + day / 36_524 - day / 146_096) / 365;
    let day = day - (365 * year + year / 4 - year / 100);
    let month = (5 * day + 2) / 153;
    let (year, day) = (era * 400 + i64::from(year), day - (153 * month + 2) / 5 + 1);
    if month < 10 { (year, month + 3, day) } else { (year + 1, month - 9, day) }
}

/// RFC 3339, in whole seconds.
#[cfg(feature = "patch")]
pub(crate) fn format(seconds: i64) -> String {
    let mut text = Vec::new();
    write(&mut text, Instant { seconds, nanos: 0 }, Precision::Seconds);
    String::from_utf8_lossy(&text).into_owned()
}

pub(crate) fn write(out: &mut Vec<u8>, instant: Instant, precision: Precision) {
    let (year, month, day) = date_from_days(instant.seconds.div_euclid(DAY));
    let second = instant.seconds.rem_euclid(DAY) as u32;
    if year < 0 {
        out.push(b'-');
    }
    if year.abs() > 9999 {
        write_integer(out, year.abs() / 10_000);
    }
    let year = (year.abs() % 10_000) as u32;
    let mut text = *b"0000-00-00T00:00:00";
    let date = [(0, year / 100), (2, year % 100), (5, month), (8, day)];
    for (at, value) in
        date.into_iter().chain([(11, second / 3600), (14, second / 60 % 60), (17, second % 60)])
    {
        text[at] += (value / 10) as u8;
        text[at + 1] += (value % 10) as u8;
    }
    out.extend_from_slice(&text);
    if precision == Precision::Microseconds {
        out.push(b'.');
        out.extend((3..9).rev().map(|power| b'0' + (instant.nanos / 10_u32.pow(power) % 10) as u8));
    }
    out.push(b'Z');
}

/// `None` if the platform has no such time.
pub(crate) fn to_system_time(seconds: i64) -> Option<SystemTime> {
    let shift = if seconds < 0 { SystemTime::checked_sub } else { SystemTime::checked_add };
    shift(&SystemTime::UNIX_EPOCH, Duration::from_secs(seconds.unsigned_abs()))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::Precision::{Microseconds, Seconds};
    use super::*;
    use crate::testing::seeded;

    fn written(instant: Instant, precision: Precision) -> String {
        let mut out = Vec::new();
        write(&mut out, instant, precision);
        String::from_utf8(out).unwrap()
    }

    fn respelled(text: &str, precision: Precision) -> Option<String> {
        parse(text.as_bytes(), precision).map(|instant| written(instant, precision))
    }

    proptest! {
        #![proptest_config(seeded(2000))]

        #[test]
        fn dates_equal_jiffs(seconds in -62_167_219_200..253_402_207_200_i64, micros in 0..1_000_000_u32) {
            let instant = Instant { seconds, nanos: micros * 1000 };
            let expected = jiff::Timestamp::from_microsecond(seconds * 1_000_000 + i64::from(micros)).unwrap();
            let expected = format!("{expected:.6}");
            prop_assert_eq!(parse(expected.as_bytes(), Microseconds), Some(instant));
            prop_assert_eq!(written(instant, Microseconds), expected);
        }
    }

    #[test]
    fn takes_gos_spellings_to_utc() {
        for (text, expected) in [
            ("2026-01-02T03:04:05.9999999999Z", "2026-01-02T03:04:05Z"),
            ("2026-01-02T3:04:05,5+05:30", "2026-01-01T21:34:05Z"),
            ("2024-02-29T23:00:00-24:60", "2024-03-02T00:00:00Z"),
            ("9999-12-31T23:59:59-01:00", "10000-01-01T00:59:59Z"),
            ("0000-01-01T00:00:00+01:00", "-0001-12-31T23:00:00Z"),
        ] {
            assert_eq!(respelled(text, Seconds).as_deref(), Some(expected));
        }
    }

    #[test]
    fn refuses_what_go_refuses() {
        for rest in
            ["t03:04:05Z", " 03:04:05Z", "T03:04:05z", "T03:04:05", "T24:00:00Z", "T03:04:60Z", "T03:04:05.Z"]
        {
            assert_eq!(respelled(&format!("2026-01-02{rest}"), Seconds), None, "{rest}");
        }
        for text in ["", "2100-02-29T00:00:00Z", "2026-13-01T00:00:00Z", "2026-01-02T03:04:05+0100"] {
            assert_eq!(respelled(text, Seconds), None, "{text}");
        }
        for decimals in ["", ".123", ".1234567"] {
            assert_eq!(respelled(&format!("2026-01-02T03:04:05{decimals}Z"), Microseconds), None);
        }
    }

    #[test]
    fn writes_any_instant_that_protobuf_can_hold() {
        assert_eq!(written(Instant::with_micros(1, -1999), Microseconds), "1970-01-01T00:00:00.999999Z");
        assert_eq!(
            written(Instant::with_micros(i64::MAX, i32::MAX), Seconds),
            "292277026596-12-04T15:30:07Z"
        );
        assert_eq!(written(Instant::with_micros(i64::MIN, 0), Seconds), "-292277022657-01-27T08:29:52Z");
    }
}
