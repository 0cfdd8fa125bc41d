//! Good and bad definitions and updates, with kube-apiserver's causes. The end-to-end tests use them too.
//!
//! A case changes a small definition: `field` is the schema of its one field, and `root`, `version`, `spec`,
//! `metadata` and `status` are merge patches. An `update` does the same to the definition once it is established.

use std::collections::BTreeSet;

use serde_json::{Value, json};

pub const DEFINITIONS: &str = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";

pub fn definition(group: &str, changes: &Value) -> Value {
    let version = json!({"name": "v1", "served": true, "storage": true, "schema": {"openAPIV3Schema": {"type": "object"}}});
    let mut definition = json!({
        "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
        "spec": {"group": group, "scope": "Namespaced", "names": {"plural": "widgets", "kind": "Widget"}, "versions": [version]},
    });
    change(&mut definition, changes);
    if definition["metadata"]["name"].is_null() {
        let [plural, group] =
            [&definition["spec"]["names"]["plural"], &definition["spec"]["group"]].map(text);
        definition["metadata"]["name"] = format!("{plural}.{group}").into();
    }
    definition
}

/// `send` takes a method, a path and a body.
pub async fn check_all(send: impl AsyncFn(&str, &str, &Value) -> (u16, Value), pause: impl AsyncFn()) {
    for (index, line) in include_str!("cases.jsonl").lines().enumerate() {
        let case: Value = serde_json::from_str(line).unwrap();
        let definition = definition(&format!("case{index}.example.com"), &case);
        let (code, answer) = if case["update"].is_null() {
            send("POST", &format!("{DEFINITIONS}?dryRun=All"), &definition).await
        } else {
            let path = format!("{DEFINITIONS}/{}", text(&definition["metadata"]["name"]));
            let (code, mut stored) = send("POST", DEFINITIONS, &definition).await;
            assert_eq!(code, 201, "{stored}");
            // A condition that came later would make the update stale.
            let conditions = if path.ends_with(".k8s.io") { 3 } else { 2 };
            while stored["status"]["conditions"].as_array().map_or(0, Vec::len) < conditions
                || condition(&stored, "Established") != "True InitialNamesAccepted"
            {
                pause().await;
                stored = send("GET", &path, &Value::Null).await.1;
            }
            change(&mut stored, &case["update"]);
            let subresource = if case["update"]["status"].is_null() { "" } else { "/status" };
            let outcome = send("PUT", &format!("{path}{subresource}?dryRun=All"), &stored).await;
            send("DELETE", &path, &Value::Null).await;
            outcome
        };
        let causes = answer["details"]["causes"].as_array().into_iter().flatten().map(|cause| {
            let field = text(&cause["field"]).replace("spec.validation.openAPIV3Schema", "$");
            format!("{} {field}", text(&cause["reason"]).replace("FieldValue", ""))
        });
        assert_eq!(json!(BTreeSet::from_iter(causes)), case["causes"], "{line}\n{answer}");
        let success = if case["update"].is_null() { 201 } else { 200 };
        assert_eq!(code, if case["causes"] == json!([]) { success } else { 422 }, "{line}\n{answer}");
    }
}

/// Its status and its reason.
pub fn condition(object: &Value, name: &str) -> String {
    let found =
        object["status"]["conditions"].as_array().into_iter().flatten().find(|found| found["type"] == name);
    found.map(|found| format!("{} {}", text(&found["status"]), text(&found["reason"]))).unwrap_or_default()
}

fn change(definition: &mut Value, changes: &Value) {
    if let Some(field) = changes.get("field") {
        definition["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"] = json!({"a": field});
    }
    if let Some(patch) = changes.get("root") {
        merge(&mut definition["spec"]["versions"][0]["schema"]["openAPIV3Schema"], patch);
    }
    if let Some(patch) = changes.get("version") {
        merge(&mut definition["spec"]["versions"][0], patch);
    }
    for part in ["spec", "metadata", "status"] {
        if let Some(patch) = changes.get(part) {
            merge(&mut definition[part], patch);
        }
    }
}

fn merge(target: &mut Value, patch: &Value) {
    let Value::Object(members) = patch else { return *target = patch.clone() };
    if !target.is_object() {
        *target = json!({});
    }
    for (name, member) in members {
        merge(&mut target[name], member);
    }
    target.as_object_mut().unwrap().retain(|_, member| !member.is_null());
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
