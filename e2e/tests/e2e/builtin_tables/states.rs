//! Creates the objects in `fixtures/states`.
//!
//! An object's `status` is written through `/status`. One with a `deletionTimestamp` gets a finalizer and is
//! deleted. `$NAME` stands for the uid of the latest object of that name.

use std::collections::HashMap;

use http::Method;
use kubecodec::Format;
use kubecodec_e2e::{Raw, project_path};
use serde_json::{Value, json};

use super::JSON;
use super::dump::SHIRTS;
use crate::compare::value;
use crate::requests::collection_of;

/// Gives what the server refused.
pub async fn create(server: &Raw) -> Vec<String> {
    let (mut refusals, mut uids) = (Vec::new(), HashMap::new());
    server.await_code("/api/v1/namespaces/kube-node-lease", 200).await;
    for file in ["pods", "workloads", "network", "storage", "access", "cluster"] {
        let yaml = std::fs::read(project_path(&format!("e2e/fixtures/states/{file}.yaml"))).unwrap();
        for mut object in
            serde_json::from_value::<Vec<Value>>(value(&yaml.into(), Format::Yaml)["items"].take()).unwrap()
        {
            for uid in ["/involvedObject/uid", "/regarding/uid"] {
                if let Some(uid) = object.pointer_mut(uid) {
                    *uid = uids.get(uid.as_str().unwrap()).unwrap_or(uid).clone();
                }
            }
            let name = format!("${}", object["metadata"]["name"].as_str().unwrap());
            match create_one(server, object).await {
                Ok(uid) => _ = uids.insert(name, uid),
                Err(refusal) => refusals.push(refusal),
            }
        }
    }
    refusals
}

async fn create_one(server: &Raw, mut object: Value) -> Result<Value, String> {
    let namespace = object["metadata"]["namespace"].as_str().unwrap_or("default");
    let collection = collection_of(&object, namespace).unwrap_or_else(|| SHIRTS.into());
    let path = format!("{collection}/{}", object["metadata"]["name"].as_str().unwrap());
    let status = object.as_object_mut().unwrap().remove("status");
    let is_deleted = object["metadata"].as_object_mut().unwrap().remove("deletionTimestamp").is_some();
    if is_deleted {
        object["metadata"]["finalizers"] = json!(["example.com/hold"]);
    }
    if collection == SHIRTS {
        server.await_code(SHIRTS, 200).await;
    }
    let mut created =
        send(server, Method::POST, &format!("{collection}?fieldValidation=Strict"), &object).await?;
    if let Some(status) = status {
        if object["kind"] == "CertificateSigningRequest" {
            let decision = json!({"status": {"conditions": status["conditions"]}});
            send(server, Method::PATCH, &format!("{path}/approval"), &decision).await?;
        }
        let path = format!("{path}/status?fieldValidation=Strict");
        send(server, Method::PATCH, &path, &json!({"status": status})).await?;
    }
    if is_deleted {
        send(server, Method::DELETE, &path, &Value::Null).await?;
    }
    Ok(created["metadata"]["uid"].take())
}

async fn send(server: &Raw, method: Method, path: &str, body: &Value) -> Result<Value, String> {
    let content_type = if method == Method::PATCH { "application/merge-patch+json" } else { JSON };
    let body = if body.is_null() { String::new() } else { body.to_string() };
    let response = server.send(method.clone(), path, &[("content-type", content_type)], body).await;
    let answer: Value = serde_json::from_slice(response.body()).unwrap_or_default();
    if response.status().is_success() {
        Ok(answer)
    } else {
        Err(format!("{method} {path}: {}", answer["message"]))
    }
}
