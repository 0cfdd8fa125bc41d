//! The expressions of a ValidatingAdmissionPolicy.

use kubecodec::cel::{Answers, Environment, Evaluation, Failure, Purpose};
use serde_json::Value;

use super::definition::environment_with_variables;
use crate::admission::expressions::{Expression, Inputs};
use crate::{items, text};

const MAX_MESSAGE_BYTES: usize = 5 << 10;
const MAX_ANNOTATION_BYTES: usize = 10 << 10;

pub(super) struct Validations {
    environment: Environment,
    validations: Vec<Validation>,
    annotations: Vec<(String, Expression)>,
}

struct Validation {
    test: Expression,
    message_expression: Option<Expression>,
    message: String,
    reason: String,
}

/// What they make of one write.
#[derive(Default)]
pub(super) struct Verdict {
    pub violations: Vec<Violation>,
    /// By key.
    pub annotations: Vec<(String, String)>,
    /// Of annotations. They deny the write whatever the binding's actions are.
    pub failures: Vec<String>,
}

pub(super) struct Violation {
    /// That of the validation.
    pub index: usize,
    pub message: String,
    /// `None` if it could not be evaluated.
    pub reason: Option<String>,
}

impl Verdict {
    pub(super) fn failed(message: String) -> Self {
        Self { violations: vec![Violation { index: 0, message, reason: None }], ..Self::default() }
    }

    pub(super) fn ignore_failures(&mut self) {
        self.violations.retain(|violation| violation.reason.is_some());
        self.failures.clear();
    }
}

impl Validations {
    pub(super) fn new(spec: &Value) -> Self {
        let environment = environment_with_variables(spec);
        let annotation = |stated: &Value| {
            (
                text(&stated["key"]),
                Expression::new(&environment, &stated["valueExpression"], Purpose::AuditAnnotation),
            )
        };
        Self {
            validations: items(&spec["validations"])
                .iter()
                .map(|stated| Validation::new(stated, &environment))
                .collect(),
            annotations: items(&spec["auditAnnotations"]).iter().map(annotation).collect(),
            environment,
        }
    }

    pub(super) fn judge(&self, inputs: &Inputs, answers: &Answers) -> Result<Verdict, Failure> {
        let mut verdict = Verdict::default();
        let tests = inputs.evaluation(&self.environment).with_authorizer(answers);
        // As in kube-apiserver, messages and annotations cannot reach the authorizer, even through a variable.
        let texts = inputs.evaluation(&self.environment);
        for (index, validation) in self.validations.iter().enumerate() {
            let (message, reason) = match validation.test.run(&tests)? {
                Ok(Value::Bool(true)) => continue,
                Ok(_) => (validation.message(&texts)?, Some(validation.reason.clone())),
                Err(why) => (why, None),
            };
            verdict.violations.push(Violation { index, message, reason });
        }
        for (key, expression) in &self.annotations {
            match expression.run(&texts)? {
                Ok(Value::String(value)) if !value.trim().is_empty() => {
                    let value = value.trim();
                    let kept = &value[..value.floor_char_boundary(MAX_ANNOTATION_BYTES)];
                    verdict.annotations.push((key.clone(), kept.to_owned()));
                }
                Ok(_) => {}
                Err(why) => verdict.failures.push(why),
            }
        }
        Ok(verdict)
    }
}

impl Validation {
    fn new(stated: &Value, environment: &Environment) -> Self {
        let message = match text(&stated["message"]).trim() {
            "" => format!("failed expression: {}", text(&stated["expression"]).trim()),
            message => message.to_owned(),
        };
        let message_expression = Some(&stated["messageExpression"]).filter(|source| !text(source).is_empty());
        Self {
            test: Expression::new(environment, &stated["expression"], Purpose::Validation),
            message_expression: message_expression
                .map(|source| Expression::new(environment, source, Purpose::Message)),
            message,
            reason: text(&stated["reason"]),
        }
    }

    fn message<'a>(&'a self, evaluation: &Evaluation<'a>) -> Result<String, Failure> {
        let is_usable =
            |text: &str| !text.is_empty() && text.len() <= MAX_MESSAGE_BYTES && !text.contains('\n');
        if let Some(expression) = &self.message_expression
            && let Ok(Value::String(message)) = expression.run(evaluation)?
            && is_usable(message.trim())
        {
            return Ok(message.trim().to_owned());
        }
        Ok(self.message.clone())
    }
}
