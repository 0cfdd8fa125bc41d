//! What the documents say. `tests/api/openapi.rs` covers how they are served.

use std::collections::HashSet;

use http::Request;
use http_body_util::BodyExt;
use kubecodec_negotiation::PatchType;
use kubecodec_schema::{FieldSpec, Release, Schema};
use serde_json::Value;

use super::*;
use crate::codec::Codec;
use crate::endpoint::resource::ResourceBuilder;
use crate::endpoint::url::Verb;
use crate::format::protobuf::wire::Fields;
use crate::steps::without_pauses;

fn bytes(openapi: &OpenApi, path: &str, accept: &str) -> Bytes {
    let request = Request::get(format!("/openapi/{path}")).header("accept", accept).body(()).unwrap();
    let response = without_pauses(openapi.respond(&request)).unwrap();
    assert_eq!(response.status(), 200);
    without_pauses(response.into_body().collect()).unwrap().to_bytes()
}

fn get(openapi: &OpenApi, path: &str) -> Value {
    serde_json::from_slice(&bytes(openapi, path, JSON)).unwrap()
}

fn deployments() -> Resource {
    Resource::builtin("apps", "v1", "deployments").unwrap().build()
}

fn widgets() -> ResourceBuilder {
    Resource::builder("example.com", "v1", "Widget")
}

fn texts_named<'a>(value: &'a Value, wanted: &str, found: &mut Vec<&'a str>) {
    found.extend(value[wanted].as_str());
    let members = value.as_object().into_iter().flat_map(|members| members.values());
    members.chain(value.as_array().into_iter().flatten()).for_each(|inner| texts_named(inner, wanted, found));
}

#[test]
fn every_reference_resolves_and_no_operation_id_repeats() {
    let alike = ["a-b.example", "a.b.example"].map(|group| Resource::builder(group, "v1", "Widget"));
    let builtin = Resource::all_builtin(Release::all().next_back().unwrap());
    let openapi = OpenApi::new(builtin.chain(alike).map(ResourceBuilder::build));
    let index = get(&openapi, "v3");
    let paths = Vec::from_iter(index["paths"].as_object().unwrap().keys().map(|path| format!("v3/{path}")));
    assert!(paths.len() > 20);
    for path in paths.iter().map(String::as_str).chain(["v2"]) {
        let (document, mut references, mut ids) = (&get(&openapi, path), Vec::new(), Vec::new());
        texts_named(document, "$ref", &mut references);
        texts_named(document, "operationId", &mut ids);
        assert!(!references.is_empty() && !ids.is_empty(), "{path}");
        assert_eq!(references.iter().find(|name| document.pointer(&name[1..]).is_none()), None, "{path}");
        assert_eq!(HashSet::<_>::from_iter(&ids).len(), ids.len(), "{path}");
    }
}

#[test]
fn built_in_kinds_have_the_facts_of_the_table() {
    let openapi = OpenApi::new([deployments()]);
    let (v3, v2) = (get(&openapi, "v3/apis/apps/v1"), get(&openapi, "v2"));
    let schemas = &v3["components"]["schemas"];
    let ports = json!({
        "type": "array",
        "items": {"$ref": "#/components/schemas/io.k8s.api.core.v1.ContainerPort"},
        "x-kubernetes-list-type": "map",
        "x-kubernetes-list-map-keys": ["containerPort", "protocol"],
        "x-kubernetes-patch-strategy": "merge",
        "x-kubernetes-patch-merge-key": "containerPort",
    });
    assert_eq!(schemas["io.k8s.api.core.v1.Container"]["properties"]["ports"], ports);
    assert_eq!(schemas["io.k8s.api.core.v1.ContainerPort"]["properties"]["protocol"]["default"], "TCP");
    assert_eq!(schemas["io.k8s.api.apps.v1.DeploymentSpec"]["required"], json!(["selector", "template"]));
    assert!(schemas["io.k8s.api.core.v1.Volume"]["properties"]["emptyDir"].is_object());
    let kinds = json!([{"group": "apps", "version": "v1", "kind": "Deployment"}]);
    assert_eq!(schemas["io.k8s.api.apps.v1.Deployment"]["x-kubernetes-group-version-kind"], kinds);
    assert_eq!(
        v2["definitions"]["io.k8s.api.apps.v1.DeploymentSpec"]["properties"]["strategy"],
        json!({"$ref": "#/definitions/io.k8s.api.apps.v1.DeploymentStrategy", "x-kubernetes-patch-strategy": "retainKeys"})
    );
}

