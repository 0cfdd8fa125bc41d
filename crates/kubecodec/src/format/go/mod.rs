//! The values that Go spells in a way of their own.

pub(crate) mod duration;
#[cfg(feature = "patch")]
pub(crate) mod name_faults;
pub(crate) mod names;
pub(crate) mod number;
pub(crate) mod quantity;
pub(crate) mod quote;
#[cfg(feature = "patch")]
pub(crate) mod strfmt;
pub(crate) mod time;

/// Splits off the leading ASCII digits.
#[inline]
fn split_digits(text: &[u8]) -> (&[u8], &[u8]) {
    text.split_at(text.iter().take_while(|byte| byte.is_ascii_digit()).count())
}

/// Splits off a leading sign, and says whether it is a minus.
#[inline]
pub(crate) fn split_sign(text: &[u8]) -> (bool, &[u8]) {
    match text {
        [sign @ (b'-' | b'+'), rest @ ..] => (*sign == b'-', rest),
        _ => (false, text),
    }
}

/// Splits `12.5rest` into `12`, `5` and `rest`. Each may be empty.
fn split_decimal(text: &[u8]) -> (&[u8], &[u8], &[u8]) {
    let (whole, rest) = split_digits(text);
    let (fraction, rest) = rest.strip_prefix(b".").map_or((&[][..], rest), split_digits);
    (whole, fraction, rest)
}

/// The number that ASCII `digits` spell, if it fits.
#[inline]
pub(crate) fn digits_value(digits: &[u8]) -> Option<u64> {
    digits.iter().try_fold(0_u64, |value, digit| value.checked_mul(10)?.checked_add(u64::from(digit - b'0')))
}
