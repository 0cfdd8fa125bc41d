//! What the expressions of admission may name, and what each must give.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use super::syntax::{Access, Expression};
use super::types::{Field, Kind, Type};
use super::{check, parse};
use crate::error::{Error, Result};

const STRING: Type = Type::Plain(Kind::String);

/// The variables of one policy, or those of a webhook's conditions. See the [module](super) for an example.
#[derive(Debug)]
pub struct Environment {
    inputs: Vec<(&'static str, Type)>,
    pub(super) definitions: Vec<Definition>,
    defined_types: Arc<BTreeMap<String, Field>>,
}

#[derive(Debug)]
pub(super) struct Definition {
    pub name: String,
    pub expression: Result<Expression, String>,
}

/// Where an expression is written, which decides what it may use and what it gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Purpose {
    /// Gives a boolean, and has no `variables`.
    MatchCondition,
    /// Gives a boolean.
    Validation,
    /// Gives a string, and has no `authorizer`.
    Message,
    /// Gives a string or null.
    AuditAnnotation,
    /// Gives an `Object{...}`.
    ApplyConfiguration,
    /// Gives a list of `JSONPatch{...}`.
    JsonPatch,
}

/// An expression that an [`Evaluation`](super::Evaluation) can run.
#[derive(Debug)]
pub struct Compiled {
    pub(super) expression: Expression,
    pub(super) source: String,
    pub(super) purpose: Purpose,
}

impl Environment {
    /// Has `object`, `oldObject`, `request`, `namespaceObject` and `authorizer`.
    pub fn admission() -> Self {
        static TYPED: LazyLock<[(&str, Type); 2]> =
            LazyLock::new(|| [("request", request_type()), ("namespaceObject", namespace_type())]);
        let inputs = [[("object", Type::DYN), ("oldObject", Type::DYN)], TYPED.clone()].concat();
        Self { inputs, definitions: Vec::new(), defined_types: Arc::default() }
    }

    /// Adds a variable that may hold any JSON, such as `params`.
    #[must_use]
    pub fn with_input(mut self, name: &'static str) -> Self {
        self.inputs.push((name, Type::DYN));
        self
    }

    /// Gives later expressions `variables.NAME`.
    ///
    /// # Errors
    /// It does not compile. It is defined all the same, and whatever reads it fails.
    pub fn define(&mut self, name: &str, source: &str) -> Result<()> {
        let (expression, kind, outcome) = match self.checked(source, Purpose::Validation) {
            Ok((expression, found)) => (Ok(expression), found.kind(), Ok(())),
            Err(error) => (Err(error.to_string()), Kind::Dyn, Err(error)),
        };
        let is_known = matches!(kind, Kind::Bool | Kind::Int | Kind::Uint | Kind::Double | Kind::String);
        let value_type = if is_known { Type::Plain(kind) } else { Type::DYN };
        Arc::make_mut(&mut self.defined_types).extend([field(name, value_type)]);
        self.definitions.push(Definition { name: name.to_owned(), expression });
        outcome
    }

    /// # Errors
    /// It does not parse, names what does not exist, or cannot give what its purpose needs.
    pub fn compile(&self, source: &str, purpose: Purpose) -> Result<Compiled> {
        let (expression, found) = self.checked(source, purpose)?;
        let kind = found.kind();
        let (expected, fits) = match purpose {
            Purpose::MatchCondition | Purpose::Validation => ("bool", Kind::Bool.admits(kind)),
            Purpose::Message => ("string", Kind::String.admits(kind)),
            Purpose::AuditAnnotation => {
                ("one of [string null_type]", Kind::String.admits(kind) || kind == Kind::Null)
            }
            Purpose::ApplyConfiguration => ("Object", Kind::Configuration.admits(kind)),
            Purpose::JsonPatch => {
                ("list(JSONPatch)", Kind::List.admits(kind) && Kind::JsonPatch.admits(found.content().kind()))
            }
        };
        if !fits || self.is_untyped_input(&expression) {
            return Err(Error::invalid(format!("must evaluate to {expected} but got {}", kind.name())));
        }
        Ok(Compiled { expression, source: source.to_owned(), purpose })
    }

    fn checked(&self, source: &str, purpose: Purpose) -> Result<(Expression, Type)> {
        let mut declared = self.inputs.clone();
        if purpose != Purpose::Message {
            declared.push(("authorizer", Type::Plain(Kind::Authorizer)));
        }
        if purpose != Purpose::MatchCondition {
            declared.push(("variables", Type::Object(self.defined_types.clone())));
        }
        let allows_patches = matches!(purpose, Purpose::ApplyConfiguration | Purpose::JsonPatch);
        let expression = parse::parse(source)?;
        let found = check::check(&expression, source, &declared, allows_patches)?.result;
        Ok((expression, found))
    }

    /// Kubernetes refuses a result of unknown type. Its checker knows more than ours, but not of a plain path.
    fn is_untyped_input(&self, mut expression: &Expression) -> bool {
        loop {
            expression = match expression {
                Expression::Select(operand, _, Access::Required) => operand,
                Expression::Index(operands, Access::Required) => &operands[0],
                Expression::Variable(name) => {
                    return self
                        .inputs
                        .iter()
                        .any(|(input, of)| *input == name.text && of.kind() == Kind::Dyn);
                }
                _ => return false,
            };
        }
    }
}

/// Whether a policy's variable may have this name.
pub fn is_identifier(name: &str) -> bool {
    name.starts_with(|first: char| !first.is_ascii_digit())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
        && !Field::is_reserved(name)
}

fn field(name: &str, value_type: Type) -> (String, Field) {
    (name.to_owned(), Field { json_name: name.to_owned(), value_type })
}

fn object<const N: usize>(strings: &[&str], others: [(&str, Type); N]) -> Type {
    let fields = strings.iter().map(|name| (*name, STRING)).chain(others);
    Type::Object(Arc::new(fields.map(|(name, value_type)| field(name, value_type)).collect()))
}

/// Go's `BuildRequestType`.
fn request_type() -> Type {
    let kind = object(&["group", "version", "kind"], []);
    let resource = object(&["group", "version", "resource"], []);
    let user = object(&["username", "uid"], [("groups", STRING.list()), ("extra", STRING.list().map())]);
    let others = [
        ("kind", kind.clone()),
        ("requestKind", kind),
        ("resource", resource.clone()),
        ("requestResource", resource),
        ("userInfo", user),
        ("dryRun", Type::Plain(Kind::Bool)),
        ("options", Type::DYN),
    ];
    object(&["subResource", "requestSubResource", "name", "namespace", "operation"], others)
}

/// Go's `BuildNamespaceType`. It calls the times timestamps, though they are read as strings.
fn namespace_type() -> Type {
    let metadata = [
        ("labels", STRING.map()),
        ("annotations", STRING.map()),
        ("finalizers", STRING.list()),
        ("generation", Type::Plain(Kind::Int)),
        ("deletionGracePeriodSeconds", Type::Plain(Kind::Int)),
        ("creationTimestamp", Type::DYN),
        ("deletionTimestamp", Type::DYN),
    ];
    let condition = object(&["status", "type", "message", "reason"], [("lastTransitionTime", Type::DYN)]);
    let parts = [
        ("metadata", object(&["name", "generateName", "namespace", "UID", "resourceVersion"], metadata)),
        ("spec", object(&[], [("finalizers", STRING.list())])),
        ("status", object(&["phase"], [("conditions", condition.list())])),
    ];
    object(&[], parts)
}
