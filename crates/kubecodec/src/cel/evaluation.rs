//! Running the expressions of admission.

use std::cell::OnceCell;
use std::fmt;

use serde_json::Value as Json;

use super::access::{Answers, Question};
use super::environment::{Compiled, Environment};
use super::evaluate::evaluate;
use super::meter::{Fault, Meter};
use super::types::{Kind, Type};
use super::value::{Outcome, Value};
use super::variables::Variables;
use super::{library, output};

/// Runs expressions over one set of inputs. They share the values of `variables`, and a budget of ten million
/// of Kubernetes' units, of which each may use a million. See the [module](super) for an example.
pub struct Evaluation<'a> {
    environment: &'a Environment,
    inputs: Vec<(&'static str, Value<'a>)>,
    request: &'a Json,
    known: Vec<OnceCell<Outcome<'a>>>,
    meter: Meter,
}

/// Why an expression has given no value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Failure {
    /// It has failed, as this message tells. Others can still be run.
    Failed(String),
    /// The budget of the evaluation is spent.
    OverBudget,
    /// It needs an answer from the authorizer. Get that, and start a new evaluation which has it.
    Asks(Box<Question>),
}

impl<'a> Evaluation<'a> {
    /// `inputs` has the values of the environment's variables, by name. To read one that it lacks is a failure.
    pub fn new(
        environment: &'a Environment,
        inputs: impl IntoIterator<Item = (&'static str, &'a Json)>,
    ) -> Self {
        let meter = Meter::default();
        let mut values = vec![("variables", Value::opaque(Kind::Variables, String::new(), ()))];
        let mut request = &Json::Null;
        for (name, json) in inputs {
            if name == "request" {
                request = json;
            }
            // Only typed JSON can be unreadable.
            values.extend(Value::from_json(json, &Type::DYN, &meter).map(|value| (name, value)));
        }
        let known = vec![OnceCell::new(); environment.definitions.len()];
        Self { environment, inputs: values, request, known, meter }
    }

    /// Gives the expressions `authorizer`, which knows these answers.
    #[must_use]
    pub fn with_authorizer(mut self, answers: &Answers) -> Self {
        self.inputs.push(("authorizer", library::authorizer(self.request, answers.clone())));
        self
    }

    /// Lowers the budget, in Kubernetes' units.
    #[must_use]
    pub fn with_budget(self, cost: usize) -> Self {
        self.meter.limit_total_cost(cost);
        self
    }

    /// The value, which has the type that the expression's [purpose](super::Purpose) names.
    ///
    /// # Errors
    /// See [`Failure`].
    pub fn run(&self, compiled: &'a Compiled) -> Result<Json, Failure> {
        let value = self.value(compiled);
        value.and_then(|value| output::to_json(&value, compiled.purpose, &self.meter)).map_err(
            |fault| match (explain(&fault), fault) {
                (Some(why), _) => {
                    Failure::Failed(format!("expression '{}' resulted in error: {why}", compiled.source))
                }
                (None, Fault::Asks(question)) => Failure::Asks(question),
                (None, _) => Failure::OverBudget,
            },
        )
    }

    fn value(&self, compiled: &'a Compiled) -> Outcome<'a> {
        let definitions = &self.environment.definitions;
        let variables = Variables { definitions, known: &self.known, inputs: &self.inputs, depth: 0 };
        // The variables that were met too deep in the stack. Each is needed by the one before it.
        let mut waiting = Vec::new();
        loop {
            self.meter.start_expression();
            let outcome = match waiting.last() {
                Some(&position) => variables.work_out(position, &self.meter),
                None => evaluate(&compiled.expression, &self.inputs, Some(variables), &self.meter),
            };
            match outcome {
                Err(Fault::Needs(position)) => waiting.push(position),
                Err(fault) if fault.is_fatal() => return Err(fault),
                _ if waiting.is_empty() => return outcome,
                _ => _ = waiting.pop(),
            }
        }
    }
}

/// The words for a fault that ends only its own expression.
pub(super) fn explain(fault: &Fault) -> Option<String> {
    match fault {
        Fault::Failed(why) => Some(why.to_string()),
        Fault::NoOverload => Some("no such overload".to_owned()),
        Fault::OverLimit => Some("operation cancelled: actual cost limit exceeded".to_owned()),
        Fault::OverBudget | Fault::Asks(_) | Fault::Needs(_) => None,
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Failed(why) => why,
            Self::OverBudget => {
                "validation failed due to running out of cost budget, no further validation rules will be run"
            }
            Self::Asks(_) => "the authorizer has not been asked",
        })
    }
}

impl std::error::Error for Failure {}

/// Shows no inputs, which may be secret.
impl fmt::Debug for Evaluation<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Evaluation").finish_non_exhaustive()
    }
}
