//! Lists, parameters and quoted strings in header values.

use std::borrow::Cow;

/// Whether `byte` may appear in a token (RFC 9110, section 5.6.2).
pub(crate) fn is_token_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"!#$%&'*+-.^_`|~".contains(&byte)
}

pub(crate) fn is_token(text: &[u8]) -> bool {
    !text.is_empty() && text.iter().copied().all(is_token_byte)
}

/// Splits at each `separator` that is not inside a quoted value. Always yields at least one piece.
pub(crate) fn split(text: &[u8], separator: u8) -> impl Iterator<Item = &[u8]> {
    let mut rest = Some(text);
    std::iter::from_fn(move || {
        let piece;
        (piece, rest) = split_once(rest?, separator);
        Some(piece)
    })
}

/// The text before the first `separator` outside a quoted value, and the text after it if there is one.
pub(crate) fn split_once(text: &[u8], separator: u8) -> (&[u8], Option<&[u8]>) {
    let mut at = 0;
    while let Some(&byte) = text.get(at) {
        if byte == separator {
            return (&text[..at], Some(&text[at + 1..]));
        }
        at += 1;
        if byte == b'=' {
            let value = text[at..].trim_ascii_start();
            if let Some(length) = quoted_length(value) {
                at = text.len() - value.len() + length;
            }
        }
    }
    (text, None)
}

/// The trimmed, non-empty items of a comma-separated list.
pub(crate) fn items(line: &[u8]) -> impl Iterator<Item = &[u8]> {
    split(line, b',').map(<[u8]>::trim_ascii).filter(|item| !item.is_empty())
}

/// The length of the quoted string that `text` starts with. A quote that is never closed is an ordinary byte.
fn quoted_length(text: &[u8]) -> Option<usize> {
    if text.first() != Some(&b'"') {
        return None;
    }
    let mut at = 1;
    loop {
        match text.get(at)? {
            b'"' => return Some(at + 1),
            b'\\' => at += 2,
            _ => at += 1,
        }
    }
}

/// The content of `text`, if all of it is one quoted string.
pub(crate) fn unquote(text: &[u8]) -> Option<Cow<'_, [u8]>> {
    if quoted_length(text)? != text.len() {
        return None;
    }
    let content = &text[1..text.len() - 1];
    if !content.contains(&b'\\') {
        return Some(Cow::Borrowed(content));
    }
    let mut bytes = content.iter().copied();
    let unescaped = std::iter::from_fn(|| match bytes.next()? {
        b'\\' => bytes.next(),
        byte => Some(byte),
    });
    Some(Cow::Owned(unescaped.collect()))
}

/// One `name=value` of a clause.
pub(crate) struct Parameter<'a> {
    name: &'a [u8],
    /// Not yet trimmed or unquoted.
    value: &'a [u8],
}

impl<'a> Parameter<'a> {
    /// Follows goautoneg: `name`, `name=` and `name=a=b` count as never sent, and `name=a=` reads as `a`.
    pub(crate) fn parse(text: &'a [u8]) -> Option<Self> {
        let (name, rest) = split_once(text, b'=');
        let rest = rest.filter(|rest| !rest.is_empty())?;
        let name = name.trim_ascii();
        if quoted_length(rest.trim_ascii()) == Some(rest.trim_ascii().len()) {
            return Some(Self { name, value: rest });
        }
        match split_once(rest, b'=') {
            (value, None | Some([])) => Some(Self { name, value }),
            _ => None,
        }
    }

    pub(crate) fn is(&self, name: &str) -> bool {
        self.name.eq_ignore_ascii_case(name.as_bytes())
    }

    pub(crate) fn value(&self) -> Cow<'a, [u8]> {
        let value = self.value.trim_ascii();
        unquote(value).unwrap_or(Cow::Borrowed(value))
    }

    /// The value as a number, or `None` if it is not one.
    pub(crate) fn number(&self) -> Option<f32> {
        std::str::from_utf8(&self.value()).ok()?.parse().ok()
    }

    pub(crate) fn has_space(&self) -> bool {
        self.value.contains(&b' ')
    }
}

/// The parameters of `clause`, in the order written.
pub(crate) fn parameters(clause: &[u8]) -> impl Iterator<Item = Parameter<'_>> {
    split(clause, b';').skip(1).filter_map(Parameter::parse)
}

/// The value of the last parameter of `clause` that is called `name`.
pub(crate) fn parameter<'a>(clause: &'a [u8], name: &str) -> Option<Cow<'a, [u8]>> {
    parameters(clause).filter(|parameter| parameter.is(name)).last().map(|parameter| parameter.value())
}

/// What comes before the parameters of `clause`.
pub(crate) fn essence(clause: &[u8]) -> &[u8] {
    split_once(clause, b';').0.trim_ascii()
}
