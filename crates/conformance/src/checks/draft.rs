//! The objects that the checks of writes create.

use std::hash::{BuildHasher, RandomState};

use http::{Method, StatusCode};
use kubecodec::Format;
use serde_json::{Value, json};

use super::errors::require_failure;
use crate::client::{Answer, Request};
use crate::expect::{name, namespace};
use crate::outcome::Checked;
use crate::probe::Probe;

pub const JSON: &str = Format::Json.media_type();
pub const MANAGER: &str = "fieldManager=kubecodec-conformance";
/// The annotation that the checks write.
pub const NOTE: &str = "kubecodec-conformance";
/// Text that a careless encoder alters.
const AWKWARD: &str = "off <é> \"1e3\"\n";

/// A new object, which is noted for deletion before it is sent anywhere.
pub struct Draft<'a> {
    probe: &'a Probe<'a>,
    pub object: Value,
}

impl<'a> Draft<'a> {
    pub fn new(probe: &'a Probe<'a>) -> Checked<Self> {
        let resource = &probe.resource;
        let sample = probe.sample();
        ["create", "get", "delete"].into_iter().try_for_each(|verb| resource.require_verb(verb))?;
        let mut object = if resource.is_core("configmaps") {
            json!({"apiVersion": "v1", "kind": "ConfigMap", "data": {"text": AWKWARD}, "binaryData": {"bytes": "AP8="}})
        } else {
            content(sample)
        };
        let name = format!("kubecodec-conformance-{:016x}", RandomState::new().hash_one(()));
        object["metadata"] = json!({"name": name, "annotations": {NOTE: AWKWARD}});
        if let Some(namespace) = namespace(sample) {
            object["metadata"]["namespace"] = namespace.into();
        }
        probe.client.leftovers.borrow_mut().push(resource.path(namespace(sample), Some(&name)));
        Ok(Self { probe, object })
    }

    pub fn create(&self) -> Request {
        let request = self.probe.resource.request(namespace(&self.object), None).with_query(MANAGER);
        request.with_method(Method::POST).with_accept(JSON).with_body(JSON, self.object.to_string())
    }

    pub fn request(&self, method: Method) -> Request {
        let request = self.probe.resource.request(namespace(&self.object), Some(name(&self.object)));
        request.with_method(method).with_accept(JSON)
    }

    pub async fn send(&self, request: Request) -> Checked<Answer> {
        self.probe.client.send(request).await
    }

    pub async fn stored(&self) -> Checked<(Request, Value)> {
        let answer = self.send(self.request(Method::GET)).await?;
        answer.require_status(StatusCode::OK)?;
        let object = answer.object()?;
        Ok((answer.request, object))
    }

    /// Passes if a create was refused for this reason, and wrote nothing.
    pub async fn require_refusal(&self, create: Request, code: StatusCode, reason: &str) -> Checked {
        require_failure(&self.send(create.clone()).await?, code, reason)?;
        match self.send(self.request(Method::GET)).await?.status {
            StatusCode::NOT_FOUND => Ok(()),
            status => {
                Err(create.fail(format!("the create was refused, yet a get of the object gives {status}")))
            }
        }
    }
}

/// The part of an object that its author writes, without metadata.
pub fn content(object: &Value) -> Value {
    let members = object.as_object().into_iter().flatten();
    let authored = members.filter(|(key, _)| !["metadata", "status"].contains(&key.as_str()));
    Value::Object(authored.map(|(key, value)| (key.clone(), value.clone())).collect())
}
