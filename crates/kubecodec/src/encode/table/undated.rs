//! Cells with a gap for each age, so that they can be kept while time passes.
//!
//! They are JSON, but for a zero byte and a time in each gap. JSON itself never has a zero byte.

use std::io::Write;
use std::time::SystemTime;

use super::age::Age;

const GAP: u8 = 0;

/// Within a string. `since` is in seconds from 1970.
pub(super) fn leave_gap(since: i64, out: &mut Vec<u8>) {
    out.push(GAP);
    out.extend_from_slice(&since.to_le_bytes());
}

pub(super) fn fill_gaps(mut undated: &[u8], now: SystemTime, out: &mut Vec<u8>) {
    while let Some(gap) = memchr::memchr(GAP, undated)
        && let Some((since, rest)) = undated[gap + 1..].split_first_chunk()
    {
        out.extend_from_slice(&undated[..gap]);
        _ = write!(out, "{}", Age::of_seconds(i64::from_le_bytes(*since), now));
        undated = rest;
    }
    out.extend_from_slice(undated);
}
