//! Finds the names that do not exist, and the operands of the wrong type. Where a type is in doubt, it passes.

use std::fmt::Display;

use super::library::REQUEST_RESOURCE;
use super::syntax::{
    Access, Constant, Element, Expression, Invocation, Loop, LoopKind, Name, Record, error_at,
};
use super::types::{Kind, Type};
use super::value::Timestamp;
use crate::budget;
use crate::error::{Error, NAME_MAX, Result, shortened};
use crate::format::go::duration;
use crate::pattern::Pattern;

const BOOL: Type = Type::Plain(Kind::Bool);
const OPTIONAL: Type = Type::Plain(Kind::Optional);

pub(super) struct Checked {
    pub result: Type,
    pub used_variables: Vec<&'static str>,
    /// Whether the tree now holds a type that follows from those of the variables.
    pub is_specialized: bool,
}

/// It also leaves in the tree what evaluation needs: the compiled constant patterns, and the type of each sum.
pub(super) fn check(
    expression: &Expression,
    source: &str,
    declared: &[(&'static str, Type)],
    allows_patches: bool,
) -> Result<Checked> {
    budget::spend(source.len() * 4)?;
    let mut checker = Checker {
        source,
        declared,
        allows_patches,
        bound: Vec::new(),
        used: Vec::new(),
        is_specialized: false,
        offset: 0,
    };
    let result = checker.type_of(expression)?;
    Ok(Checked { result, used_variables: checker.used, is_specialized: checker.is_specialized })
}

struct Checker<'a> {
    source: &'a str,
    declared: &'a [(&'static str, Type)],
    /// Whether it may make the objects and the JSON patches of a mutating policy.
    allows_patches: bool,
    bound: Vec<(&'a str, Type)>,
    used: Vec<&'static str>,
    is_specialized: bool,
    /// That of the latest name, which is the place of a fault in syntax that has no name.
    offset: usize,
}

impl<'a> Checker<'a> {
    fn refuse(&self, name: &Name, why: impl Display) -> Error {
        error_at(self.source, name.offset, why)
    }

    fn undeclared(&self, name: &Name) -> Error {
        self.refuse(name, format_args!("undeclared reference to '{}'", shortened(&name.text, NAME_MAX)))
    }

    fn undefined(&self, name: &Name) -> Error {
        self.refuse(name, format_args!("undefined field '{}'", shortened(&name.text, NAME_MAX)))
    }

    fn expect(&self, expected: &Type, found: &Type) -> Result<()> {
        if expected.conflicts_with(found) {
            let (expected, found) = (expected.kind().name(), found.kind().name());
            return Err(error_at(
                self.source,
                self.offset,
                format_args!("expected type '{expected}' but found '{found}'"),
            ));
        }
        Ok(())
    }

    fn type_of(&mut self, expression: &'a Expression) -> Result<Type> {
        match expression {
            Expression::Constant(constant) => Ok(Type::Plain(constant_kind(constant))),
            Expression::Variable(name) => self.variable(name),
            Expression::Select(operand, name, access) => self.select(operand, name, *access),
            Expression::Index(operands, access) => self.index(operands, *access),
            Expression::List(elements) => self.elements(&mut elements.iter()).map(Type::list),
            Expression::Map(entries) => self.map(entries),
            Expression::Record(record) => self.record(record),
            Expression::Logic { terms, .. } => self.tests(terms),
            Expression::Conditional(parts) => self.conditional(parts),
            Expression::Fallback { operands, unwraps } => self.fallback(operands, *unwraps),
            Expression::Call(call) => self.each(&call.arguments).and_then(|types| self.call(call, &types)),
            Expression::Loop(each) => self.bind(each),
        }
    }

    fn each(&mut self, expressions: &'a [Expression]) -> Result<Vec<Type>> {
        let mut types = Vec::new();
        for expression in expressions {
            types.push(self.type_of(expression)?);
        }
        Ok(types)
    }

    fn tests(&mut self, tests: &'a [Expression]) -> Result<Type> {
        for test in tests {
            let found = self.type_of(test)?;
            self.expect(&BOOL, &found)?;
        }
        Ok(BOOL)
    }

    fn conditional(&mut self, [test, then, otherwise]: &'a [Expression; 3]) -> Result<Type> {
        self.tests(std::slice::from_ref(test))?;
        let (then, otherwise) = (self.type_of(then)?, self.type_of(otherwise)?);
        self.expect(&then, &otherwise)?;
        Ok(then.or(&otherwise))
    }

