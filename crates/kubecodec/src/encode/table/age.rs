//! Ages as kubectl shows them (`duration.HumanDuration`).

use std::fmt;
use std::time::SystemTime;

use jiff::SignedDuration;

use crate::format::go::time::Precision::Seconds;
use crate::format::go::time::{self, Instant};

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

    /// The age of a time in seconds since 1970.
    pub(super) fn of_seconds(then: i64, now: SystemTime) -> Self {
        Self::between(SignedDuration::from_secs(then), now)
    }

    /// The age of an RFC 3339 timestamp.
    pub(super) fn of_text(then: &str, now: SystemTime) -> Self {
        match then {
            "" | "null" => Self::Unknown,
            _ => time::parse(then.as_bytes(), Seconds).map_or(Self::Invalid, |then| {
                Self::between(SignedDuration::new(then.seconds, then.nanos as i32), now)
            }),
        }
    }

    fn between(then: SignedDuration, now: SystemTime) -> Self {
        if then == SignedDuration::from_secs(Instant::ZERO.seconds) {
            return Self::Unknown;
        }
        Self::of_span(since_epoch(now).saturating_sub(then).as_secs())
    }

    pub(super) fn of_span(seconds: i64) -> Self {
        match seconds {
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

/// Appends a JSON string with the time in UTC, or with Go's zero time where there is none to be read.
pub(super) fn write_utc_timestamp(text: &str, out: &mut Vec<u8>) {
    out.push(b'"');
    time::write(out, time::parse(text.as_bytes(), Seconds).unwrap_or(Instant::ZERO), Seconds);
    out.push(b'"');
}

fn since_epoch(time: SystemTime) -> SignedDuration {
    match time.duration_since(SystemTime::UNIX_EPOCH) {
        Ok(after) => after.try_into().unwrap_or(SignedDuration::MAX),
        Err(before) => before.duration().try_into().map_or(SignedDuration::MIN, |span: SignedDuration| -span),
    }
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
        let mut out = Vec::new();
        ["2030-01-01T01:00:00.7+02:00", ""].into_iter().for_each(|text| write_utc_timestamp(text, &mut out));
        assert_eq!(out, br#""2029-12-31T23:00:00Z""0001-01-01T00:00:00Z""#);
    }
}
