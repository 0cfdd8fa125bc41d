//! Gives each part of a schema its type in CEL, and compiles its rules against that.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::Value;

use super::rule::Rule;
use super::run::first_fault_of_default;
use super::tree::{Branch, Rules};
use crate::cel::{Compiler, Field, Kind, ListKind, Meter, TextFormat, Type};
use crate::error::{Error, Result};
use crate::structural::node::{self, Additional, ListType, Node};

const KEYWORD: &str = "x-kubernetes-validations";

/// For all the versions of one definition.
#[derive(Default)]
pub(crate) struct RuleCompiler {
    compiler: Compiler,
    /// For the defaults, which must pass the rules.
    meter: Meter,
    is_lenient: bool,
}

/// What has been made of one schema.
struct Compiled {
    /// `None` if an expression cannot see the value.
    value_type: Option<Type>,
    branch: Option<Branch>,
}

#[derive(Clone, Copy)]
struct Position {
    is_resource: bool,
    /// Whether an update can tell which old value belongs to a new one.
    is_correlated: bool,
}

impl RuleCompiler {
    /// One for a definition that is already stored, and so cannot be refused.
    pub(crate) fn lenient() -> Self {
        Self { is_lenient: true, ..Self::default() }
    }

    pub(crate) fn is_lenient(&self) -> bool {
        self.is_lenient
    }

    pub(in crate::structural) fn compile(&mut self, schema: &Value, root: &Node) -> Result<Rules> {
        match self.node(schema, root, Position { is_resource: true, is_correlated: true }) {
            Ok(Compiled { branch: Some(branch), .. }) => Ok(Rules::Compiled(Box::new(branch))),
            Ok(_) => Ok(Rules::None),
            Err(error) if self.is_lenient => Ok(Rules::Broken(error.to_string())),
            Err(error) => Err(error),
        }
    }

    fn node(&mut self, schema: &Value, node: &Node, position: Position) -> Result<Compiled> {
        let mut fields = BTreeMap::new();
        let mut properties = BTreeMap::new();
        for (name, property) in &node.properties {
            let position = Position { is_resource: property.embedded_resource, ..position };
            let compiled = self.node(&schema["properties"][name], property, position);
            let compiled = compiled.map_err(|error| error.in_field(name).in_field("properties"))?;
            if let Some(value_type) = compiled.value_type {
                add_field(&mut fields, name, value_type);
            }
            properties.extend(compiled.branch.map(|branch| (name.clone(), branch)));
        }
        if position.is_resource {
            add_standard_fields(&mut fields);
        }
        let content = self.content(schema, node, position)?;
        let value_type = type_of(node, fields, content.value_type);
        let branch = Branch {
            rules: self.rules(&schema[KEYWORD], node, value_type.as_ref(), position)?,
            self_type: value_type.clone().unwrap_or(Type::DYN),
            properties,
            content: content.branch.map(Box::new),
        };
        if branch.rules.is_empty() && branch.properties.is_empty() && branch.content.is_none() {
            return Ok(Compiled { value_type, branch: None });
        }
        self.check_default(node, &branch)?;
        Ok(Compiled { value_type, branch: Some(branch) })
    }

    fn content(&mut self, schema: &Value, node: &Node, outer: Position) -> Result<Compiled> {
        let (keyword, content, is_correlated) = match (&node.items, &node.additional) {
            (Some(items), _) => ("items", items, node.list_type == Some(ListType::Map)),
            (_, Additional::Schema(values)) => ("additionalProperties", values, true),
            _ => return Ok(Compiled { value_type: None, branch: None }),
        };
        let is_correlated = is_correlated && outer.is_correlated;
        let position = Position { is_resource: content.embedded_resource, is_correlated };
        self.node(&schema[keyword], content, position).map_err(|error| error.in_field(keyword))
    }

