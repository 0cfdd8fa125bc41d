//! The one error of reading and encoding.

use std::borrow::Cow;
use std::fmt;

/// The most bytes printed of one name: the longest label or annotation key fits.
pub(crate) const NAME_MAX: usize = 320;
/// The most bytes printed of a path, and of a cause, which may quote the input.
const TEXT_MAX: usize = 768;

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

/// Why bytes could not be read, or a value could not be encoded.
///
/// It prints as the cause and the place: a field path, a byte offset or a line.
#[derive(Clone)]
pub struct Error(Box<Details>);

/// What went wrong, coarsely enough to decide what to do next.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The bytes are not well-formed in their format.
    Syntax,
    /// The input ends in the middle of a value.
    Truncated,
    /// A value has the wrong type or range for its field.
    InvalidValue,
    /// The schema lacks a field, so converting would lose it.
    UnknownField,
    /// One of the [`Limits`](crate::Limits) was passed.
    Limit,
    /// The value has no form in the format or view that was asked for.
    Unsupported,
    /// The body or stream that was being read failed.
    Source,
}

#[derive(Clone)]
struct Details {
    kind: ErrorKind,
    cause: Cow<'static, str>,
    position: Option<Position>,
    /// Innermost step first: steps are added on the way out, so success pays nothing for them.
    steps: Vec<PathPart>,
}

#[derive(Clone, Copy)]
enum Position {
    Byte(usize),
    Line { line: usize, column: usize },
}

#[derive(Clone)]
enum PathPart {
    Field(String),
    Element(usize),
}

impl Error {
    #[cold]
    pub(crate) fn new(kind: ErrorKind, cause: impl Into<Cow<'static, str>>) -> Self {
        Self(Box::new(Details { kind, cause: cause.into(), position: None, steps: Vec::new() }))
    }

    pub(crate) fn syntax(cause: impl Into<Cow<'static, str>>) -> Self {
        Self::new(ErrorKind::Syntax, cause)
    }

    pub(crate) fn truncated(cause: impl Into<Cow<'static, str>>) -> Self {
        Self::new(ErrorKind::Truncated, cause)
    }

    pub(crate) fn invalid(cause: impl Into<Cow<'static, str>>) -> Self {
        Self::new(ErrorKind::InvalidValue, cause)
    }

    /// A value that does not fit a serde type, with its path.
    pub(crate) fn from_serde(error: serde_path_to_error::Error<serde_json::Error>) -> Self {
        use serde_path_to_error::Segment;

        // The position is one in converted text, which the client has never seen.
        let text = error.inner().to_string();
        let cause = text.rsplit_once(" at line ").map_or(&*text, |(cause, _)| cause);
        error.path().iter().rev().fold(Self::invalid(cause.to_owned()), |error, segment| match segment {
            Segment::Seq { index } => error.in_element(*index),
            Segment::Map { key } | Segment::Enum { variant: key } => error.in_field(key),
            Segment::Unknown => error,
        })
    }

    pub(crate) fn unsupported(cause: impl Into<Cow<'static, str>>) -> Self {
        Self::new(ErrorKind::Unsupported, cause)
    }

    pub(crate) fn at_byte(mut self, offset: usize) -> Self {
        self.0.position = Some(Position::Byte(offset));
        self
    }

    /// Lines and columns count from 1.
    pub(crate) fn at_line(mut self, line: usize, column: usize) -> Self {
        self.0.position = Some(Position::Line { line, column });
        self
    }

    /// Moves a byte offset from a part of the input to the whole, in which that part starts at `start`.
    pub(crate) fn shifted(mut self, start: usize) -> Self {
        if let Some(Position::Byte(offset)) = &mut self.0.position {
            *offset += start;
        }
        self
    }

    /// Moves a line number from a part of the input to the whole, which has so many `lines` more before it.
    pub(crate) fn below(mut self, lines: usize) -> Self {
        if let Some(Position::Line { line, .. }) = &mut self.0.position {
            *line += lines;
        }
        self
    }