#[test]
fn a_release_has_only_its_fields() {
    let has_override = |builder: OpenApiBuilder| {
        let v2 = get(&builder.build([deployments()]), "v2");
        v2["definitions"]["io.k8s.api.core.v1.PodSpec"]["properties"].get("hostnameOverride").is_some()
    };
    assert!(has_override(OpenApi::builder()));
    assert!(has_override(OpenApi::builder().release("1.34".parse().unwrap())));
    assert!(!has_override(OpenApi::builder().release("1.33".parse().unwrap())));
}

#[test]
fn operations_follow_the_verbs_and_the_patch_types() {
    let read_only = Resource::builder("example.com", "v1", "Gauge").namespaced(false).verbs([Verb::Get]);
    let openapi = OpenApi::builder().patch_types([PatchType::Merge, PatchType::Strategic]);
    let openapi = openapi.build([deployments(), widgets().build(), read_only.build()]);
    let paths = &get(&openapi, "v2")["paths"];
    let deployment = "/apis/apps/v1/namespaces/{namespace}/deployments/{name}";
    let patch = &paths[deployment]["patch"];
    assert_eq!(patch["consumes"], json!([PatchType::Merge.media_type(), PatchType::Strategic.media_type()]));
    let mut parameters = Vec::new();
    texts_named(&patch["parameters"], "name", &mut parameters);
    assert_eq!(parameters, ["dryRun", "fieldManager", "fieldValidation", "force", "body"]);
    let scale = &paths[format!("{deployment}/scale")]["get"];
    assert_eq!(scale["operationId"], "readAppsV1NamespacedDeploymentScale");
    assert_eq!(scale["x-kubernetes-group-version-kind"]["kind"], "Scale");

    let widget = &paths["/apis/example.com/v1/namespaces/{namespace}/widgets/{name}"];
    assert_eq!(widget["patch"]["consumes"], json!([PatchType::Merge.media_type()]));
    let gauge = &paths["/apis/example.com/v1/gauges/{name}"];
    assert!(gauge["get"].is_object() && gauge["patch"].is_null());
    assert!(paths["/apis/example.com/v1/gauges"].is_null());
}

#[test]
fn own_kinds_come_from_their_fields_and_others_are_open() {
    let with_spec = |kind: &str, field: FieldSpec| {
        let root = [FieldSpec::new(1, "metadata", "meta.v1.ObjectMeta"), FieldSpec::new(2, "spec", "Spec")];
        let schema = Schema::builder().kind("example.com/v1", kind, "Root").message("Root", root);
        let codec = Codec::new().with_schema(schema.message("Spec", [field]).build().unwrap());
        Resource::builder("example.com", "v1", kind).codec(codec).build()
    };
    let gears = with_spec("Gear", FieldSpec::new(1, "teeth", "int32").required().default_json("12"));
    let trees = with_spec("Tree", FieldSpec::new(1, "branches", "Spec").repeated());
    let document = get(&OpenApi::new([gears, trees, widgets().build()]), "v3/apis/example.com/v1");
    let named = |name: &str| &document["components"]["schemas"][format!("com.example.v1.{name}")];
    let teeth = json!({"type": "integer", "format": "int32", "default": 12});
    assert_eq!(
        *named("Gear.Spec"),
        json!({"type": "object", "required": ["teeth"], "properties": {"teeth": teeth}})
    );
    assert_eq!(named("Gear")["properties"]["kind"], json!({"type": "string"}));
    let branch = &named("Tree.Spec")["properties"]["branches"]["items"]["$ref"];
    assert_eq!(branch, "#/components/schemas/com.example.v1.Tree.Spec");
    assert_eq!(named("Widget")["x-kubernetes-preserve-unknown-fields"], true);
    assert_eq!(named("WidgetList")["x-kubernetes-group-version-kind"][0]["kind"], "WidgetList");
}

