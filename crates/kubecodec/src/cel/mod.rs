//! The Common Expression Language, with the libraries of Kubernetes 1.34.
//!
//! An [`Environment`] compiles the expressions of an admission policy or a webhook, and an [`Evaluation`] runs
//! them over JSON, within Kubernetes' limits of cost.
//!
//! ```
//! use kubecodec::cel::{Environment, Evaluation, Purpose};
//! use serde_json::json;
//!
//! let mut environment = Environment::admission();
//! environment.define("replicas", "object.spec.?replicas.orValue(1)")?;
//! let rule = environment.compile("variables.replicas <= 5", Purpose::Validation)?;
//!
//! let object = json!({"spec": {"replicas": 7}});
//! assert_eq!(Evaluation::new(&environment, [("object", &object)]).run(&rule), Ok(json!(false)));
//! # Ok::<(), kubecodec::Error>(())
//! ```
//!
//! The `cel` crate parses. Its tree is evaluated here, since every operation has to be counted before it takes
//! time or memory, and values are read from JSON only where an expression looks.

mod access;
mod call;
mod check;
mod compare;
mod environment;
mod evaluate;
mod evaluation;
mod library;
mod meter;
mod nesting;
mod output;
mod parse;
mod syntax;
mod types;
mod value;
mod variables;

use std::collections::HashMap;
use std::sync::Arc;

pub use access::{Answer, Answers, Question};
pub use environment::{Compiled, Environment, Purpose, is_identifier};
pub use evaluation::{Evaluation, Failure};
pub(crate) use meter::{Fault, Meter};
pub(crate) use types::{Field, Kind, ListKind, TextFormat, Type};
pub(crate) use value::Value;

use self::check::Checked;
use self::syntax::Expression;
use crate::error::{Error, Result};

/// Makes programs, of which those with the same source share one tree where they can.
#[derive(Default)]
pub(crate) struct Compiler {
    parsed: HashMap<String, Arc<Expression>>,
}

#[derive(Debug)]
pub(crate) struct Program {
    expression: Arc<Expression>,
    used_variables: Vec<&'static str>,
}

impl Compiler {
    /// An error has the line and the column in `source`.
    pub(crate) fn compile(
        &mut self,
        source: &str,
        variables: &[(&'static str, Type)],
        result: Kind,
    ) -> Result<Program> {
        let expression = match self.parsed.get(source) {
            Some(expression) => Arc::clone(expression),
            None => Arc::new(parse::parse(source)?),
        };
        let Checked { result: found, used_variables, is_specialized } =
            check::check(&expression, source, variables, false)?;
        if !is_specialized {
            self.parsed.insert(source.to_owned(), Arc::clone(&expression));
        }
        if !result.admits(found.kind()) {
            return Err(Error::invalid(format!(
                "must give a {}, not {}",
                result.name(),
                found.kind().name()
            )));
        }
        Ok(Program { expression, used_variables })
    }
}

impl Program {
    pub(crate) fn uses(&self, variable: &str) -> bool {
        self.used_variables.contains(&variable)
    }

    pub(crate) fn run<'a>(
        &'a self,
        variables: &[(&'static str, Value<'a>)],
        meter: &Meter,
    ) -> Result<Value<'a>, Fault> {
        meter.start_expression();
        evaluate::evaluate(&self.expression, variables, None, meter)
    }
}
