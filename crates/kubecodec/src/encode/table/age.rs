//! Ages as kubectl shows them (`duration.HumanDuration`).

use std::fmt;
use std::time::SystemTime;

use jiff::civil::DateTime;
use jiff::{SignedDuration, Timestamp};

const SECOND: Unit = Unit { seconds: 1, letter: 's' };
const MINUTE: Unit = Unit { seconds: 60, letter: 'm' };
const HOUR: Unit = Unit { seconds: 3600, letter: 'h' };
const DAY: Unit = Unit { seconds: 86_400, letter: 'd' };
const YEAR: Unit = Unit { seconds: 365 * 86_400, letter: 'y' };

/// Ages below the bound are written in the first unit, with the remainder in the second.
const BANDS: [(i64, Unit, Option<Unit>); 8] = [
    (2 * MINUTE.seconds, SECOND, None),
    (10 * MINUTE.seconds, MINUTE, Some(SECOND)),
    (3 * HOUR.seconds, MINUTE, None),
    (8 * HOUR.seconds, HOUR, Some(MINUTE)),
    (2 * DAY.seconds, HOUR, None),
    (8 * DAY.seconds, DAY, Some(HOUR)),
    (2 * YEAR.seconds, DAY, None),
    (8 * YEAR.seconds, YEAR, Some(DAY)),
];

/// Go's `time.Duration` saturates here, at 292 years.
const LONGEST: i64 = i64::MAX / 1_000_000_000;

/// Go's zero time, 0001-01-01T00:00:00Z, which stands for "not set".
const UNSET: SignedDuration = SignedDuration::from_secs(-62_135_596_800);

#[derive(Clone, Copy)]
struct Unit {
    seconds: i64,
    letter: char,
}

/// How long ago something happened.
#[derive(Clone, Copy)]
pub(super) enum Age {
    Unknown,
    Invalid,
    Seconds(i64),
}

impl Age {
    pub(super) fn of_time(then: SystemTime, now: SystemTime) -> Self {
        Self::between(since_epoch(then), now)
    }

    /// The age of an RFC 3339 timestamp.
    pub(super) fn of_text(then: &str, now: SystemTime) -> Self {
        match then {
            "" | "null" => Self::Unknown,
            _ => parse_time(then).map_or(Self::Invalid, |then| Self::between(then, now)),
        }
    }

    fn between(then: SignedDuration, now: SystemTime) -> Self {
        if then == UNSET {
            return Self::Unknown;
        }
        match since_epoch(now).saturating_sub(then).as_secs() {
            // A little less than two seconds ahead passes for clock skew.
            ..-1 => Self::Invalid,
            seconds => Self::Seconds(seconds.clamp(0, LONGEST)),
        }
    }
}

impl fmt::Display for Age {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let age = match *self {
            Self::Unknown => return f.write_str("<unknown>"),
            Self::Invalid => return f.write_str("<invalid>"),
            Self::Seconds(age) => age,
        };
        let (_, major, minor) = BANDS.into_iter().find(|band| age < band.0).unwrap_or((0, YEAR, None));
        write!(f, "{}{}", age / major.seconds, major.letter)?;
        let rest = age % major.seconds;
        match minor {
            Some(minor) if rest >= minor.seconds => write!(f, "{}{}", rest / minor.seconds, minor.letter),
            _ => Ok(()),
        }
    }
}

/// A timestamp in UTC and whole seconds, or Go's zero time where there is none to be read.
pub(super) fn utc_timestamp(text: &str) -> String {
    let seconds = parse_time(text).map(|time| time.as_secs() - i64::from(time.subsec_nanos() < 0));
    match seconds.and_then(|seconds| Timestamp::from_second(seconds).ok()) {
        Some(time) => time.to_string(),
        None => "0001-01-01T00:00:00Z".to_owned(),
    }
}

fn since_epoch(time: SystemTime) -> SignedDuration {
    match time.duration_since(SystemTime::UNIX_EPOCH) {
        Ok(after) => after.try_into().unwrap_or(SignedDuration::MAX),
        Err(before) => before.duration().try_into().map_or(SignedDuration::MIN, |span: SignedDuration| -span),
    }
}

