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

/// One of Go's, or any text in which a number is followed by a unit, as in `every 3 days`.
pub(super) fn is_duration(text: &str) -> bool {
    if duration::parse(text.as_bytes()).is_some() {
        return true;
    }
    let (mut rest, mut has_unit) = (text, false);
    while let Some(start) = rest.find(|next: char| next.is_ascii_digit()) {
        let (number, after) = split_while(&rest[start..], |next| next.is_ascii_digit());
        let (word, after) =
            split_while(after.trim_start_matches(SPACES), |next| next.is_ascii_alphabetic() || next == 'µ');
        if !word.is_empty() && number.parse::<i64>().is_err() {
            return false;
        }
        has_unit |= is_unit(&word.to_ascii_lowercase());
        rest = after;
    }
    has_unit
}

fn is_unit(word: &str) -> bool {
    let stems = ["nano", "micro", "milli", "sec", "min", "hour", "day", "week"];
    matches!(word, "ns" | "us" | "µs" | "ms" | "s" | "m" | "h" | "hr" | "d" | "w" | "wk")
        || stems.iter().any(|stem| word.starts_with(stem))
}

fn split_while(text: &str, wanted: impl Fn(char) -> bool) -> (&str, &str) {
    text.split_at(text.find(|next| !wanted(next)).unwrap_or(text.len()))
}