    /// For an offset in converted text, which would mislead whoever has only the original.
    pub(crate) fn without_offset(mut self) -> Self {
        self.0.position.take_if(|position| matches!(position, Position::Byte(_)));
        self
    }

    /// Names one of a file's documents, counted from 0.
    pub(crate) fn in_document(mut self, index: usize) -> Self {
        self.0.cause = format!("{} in document {}", self.0.cause, index + 1).into();
        self
    }

    pub(crate) fn in_field(mut self, name: impl Into<String>) -> Self {
        self.0.steps.push(PathPart::Field(name.into()));
        self
    }

    pub(crate) fn in_element(mut self, index: usize) -> Self {
        self.0.steps.push(PathPart::Element(index));
        self
    }

    pub(crate) fn has_cause_of(&self, other: &Self) -> bool {
        self.0.cause == other.0.cause
    }

    /// The category of the error.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The byte of the input at which the fault was found, where that is known.
    pub fn offset(&self) -> Option<usize> {
        match self.0.position? {
            Position::Byte(offset) => Some(offset),
            Position::Line { .. } => None,
        }
    }

    /// The line of the fault in YAML, counted from 1.
    pub fn line(&self) -> Option<usize> {
        match self.0.position? {
            Position::Line { line, .. } => Some(line),
            Position::Byte(_) => None,
        }
    }

    /// The field at fault, as in `spec.containers[0].image`, where that is known.
    /// The middle of a very long path or name is replaced with `…`.
    pub fn path(&self) -> Option<String> {
        let mut path = String::new();
        for step in self.0.steps.iter().rev() {
            match step {
                PathPart::Field(name) => {
                    if !path.is_empty() {
                        path.push('.');
                    }
                    // Names come from the input, and must not break a log line or a header.
                    path.extend(shortened(name, NAME_MAX).escape_debug());
                }
                PathPart::Element(index) => path.push_str(&format!("[{index}]")),
            }
        }
        (!path.is_empty()).then(|| shortened(&path, TEXT_MAX).into_owned())
    }
}

/// `text`, or about `max` bytes from its two ends.
pub(crate) fn shortened(text: &str, max: usize) -> Cow<'_, str> {
    if text.len() <= max {
        return text.into();
    }
    let head = &text[..text.floor_char_boundary(max / 2)];
    let tail = &text[text.ceil_char_boundary(text.len() - max / 2)..];
    format!("{head}…{tail}").into()
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(path) = self.path() {
            write!(f, "{path}: ")?;
        }
        f.write_str(&shortened(&self.0.cause, TEXT_MAX))?;
        match self.0.position {
            Some(Position::Byte(offset)) => write!(f, " at byte offset {offset}"),
            Some(Position::Line { line, column }) => write!(f, " at line {line}, column {column}"),
            None => Ok(()),
        }
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}: {self}", self.0.kind)
    }
}

impl std::error::Error for Error {}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn prints_path_cause_and_place() {
        let error =
            Error::invalid("bad").at_byte(3).shifted(4).in_field("a\nb").in_element(1).in_field("spec");
        assert_eq!(error.to_string(), r"spec[1].a\nb: bad at byte offset 7");
    }

    #[test]
    fn keeps_the_ends_of_long_paths_names_and_causes() {
        let deep = (0..10_000).fold(Error::invalid("bad").in_field("leaf"), |error, _| error.in_field("a"));
        let long = format!("<{}>", "é".repeat(100_000));
        for (error, start, end) in [
            (deep.in_field("root"), "root.a.a", "a.a.leaf: bad"),
            (Error::invalid("bad").in_field(&long).in_field("root"), "root.<é", "é>: bad"),
            (Error::invalid(long).at_byte(1), "<é", "é> at byte offset 1"),
        ] {
            let text = error.to_string();
            assert!(text.starts_with(start) && text.contains('…') && text.ends_with(end), "{text}");
            assert!(text.len() < 1024);
        }
    }

    #[test]
    fn is_one_word() {
        assert_eq!(size_of::<Result<()>>(), size_of::<usize>());
    }
}
