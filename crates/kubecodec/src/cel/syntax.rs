//! The tree of an expression.

use std::sync::OnceLock;

use super::call::Overload;
use super::types::Kind;
use crate::error::Error;
use crate::pattern::Pattern;

#[derive(Debug)]
pub(super) enum Expression {
    Constant(Constant),
    Variable(Name),
    /// `a.b`, `a.?b` and `has(a.b)`.
    Select(Box<Expression>, Name, Access),
    /// `a[b]` and `a[?b]`.
    Index(Box<[Expression; 2]>, Access),
    List(Vec<Element>),
    Map(Vec<(Expression, Element)>),
    /// `Object.spec{a: b}` and `JSONPatch{op: b}`.
    Record(Box<Record>),
    /// `||` ends at true, and `&&` at false.
    Logic {
        ends_at: bool,
        terms: Vec<Expression>,
    },
    Conditional(Box<[Expression; 3]>),
    /// `a.or(b)`, or `a.orValue(b)`, which unwraps.
    Fallback {
        operands: Box<[Expression; 2]>,
        unwraps: bool,
    },
    Call(Box<Invocation>),
    Loop(Box<Loop>),
}

#[derive(Debug)]
pub(super) enum Constant {
    Null,
    Bool(bool),
    Int(i64),
    Uint(u64),
    Double(f64),
    String(String),
    Bytes(Vec<u8>),
    Type(Kind),
}

#[derive(Debug)]
pub(super) struct Name {
    pub text: String,
    /// In the source.
    pub offset: usize,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Access {
    Required,
    Optional,
    Presence,
}

#[derive(Debug)]
pub(super) struct Element {
    pub value: Expression,
    /// It is written after a `?`, and left out if it is an empty optional.
    pub is_optional: bool,
}

#[derive(Debug)]
pub(super) struct Record {
    pub type_name: Name,
    pub fields: Vec<(Name, Element)>,
}

#[derive(Debug)]
pub(super) struct Invocation {
    pub name: Name,
    pub overloads: &'static [Overload],
    /// The receiver of a method is the first.
    pub arguments: Vec<Expression>,
    /// The second argument, if it is a constant regular expression.
    pub pattern: OnceLock<Pattern>,
    /// What `sum` gives, which an empty list cannot tell.
    pub sum_kind: OnceLock<Kind>,
}

/// A macro that binds variables.
#[derive(Debug)]
pub(super) struct Loop {
    pub kind: LoopKind,
    pub range: Expression,
    /// One for an element or a key, or two for an index or a key and then its value.
    pub variables: Vec<String>,
    pub filter: Option<Expression>,
    pub body: Expression,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum LoopKind {
    All,
    Exists,
    ExistsOne,
    List,
    MapValues,
    MapEntries,
    SortBy,
    OptionalMap,
    OptionalFlatMap,
}

pub(super) fn error_at(source: &str, offset: usize, why: impl std::fmt::Display) -> Error {
    let before = source.get(..offset).unwrap_or_default();
    let line = 1 + before.matches('\n').count();
    let column = 1 + before.chars().rev().take_while(|&character| character != '\n').count();
    Error::invalid(format!("compilation failed at {line}:{column}: {why}"))
}
