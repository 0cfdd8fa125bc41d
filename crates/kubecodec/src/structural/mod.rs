//! The structural schema of one version of a CustomResourceDefinition, and what a server does with it.

mod cause;
mod defaults;
mod embedded;
mod expressions;
mod invariants;
mod keys;
mod lists;
mod metadata;
mod node;
mod parse;
mod prune;
mod ratchet;
mod scalars;
mod scale;
mod stored;
#[cfg(test)]
mod tests;
mod validate;

pub(crate) use expressions::RuleCompiler;
pub(crate) use metadata::{MAX_ANNOTATION_BYTES, metadata_faults};
pub(crate) use node::{Additional, ListType, Node, Type};
pub(crate) use scale::ScalePaths;
use serde_json::Value;

use self::cause::Causes;
use self::expressions::Rules;
use crate::error::Result;
use crate::format::json::tree::Location;
use crate::limits::Limits;
use crate::object::status::Cause;
use crate::pattern::Pattern;

/// Every method recurses, so the caller bounds the depth of the trees.
#[derive(Debug)]
pub(crate) struct Structural {
    raw: Value,
    root: Node,
    rules: Rules,
    scale: Option<ScalePaths>,
}

impl Structural {
    /// Reads an `openAPIV3Schema`, and refuses one that is not structural.
    pub(crate) fn parse(schema: &Value) -> Result<Self> {
        Self::read(schema, Pattern::new)
    }

    /// The same for a schema that has been accepted before.
    pub(crate) fn parse_stored(schema: &Value) -> Result<Self> {
        Self::read(schema, Pattern::stored)
    }

    fn read(schema: &Value, read_pattern: parse::ReadPattern) -> Result<Self> {
        let root = parse::node(schema, parse::Role::Structure, read_pattern)?;
        invariants::check_root(&root)?;
        Ok(Self { raw: schema.clone(), root, rules: Rules::None, scale: None })
    }

    /// Compiles the CEL rules.
    pub(crate) fn with_rules(self, compiler: &mut RuleCompiler) -> Result<Self> {
        Ok(Self { rules: compiler.compile(&self.raw, &self.root)?, ..self })
    }

    /// Makes validation cover the fields behind the scale subresource.
    pub(crate) fn with_scale(self, scale: Option<ScalePaths>) -> Self {
        Self { scale, ..self }
    }

    pub(crate) fn scale(&self) -> Option<&ScalePaths> {
        self.scale.as_ref()
    }

    /// The schema as it was written.
    pub(crate) fn raw(&self) -> &Value {
        &self.raw
    }

    /// It has `apiVersion`, `kind` and `metadata` only if they were written.
    pub(crate) fn root(&self) -> &Node {
        &self.root
    }

    /// Drops the fields that the schema lacks and gives their paths, and drops the nulls that are neither
    /// allowed nor defaulted. The root's `apiVersion`, `kind` and `metadata` are the caller's to check.
    ///
    /// It fails if an embedded resource has one of those three with a wrong type.
    pub(crate) fn prune(&self, object: &mut Value) -> Result<Vec<String>> {
        prune::prune(object, &self.root, true)
    }

    /// It fails if the defaults alone are past the object size limit.
    pub(crate) fn apply_defaults(&self, object: &mut Value, limits: &Limits) -> Result<()> {
        defaults::apply(object, &self.root, limits, &mut 0)
    }

    /// What is wrong with a pruned and defaulted object, apart from values that `old` has too.
    pub(crate) fn validate(&self, new: &Value, old: Option<&Value>) -> Vec<Cause> {
        let mut causes = Causes::default();
        validate::validate(new, old, &self.root, None, &mut causes);
        if let Some(scale) = &self.scale {
            scale.validate_spec(new, &mut causes);
            scale.validate_status(new, &mut causes);
        }
        embedded::validate(new, &self.root, &Location::Root, &mut causes);
        lists::validate(new, old, &self.root, &mut causes);
        causes.finish()
    }

    /// Adds to the `causes` from all other checks those of the CEL rules, which see the whole object in a write to
    /// the status too. It gives the failures that are only warnings, since their values have not changed.
    pub(crate) fn run_rules(&self, new: &Value, old: Option<&Value>, causes: &mut Vec<Cause>) -> Vec<Cause> {
        expressions::run(&self.rules, &self.root, new, old, causes)
    }

    /// As [`validate`](Self::validate), for a write to the status subresource. Both arguments are whole objects.
    pub(crate) fn validate_status(&self, new: &Value, old: Option<&Value>) -> Vec<Cause> {
        let mut causes = Causes::default();
        if let (Some(status), Some(node)) = (new.get("status"), self.root.properties.get("status")) {
            validate::validate(
                status,
                old.and_then(|old| old.get("status")),
                node,
                Some("status"),
                &mut causes,
            );
        }
        if let Some(scale) = &self.scale {
            scale.validate_status(new, &mut causes);
        }
        lists::validate(new, old, &self.root, &mut causes);
        causes.finish()
    }
}
