//! The values of `format` that kube-apiserver checks. It ignores the others, such as `int32`.

mod network;
mod time;

pub(crate) use network::{has_valid_escapes, is_uri};
pub(crate) use time::worded_duration;

#[derive(Debug)]
pub(crate) struct Format {
    /// As it was written.
    name: String,
    accepts: fn(&str) -> bool,
}

impl Format {
    pub(crate) fn named(name: &str) -> Option<Self> {
        let accepts: fn(&str) -> bool = match &*name.replace('-', "") {
            "bsonobjectid" => |text| text.len() == 24 && is_hex(text),
            "byte" => is_base64,
            "cidr" => network::is_cidr,
            "creditcard" => is_card_number,
            "date" => time::is_date,
            "datetime" => time::is_date_time,
            "duration" => time::is_duration,
            "email" => network::is_email,
            "hexcolor" => is_hex_color,
            "hostname" => network::is_hostname,
            "ipv4" => network::is_ipv4,
            "ipv6" => network::is_ipv6,
            "isbn" => |text| is_isbn(text, 10) || is_isbn(text, 13),
            "isbn10" => |text| is_isbn(text, 10),
            "isbn13" => |text| is_isbn(text, 13),
            "mac" => network::is_mac,
            "password" => |_| true,
            "rgbcolor" => is_rgb_color,
            "ssn" => |text| has_shape(&text.replace(' ', "-"), "000-00-0000"),
            "uri" => network::is_uri,
            "uuid" => |text| uuid_digits(text).is_some(),
            "uuid3" => |text| uuid_digits(text).is_some_and(|digits| digits[12] == b'3'),
            "uuid4" => |text| is_standard_uuid(text, b'4'),
            "uuid5" => |text| is_standard_uuid(text, b'5'),
            _ => return None,
        };
        Some(Self { name: name.to_owned(), accepts })
    }

    pub(crate) fn name(&self) -> &str {
        &self.name
    }

    pub(crate) fn accepts(&self, text: &str) -> bool {
        (self.accepts)(text)
    }
}

/// Go's `\s`.
const SPACES: [char; 5] = [' ', '\t', '\n', '\x0c', '\r'];

fn is_hex(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Each `0` of `shape` stands for any digit.
fn has_shape(text: &str, shape: &str) -> bool {
    text.bytes().map(|byte| if byte.is_ascii_digit() { b'0' } else { byte }).eq(shape.bytes())
}

/// Padded, and not empty.
fn is_base64(text: &str) -> bool {
    let digits = text.trim_end_matches('=');
    !digits.is_empty()
        && text.len().is_multiple_of(4)
        && text.len() - digits.len() <= 2
        && digits.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+/".contains(&byte))
}

fn is_hex_color(text: &str) -> bool {
    let digits = text.strip_prefix('#').unwrap_or(text);
    matches!(digits.len(), 3 | 6) && is_hex(digits)
}

fn is_rgb_color(text: &str) -> bool {
    let is_level = |level: &str| level.parse::<u8>().is_ok_and(|number| number.to_string() == level);
    text.strip_prefix("rgb(").and_then(|rest| rest.strip_suffix(')')).is_some_and(|levels| {
        levels.split(',').count() == 3 && levels.split(',').all(|level| is_level(level.trim_matches(SPACES)))
    })
}

/// Each of the four hyphens may be left out.
fn uuid_digits(text: &str) -> Option<Vec<u8>> {
    let (mut rest, mut digits) = (text, Vec::new());
    for length in [8, 4, 4, 4, 12] {
        let unjoined = rest.strip_prefix('-').filter(|_| !digits.is_empty()).unwrap_or(rest);
        let (group, after) = unjoined.split_at_checked(length).filter(|(group, _)| is_hex(group))?;
        digits.extend(group.bytes());
        rest = after;
    }
    rest.is_empty().then_some(digits)
}

fn is_standard_uuid(text: &str, version: u8) -> bool {
    uuid_digits(text).is_some_and(|digits| digits[12] == version && b"89abAB".contains(&digits[16]))
}

fn is_isbn(text: &str, length: usize) -> bool {
    let characters = text.chars().filter(|character| *character != '-' && !SPACES.contains(character));
    let weighted = characters.enumerate().take(length + 1).map(|(index, character)| {
        let digit =
            if (length, index, character) == (10, 9, 'X') { 10 } else { character.to_digit(10)? as usize };
        Some(digit * if length == 10 { index + 1 } else { 1 + index % 2 * 2 })
    });
    let modulus = if length == 10 { 11 } else { 10 };
    weighted
        .collect::<Option<Vec<_>>>()
        .is_some_and(|terms| terms.len() == length && terms.iter().sum::<usize>().is_multiple_of(modulus))
}

/// The digits, whatever is between them, have an issuer's prefix and length, and pass Luhn's check.
fn is_card_number(text: &str) -> bool {
    let digits: Vec<_> = text.chars().filter_map(|character| character.to_digit(10)).collect();
    let has_issuer = matches!(
        (digits.len(), &digits[..]),
        (13 | 16, [4, ..])
            | (14, [3, 0, 0..=5, ..] | [3, 6 | 8, ..])
            | (15, [3, 4 | 7, ..] | [2, 1, 3, 1, ..] | [1, 8, 0, 0, ..])
            | (16, [5, 1..=5, ..] | [6, 0, 1, 1, ..] | [6 | 3, 5, ..])
    );
    let terms = digits.iter().rev().zip([1, 2].into_iter().cycle()).map(|(digit, weight)| digit * weight);
    has_issuer && terms.map(|term| term / 10 + term % 10).sum::<u32>().is_multiple_of(10)
}
