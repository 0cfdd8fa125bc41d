//! One entry of `x-kubernetes-validations`.

use serde::Deserialize;
use serde_json::Value;

use crate::cel::{Compiler, Kind, Program, Type};
use crate::error::{Error, Result};
use crate::structural::node::{Additional, Node};

#[derive(Debug)]
pub(super) struct Rule {
    pub test: Program,
    pub source: String,
    pub message: Option<String>,
    pub message_expression: Option<Program>,
    pub reason: Reason,
    /// From the value that has the rule, as a cause spells it.
    pub field: Option<String>,
    pub has_optional_old_self: bool,
}

#[derive(Clone, Copy, Debug, Default, Deserialize)]
pub(super) enum Reason {
    #[default]
    #[serde(rename = "FieldValueInvalid")]
    Invalid,
    #[serde(rename = "FieldValueForbidden")]
    Forbidden,
    #[serde(rename = "FieldValueRequired")]
    Required,
    #[serde(rename = "FieldValueDuplicate")]
    Duplicate,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", expecting = "an object")]
struct Written {
    rule: Option<String>,
    message: Option<String>,
    message_expression: Option<String>,
    reason: Option<Reason>,
    field_path: Option<String>,
    optional_old_self: Option<bool>,
}

impl Rule {
    pub(super) fn compile(
        written: &Value,
        node: &Node,
        self_type: &Type,
        compiler: &mut Compiler,
    ) -> Result<Self> {
        let written: Written = serde_path_to_error::deserialize(written).map_err(Error::from_serde)?;
        let source = given(&written.rule, "rule")?.ok_or_else(|| refusal("rule", "is required"))?;
        let message = given(&written.message, "message")?.map(str::trim);
        let message_expression = given(&written.message_expression, "messageExpression")?;
        if message.is_some_and(has_line_break) {
            return Err(refusal("message", "must not have line breaks"));
        }
        if message.is_none() && has_line_break(source.trim()) {
            return Err(refusal("message", "is required for a rule with line breaks"));
        }
        let field = given(&written.field_path, "fieldPath")?.map(|path| {
            field_of(path, node)
                .ok_or_else(|| refusal("fieldPath", "must be the path of a field in the schema"))
        });

        let has_optional_old_self = written.optional_old_self == Some(true);
        let old_type = if has_optional_old_self { self_type.clone().optional() } else { self_type.clone() };
        let variables = [("self", self_type.clone()), ("oldSelf", old_type)];
        let mut compile = |source, result, name: &str| {
            compiler.compile(source, &variables, result).map_err(|error| error.in_field(name))
        };
        let test = compile(source, Kind::Bool, "rule")?;
        if written.optional_old_self.is_some() && !test.uses("oldSelf") {
            return Err(refusal("optionalOldSelf", "may be set only if the rule uses oldSelf"));
        }
        Ok(Self {
            test,
            source: source.trim().to_owned(),
            message: message.map(str::to_owned),
            message_expression: message_expression
                .map(|source| compile(source, Kind::String, "messageExpression"))
                .transpose()?,
            reason: written.reason.unwrap_or_default(),
            field: field.transpose()?,
            has_optional_old_self,
        })
    }

    pub(super) fn is_transition(&self) -> bool {
        self.test.uses("oldSelf")
    }

    /// What a message calls it.
    pub(super) fn name(&self) -> &str {
        self.message.as_deref().unwrap_or(&self.source)
    }
}

fn refusal(field: &str, why: &'static str) -> Error {
    Error::invalid(why).in_field(field)
}

/// As in Go, an empty string counts as left out.
fn given<'a>(text: &'a Option<String>, field: &str) -> Result<Option<&'a str>> {
    match text.as_deref() {
        None | Some("") => Ok(None),
        Some(text) if text.trim().is_empty() => Err(refusal(field, "must not be blank")),
        text => Ok(text),
    }
}

pub(super) fn has_line_break(text: &str) -> bool {
    text.contains(['\n', '\r'])
}

/// Follows steps such as `.name` and `['name']`.
fn field_of(mut path: &str, mut node: &Node) -> Option<String> {
    let mut field = String::new();
    while !path.is_empty() {
        let (name, rest) = match path.strip_prefix("['") {
            Some(quoted) => split_quoted(quoted)?,
            None => {
                let plain = path.strip_prefix('.')?;
                let (name, rest) = plain.split_at(plain.find(['.', '[', ']']).unwrap_or(plain.len()));
                (Some(name.to_owned()).filter(|name| !name.is_empty())?, rest)
            }
        };
        match node.additional {
            Additional::Schema(_) => field.extend(["[", &name, "]"]),
            _ => field.extend([if field.is_empty() { "" } else { "." }, &name]),
        }
        node = node.member(&name)?;
        path = rest;
    }
    Some(field)
}

/// Reads up to and including `']`.
fn split_quoted(text: &str) -> Option<(String, &str)> {
    let mut name = String::new();
    let mut characters = text.chars();
    loop {
        match characters.next()? {
            '\'' => return Some((name, characters.as_str().strip_prefix(']')?)),
            '\\' => name.push(b"\x07\x08\x0c\n\r\t\x0b'\\"["abfnrtv'\\".find(characters.next()?)?].into()),
            plain => name.push(plain),
        }
    }
}
