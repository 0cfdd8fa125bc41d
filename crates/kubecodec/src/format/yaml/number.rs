//! Numbers as go-yaml prints them.

use super::resolve::{Typed, resolve};
use crate::format::go::number::{Float, format_g};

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
pub(super) fn format_float(value: impl Float) -> String {
    format_g(value).replace("inf", ".inf").replace("NaN", ".nan")
}
