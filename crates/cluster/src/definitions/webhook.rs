//! The conversion webhook of a definition, as apiextensions-apiserver's `webhookConverter` calls it.

use std::sync::{Arc, Once};
use std::time::Duration;

use kubecodec::Status;
use kubecodec_apiserver::Kind;
use kubecodec_apiserver::webhook::Client;
use serde_json::{Value, json};
use tokio::task::spawn_blocking;
use uuid::Uuid;

use super::converted;
use super::fields::definition_name;
use crate::json::{items, text};

const TIMEOUT: Duration = Duration::from_secs(30);
const REVIEW_KIND: &str = "ConversionReview";
const V1: &str = "apiextensions.k8s.io/v1";
const V1BETA1: &str = "apiextensions.k8s.io/v1beta1";

struct Webhook {
    client: Client,
    definition: String,
    client_config: Value,
    /// The first of those that it takes which we know.
    review_version: Option<&'static str>,
    has_warned: Once,
}

struct Review {
    api_version: &'static str,
    uid: String,
    desired: String,
    objects: Vec<Value>,
}

/// `kind`, converted by the webhook that `spec` names.
pub(super) fn converting(kind: Kind, spec: &Value, client: &Client) -> Kind {
    let settings = &spec["conversion"]["webhook"];
    let known = |version| match text(version) {
        "v1" => Some(V1),
        "v1beta1" => Some(V1BETA1),
        _ => None,
    };
    let webhook = Arc::new(Webhook {
        client: client.clone(),
        definition: definition_name(spec),
        client_config: settings["clientConfig"].clone(),
        review_version: items(&settings["conversionReviewVersions"]).iter().find_map(known),
        has_warned: Once::new(),
    });
    kind.convert_batch(move |objects, desired| webhook.clone().convert(objects, desired))
}

impl Webhook {
    async fn convert(
        self: Arc<Self>,
        mut objects: Vec<Value>,
        desired: String,
    ) -> Result<Vec<Value>, Status> {
        let Some(first) = objects.first() else { return Ok(objects) };
        let source = format!("{}, Kind={}", text(&first["apiVersion"]), text(&first["kind"]));
        // What a create starts from has nothing to convert.
        if let [Value::Object(only)] = &mut objects[..]
            && only.keys().all(|name| name == "apiVersion" || name == "kind")
        {
            only.insert("apiVersion".into(), desired.into());
            return Ok(objects);
        }
        let converted = self.call(objects, desired).await;
        converted.map_err(|why| Status::internal(format_args!("conversion webhook for {source} {why}")))
    }

    /// A review may have a whole list, so it is written and checked off the runtime's thread.
    async fn call(&self, objects: Vec<Value>, desired: String) -> Result<Vec<Value>, String> {
        let api_version =
            self.review_version.ok_or_else(|| failed("no supported conversion review versions"))?;
        let review = Review { api_version, uid: Uuid::new_v4().to_string(), desired, objects };
        let (body, review) = spawn_blocking(move || (review.body(), review)).await.map_err(failed)?;
        let answer = self.client.call(&self.client_config, body, TIMEOUT).await;
        if let Err(error) = &answer
            && error.is_not_loopback()
        {
            self.has_warned.call_once(|| {
                tracing::warn!(
                    "the conversion webhook of the CRD {:?} is not called: {error}",
                    self.definition
                );
            });
        }
        let answer = answer.map_err(failed)?;
        spawn_blocking(move || review.read(answer)).await.map_err(failed)?
    }
}

impl Review {
    fn body(&self) -> String {
        let request = json!({"uid": self.uid, "desiredAPIVersion": self.desired, "objects": self.objects});
        let mut review = json!({"kind": REVIEW_KIND, "apiVersion": self.api_version});
        review["request"] = request;
        review.to_string()
    }

    fn read(self, answer: Value) -> Result<Vec<Value>, String> {
        let mut objects = self.objects_in(answer).map_err(failed)?;
        if objects.len() != self.objects.len() {
            return Err(format!("returned {} objects, expected {}", objects.len(), self.objects.len()));
        }
        let is_list = objects.len() > 1;
        for (index, (original, object)) in self.objects.into_iter().zip(&mut objects).enumerate() {
            converted::check_type(&original, object, &self.desired).map_err(|why| match is_list {
                true => format!("returned invalid converted object at index {index}: {why}"),
                false => format!("returned invalid object at index 0: {why}"),
            })?;
            converted::check_identity(&original, object).map_err(|why| match is_list {
                true => format!("returned invalid converted object at index {index}: {why}"),
                false => format!("returned invalid object: {why}"),
            })?;
            converted::restore_metadata(original, object).map_err(|why| match is_list {
                true => format!("returned invalid metadata in object at index {index}: {why}"),
                false => format!("returned invalid metadata: {why}"),
            })?;
        }
        Ok(objects)
    }

    /// Webhooks for v1beta1 never had to give the type or the uid back.
    fn objects_in(&self, mut answer: Value) -> Result<Vec<Value>, String> {
        let (api_version, kind) = (text(&answer["apiVersion"]), text(&answer["kind"]));
        if self.api_version == V1 && (api_version, kind) != (V1, REVIEW_KIND) {
            return Err(format!(
                "expected webhook response of {V1}, Kind={REVIEW_KIND}, got {api_version}, Kind={kind}"
            ));
        }
        let Some(response) = answer.get_mut("response").filter(|response| response.is_object()) else {
            return Err("no response provided".into());
        };
        if self.api_version == V1 && response["uid"] != self.uid {
            return Err(format!("expected response.uid={:?}, got {:?}", self.uid, text(&response["uid"])));
        }
        match (text(&response["result"]["status"]), text(&response["result"]["message"])) {
            ("Success", _) => {}
            (status, "") => return Err(format!("response.result.status was '{status}', not 'Success'")),
            (_, message) => return Err(message.to_owned()),
        }
        match response["convertedObjects"].take() {
            Value::Array(objects) => Ok(objects),
            Value::Null => Ok(Vec::new()),
            _ => Err("response.convertedObjects is no list".into()),
        }
    }
}

fn failed(why: impl std::fmt::Display) -> String {
    format!("failed: {why}")
}
