//! Sets of completion indexes, such as `1,3-5`.

use std::ops::RangeInclusive;

use crate::form::At;

/// The ranges of a set. One that is malformed, out of order or not below `completions` is Invalid, and has none.
pub(super) fn checked_ranges(indexes: At<'_>, completions: i64) -> Vec<RangeInclusive<i64>> {
    parse(indexes.text(), completions).unwrap_or_else(|| {
        indexes.invalid("must be rising indexes and ranges below completions, such as 1,3-5");
        Vec::new()
    })
}

fn parse(text: &str, completions: i64) -> Option<Vec<RangeInclusive<i64>>> {
    let mut ranges = Vec::new();
    let mut lowest = 0;
    for range in text.split(',').filter(|_| !text.is_empty()) {
        let (first, last) = range.split_once('-').unwrap_or((range, range));
        let (first, last): (i64, i64) = (first.parse().ok()?, last.parse().ok()?);
        if first < lowest || last >= completions || (range.contains('-') && last <= first) {
            return None;
        }
        ranges.push(first..=last);
        lowest = last + 1;
    }
    Some(ranges)
}
