//! The kinds of the core group.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use kubecodec::Status;
use serde_json::{Value, json};

use crate::fields::{fill, take};

/// What a new Namespace gets in `spec.finalizers`. Whoever empties a deleted namespace removes it.
pub const NAMESPACE_FINALIZER: &str = "kubernetes";

pub(crate) fn admit_namespace(namespace: &mut Value, old: Option<&Value>) -> Result<(), Status> {
    namespace["metadata"]["labels"]["kubernetes.io/metadata.name"] = namespace["metadata"]["name"].clone();
    if old.is_none() {
        let stated = namespace["spec"]["finalizers"].as_array().into_iter().flatten();
        let others = stated.filter(|&finalizer| finalizer != NAMESPACE_FINALIZER).cloned();
        namespace["spec"]["finalizers"] = others.chain([NAMESPACE_FINALIZER.into()]).collect();
        namespace["status"] = json!({"phase": "Active"});
    }
    Ok(())
}

pub(crate) fn admit_pod(pod: &mut Value, _old: Option<&Value>) -> Result<(), Status> {
    fill(&mut pod["status"]["phase"], "Pending");
    Ok(())
}

pub(crate) fn default_secret(secret: &mut Value) {
    let Some(Value::Object(texts)) = take(secret, &["stringData"]) else { return };
    for (key, text) in texts {
        secret["data"][key] = BASE64_STANDARD.encode(text.as_str().unwrap_or_default()).into();
    }
}
