//! client-go's dialect of JSONPath (`k8s.io/client-go/util/jsonpath`), as printer columns use it.
//!
//! Two things differ. A path is one expression, so `{` and `}` do not make it a template. And
//! wildcards and `..` visit a map in the order of its keys in the object, not at random.

mod document;
mod eval;
mod found;
mod parse;
#[cfg(test)]
mod tests;

pub(super) use document::Document;
pub(super) use found::Found;

use crate::error::Result;

#[derive(Debug)]
pub(super) struct JsonPath(Vec<Segment>);

impl JsonPath {
    pub(super) fn parse(text: &str) -> Result<Self> {
        parse::path(text).map(Self)
    }

    pub(super) fn of_fields<const N: usize>(names: [&str; N]) -> Self {
        Self(names.map(|name| Segment::Field(name.to_owned())).into())
    }

    /// The first match. There is none if any step meets a value that it does not apply to.
    pub(super) fn first<'a>(&'a self, document: &Document<'a>) -> Result<Option<Found<'a>>> {
        eval::first(&self.0, document)
    }
}

/// Turns one list of matches into the next.
#[derive(Debug)]
enum Segment {
    /// `.name`, `['name']`
    Field(String),
    /// `.*`
    Children,
    /// `..`
    Descendants,
    /// `[1]`, `[1:5:2]`, `[*]`
    Slice(Slice),
    /// `[0,2]`, `['a','b']`
    Union(Vec<Vec<Segment>>),
    /// `[?(…)]`
    Filter(Filter),
    Literal(Literal),
    /// A bare word. kube-apiserver takes such a column, and leaves its cells empty.
    Word,
}

/// Negative bounds count from the end.
#[derive(Debug)]
struct Slice {
    start: i64,
    end: Option<i64>,
    step: i64,
}

#[derive(Debug)]
enum Filter {
    Exists(Vec<Segment>),
    Compare(Vec<Segment>, Comparison, Vec<Segment>),
}

#[derive(Clone, Copy, Debug)]
enum Comparison {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    /// Such as `=`. Like a bare word, it fails only when it is evaluated.
    Unknown,
}

#[derive(Debug)]
enum Literal {
    Boolean(bool),
    Integer(i64),
    Float(f64),
    Text(Vec<u8>),
}
