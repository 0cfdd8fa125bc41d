use std::collections::BTreeMap;

use bytes::Bytes;
use futures_util::FutureExt;
use http::Request;
use http_body_util::{BodyExt, Full};
use kubecodec::negotiation::PatchType;
use kubecodec::{Object, RequestBody, Resource};
use serde_json::{Value, json};

use crate::support::*;

const POD: &str = "
metadata:
  labels:
    a:
spec:
  containers:
  - {name: c, args: [null], resources: {limits: {cpu: 0.5, memory: 1024Mi}}}
";

fn receive<T>(
    kind: &str,
    method: &str,
    media_type: &str,
    body: &str,
    read: impl FnOnce(RequestBody<'_>) -> T,
) -> T {
    let request =
        Request::builder().method(method).uri("/?fieldManager=me").header("content-type", media_type);
    let (head, body) = request.body(body.to_owned()).unwrap().into_parts();
    read(Resource::builder("", "v1", kind).build().receive(&head, body).now_or_never().unwrap().unwrap())
}

fn container() -> Value {
    json!({"name": "c", "args": [""], "resources": {"limits": {"cpu": "500m", "memory": "1Gi"}}})
}

#[test]
fn a_kind_in_the_schema_is_stored_as_go_would_store_it() {
    let (pod, warnings) = receive("Pod", "POST", "application/yaml", POD, |body| body.object().unwrap());
    let stored: Value = pod.to_serde().unwrap();
    assert_eq!(
        (&stored["metadata"]["labels"], &stored["spec"]["containers"][0]),
        (&json!({"a": ""}), &container())
    );
    let in_protobuf = Object::from_protobuf(encode(&pod, PROTOBUF)).unwrap();
    assert_eq!(encode(&in_protobuf, "application/json"), encode(&pod, "application/json"));
    assert!(warnings.is_empty());
}

#[test]
fn a_serde_type_gets_gos_values_for_just_the_fields_that_were_sent() {
    let (pod, _) = receive("Pod", "POST", "application/yaml", POD, |body| {
        body.value::<BTreeMap<String, Value>>().unwrap()
    });
    assert_eq!(
        (&pod["metadata"], &pod["spec"]),
        (&json!({"labels": {"a": ""}}), &json!({"containers": [container()]}))
    );
    assert_eq!(Vec::from_iter(pod.keys()), ["apiVersion", "kind", "metadata", "spec"]);
}

#[test]
fn an_apply_states_its_type_and_has_no_managed_fields() {
    let code = |yaml| {
        receive("ConfigMap", "PATCH", PatchType::ApplyYaml.media_type(), yaml, |body| {
            body.patch(&[PatchType::ApplyYaml]).map_or_else(|status| status.code().as_u16(), |_| 200)
        })
    };
    for (yaml, expected) in [
        ("{apiVersion: v1}", 400),
        ("{kind: ConfigMap}", 400),
        ("{apiVersion: v1, kind: ConfigMap, metadata: {managedFields: []}}", 400),
        ("{apiVersion: v1, kind: ConfigMap, metadata: {managedFields: [{}]}}", 400),
        ("{apiVersion: v1, kind: ConfigMap, metadata: {managedFields: null}}", 200),
    ] {
        assert_eq!(code(yaml), expected, "{yaml}");
    }
}

#[tokio::test]
async fn a_body_with_a_boxed_error_is_received_in_a_spawned_task() {
    let body = Full::new(Bytes::from("{}")).map_err(Box::<dyn std::error::Error + Send + Sync>::from).boxed();
    let task = tokio::spawn(async move {
        let (head, ()) = Request::new(()).into_parts();
        widgets().receive(&head, body).await.unwrap().bytes().clone()
    });
    assert_eq!(task.await.unwrap(), "{}");
}
