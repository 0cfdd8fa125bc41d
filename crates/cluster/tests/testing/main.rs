//! A cluster as the tests of a kube-rs controller use it.

#![cfg(feature = "kube5")]

mod controller;
#[path = "../intercepted/mod.rs"]
mod intercepted;
mod lifetime;
mod manifests;
mod paused;

use std::time::Duration;

use k8s_openapi::api::core::v1::ConfigMap;
use kube::api::{ObjectMeta, PostParams};
use kube::{Api, CustomResource, CustomResourceExt, KubeSchema};
use kubecodec_cluster::{Builder, Cluster};
use serde::{Deserialize, Serialize};
use serde_json::json;

#[derive(Clone, Debug, CustomResource, Deserialize, KubeSchema, Serialize)]
#[kube(group = "example.com", version = "v1", kind = "Gadget", namespaced, status = "GadgetStatus")]
struct GadgetSpec {
    #[x_kube(validation = Rule::new("self != 13").message("unlucky"))]
    size: i32,
}

#[derive(Clone, Debug, Deserialize, KubeSchema, Serialize)]
struct GadgetStatus {
    size: i32,
}

fn with_gadgets() -> Builder {
    Cluster::builder().crd(Gadget::crd())
}

/// It looks at every write, and allows it.
fn with_policy(builder: Builder) -> Builder {
    let rule = json!({"apiGroups": ["*"], "apiVersions": ["*"], "resources": ["*"], "operations": ["*"]});
    let policy = json!({
        "apiVersion": "admissionregistration.k8s.io/v1", "kind": "ValidatingAdmissionPolicy",
        "metadata": {"name": "all"},
        "spec": {"matchConstraints": {"resourceRules": [rule]}, "validations": [{"expression": "true"}]},
    });
    let binding = json!({
        "apiVersion": "admissionregistration.k8s.io/v1", "kind": "ValidatingAdmissionPolicyBinding",
        "metadata": {"name": "all"}, "spec": {"policyName": "all", "validationActions": ["Deny"]},
    });
    builder.seed(policy).seed(binding)
}

fn gadget(name: &str, size: i32) -> Gadget {
    Gadget::new(name, GadgetSpec { size })
}

fn named(name: &str) -> ObjectMeta {
    ObjectMeta { name: Some(name.into()), ..ObjectMeta::default() }
}

fn config_map(name: &str) -> ConfigMap {
    ConfigMap { metadata: named(name), ..ConfigMap::default() }
}

async fn create(gadgets: &Api<Gadget>, name: &str, size: i32) -> kube::Result<Gadget> {
    gadgets.create(&PostParams::default(), &gadget(name, size)).await
}

fn refusal<T>(outcome: kube::Result<T>) -> (u16, String) {
    match outcome {
        Err(kube::Error::Api(status)) => (status.code, status.message),
        Err(other) => panic!("the cluster did not answer: {other}"),
        Ok(_) => panic!("the cluster did not refuse"),
    }
}

/// Paused time moves on only when no task has anything left to do.
async fn wait(seconds: u64) {
    tokio::time::sleep(Duration::from_secs(seconds)).await;
}
