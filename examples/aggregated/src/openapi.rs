//! The least OpenAPI that kubectl needs. The aggregator fetches it as JSON and serves it with its own.

use serde_json::{Map, Value, json};

use crate::gadget::{GROUP, KIND, PLURAL, VERSION};
use crate::patch;

pub fn document(path: &str) -> Option<Value> {
    let group_version = format!("apis/{GROUP}/{VERSION}");
    let v3_path = format!("/openapi/v3/{group_version}");
    let info = json!({"title": GROUP, "version": VERSION});
    let patch_types = patch::ACCEPTED.map(|patch_type| patch_type.media_type());
    if path == "/openapi/v2" {
        let parameter = json!({"name": "fieldValidation", "in": "query", "type": "string"});
        let paths = paths(json!({"parameters": [parameter], "consumes": patch_types}));
        Some(json!({"swagger": "2.0", "info": info, "paths": paths, "definitions": schemas()}))
    } else if path == "/openapi/v3" {
        Some(json!({"paths": {group_version: {"serverRelativeURL": v3_path}}}))
    } else if path == v3_path {
        let parameter = json!({"name": "fieldValidation", "in": "query", "schema": {"type": "string"}});
        let content = Map::from_iter(patch_types.map(|media_type| (media_type.into(), json!({}))));
        let paths = paths(json!({"parameters": [parameter], "requestBody": {"content": content}}));
        Some(json!({"openapi": "3.0.0", "info": info, "paths": paths, "components": {"schemas": schemas()}}))
    } else {
        None
    }
}

/// From the PATCH operation, kubectl learns that the server validates fields and has no strategic merge.
fn paths(mut patch: Value) -> Value {
    patch["x-kubernetes-group-version-kind"] = group_version_kind();
    patch["responses"] = json!({"200": {"description": "OK"}});
    json!({format!("/apis/{GROUP}/{VERSION}/namespaces/{{namespace}}/{PLURAL}/{{name}}"): {"patch": patch}})
}

fn group_version_kind() -> Value {
    json!({"group": GROUP, "version": VERSION, "kind": KIND})
}

/// What `kubectl explain` prints.
fn schemas() -> Value {
    let spec = json!({
        "size": {"type": "integer", "format": "int32", "description": "The width in centimetres."},
        "color": {"type": "string", "description": "The color of the casing."},
    });
    json!({"com.example.workshop.v1.Gadget": {
        "type": "object",
        "description": "A Gadget is a thing made in the workshop.",
        "x-kubernetes-group-version-kind": [group_version_kind()],
        "properties": {
            "apiVersion": {"type": "string"},
            "kind": {"type": "string"},
            "metadata": {"type": "object", "description": "Standard object metadata."},
            "spec": {"type": "object", "description": "What to make.", "properties": spec},
        },
    }})
}
