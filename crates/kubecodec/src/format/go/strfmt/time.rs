//! Dates, times and durations, as loosely as kube-apiserver takes them.

use super::{SPACES, has_shape, is_digits};
use crate::format::go::duration;

pub(super) fn is_date(text: &str) -> bool {
    has_shape(text, "0000-00-00") && text.parse::<jiff::civil::Date>().is_ok()
}

/// Any character may introduce the fraction, an offset is not checked for range, and a second `T` ends it.
pub(super) fn is_date_time(text: &str) -> bool {
    let mut parts = text.split(['t', 'T']);
    let (Some(date), Some(time)) = (parts.next(), parts.next()) else { return false };
    let without_offset = || {
        let (start, offset) = time.split_at_checked(time.len().checked_sub(6)?)?;
        (has_shape(offset, "+00:00") || has_shape(offset, "-00:00")).then_some(start)
    };
    let local = time.strip_suffix(['z', 'Z']).or_else(without_offset);
    let Some((clock, fraction)) = local.and_then(|local| local.split_at_checked(8)) else { return false };
    is_date(date)
        && has_shape(clock, "00:00:00")
        && clock.split(':').zip(["23", "59", "59"]).all(|(part, max)| part <= max)
        && (fraction.is_empty() || fraction.strip_prefix(|mark| mark != '\n').is_some_and(is_digits))
}

pub(super) fn is_duration(text: &str) -> bool {
    duration::parse(text.as_bytes()).is_some() || worded_duration(text).is_some()
}

/// The nanoseconds in any text in which a number is followed by a unit, as in `every 3 days`.
pub(crate) fn worded_duration(text: &str) -> Option<i64> {
    let mut rest = text;
    let mut total = None;
    while let Some(start) = rest.find(|next: char| next.is_ascii_digit()) {
        let (number, after) = split_while(&rest[start..], |next| next.is_ascii_digit());
        let (word, after) =
            split_while(after.trim_start_matches(SPACES), |next| next.is_ascii_alphabetic() || next == 'µ');
        rest = after;
        if word.is_empty() {
            continue;
        }
        let number: i64 = number.parse().ok()?;
        if let Some(unit) = unit(&word.to_ascii_lowercase()) {
            total = Some(number.wrapping_mul(unit).wrapping_add(total.unwrap_or(0)));
        }
    }
    total
}

fn unit(word: &str) -> Option<i64> {
    const SECOND: i64 = 1_000_000_000;
    let units: [(&[&str], &str, i64); 8] = [
        (&["ns"], "nano", 1),
        (&["us", "µs"], "micro", 1000),
        (&["ms"], "milli", 1_000_000),
        (&["s"], "sec", SECOND),
        (&["m"], "min", 60 * SECOND),
        (&["h", "hr"], "hour", 3600 * SECOND),
        (&["d"], "day", 86_400 * SECOND),
        (&["w", "wk"], "week", 604_800 * SECOND),
    ];
    units
        .iter()
        .find(|(symbols, stem, _)| symbols.contains(&word) || word.starts_with(stem))
        .map(|unit| unit.2)
}

fn split_while(text: &str, wanted: impl Fn(char) -> bool) -> (&str, &str) {
    text.split_at(text.find(|next| !wanted(next)).unwrap_or(text.len()))
}
