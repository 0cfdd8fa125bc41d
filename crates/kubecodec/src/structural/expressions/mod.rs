//! The CEL rules of a schema, which are its `x-kubernetes-validations`.

mod compile;
mod rule;
mod run;
mod tree;

pub(crate) use compile::RuleCompiler;
pub(super) use run::run;
pub(super) use tree::Rules;