/// Takes what Go's `time.Parse(time.RFC3339, …)` takes, which is neither RFC 3339 nor what jiff takes:
/// no lower case, space or leap second, but a one-digit hour and a decimal comma.
fn parse_time(text: &str) -> Option<SignedDuration> {
    let (date, rest) = text.split_once('T')?;
    let (clock, zone) = rest.split_at(rest.find(['Z', '+', '-'])?);
    let (clock, nanos) = match clock.split_once(['.', ',']) {
        Some((clock, fraction)) => (clock, nanoseconds(fraction)?),
        None => (clock, 0),
    };
    let [year, month, day] = numbers(date, '-', [4, 2, 2])?;
    let [hour, minute, second] = numbers(clock, ':', [2, 2, 2]).or_else(|| numbers(clock, ':', [1, 2, 2]))?;
    let local = DateTime::new(year, month as i8, day as i8, hour as i8, minute as i8, second as i8, nanos);
    let epoch = DateTime::constant(1970, 1, 1, 0, 0, 0, 0);
    Some(local.ok()?.duration_since(epoch) - zone_offset(zone)?)
}

fn zone_offset(zone: &str) -> Option<SignedDuration> {
    let (sign, digits) = match zone.split_at(1) {
        ("Z", "") => return Some(SignedDuration::ZERO),
        ("+", digits) => (1, digits),
        ("-", digits) => (-1, digits),
        _ => return None,
    };
    let [hours, minutes] = numbers(digits, ':', [2, 2])?;
    (hours <= 24 && minutes <= 60).then(|| SignedDuration::from_mins(sign * i64::from(hours * 60 + minutes)))
}

fn nanoseconds(fraction: &str) -> Option<i32> {
    let digits = fraction.bytes().chain(std::iter::repeat(b'0')).take(9);
    is_digits(fraction).then(|| digits.fold(0, |nanos, digit| nanos * 10 + i32::from(digit - b'0')))
}

fn numbers<const N: usize>(text: &str, separator: char, widths: [usize; N]) -> Option<[i16; N]> {
    let mut parts = text.split(separator);
    let mut numbers = [0; N];
    for (number, width) in numbers.iter_mut().zip(widths) {
        *number = parts.next().filter(|part| part.len() == width && is_digits(part))?.parse().ok()?;
    }
    parts.next().is_none().then_some(numbers)
}

fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    /// 2030-01-01T00:00:00Z
    fn now() -> SystemTime {
        SystemTime::UNIX_EPOCH + Duration::from_secs(1_893_456_000)
    }

    #[test]
    fn changes_units_at_each_bound() {
        let (hour, day, year) = (HOUR.seconds, DAY.seconds, YEAR.seconds);
        for (bound, before, at) in [
            (120, "119s", "2m"),
            (600, "9m59s", "10m"),
            (3 * hour, "179m", "3h"),
            (8 * hour, "7h59m", "8h"),
            (2 * day, "47h", "2d"),
            (8 * day, "7d23h", "8d"),
            (2 * year, "729d", "2y"),
            (8 * year, "7y364d", "8y"),
        ] {
            let age =
                |seconds: i64| Age::of_time(now() - Duration::from_secs(seconds as u64), now()).to_string();
            assert_eq!([age(bound - 1), age(bound)], [before, at]);
        }
    }

    #[test]
    fn reads_timestamps_as_go_does() {
        for (text, age) in [
            ("2029-12-31T23:59:00Z", "60s"),
            ("2029-12-31T23:59:00.5Z", "59s"),
            ("2029-12-31T23:59:00,1234567891Z", "59s"),
            ("2030-01-01T1:00:00+02:00", "60m"),
            ("2029-12-31T20:00:00-03:30", "30m"),
            ("2030-01-01T00:00:01.9Z", "0s"),
            ("2030-01-01T00:00:02Z", "<invalid>"),
            ("1000-01-01T00:00:00Z", "292y"),
            ("0001-01-01T00:00:00Z", "<unknown>"),
            ("", "<unknown>"),
            ("null", "<unknown>"),
            ("2029-12-31", "<invalid>"),
            ("2029-12-31t23:59:00z", "<invalid>"),
            ("2029-02-29T00:00:00Z", "<invalid>"),
            ("2016-12-31T23:59:60Z", "<invalid>"),
            ("2029-12-31T23:59:00+0100", "<invalid>"),
            ("2029-12-31T23:59:00.Z", "<invalid>"),
            ("2029-12-31T23:59:00Zé", "<invalid>"),
        ] {
            assert_eq!(Age::of_text(text, now()).to_string(), age, "{text}");
        }
    }

    #[test]
    fn writes_timestamps_in_utc() {
        assert_eq!(utc_timestamp("2030-01-01T01:00:00.7+02:00"), "2029-12-31T23:00:00Z");
        assert_eq!(utc_timestamp(""), "0001-01-01T00:00:00Z");
    }
}
