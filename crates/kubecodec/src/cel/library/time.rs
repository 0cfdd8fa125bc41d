//! Timestamps and durations.

use jiff::SignedDuration;
use jiff::civil::{DateTime, date};
use jiff::tz::TimeZoneDatabase;

use crate::cel::call::{Call, Declaration};
use crate::cel::meter::Fault;
use crate::cel::value::{Outcome, Timestamp, Value};
use crate::format::go::duration;

pub(super) const SECOND: i64 = 1_000_000_000;
/// The years 1 to 9999.
const SECONDS: std::ops::RangeInclusive<i128> = -62_135_596_800..=253_402_300_799;

macro_rules! parts {
    ($($name:literal => $part:expr),* $(,)?) => {
        &[$(
            (concat!(".", $name, "(timestamp) int"), |call| part(call, $part)),
            (concat!(".", $name, "(timestamp, string) int"), |call| part(call, $part)),
        )*]
    };
}

pub(super) const PARTS: &[Declaration] = parts![
    "getFullYear" => |time| time.year(),
    "getMonth" => |time| i16::from(time.month()) - 1,
    "getDayOfYear" => |time| time.day_of_year() - 1,
    "getDayOfMonth" => |time| i16::from(time.day()) - 1,
    "getDate" => |time| time.day().into(),
    "getDayOfWeek" => |time| time.weekday().to_sunday_zero_offset().into(),
    "getHours" => |time| time.hour().into(),
    "getMinutes" => |time| time.minute().into(),
    "getSeconds" => |time| time.second().into(),
    "getMilliseconds" => |time| time.millisecond(),
];

pub(super) const FUNCTIONS: &[Declaration] = &[
    ("duration(duration) duration", |call| span(call.duration(0).into())),
    ("duration(string) duration", |call| {
        call.meter.spend(call.text(0).len())?;
        let nanos = duration::parse(call.text(0).as_bytes());
        span(
            nanos
                .ok_or(Fault::new("type conversion error from 'string' to 'google.protobuf.Duration'"))?
                .into(),
        )
    }),
    ("timestamp(timestamp) timestamp", |call| shifted(call.timestamp(0), 0)),
    ("timestamp(int) timestamp", |call| shifted(Timestamp { seconds: call.int(0), nanos: 0, offset: 0 }, 0)),
    ("timestamp(string) timestamp", |call| {
        let time = Timestamp::parse(call.text(0));
        shifted(
            time.ok_or(Fault::new("type conversion error from 'string' to 'google.protobuf.Timestamp'"))?,
            0,
        )
    }),
    ("+(duration, duration) duration", |call| {
        span(i128::from(call.duration(0)) + i128::from(call.duration(1)))
    }),
    ("-(duration, duration) duration", |call| {
        span(i128::from(call.duration(0)) - i128::from(call.duration(1)))
    }),
    ("+(timestamp, duration) timestamp", |call| shifted(call.timestamp(0), call.duration(1).into())),
    ("+(duration, timestamp) timestamp", |call| shifted(call.timestamp(1), call.duration(0).into())),
    ("-(timestamp, duration) timestamp", |call| shifted(call.timestamp(0), -i128::from(call.duration(1)))),
    ("-(timestamp, timestamp) duration", |call| {
        span(call.timestamp(0).as_nanos() - call.timestamp(1).as_nanos())
    }),
    (".getHours(duration) int", |call| Ok(Value::Int(call.duration(0) / (3600 * SECOND)))),
    (".getMinutes(duration) int", |call| Ok(Value::Int(call.duration(0) / (60 * SECOND)))),
    (".getSeconds(duration) int", |call| Ok(Value::Int(call.duration(0) / SECOND))),
    (".getMilliseconds(duration) int", |call| Ok(Value::Int(call.duration(0) / 1_000_000))),
];

pub(super) fn span<'a>(nanos: i128) -> Outcome<'a> {
    nanos.try_into().map(Value::Duration).map_err(|_| Fault::new("integer overflow"))
}

fn shifted<'a>(time: Timestamp, by_nanos: i128) -> Outcome<'a> {
    let total = time.as_nanos() + by_nanos;
    let seconds = total.div_euclid(SECOND.into());
    if !SECONDS.contains(&seconds) {
        return Err(Fault::new("timestamp overflow"));
    }
    Ok(Value::Timestamp(Timestamp {
        seconds: seconds as i64,
        nanos: total.rem_euclid(SECOND.into()) as u32,
        ..time
    }))
}

fn part<'a>(call: Call<'_, 'a>, read: fn(DateTime) -> i16) -> Outcome<'a> {
    call.meter.spend(50)?;
    let time = call.timestamp(0);
    let offset = match call.arguments.len() {
        1 => 0,
        _ => zone_offset(call.text(1), time).ok_or(Fault::new("unknown time zone"))?,
    };
    Ok(Value::Int(read(local(time, offset)?).into()))
}

/// `zone` is a name such as `Europe/Paris`, or an offset such as `-08:00`.
fn zone_offset(zone: &str, time: Timestamp) -> Option<i64> {
    if let Some((hours, minutes)) = zone.split_once(':') {
        let hours = i64::from(hours.parse::<i32>().ok()?);
        let minutes = i64::from(minutes.parse::<i32>().ok()?);
        return Some(hours * 3600 + minutes * if zone.starts_with('-') { -60 } else { 60 });
    }
    if matches!(zone, "" | "Local") {
        return Some(0);
    }
    let rules = TimeZoneDatabase::bundled().get(zone).ok().filter(|rules| rules.iana_name() == Some(zone))?;
    let instant = jiff::Timestamp::from_second(time.seconds).unwrap_or(jiff::Timestamp::MAX);
    Some(rules.to_offset(instant).seconds().into())
}

fn local(time: Timestamp, offset: i64) -> Result<DateTime, Fault> {
    let since_epoch = SignedDuration::new(time.seconds + offset, time.nanos as i32);
    date(1970, 1, 1).at(0, 0, 0, 0).checked_add(since_epoch).map_err(|_| Fault::new("timestamp overflow"))
}

pub(super) fn to_text(time: Timestamp) -> Result<String, Fault> {
    let clock = local(time, time.offset.into())?;
    let minutes = time.offset.abs() / 60;
    Ok(match time.offset {
        0 => format!("{clock}Z"),
        ..0 => format!("{clock}-{:02}:{:02}", minutes / 60, minutes % 60),
        _ => format!("{clock}+{:02}:{:02}", minutes / 60, minutes % 60),
    })
}
