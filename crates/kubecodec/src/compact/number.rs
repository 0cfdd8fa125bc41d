//! Numbers as Go's `encoding/json` spells them.

#[inline]
pub(crate) fn write_integer(out: &mut Vec<u8>, value: impl itoa::Integer) {
    out.extend_from_slice(itoa::Buffer::new().format(value).as_bytes());
}

/// Appends a finite `value` in its shortest digits, with an exponent only below 1e-6 and from 1e21.
pub(crate) fn write_float(out: &mut Vec<u8>, value: f64) {
    let text = match value.abs() {
        0.0 | 1e-6..1e21 => value.to_string(),
        ..1e-6 => format!("{value:e}"),
        _ => format!("{value:e}").replace('e', "e+"),
    };
    out.extend_from_slice(text.as_bytes());
}

#[cfg(test)]
mod tests {
    #[test]
    fn floats_are_spelled_as_in_go() {
        for text in ["1", "-0", "0.000001", "1e-7", "-1.5e-10", "100000000000000000000", "1e+21", "2.5e+300"]
        {
            let mut out = Vec::new();
            super::write_float(&mut out, text.parse().unwrap());
            assert_eq!(out, text.as_bytes());
        }
    }
}
