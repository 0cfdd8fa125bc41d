//! Chooses how a string is written, as go-yaml's `stringv` and `yaml_emitter_analyze_scalar` do.

use super::resolve::looks_typed;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Style {
    Plain,
    SingleQuoted,
    DoubleQuoted,
    Literal,
}

/// The style of any string.
pub(super) fn style(text: &str) -> Style {
    let bytes = text.as_bytes();
    // No early exit, so that the loop is vectorised.
    let unusual = bytes.iter().fold(false, |found, byte| found | !matches!(byte, b' '..=b'~'));
    if unusual && text.chars().any(|c| c != '\n' && !is_printable(c)) {
        Style::DoubleQuoted
    } else if unusual && text.contains('\n') {
        if text.ends_with(' ') || has_pair(bytes, *b" \n") { Style::DoubleQuoted } else { Style::Literal }
    } else if looks_typed(bytes) {
        Style::DoubleQuoted
    } else if has_syntax_at_an_end(bytes) || has_pair(bytes, *b": ") || has_pair(bytes, *b" #") {
        Style::SingleQuoted
    } else {
        Style::Plain
    }
}

/// The style of a string of ASCII without spaces or controls, for which the ends nearly always decide.
#[inline(always)]
pub(super) fn word_style(word: &[u8]) -> Style {
    let (Some(&first), Some(&last)) = (word.first(), word.last()) else { return Style::DoubleQuoted };
    let longest_unusual = UNUSUAL_UP_TO[usize::from(first)];
    if word.len() > longest_unusual && last != b':' { Style::Plain } else { other_word_style(word) }
}

/// By first byte: the length beyond which a word is plain, unless it ends in a colon.
static UNUSUAL_UP_TO: [usize; 256] = {
    let mut table = [usize::MAX; 256];
    let mut byte = 0u8;
    while byte.is_ascii() {
        table[byte as usize] = match byte.to_ascii_lowercase() {
            b'f' => "false".len(),
            b'n' | b't' => "null".len(),
            b'o' | b'y' => "off".len(),
            b'a'..=b'z' | b'/' => 0,
            _ => usize::MAX,
        };
        byte += 1;
    }
    table
};

#[inline(never)]
fn other_word_style(word: &[u8]) -> Style {
    if looks_typed(word) {
        Style::DoubleQuoted
    } else if has_syntax_at_an_end(word) {
        Style::SingleQuoted
    } else {
        Style::Plain
    }
}

/// Whether a character is written as it is. go-yaml counts U+2028 and U+2029 in, and then alters the text.
pub(super) fn is_printable(c: char) -> bool {
    matches!(c, ' '..='~' | '\u{a0}'..='\u{fffd}') && !matches!(c, '\u{2028}' | '\u{2029}' | '\u{feff}')
}

pub(super) fn is_line_break(c: char) -> bool {
    matches!(c, '\n' | '\r' | '\u{85}' | '\u{2028}' | '\u{2029}')
}

fn has_syntax_at_an_end(text: &[u8]) -> bool {
    matches!(
        text,
        [b'#' | b',' | b'[' | b']' | b'{' | b'}' | b'&' | b'*' | b'!' | b'|' | b'>', ..]
            | [b'\'' | b'"' | b'%' | b'@' | b'`' | b' ', ..]
            | [b'-' | b'?']
            | [b'-' | b'?', b' ', ..]
            | [b'-', b'-', b'-', ..]
            | [b'.', b'.', b'.', ..]
            | [.., b':' | b' ']
    )
}

#[inline]
fn has_pair(text: &[u8], [first, second]: [u8; 2]) -> bool {
    let following = text.get(1..).unwrap_or_default();
    text.iter().zip(following).fold(false, |found, (&a, &b)| found | (a == first) & (b == second))
}
