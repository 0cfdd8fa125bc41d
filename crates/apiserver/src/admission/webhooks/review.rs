//! The AdmissionReview that a webhook is sent, and the one that it must answer with.

use std::collections::BTreeMap;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use kubecodec::{Object, Status};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use uuid::Uuid;

use crate::admission::{Matched, Request, Versioned};

pub(super) const VERSIONS: [&str; 2] = ["v1", "v1beta1"];
const KIND: &str = "AdmissionReview";

pub(super) struct Review {
    api_version: String,
    uid: String,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Sent<'a> {
    kind: &'a str,
    api_version: &'a str,
    request: SentRequest<'a>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct SentRequest<'a> {
    uid: &'a str,
    #[serde(flatten)]
    attributes: Value,
    object: &'a Value,
    old_object: &'a Value,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Response {
    uid: Option<String>,
    pub allowed: Option<bool>,
    status: Option<Map<String, Value>>,
    #[serde(default, deserialize_with = "bytes")]
    pub patch: Vec<u8>,
    patch_type: Option<String>,
    pub audit_annotations: Option<BTreeMap<String, String>>,
    pub warnings: Option<Vec<String>>,
}

impl Review {
    pub(super) fn new(version: &str) -> Self {
        Self { api_version: format!("admission.k8s.io/{version}"), uid: Uuid::new_v4().to_string() }
    }

    pub(super) fn body(
        &self,
        request: &Request,
        matched: &Matched,
        objects: &Versioned,
    ) -> Result<Vec<u8>, Status> {
        let request = SentRequest {
            uid: &self.uid,
            attributes: request.to_json(matched),
            object: &objects.object,
            old_object: &objects.old_object,
        };
        serde_json::to_vec(&Sent { kind: KIND, api_version: &self.api_version, request })
            .map_err(Status::internal)
    }

    /// Webhooks of `v1beta1` may leave out the type, the uid and the `patchType`.
    pub(super) fn response(&self, mut answer: Value, is_mutating: bool) -> Result<Response, String> {
        let is_strict = self.api_version.ends_with("/v1");
        let [api_version, kind] =
            ["apiVersion", "kind"].map(|field| answer[field].as_str().unwrap_or_default());
        if is_strict && (api_version != self.api_version || kind != KIND) {
            let expected = &self.api_version;
            return Err(format!(
                "expected webhook response of {expected}, Kind={KIND}, got {api_version}, Kind={kind}"
            ));
        }
        let response = answer.get_mut("response").map(Value::take).unwrap_or_default();
        if !response.is_object() {
            return Err("webhook response was absent".into());
        }
        let response = Response::deserialize(response).map_err(|error| format!("response: {error}"))?;
        let uid = response.uid.as_deref().unwrap_or_default();
        if uid != self.uid && (is_strict || !uid.is_empty()) {
            return Err(format!("expected response.uid={:?}, got {uid:?}", self.uid));
        }
        let fault = match (is_mutating, !response.patch.is_empty(), response.patch_type.as_deref()) {
            _ if !is_strict => return Ok(response),
            (_, false, None) | (true, true, Some("JSONPatch")) => return Ok(response),
            (false, true, _) => "validating webhook may not return response.patch",
            (false, false, _) => "validating webhook may not return response.patchType",
            (true, true, None) => "webhook returned response.patch but not response.patchType",
            (true, false, _) => "webhook returned response.patchType but not response.patch",
            // A denial stands, since its patch is never read.
            (true, true, _) if response.allowed != Some(true) => return Ok(response),
            (true, true, _) => "response.patchType must be JSONPatch",
        };
        Err(fault.into())
    }
}

impl Response {
    /// The webhook's own Status, with a code that is a failure and a message that names the webhook.
    pub(super) fn denial(self, webhook: &str) -> Status {
        let mut status = Value::Object(self.status.unwrap_or_default());
        let mut explanations = ["message", "reason"].into_iter().filter_map(|field| status[field].as_str());
        let message = match explanations.find(|text| !text.is_empty()) {
            Some(why) => format!("admission webhook {webhook:?} denied the request: {why}"),
            None => format!("admission webhook {webhook:?} denied the request without explanation"),
        };
        if !status["code"].as_i64().is_some_and(|code| (400..1000).contains(&code)) {
            status["code"] = 400.into();
        }
        status["apiVersion"] = "v1".into();
        status["kind"] = "Status".into();
        status["status"] = "Failure".into();
        status["message"] = message.clone().into();
        let read = Object::from_serde(&status).and_then(|status| Status::from_object(&status));
        read.unwrap_or_else(|_| Status::bad_request(message))
    }
}

/// Go reads bytes from base64, and from an array of numbers too, which is what kube-rs has sent.
fn bytes<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Vec<u8>, D::Error> {
    use serde::de::Error;
    match Value::deserialize(deserializer)? {
        Value::Null => Ok(Vec::new()),
        Value::String(text) => {
            let decoded = STANDARD.decode(text.replace(['\r', '\n'], ""));
            decoded.map_err(|error| D::Error::custom(format_args!("patch is not base64: {error}")))
        }
        numbers => {
            Vec::deserialize(numbers).map_err(|error| D::Error::custom(format_args!("patch: {error}")))
        }
    }
}