    fn rules(
        &mut self,
        written: &Value,
        node: &Node,
        self_type: Option<&Type>,
        position: Position,
    ) -> Result<Vec<Rule>> {
        let written = match written {
            Value::Null => return Ok(Vec::new()),
            Value::Array(written) => written,
            _ => return Err(Error::invalid("expected an array").in_field(KEYWORD)),
        };
        let mut compile = |written| {
            let refuse = |why: &'static str| Error::invalid(why).in_field("rule");
            let self_type = self_type.ok_or_else(|| refuse("a value without a type cannot have rules"))?;
            let rule = Rule::compile(written, node, self_type, &mut self.compiler)?;
            if rule.is_transition() && !position.is_correlated {
                return Err(refuse("oldSelf cannot be used inside a list whose type is not map"));
            }
            Ok(rule)
        };
        (written.iter().enumerate())
            .map(|(index, written)| {
                compile(written).map_err(|error| error.in_element(index).in_field(KEYWORD))
            })
            .collect()
    }

    fn check_default(&self, node: &Node, branch: &Branch) -> Result<()> {
        let Some(default) = node.default.as_ref().filter(|_| !self.is_lenient) else { return Ok(()) };
        match first_fault_of_default(default, node, branch, &self.meter) {
            Some(cause) => Err(Error::invalid(format!("is not valid: {cause}")).in_field("default")),
            None => Ok(()),
        }
    }
}

fn type_of(node: &Node, fields: BTreeMap<String, Field>, content: Option<Type>) -> Option<Type> {
    if node.int_or_string {
        return Some(Type::DYN);
    }
    Some(match node.value_type? {
        node::Type::Boolean => Type::Plain(Kind::Bool),
        node::Type::Integer => Type::Plain(Kind::Int),
        node::Type::Number => Type::Plain(Kind::Double),
        node::Type::String => match node.format.as_deref() {
            Some("byte") => Type::Formatted(TextFormat::Base64),
            Some("date") => Type::Formatted(TextFormat::Date),
            Some("date-time") => Type::Formatted(TextFormat::DateTime),
            Some("duration") => Type::Formatted(TextFormat::Duration),
            _ => Type::Plain(Kind::String),
        },
        node::Type::Array => {
            let kind = match node.list_type {
                Some(ListType::Set) => ListKind::Set,
                Some(ListType::Map) => ListKind::Keyed(node.list_map_keys[..].into()),
                _ => ListKind::Ordered,
            };
            Type::List(Arc::new(content?), kind)
        }
        node::Type::Object if matches!(node.additional, Additional::Schema(_)) => {
            Type::Map(Arc::new(content?))
        }
        node::Type::Object => Type::Object(Arc::new(fields)),
    })
}

fn add_field(fields: &mut BTreeMap<String, Field>, json_name: &str, value_type: Type) {
    let Some(name) = Field::escape(json_name) else { return };
    let field = Field { json_name: json_name.to_owned(), value_type };
    // After a dot, a reserved word needs no escape.
    if Field::is_reserved(json_name) {
        fields.insert(json_name.to_owned(), field.clone());
    }
    fields.insert(name.into_owned(), field);
}

/// Of a resource's metadata, a rule sees only the names, unless the schema spells all this out itself.
fn add_standard_fields(fields: &mut BTreeMap<String, Field>) {
    const TYPE: [&str; 2] = ["apiVersion", "kind"];
    const NAMES: [&str; 2] = ["name", "generateName"];
    let has = |fields: &BTreeMap<String, Field>, names: [&str; 2]| {
        names.iter().all(|&name| fields.contains_key(name))
    };
    if let Some(Field { value_type: Type::Object(metadata), .. }) = fields.get("metadata")
        && has(metadata, NAMES)
        && has(fields, TYPE)
    {
        return;
    }
    let mut metadata = BTreeMap::new();
    for name in NAMES {
        add_field(&mut metadata, name, Type::Plain(Kind::String));
    }
    for name in TYPE {
        add_field(fields, name, Type::Plain(Kind::String));
    }
    add_field(fields, "metadata", Type::Object(Arc::new(metadata)));
}
