//! Text to steps. Offsets in errors count from the start of the whole path.

use super::{Comparison, Filter, Literal, Segment, Slice};
use crate::error::{Error, ErrorKind, Result};

const MAX_LENGTH: usize = 4096;
/// Parsing and evaluation recurse on the brackets of the path, never on the data.
const MAX_NESTING: usize = 16;

pub(super) fn path(text: &str) -> Result<Vec<Segment>> {
    if text.len() > MAX_LENGTH {
        return Err(Error::new(ErrorKind::Limit, format!("over the JSONPath limit of {MAX_LENGTH} bytes")));
    }
    if text.is_empty() {
        return Err(Error::syntax("the JSONPath is empty"));
    }
    Parser { rest: text, end: text.len(), nesting: 0 }.steps()
}

/// A stretch of the path.
#[derive(Clone, Copy)]
struct Parser<'a> {
    rest: &'a str,
    /// Where `rest` ends in the whole path.
    end: usize,
    nesting: usize,
}

impl<'a> Parser<'a> {
    fn error(&self, cause: &str) -> Error {
        Error::syntax(format!("{cause} in the JSONPath")).at_byte(self.end - self.rest.len())
    }

    /// Splits off the next `length` bytes.
    fn take(&mut self, length: usize) -> Self {
        let (taken, rest) = self.rest.split_at(length);
        self.rest = rest;
        Self { rest: taken, end: self.end - rest.len(), nesting: self.nesting }
    }

    fn take_while(&mut self, wanted: impl Fn(char) -> bool) -> Self {
        self.take(self.rest.find(|c| !wanted(c)).unwrap_or(self.rest.len()))
    }

    fn eat(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }

    fn nested(mut self) -> Result<Self> {
        self.nesting += 1;
        if self.nesting > MAX_NESTING {
            let cause = format!("over the JSONPath limit of {MAX_NESTING} levels of brackets");
            return Err(Error::new(ErrorKind::Limit, cause).at_byte(self.end - self.rest.len()));
        }
        Ok(self)
    }

    fn steps(mut self) -> Result<Vec<Segment>> {
        let mut steps = Vec::new();
        while let Some(next) = self.rest.chars().next() {
            match next {
                // `$` does not go back to the root in this dialect: both stand for the current value.
                ' ' | '@' | '$' => self.rest = &self.rest[1..],
                '.' => self.dotted(&mut steps)?,
                '[' if self.eat("[?(") => steps.push(self.filter()?),
                '[' => self.bracket(&mut steps)?,
                '"' | '\'' => steps.push(Segment::Literal(self.quoted(next)?)),
                '+' | '-' | '0'..='9' => steps.push(Segment::Literal(self.number()?)),
                _ if is_word(next) => steps.push(self.word()),
                _ => return Err(self.error(&format!("unexpected {next:?}"))),
            }
        }
        Ok(steps)
    }

    fn dotted(&mut self, steps: &mut Vec<Segment>) -> Result<()> {
        if self.rest.starts_with("..") && matches!(steps.last(), Some(Segment::Descendants)) {
            return Err(self.error("`..` follows `..`"));
        }
        if self.eat("..") {
            steps.push(Segment::Descendants);
            if !self.rest.starts_with(is_word) {
                return Ok(());
            }
        } else {
            self.take(1);
        }
        steps.push(self.field()?);
        Ok(())
    }

    fn field(&mut self) -> Result<Segment> {
        let mut escaped = false;
        let end = self.rest.find(|c| {
            let ends = !escaped && ends_name(c);
            escaped = !escaped && c == '\\';
            ends
        });
        let name = self.take(end.unwrap_or(self.rest.len())).rest;
        if escaped {
            return Err(self.error("nothing follows `\\`"));
        }
        Ok(if name == "*" { Segment::Children } else { Segment::Field(name.replace('\\', "")) })
    }

    fn word(&mut self) -> Segment {
        match self.take_while(|c| !ends_name(c)).rest {
            "true" => Segment::Literal(Literal::Boolean(true)),
            "false" => Segment::Literal(Literal::Boolean(false)),
            _ => Segment::Word,
        }
    }

    fn number(&mut self) -> Result<Literal> {
        let length = self.rest[1..].find(|c| !matches!(c, '.' | '0'..='9'));
        let number = self.take(length.map_or(self.rest.len(), |length| length + 1));
        let float = || number.rest.parse().ok().filter(|float: &f64| float.is_finite()).map(Literal::Float);
        let integer = number.rest.parse().ok().map(Literal::Integer);
        integer.or_else(float).ok_or_else(|| number.error("a malformed number"))
    }

    fn quoted(&mut self, quote: char) -> Result<Literal> {
        let length = closing_quote(self.rest, quote).ok_or_else(|| self.error("an unclosed string"))?;
        let string = self.take(length + 1);
        let text = unescape(&string.rest[1..length], quote).ok_or_else(|| string.error("a bad escape"))?;
        Ok(Literal::Text(text))
    }

    /// Quotes protect neither `]` nor `,` here, as upstream.
    fn bracket(&mut self, steps: &mut Vec<Segment>) -> Result<()> {
        let close = self.rest.find(']').ok_or_else(|| self.error("an unclosed `[`"))?;
        self.take(1);
        let mut inside = self.take(close - 1).nested()?;
        self.take(1);
        if !inside.rest.contains(',') {
            steps.extend(inside.selector()?);
            return Ok(());
        }
        let mut branches = Vec::new();
        loop {
            let mut branch = inside.take_while(|c| c != ',');
            branch.take_while(|c| c == ' ');
            branches.push(branch.take(branch.rest.trim_end_matches(' ').len()).selector()?);
            if !inside.eat(",") {
                steps.push(Segment::Union(branches));
                return Ok(());
            }
        }
    }