#[test]
fn descriptions_come_only_from_the_author() {
    let spec = "io.k8s.api.apps.v1.DeploymentSpec";
    let (plain, mut found) = (get(&OpenApi::new([deployments()]), "v2"), Vec::new());
    texts_named(&plain["definitions"], "description", &mut found);
    assert_eq!(found, [""; 0]);

    let described =
        json!({spec: {"properties": {"paused": {"description": "Halt."}, "x": {"description": "X."}}}});
    for document in [json!({"definitions": described}), json!({"components": {"schemas": described}})] {
        let builder = OpenApi::builder().descriptions(format!("\u{feff}{document}")).unwrap();
        let properties = &get(&builder.build([deployments()]), "v2")["definitions"][spec]["properties"];
        assert_eq!(properties["paused"], json!({"type": "boolean", "description": "Halt."}));
        assert_eq!(properties.get("x"), None);
    }
    for (document, cause) in
        [("{}", "no definitions"), (r#"{"definitions":{"a":{"description":1}}}"#, "line 1")]
    {
        assert!(OpenApi::builder().descriptions(document).unwrap_err().to_string().contains(cause));
    }
}

/// The contents of the fields at a path of numbers.
fn at<'a>(message: &'a [u8], numbers: &[u32]) -> Vec<&'a [u8]> {
    let Some((number, rest)) = numbers.split_first() else { return vec![message] };
    let fields = Fields::new(message).map(Result::unwrap).filter(|field| field.number == *number);
    fields.flat_map(|field| at(field.bytes().unwrap(), rest)).collect()
}

/// The value of the entry with this name.
fn entry<'a>(entries: Vec<&'a [u8]>, name: &str) -> &'a [u8] {
    at(entries.into_iter().find(|entry| at(entry, &[1]) == [name.as_bytes()]).unwrap(), &[2])[0]
}

#[test]
fn protobuf_has_the_paths_and_definitions_of_json() {
    let openapi = OpenApi::new([deployments()]);
    let (json, protobuf) = (get(&openapi, "v2"), bytes(&openapi, "v2", V2_PROTOBUF));
    for (member, numbers) in [("paths", [8, 2, 1]), ("definitions", [9, 1, 1])] {
        let names = json[member].as_object().unwrap().keys().map(String::as_bytes);
        assert_eq!(HashSet::<_>::from_iter(at(&protobuf, &numbers)), names.collect());
    }
    let container = entry(at(&protobuf, &[9, 1]), "io.k8s.api.core.v1.Container");
    assert_eq!(at(container, &[19]), [b"name"]);
    let ports = entry(at(container, &[25, 1]), "ports");
    assert_eq!(at(ports, &[22, 1]), [b"array"]);
    assert_eq!(at(ports, &[23, 1, 1]), [b"#/definitions/io.k8s.api.core.v1.ContainerPort"]);
    let keys = entry(at(ports, &[31]), "x-kubernetes-list-map-keys");
    assert_eq!(at(keys, &[2]), [b"- containerPort\n- protocol\n"]);
    let item = entry(at(&protobuf, &[8, 2]), "/apis/apps/v1/namespaces/{namespace}/deployments/{name}");
    assert!(at(item, &[8, 8, 1, 2, 3, 4]).contains(&&b"fieldValidation"[..]));
}

