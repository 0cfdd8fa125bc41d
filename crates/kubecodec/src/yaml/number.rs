//! Numbers as go-yaml prints them.

use std::fmt::{Display, LowerExp};
use std::str::FromStr;

use super::resolve::{Typed, resolve};

/// Appends a JSON number.
#[inline]
pub(super) fn write_number(json: &[u8], out: &mut Vec<u8>) {
    if json.len() < 19 && json.iter().all(u8::is_ascii_digit) {
        return out.extend_from_slice(json);
    }
    match resolve(json) {
        Some(Typed::Integer(value)) => out.extend_from_slice(itoa::Buffer::new().format(value).as_bytes()),
        Some(Typed::Float(value)) => out.extend_from_slice(format_float(value).as_bytes()),
        // Too large for a double.
        _ => out.extend_from_slice(json),
    }
}

/// Go's `FormatFloat(value, 'g', -1, bits)`, with YAML's names for what is not finite.
pub(super) fn format_float<F: Copy + Display + LowerExp + FromStr + PartialEq>(value: F) -> String {
    let scientific = format!("{value:e}");
    let Some((digits, exponent)) = scientific.split_once('e') else {
        return scientific.replace("inf", ".inf").replace("NaN", ".nan");
    };
    let decimals = |text: &str| text.split_once('.').map_or(0, |(_, fraction)| fraction.len());
    // Midway between two shortest spellings, Go takes the even one. Rust does so only when given a precision.
    let even_or =
        |shortest: String, even: String| if even.parse().ok() == Some(value) { even } else { shortest };
    match exponent.parse::<i32>() {
        Ok(exponent @ (..-4 | 6..)) => {
            let text = even_or(scientific.clone(), format!("{value:.*e}", decimals(digits)));
            format!("{}e{exponent:+03}", text.split_once('e').map_or(digits, |(digits, _)| digits))
        }
        _ => {
            let shortest = value.to_string();
            let even = format!("{value:.*}", decimals(&shortest));
            even_or(shortest, even)
        }
    }
}