    fn selector(mut self) -> Result<Vec<Segment>> {
        let name = self.rest.strip_prefix('\'').and_then(|rest| rest.strip_suffix('\''));
        let Some(name) = name.filter(|name| !name.contains('\'')) else {
            return Ok(vec![Segment::Slice(self.slice()?)]);
        };
        // `['a.b']` means `.a.b`: the quotes do not protect a dot.
        let end = self.end - 1;
        self.take(1);
        Parser { rest: &format!(".{name}"), end, nesting: self.nesting }.steps()
    }

    fn slice(self) -> Result<Slice> {
        let text = if self.rest == "*" { ":" } else { self.rest };
        let malformed = || self.error("expected an index, a slice, `*` or a name in single quotes");
        let bound = |part: &str| match part {
            "" => Ok(None),
            _ if part.starts_with('+') => Err(malformed()),
            _ => part.parse().map(Some).map_err(|_| malformed()),
        };
        let (start, end, step) = match text.split(':').map(bound).collect::<Result<Vec<_>>>()?[..] {
            [index] => {
                let index: i64 = index.unwrap_or(0);
                (Some(index), (index != -1).then(|| index.saturating_add(1)), None)
            }
            [start, end] => (start, end, None),
            [start, end, step] => (start, end, step),
            _ => return Err(malformed()),
        };
        Ok(Slice { start: start.unwrap_or(0), end, step: step.unwrap_or(1) })
    }

    fn filter(&mut self) -> Result<Segment> {
        let length = filter_length(self.rest).ok_or_else(|| self.error("an unclosed filter"))?;
        let whole = self.take(length).nested()?;
        if !self.eat(")]") {
            return Err(self.error("expected `)]`"));
        }
        let is_operator = |c| matches!(c, '!' | '<' | '>' | '=');
        let mut right = whole;
        let left = right.take_while(|c| !is_operator(c));
        let operator = right.take_while(is_operator);
        if operator.rest.is_empty() {
            return Ok(Segment::Filter(Filter::Exists(whole.steps()?)));
        }
        if left.rest.is_empty() || right.rest.is_empty() {
            return Err(operator.error("an operator without a value on each side"));
        }
        let comparison = match operator.rest {
            "==" => Comparison::Equal,
            "!=" => Comparison::NotEqual,
            "<" => Comparison::Less,
            "<=" => Comparison::LessOrEqual,
            ">" => Comparison::Greater,
            ">=" => Comparison::GreaterOrEqual,
            _ => Comparison::Unknown,
        };
        Ok(Segment::Filter(Filter::Compare(left.steps()?, comparison, right.steps()?)))
    }
}

fn is_word(c: char) -> bool {
    c == '_' || c.is_alphanumeric()
}

fn ends_name(c: char) -> bool {
    " \t\r\n.,[]$@{}".contains(c)
}

/// The offset of the quote that closes the one at the start of `text`.
fn closing_quote(text: &str, quote: char) -> Option<usize> {
    let mut candidates = text.match_indices([quote, '\n']).skip(1);
    let (at, found) = candidates.find(|&(at, found)| found == "\n" || !text[..at].ends_with('\\'))?;
    (found != "\n").then_some(at)
}

/// The offset of the `)` that ends a filter. Only the first string may hold one, as upstream.
fn filter_length(text: &str) -> Option<usize> {
    let first = text.find([')', '"', '\''])?;
    let after = match char::from(text.as_bytes()[first]) {
        ')' => first,
        quote => first + closing_quote(&text[first..], quote)?,
    };
    Some(after + text[after..].find(')')?)
}

/// Resolves the escapes of a Go string, which may spell any bytes.
fn unescape(mut text: &str, quote: char) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    while let Some((plain, escape)) = text.split_once('\\') {
        if plain.contains(quote) {
            return None;
        }
        bytes.extend_from_slice(plain.as_bytes());
        let number = |from, to, radix| {
            let digits = escape.get(from..to).filter(|digits: &&str| !digits.starts_with('+'))?;
            u32::from_str_radix(digits, radix).ok()
        };
        let letter = escape.chars().next()?;
        let length = match letter {
            'x' | '0'..='7' => {
                let byte = if letter == 'x' { number(1, 3, 16) } else { number(0, 3, 8) };
                bytes.push(byte?.try_into().ok()?);
                3
            }
            'u' | 'U' => {
                let length = if letter == 'u' { 5 } else { 9 };
                let c = char::from_u32(number(1, length, 16)?)?;
                bytes.extend_from_slice(c.encode_utf8(&mut [0; 4]).as_bytes());
                length
            }
            _ if letter == quote || letter == '\\' => {
                bytes.push(letter as u8);
                1
            }
            _ => {
                bytes.push(b"\x07\x08\x0c\n\r\t\x0b"["abfnrtv".find(letter)?]);
                1
            }
        };
        text = &escape[length..];
    }
    bytes.extend_from_slice(text.as_bytes());
    (!text.contains(quote)).then_some(bytes)
}