    fn variable(&mut self, name: &Name) -> Result<Type> {
        self.offset = name.offset;
        if let Some((_, found)) = self.bound.iter().rfind(|(bound, _)| *bound == name.text) {
            return Ok(found.clone());
        }
        let Some((declared, found)) = self.declared.iter().find(|(declared, _)| *declared == name.text)
        else {
            return Err(self.undeclared(name));
        };
        if !self.used.contains(declared) {
            self.used.push(declared);
        }
        Ok(found.clone())
    }

    fn select(&mut self, operand: &'a Expression, name: &Name, access: Access) -> Result<Type> {
        let (container, access) = through_optional(self.type_of(operand)?, access);
        self.offset = name.offset;
        let found = match &container {
            Type::Object(fields) => fields.get(&name.text).map(|field| field.value_type.clone()),
            Type::Plain(Kind::Authorizer) => {
                (name.text == REQUEST_RESOURCE).then_some(Type::Plain(Kind::ResourceCheck))
            }
            Type::Plain(kind) if kind.is_record() => Some(Type::DYN),
            _ => Kind::Map.admits(container.kind()).then(|| container.content()),
        };
        found.map(|found| accessed(found, access)).ok_or_else(|| self.undefined(name))
    }

    fn index(&mut self, [operand, key]: &'a [Expression; 2], access: Access) -> Result<Type> {
        let (container, access) = through_optional(self.type_of(operand)?, access);
        let key = self.type_of(key)?;
        self.expect_collection(&container)?;
        if container.kind() == Kind::List {
            self.expect(&Type::Plain(Kind::Int), &key)?;
        }
        Ok(accessed(container.content(), access))
    }

    fn expect_collection(&self, found: &Type) -> Result<()> {
        if found.kind() == Kind::Map { Ok(()) } else { self.expect(&Type::Plain(Kind::List), found) }
    }

    fn elements(&mut self, elements: &mut dyn Iterator<Item = &'a Element>) -> Result<Type> {
        let mut common: Option<Type> = None;
        for element in elements {
            let found = self.type_of(&element.value)?;
            let found = if element.is_optional { found.content() } else { found };
            common = Some(match common {
                Some(common) => common.or(&found),
                None => found,
            });
        }
        Ok(common.unwrap_or(Type::DYN))
    }

    fn map(&mut self, entries: &'a [(Expression, Element)]) -> Result<Type> {
        for (key, _) in entries {
            self.type_of(key)?;
        }
        self.elements(&mut entries.iter().map(|(_, value)| value)).map(Type::map)
    }

    fn record(&mut self, Record { type_name, fields }: &'a Record) -> Result<Type> {
        let kind = match &*type_name.text {
            _ if !self.allows_patches => return Err(self.refuse(type_name, "there are no message types")),
            "JSONPatch" => Kind::JsonPatch,
            "Object" => Kind::Configuration,
            part if part.starts_with("Object.") => Kind::Object,
            _ => return Err(self.undeclared(type_name)),
        };
        for (name, element) in fields {
            let found = self.elements(&mut std::iter::once(element))?;
            match (kind, &*name.text) {
                (Kind::JsonPatch, "op" | "path" | "from") if !Kind::String.admits(found.kind()) => {
                    return Err(self.refuse(name, format_args!("the field '{}' must be a string", name.text)));
                }
                (Kind::JsonPatch, "op" | "path" | "from" | "value") => {}
                (Kind::JsonPatch, _) => return Err(self.undefined(name)),
                _ => {}
            }
        }
        Ok(Type::Plain(kind))
    }

    fn fallback(&mut self, [optional, other]: &'a [Expression; 2], unwraps: bool) -> Result<Type> {
        let optional = self.type_of(optional)?;
        self.expect(&OPTIONAL, &optional)?;
        let held = if unwraps { optional.content() } else { optional };
        let other = self.type_of(other)?;
        self.expect(&held, &other)?;
        // An empty list or map fits any other, and says nothing of what that holds.
        Ok(if held.kind() == other.kind() { held } else { Type::DYN })
    }

