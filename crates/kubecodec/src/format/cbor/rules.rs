//! What the fast reader and the general one must agree on.

use crate::error::{Error, Result};
use crate::format::json::compact;
use crate::limits::Limits;

/// A list puts a map and an array around its items.
const LIST_LEVELS: usize = 2;
/// From here on, not every integer is a float.
const EXACT_FLOAT_END: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;

pub(super) fn max_depth(limits: &Limits) -> usize {
    limits.nesting().saturating_add(LIST_LEVELS)
}

pub(super) fn cut_short() -> Error {
    Error::truncated("the CBOR ends inside the item")
}

/// A whole number keeps its `.0`, so that it is a float again in CBOR.
pub(super) fn write_float(out: &mut Vec<u8>, value: f64) -> Result<()> {
    if !value.is_finite() {
        return Err(Error::invalid("JSON has no infinity or NaN"));
    }
    compact::write_float(out, value);
    if value.fract() == 0.0 && value.abs() < EXACT_FLOAT_END {
        out.extend_from_slice(b".0");
    }
    Ok(())
}
