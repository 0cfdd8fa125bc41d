//! Requests and answers in JSON, and the paths of built-in resources.

use http::Method;
use kubecodec::schema::BuiltinResource;
use kubecodec_e2e::Raw;
use serde_json::Value;

/// A PATCH is a merge patch.
pub async fn send(raw: &Raw, method: Method, path: &str, body: &Value) -> (u16, Value) {
    let media_type =
        if method == Method::PATCH { "application/merge-patch+json" } else { "application/json" };
    let body = if body.is_null() { String::new() } else { body.to_string() };
    let response = raw.send(method, path, &[("content-type", media_type)], body).await;
    (response.status().as_u16(), serde_json::from_slice(response.body()).unwrap())
}

pub async fn succeed(raw: &Raw, method: Method, path: &str, body: &Value) -> Value {
    let (code, answer) = send(raw, method, path, body).await;
    assert!(code < 300, "{path}: {answer}");
    answer
}

pub async fn get(raw: &Raw, path: &str) -> Value {
    let response = raw.get(path, "application/json").await;
    assert_eq!(response.status(), 200, "{path}: {response:?}");
    serde_json::from_slice(response.body()).unwrap()
}

/// None if it is no array, since Go leaves an empty one out.
pub fn items(array: &Value) -> impl Iterator<Item = &Value> {
    array.as_array().into_iter().flatten()
}

pub fn root(group: &str, version: &str) -> String {
    if group.is_empty() { format!("/api/{version}") } else { format!("/apis/{group}/{version}") }
}

/// Where to create `object`, if its kind is built in.
pub fn collection_of(object: &Value, namespace: &str) -> Option<String> {
    let api_version = object["apiVersion"].as_str().unwrap();
    let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
    let resource = BuiltinResource::of_kind(group, version, object["kind"].as_str().unwrap())?;
    let scope = if resource.is_namespaced() { format!("namespaces/{namespace}/") } else { String::new() };
    Some(format!("{}/{scope}{}", root(group, version), resource.plural()))
}