    fn call(&mut self, call: &Invocation, arguments: &[Type]) -> Result<Type> {
        let name = &*call.name.text;
        if name.starts_with("jsonpatch.") && !self.allows_patches {
            return Err(self.undeclared(&call.name));
        }
        let kinds = || arguments.iter().map(Type::kind);
        let first = arguments.first().unwrap_or(&Type::DYN);
        let fitting = call.overloads.iter().filter(|overload| overload.admits(kinds()));
        let result = fitting.map(|overload| overload.result(first)).reduce(|left, right| left.or(&right));
        let has_conflict = match (name, arguments) {
            ("+", [left @ Type::List(..), right]) | ("==" | "!=", [left, right]) => {
                left.conflicts_with(right)
            }
            ("in", [element, Type::List(elements, _)]) => element.conflicts_with(elements),
            _ => false,
        };
        let Some(result) = result.filter(|_| !has_conflict) else {
            let kinds = Vec::from_iter(kinds().take(10).map(Kind::name)).join(", ");
            let why = format!("found no matching overload for '{name}' applied to ({kinds})");
            return Err(self.refuse(&call.name, why));
        };
        self.constant_arguments(call)?;
        if name == "sum" {
            call.sum_kind.get_or_init(|| result.kind());
            self.is_specialized = true;
        }
        Ok(match arguments {
            [left @ Type::List(..), right] if name == "+" => left.content().or(&right.content()).list(),
            _ => result,
        })
    }

    fn constant_arguments(&self, call: &Invocation) -> Result<()> {
        let name = &*call.name.text;
        let is_valid = match (name, &call.arguments[..]) {
            ("matches" | "find" | "findAll", [_, Expression::Constant(Constant::String(source)), ..]) => {
                let pattern = Pattern::new(source).map_err(|error| self.refuse(&call.name, error))?;
                call.pattern.get_or_init(|| pattern);
                true
            }
            ("duration", [Expression::Constant(Constant::String(text))]) => {
                duration::parse(text.as_bytes()).is_some()
            }
            ("timestamp", [Expression::Constant(Constant::String(text))]) => Timestamp::parse(text).is_some(),
            _ => true,
        };
        if is_valid { Ok(()) } else { Err(self.refuse(&call.name, format_args!("invalid {name} argument"))) }
    }

    fn bind(&mut self, each: &'a Loop) -> Result<Type> {
        let range = self.type_of(&each.range)?;
        match each.kind {
            LoopKind::OptionalMap | LoopKind::OptionalFlatMap => self.expect(&OPTIONAL, &range)?,
            _ => self.expect_collection(&range)?,
        }
        let types = match (range.kind(), each.variables.len()) {
            (Kind::List | Kind::Optional, 1) => [range.content(), Type::DYN],
            (Kind::List, _) => [Type::Plain(Kind::Int), range.content()],
            _ => [Type::DYN, range.content()],
        };
        self.bound.extend(each.variables.iter().map(String::as_str).zip(types));
        self.tests(each.filter.as_slice())?;
        let body = self.type_of(&each.body)?;
        self.bound.truncate(self.bound.len() - each.variables.len());
        Ok(match each.kind {
            LoopKind::All | LoopKind::Exists | LoopKind::ExistsOne => {
                self.expect(&BOOL, &body).map(|()| BOOL)?
            }
            LoopKind::List => body.list(),
            LoopKind::MapValues => body.map(),
            LoopKind::MapEntries | LoopKind::OptionalFlatMap => body,
            LoopKind::SortBy => range,
            LoopKind::OptionalMap => body.optional(),
        })
    }
}

/// Whatever is read from an optional is optional too.
fn through_optional(container: Type, access: Access) -> (Type, Access) {
    match (container.kind(), access) {
        (Kind::Optional, Access::Presence) => (container.content(), access),
        (Kind::Optional, _) => (container.content(), Access::Optional),
        _ => (container, access),
    }
}

fn accessed(found: Type, access: Access) -> Type {
    match access {
        Access::Required => found,
        Access::Optional => found.optional(),
        Access::Presence => BOOL,
    }
}

fn constant_kind(constant: &Constant) -> Kind {
    match constant {
        Constant::Null => Kind::Null,
        Constant::Bool(_) => Kind::Bool,
        Constant::Int(_) => Kind::Int,
        Constant::Uint(_) => Kind::Uint,
        Constant::Double(_) => Kind::Double,
        Constant::String(_) => Kind::String,
        Constant::Bytes(_) => Kind::Bytes,
        Constant::Type(_) => Kind::Type,
    }
}
