//! Go's `time.ParseDuration` and `Duration.String`.

use super::number::write_integer;
use super::{digits_value, split_decimal, split_sign};

const MICROSECOND: u64 = 1000;
const MILLISECOND: u64 = 1000 * MICROSECOND;
const SECOND: u64 = 1000 * MILLISECOND;
const MINUTE: u64 = 60 * SECOND;
const HOUR: u64 = 60 * MINUTE;

/// The nanoseconds in text such as `1h30m` or `-1.5s`.
pub(crate) fn parse(text: &[u8]) -> Option<i64> {
    let (negative, mut rest) = split_sign(text);
    if rest == b"0" {
        return Some(0);
    }
    let mut total = 0_u64;
    loop {
        let (whole, fraction, tail) = split_decimal(rest);
        if whole.is_empty() && fraction.is_empty() {
            return None;
        }
        let (name, tail) =
            tail.split_at(tail.iter().take_while(|byte| !matches!(byte, b'.' | b'0'..=b'9')).count());
        let unit = unit(name)?;
        total =
            total.checked_add(digits_value(whole)?.checked_mul(unit)?)?.checked_add(share(fraction, unit))?;
        if tail.is_empty() {
            return if negative { 0_i64.checked_sub_unsigned(total) } else { total.try_into().ok() };
        }
        rest = tail;
    }
}

fn unit(name: &[u8]) -> Option<u64> {
    Some(match str::from_utf8(name).ok()? {
        "ns" => 1,
        "us" | "\u{b5}s" | "\u{3bc}s" => MICROSECOND,
        "ms" => MILLISECOND,
        "s" => SECOND,
        "m" => MINUTE,
        "h" => HOUR,
        _ => return None,
    })
}

/// Go takes the digits that fit in 63 bits and goes through floats, which decides the last nanosecond.
fn share(fraction: &[u8], unit: u64) -> u64 {
    let mut value = 0_u64;
    let mut scale = 1.0;
    for digit in fraction {
        match value.checked_mul(10).and_then(|value| value.checked_add(u64::from(digit - b'0'))) {
            Some(longer) if longer <= 1 << 63 => (value, scale) = (longer, scale * 10.0),
            _ => break,
        }
    }
    (value as f64 * (unit as f64 / scale)) as u64
}

pub(crate) fn write(out: &mut Vec<u8>, nanoseconds: i64) {
    if nanoseconds < 0 {
        out.push(b'-');
    }
    match nanoseconds.unsigned_abs() {
        0 => out.extend_from_slice(b"0s"),
        short @ ..MICROSECOND => write_in_unit(out, short, 1, "ns"),
        short @ ..MILLISECOND => write_in_unit(out, short, MICROSECOND, "\u{b5}s"),
        short @ ..SECOND => write_in_unit(out, short, MILLISECOND, "ms"),
        long => {
            if long >= HOUR {
                write_in_unit(out, long / HOUR, 1, "h");
            }
            if long >= MINUTE {
                write_in_unit(out, long % HOUR / MINUTE, 1, "m");
            }
            write_in_unit(out, long % MINUTE, SECOND, "s");
        }
    }
}

fn write_in_unit(out: &mut Vec<u8>, value: u64, mut unit: u64, name: &str) {
    write_integer(out, value / unit);
    let mut rest = value % unit;
    if rest != 0 {
        out.push(b'.');
    }
    while rest != 0 {
        unit /= 10;
        out.push(b'0' + (rest / unit) as u8);
        rest %= unit;
    }
    out.extend_from_slice(name.as_bytes());
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_come_out_as_go_prints_them() {
        for (text, expected) in [
            ("0", "0s"),
            ("-0", "0s"),
            ("1h", "1h0m0s"),
            ("+90m", "1h30m0s"),
            ("1.5h.5m1.s", "1h30m31s"),
            ("-1001ms", "-1.001s"),
            ("999ns", "999ns"),
            ("1us1µs1μs1ns", "3.001µs"),
            ("0.0015s", "1.5ms"),
            ("0.3333333333333333333h", "20m0s"),
            ("9223372036854775807ns", "2562047h47m16.854775807s"),
            ("-9223372036854775808ns", "-2562047h47m16.854775808s"),
        ] {
            let mut out = Vec::new();
            write(&mut out, parse(text.as_bytes()).unwrap());
            assert_eq!(str::from_utf8(&out), Ok(expected));
        }
    }

    #[test]
    fn refuses_what_go_refuses() {
        for text in ["", "-", "1", "00", "s", ".s", "1d", "1h 1m", "1h-1m", "1.2.3s", "9223372036854775808ns"]
        {
            assert_eq!(parse(text.as_bytes()), None, "{text}");
        }
    }
}
