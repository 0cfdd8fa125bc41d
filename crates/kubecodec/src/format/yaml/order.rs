//! The order of keys: go-yaml's `keyList.Less`, which compares runs of digits as numbers.

use unicode_properties::{GeneralCategory, GeneralCategoryGroup, UnicodeGeneralCategory};

use crate::format::json::reorder::KeyOrder;

pub(super) struct Natural;

impl KeyOrder for Natural {
    fn less(a: &[u8], b: &[u8]) -> bool {
        Self::surely_less(a, b)
            .unwrap_or_else(|| less(&String::from_utf8_lossy(a), &String::from_utf8_lossy(b)))
    }

    #[inline]
    fn surely_less(a: &[u8], b: &[u8]) -> Option<bool> {
        let Some((&x, &y)) = a.iter().zip(b).find(|(x, y)| x != y) else {
            return (a.len() != b.len()).then_some(a.len() < b.len());
        };
        match (x.is_ascii_alphabetic(), y.is_ascii_alphabetic()) {
            (true, true) => Some(x < y),
            _ if !x.is_ascii() || !y.is_ascii() => None,
            (false, false) => (!x.is_ascii_digit() && !y.is_ascii_digit()).then_some(x < y),
            (_, y_is_letter) => Some(y_is_letter),
        }
    }

    /// Keys that start with ASCII letters are in byte order, and most keys do.
    #[inline]
    fn rank(start: [u8; 4], len: usize) -> u32 {
        const EACH: u32 = 0x0101_0101;
        let kept = !(u64::from(u32::MAX) >> (8 * len.min(4))) as u32;
        let bytes = u32::from_be_bytes(start) & kept;
        // In each byte, the top bit tells whether it is an ASCII letter.
        let lower = bytes & (0x7f * EACH) | (0x20 * EACH);
        let letters =
            (lower + (0x80 - u32::from(b'a')) * EACH) & !(lower + (0x7f - u32::from(b'z')) * EACH) & !bytes;
        if !letters & kept & (0x80 * EACH) == 0 { bytes } else { 0 }
    }
}

/// The whole rule. It has cycles, such as `1`, `01`, `0a`.
pub(super) fn less(a: &str, b: &str) -> bool {
    let Some(((at, x), y)) = a.char_indices().zip(b.chars()).find(|((_, x), y)| x != y) else {
        return a.len() < b.len();
    };
    match (is_letter(x), is_letter(y)) {
        (true, true) => x < y,
        (false, false) => {
            let mut digits_before = a[..at].chars().rev().take_while(|&c| is_digit(c));
            let zeros_count = (x == '0' || y == '0') && digits_before.any(|c| c != '0');
            (digit_run(&a[at..], zeros_count), x) < (digit_run(&b[at..], zeros_count), y)
        }
        (_, y_is_letter) => y_is_letter,
    }
}

/// The value and the length of the leading digits. The value overflows as it does in Go.
fn digit_run(text: &str, after_one: bool) -> (i64, usize) {
    text.chars().take_while(|&c| is_digit(c)).fold((i64::from(after_one), 0), |(value, len), digit| {
        (value.wrapping_mul(10).wrapping_add(digit as i64 - '0' as i64), len + 1)
    })
}

/// Go's `unicode.IsLetter`. `char::is_alphabetic` also takes in vowel signs and Roman numerals.
fn is_letter(c: char) -> bool {
    if c.is_ascii() {
        c.is_ascii_alphabetic()
    } else {
        c.general_category_group() == GeneralCategoryGroup::Letter
    }
}

fn is_digit(c: char) -> bool {
    if c.is_ascii() { c.is_ascii_digit() } else { c.general_category() == GeneralCategory::DecimalNumber }
}
