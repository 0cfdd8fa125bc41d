//! How the libraries declare a function, and what it is given.

use std::any::Any;

use super::meter::{Fault, Meter};
use super::syntax::Invocation;
use super::types::{Kind, Type};
use super::value::{List, Outcome, Text, Timestamp, VALUE_BYTES, Value};

pub(super) type Run = for<'c, 'a> fn(Call<'c, 'a>) -> Outcome<'a>;

/// A signature and its code. `.name(a, b) c` is a method of `a`, and `name(a, b) c` a function. `a|b` is either.
/// The result is a kind, `first` or `content` for the type of the first argument or of what that holds, or
/// `list:` or `optional:` before one of these.
pub(super) type Declaration = (&'static str, Run);

#[derive(Debug)]
pub(super) struct Overload {
    parameters: Vec<Vec<Kind>>,
    result: &'static str,
    pub run: Run,
}

impl Overload {
    /// With its name, which starts with a dot for a method.
    pub(super) fn declared((signature, run): Declaration) -> (&'static str, Self) {
        let (name, rest) = signature.split_once('(').expect("a signature has parameters");
        let (parameters, result) = rest.split_once(") ").expect("a signature has a result");
        let kinds = |choice: &str| choice.split('|').map(kind).collect();
        let parameters = parameters.split_terminator(", ").map(kinds).collect();
        (name, Self { parameters, result, run })
    }

    pub(super) fn admits(&self, arguments: impl ExactSizeIterator<Item = Kind>) -> bool {
        arguments.len() == self.parameters.len()
            && arguments
                .zip(&self.parameters)
                .all(|(given, kinds)| kinds.iter().any(|kind| kind.admits(given)))
    }

    pub(super) fn result(&self, first: &Type) -> Type {
        result_type(self.result, first)
    }
}

fn kind(name: &str) -> Kind {
    Kind::in_signature(name).expect("a signature names kinds")
}

fn result_type(written: &str, first: &Type) -> Type {
    match written.split_once(':') {
        Some(("list", content)) => result_type(content, first).list(),
        Some((_, content)) => result_type(content, first).optional(),
        None if written == "first" => first.clone(),
        None if written == "content" => first.content(),
        None => Type::Plain(kind(written)),
    }
}

/// The arguments fit the signature, so a function reads each as the kind that it has declared.
#[derive(Clone, Copy)]
pub(super) struct Call<'c, 'a> {
    pub arguments: &'c [Value<'a>],
    pub meter: &'c Meter,
    /// With what the checker has found out about it.
    pub invocation: &'c Invocation,
}

macro_rules! argument {
    ($name:ident, $result:ty, $variant:pat => $value:expr) => {
        pub(super) fn $name(self, index: usize) -> $result {
            match &self.arguments[index] {
                $variant => $value,
                _ => unreachable!("the signature has another kind"),
            }
        }
    };
}

impl<'c, 'a> Call<'c, 'a> {
    argument!(bool, bool, Value::Bool(flag) => *flag);
    argument!(int, i64, Value::Int(number) => *number);
    argument!(uint, u64, Value::Uint(number) => *number);
    argument!(double, f64, Value::Double(number) => *number);
    argument!(text, &'c str, Value::String(text) => text);
    argument!(bytes, &'c [u8], Value::Bytes(bytes) => bytes);
    argument!(duration, i64, Value::Duration(nanos) => *nanos);
    argument!(timestamp, Timestamp, Value::Timestamp(time) => *time);
    argument!(list, &'c List<'a>, Value::List(list) => list);
    argument!(optional, Option<&'c Value<'a>>, Value::Optional(held) => held.as_ref().map(|held| &held.content));

    pub(super) fn opaque<T: Any>(self, index: usize) -> Result<&'c T, Fault> {
        let Value::Opaque(_, opaque) = &self.arguments[index] else { return Err(Fault::NoOverload) };
        self.meter.spend(opaque.identity.len() / 4)?;
        opaque.content.downcast_ref().ok_or(Fault::NoOverload)
    }

    /// An integer that only some overloads have.
    pub(super) fn int_or(self, index: usize, default: i64) -> i64 {
        if index < self.arguments.len() { self.int(index) } else { default }
    }

    /// A string for which Kubernetes charges by length.
    pub(super) fn scan(self, index: usize) -> Result<&'c str, Fault> {
        let text = self.text(index);
        self.meter.charge(text.chars().count().saturating_sub(1) / 10)?;
        self.meter.spend(text.len() / 4)?;
        Ok(text)
    }

    pub(super) fn string(self, text: &str) -> Outcome<'a> {
        self.meter.hold(2 * VALUE_BYTES + text.len())?;
        Ok(Value::String(Text::Shared(text.into())))
    }

    pub(super) fn strings<'t>(self, texts: impl IntoIterator<Item = &'t str>) -> Outcome<'a> {
        Value::list(texts.into_iter().map(|text| self.string(text)).collect::<Result<_, _>>()?)
    }
}
