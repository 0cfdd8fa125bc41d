//! Numbers as Go spells them.

use std::fmt::{Display, LowerExp};
use std::str::FromStr;

#[inline]
pub(crate) fn write_integer(out: &mut Vec<u8>, value: impl itoa::Integer) {
    out.extend_from_slice(itoa::Buffer::new().format(value).as_bytes());
}

/// Appends a finite `value` as JSON: in its shortest digits, with an exponent only below 1e-6 and from 1e21.
pub(crate) fn write_float(out: &mut Vec<u8>, value: f64) {
    let text = match value.abs() {
        0.0 | 1e-6..1e21 => shortest_decimal(value),
        ..1e-6 => shortest_scientific(value),
        _ => shortest_scientific(value).replace('e', "e+"),
    };
    out.extend_from_slice(text.as_bytes());
}

/// `%g` with the shortest digits, which turns to an exponent sooner than JSON does.
pub(crate) fn format_g(value: impl Float) -> String {
    let scientific = shortest_scientific(value);
    match scientific.split_once('e').and_then(|(digits, power)| Some((digits, power.parse::<i32>().ok()?))) {
        Some((digits, power @ (..-4 | 6..))) => format!("{digits}e{power:+03}"),
        _ => shortest_decimal(value),
    }
}

pub(crate) trait Float: Copy + Display + LowerExp + FromStr + PartialEq {}
impl Float for f32 {}
impl Float for f64 {}

/// Go's shortest digits, as in `0.00125`.
fn shortest_decimal(value: impl Float) -> String {
    with_ties_to_even(value, value.to_string(), |decimals| format!("{value:.decimals$}"))
}

/// Go's shortest digits, as in `1.25e-3`.
fn shortest_scientific(value: impl Float) -> String {
    with_ties_to_even(value, format!("{value:e}"), |decimals| format!("{value:.decimals$e}"))
}

/// Midway between two shortest spellings, Go takes the even one. Rust does so only when given a precision.
fn with_ties_to_even(value: impl Float, shortest: String, with_decimals: impl Fn(usize) -> String) -> String {
    let Some((_, fraction)) = shortest.split_once('.') else { return shortest };
    let even = with_decimals(fraction.bytes().take_while(u8::is_ascii_digit).count());
    if even.parse().ok() == Some(value) { even } else { shortest }
}

#[cfg(test)]
mod tests {
    #[test]
    fn floats_are_spelled_as_in_go() {
        for text in [
            "1",
            "-0",
            "0.000001",
            "1e-7",
            "-1.5e-10",
            "100000000000000000000",
            "1e+21",
            "2.5e+300",
            "562949953421312.2",
        ] {
            let mut out = Vec::new();
            super::write_float(&mut out, text.parse().unwrap());
            assert_eq!(out, text.as_bytes());
        }
    }
}