#[cfg(feature = "patch")]
#[test]
fn a_crd_is_whole_in_v3_and_loosened_in_v2() {
    let spec = json!({
        "type": "object",
        "required": ["size", "note"],
        "unknown": 1,
        "properties": {
            "size": {"type": "integer", "description": "In mm.", "minimum": 1, "default": 3, "title": null},
            "note": {"type": "string", "nullable": true},
            "port": {"x-kubernetes-int-or-string": true},
            "free": {"type": "object", "x-kubernetes-preserve-unknown-fields": true, "properties": {"a": {"type": "string"}}},
        },
    });
    let openapi = |spec: &Value| {
        let schema = json!({"openAPIV3Schema": {"type": "object", "properties": {"spec": spec}}});
        let crd = json!({"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "spec": {
            "group": "example.com", "scope": "Cluster", "names": {"kind": "Widget", "plural": "widgets"},
            "versions": [{"name": "v1", "served": true, "storage": true, "schema": schema,
                "selectableFields": [{"jsonPath": ".spec.size"}]}],
        }});
        let definition = crate::endpoint::CustomResourceDefinition::from_serde(&crd).unwrap();
        OpenApi::new([definition.builder("v1").unwrap().build()])
    };
    let v3 =
        &get(&openapi(&spec), "v3/apis/example.com/v1")["components"]["schemas"]["com.example.v1.Widget"];
    assert_eq!(v3["x-kubernetes-selectable-fields"], json!([{"fieldPath": "spec.size"}]));
    assert!(v3["properties"]["metadata"]["allOf"][0]["$ref"].as_str().unwrap().ends_with("ObjectMeta"));
    let mut whole = spec.clone();
    whole.as_object_mut().unwrap().remove("unknown");
    whole["properties"]["size"].as_object_mut().unwrap().remove("title");
    whole["properties"]["port"]["anyOf"] = json!([{"type": "integer"}, {"type": "string"}]);
    assert_eq!(v3["properties"]["spec"], whole);

    let loose = json!({"type": "object", "required": ["size"], "properties": {
        "size": {"type": "integer", "description": "In mm.", "minimum": 1},
        "note": {},
        "port": {"x-kubernetes-int-or-string": true},
        "free": {"x-kubernetes-preserve-unknown-fields": true},
    }});
    assert_eq!(
        get(&openapi(&spec), "v2")["definitions"]["com.example.v1.Widget"]["properties"]["spec"],
        loose
    );

    let mut changed = spec.clone();
    changed["properties"]["size"]["description"] = json!("In cm.");
    assert_ne!(get(&openapi(&changed), "v3"), get(&openapi(&spec), "v3"));
}

#[test]
fn the_index_makes_no_document_and_a_large_one_is_made_in_steps() {
    let openapi =
        OpenApi::new((0..200).map(|n| Resource::builder(format!("g{n}.example"), "v1", "A").build()));
    assert_eq!(get(&openapi, "v3")["paths"].as_object().unwrap().len(), 200);
    assert!(!format!("{openapi:?}").contains("length: Some"));

    // A client that gives up leaves its work to the next.
    let request = Request::get("/openapi/v2").body(()).unwrap();
    assert!(futures_util::FutureExt::now_or_never(openapi.respond(&request)).is_none());
    let again = OpenApi::new(openapi.0.registry.whole().resources.clone());
    assert!(bytes(&openapi, "v2", JSON) == bytes(&again, "v2", JSON));
    assert!(format!("{openapi:?}").contains("length: Some"));
}

#[test]
fn the_hash_covers_every_file_that_makes_documents() {
    let only_serve = ["answer.rs", "hashes.rs", "mod.rs", "settings.rs", "tests.rs"];
    for file in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/src/endpoint/openapi")).unwrap() {
        let path = file.unwrap().path();
        let is_hashed = settings::GENERATOR.contains(&&*std::fs::read_to_string(&path).unwrap());
        assert_eq!(is_hashed, !only_serve.iter().any(|name| path.ends_with(name)), "{path:?}");
    }
}
