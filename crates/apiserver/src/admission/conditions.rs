//! The `matchConditions` of a webhook or a policy.

use std::sync::Arc;

use kubecodec::cel::{Answers, Environment, Failure, Purpose};
use serde_json::Value;

use super::expressions::{Expression, Inputs, Lazy, evaluate};
use super::{Matched, Request};
use crate::items;

/// In Kubernetes' units, for all conditions together.
const BUDGET: usize = 2_500_000;

pub(crate) struct Conditions(Option<Lazy<Compiled>>);

struct Compiled {
    environment: Environment,
    expressions: Vec<Expression>,
}

impl Conditions {
    /// Those of one webhook, or of the spec of a policy.
    pub(crate) fn of(stated: &Value) -> Self {
        Self((!items(&stated["matchConditions"]).is_empty()).then(|| Lazy::new(stated, Compiled::new)))
    }

    /// Whether the webhook is to be called. An error is for its `failurePolicy`.
    pub(crate) async fn hold(&self, request: &Request, matched: &Matched) -> Result<bool, String> {
        if self.0.is_none() {
            return Ok(true);
        }
        let inputs = Inputs::of(request, matched).await.map_err(|status| status.message().to_owned())?;
        self.hold_for(request, &inputs).await
    }

    pub(super) async fn hold_for(&self, request: &Request, inputs: &Inputs) -> Result<bool, String> {
        let Some(lazy) = &self.0 else { return Ok(true) };
        let compiled = lazy.get(request).await.map_err(|status| status.message().to_owned())?;
        // As in kube-apiserver, a condition sees no namespace.
        let mut inputs = inputs.clone();
        inputs.namespace = Arc::default();
        evaluate(request, move |answers| compiled.hold(&inputs, answers)).await?
    }
}

impl Compiled {
    fn new(stated: &Value) -> Self {
        let environment = environment_of(stated);
        let compile = |condition: &Value| {
            Expression::new(&environment, &condition["expression"], Purpose::MatchCondition)
        };
        let expressions = items(&stated["matchConditions"]).iter().map(compile).collect();
        Self { environment, expressions }
    }

    /// One that is false outweighs the failures of the others.
    fn hold(&self, inputs: &Inputs, answers: &Answers) -> Result<Result<bool, String>, Failure> {
        let evaluation = inputs.evaluation(&self.environment).with_authorizer(answers).with_budget(BUDGET);
        let mut failures = Vec::new();
        for expression in &self.expressions {
            match expression.run(&evaluation)? {
                Ok(Value::Bool(false)) => return Ok(Ok(false)),
                Err(why) if !failures.contains(&why) => failures.push(why),
                _ => {}
            }
        }
        Ok(match &failures[..] {
            [] => Ok(true),
            [only] => Err(only.clone()),
            several => Err(format!("[{}]", several.join(", "))),
        })
    }
}

/// Without the variables of a policy, which conditions do not have.
pub(super) fn environment_of(stated: &Value) -> Environment {
    let environment = Environment::admission();
    if stated["paramKind"].is_null() { environment } else { environment.with_input("params") }
}
