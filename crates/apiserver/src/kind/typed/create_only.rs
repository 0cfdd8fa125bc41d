//! A kind that is a question, as TokenReview is.

use std::sync::Arc;

use kubecodec::{Error, Object, Status, Verb};
use serde_json::{Value, json};

use super::json::to_object;
use super::rules::TypedRules;
use super::{Typed, TypedKind};
use crate::kind::{Call, Kind, boxed};

impl<T: Typed> TypedKind<T> {
    /// Makes a kind whose only verb is `create`, and of which nothing is stored. `answer` gets the object, which needs
    /// no name, and gives it back with a status. Schemas, versions, defaults and validation apply. Hooks that await do
    /// not, as `answer` can.
    ///
    /// # Errors
    /// Those of [`build`](Self::build).
    pub fn create_only<F>(self, answer: impl Fn(T, Call) -> F + Send + Sync + 'static) -> Result<Kind, Error>
    where
        F: Future<Output = Result<T, Status>> + Send + 'static,
    {
        let kind = self.adjust(|version| version.verbs([Verb::Create]).without_subresources());
        let ((kind, rules), answer) = (kind.build_with_rules()?, Arc::new(answer));
        let handler = boxed(move |call: Call| {
            let (rules, answer) = (rules.clone(), answer.clone());
            async move {
                let (sent, warnings) = call.body_of_resource().object()?;
                let answered = ask(&rules, &call, &sent, &*answer).await?;
                Ok(warnings.attach(call.reply().created(&answered)))
            }
        });
        Ok(Kind { handler: Some(handler), ..kind })
    }
}

async fn ask<T: Typed, F>(
    rules: &TypedRules<T>,
    call: &Call,
    sent: &Object,
    answer: impl Fn(T, Call) -> F,
) -> Result<Object, Status>
where
    F: Future<Output = Result<T, Status>>,
{
    let resource = call.resource();
    let mut object: Value =
        serde_json::from_slice(&sent.to_json().map_err(Status::internal)?).map_err(Status::internal)?;
    object["apiVersion"] = resource.api_version().into();
    object["kind"] = resource.kind().into();
    if !object["metadata"].is_object() {
        object["metadata"] = json!({});
    }
    if let Some(namespace) = call.request().namespace() {
        object["metadata"]["namespace"] = namespace.into();
    }

    let invalid = |causes| resource.invalid(&sent.name().unwrap_or_default(), causes);
    let version = rules.versions.of(&object).map_err(|cause| invalid(vec![cause]))?;
    let object = version.writer.conform(object, None).map_err(invalid)?;
    let question = rules.read_valid(&object, None).map_err(invalid)?;
    let answered = answer(question, call.clone()).await?;

    let shown =
        to_object(&answered, &rules.versions.storage().schema).and_then(|stored| version.view(&stored));
    Object::from_serde(&shown.map_err(Status::internal)?).map_err(Status::internal)
}
