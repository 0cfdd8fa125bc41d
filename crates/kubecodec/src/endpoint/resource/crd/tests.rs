use http::Request;
use serde_json::{Value, json};

use super::CustomResourceDefinition;
use crate::endpoint::resource::Resource;
use crate::format::json::tree::MAX_DEPTH;
use crate::object::status::Status;

fn crd() -> Value {
    let size = json!({"type": "integer", "default": 3});
    let spec = json!({"type": "object", "properties": {"size": size, "note": {"type": "string"}}});
    let scale = json!({"specReplicasPath": ".spec.size", "statusReplicasPath": ".status.size"});
    json!({"spec": {
        "group": "example.com",
        "scope": "Cluster",
        "names": {"kind": "Mouse", "plural": "mice", "shortNames": ["mo"], "categories": null},
        "versions": [{"name": "v0", "served": false}, {"name": "v1", "served": true}, {
            "name": "v2", "served": true, "storage": true,
            "schema": {"openAPIV3Schema": {"type": "object", "properties": {"spec": spec}}},
            "subresources": {"status": {}, "scale": scale},
            "selectableFields": [{"jsonPath": ".spec.note"}],
            "additionalPrinterColumns": [{"name": "Size", "type": "integer", "jsonPath": ".spec.size"}],
        }],
    }})
}

async fn received(resource: &Resource, query: &str, body: Value) -> Result<(Value, Vec<String>), Status> {
    let request = Request::post(format!("/?{query}")).header("content-type", "application/json");
    let (head, body) = request.body(body.to_string()).unwrap().into_parts();
    let (object, warnings) = resource.receive(&head, body).await?.object()?;
    Ok((object.to_serde::<Value>().unwrap()["spec"].take(), warnings.iter().map(str::to_owned).collect()))
}

#[test]
fn each_served_version_is_a_resource() {
    let [old, new] = &Resource::from_crd(&crd()).unwrap()[..] else { panic!("not two versions") };
    assert_eq!((old.api_version(), new.api_version()), ("example.com/v1", "example.com/v2"));
    assert_eq!((new.plural(), new.is_namespaced(), &*new.listing().short_names[0]), ("mice", false, "mo"));
    let subresources: Vec<_> = new.listing().subresources.iter().map(|listed| &*listed.name).collect();
    assert_eq!((old.listing().subresources.len(), subresources), (0, vec!["status", "scale"]));
    assert!(new.selectable_fields().contains(&"spec.note"));

    let crd = CustomResourceDefinition::from_serde(&crd()).unwrap();
    assert_eq!((crd.storage_version(), crd.list_kind()), ("v2", "MouseList"));
    assert!(crd.builder("v0").is_ok() && crd.builder("v3").is_err());
}

#[tokio::test]
async fn a_body_is_pruned_and_defaulted_by_the_schema_of_its_version() {
    let resources = Resource::from_crd(&crd()).unwrap();
    let body = json!({"metadata": {"name": "a"}, "spec": {"note": null, "hue": 1}});
    let expected = (json!({"size": 3}), vec![r#"unknown field "spec.hue""#.to_owned()]);
    assert_eq!(received(&resources[1], "", body.clone()).await.unwrap(), expected);
    assert_eq!(
        received(&resources[1], "fieldValidation=Strict", body.clone()).await.unwrap_err().code(),
        400
    );
    assert_eq!(received(&resources[0], "", body.clone()).await.unwrap(), (body["spec"].clone(), vec![]));
}

#[test]
fn a_bad_definition_names_the_place() {
    for (pointer, value, place) in [
        ("/group", json!("example"), "group"),
        ("/scope", json!("Global"), "scope"),
        ("/names/plural", json!("a/b"), "names.plural"),
        ("/names/shortNames/0", json!(1), "names.shortNames[0]"),
        ("/versions", json!([]), "versions"),
        ("/versions/0", json!({"name": "v0", "storage": true}), "versions[2].storage"),
        ("/versions/1/name", json!("v0"), "versions[1].name"),
        ("/versions/2/schema", json!("none"), "versions[2].schema"),
        (
            "/versions/2/schema/openAPIV3Schema/type",
            json!("array"),
            "versions[2].schema.openAPIV3Schema.type",
        ),
        (
            "/versions/2/subresources/scale/specReplicasPath",
            json!(".size"),
            "versions[2].subresources.scale.specReplicasPath",
        ),
        (
            "/versions/2/selectableFields/0/jsonPath",
            json!(".spec"),
            "versions[2].selectableFields[0].jsonPath",
        ),
        (
            "/versions/2/additionalPrinterColumns/0/type",
            json!("long"),
            "versions[2].additionalPrinterColumns[0].type",
        ),
    ] {
        let mut crd = crd();
        *crd["spec"].pointer_mut(pointer).unwrap() = value;
        let error = Resource::from_crd(&crd).unwrap_err();
        assert_eq!(error.path().unwrap(), format!("spec.{place}"), "{error}");
    }
    let error = Resource::from_crd(&json!({"apiVersion": "v1", "kind": "Pod"})).unwrap_err();
    assert!(error.to_string().contains("CustomResourceDefinition"), "{error}");
}

#[test]
fn only_a_stored_definition_may_have_a_pattern_that_repeats_too_often_for_go() {
    let mut crd = crd();
    let spec = &mut crd["spec"]["versions"][2]["schema"]["openAPIV3Schema"]["properties"]["spec"];
    spec["properties"]["note"]["pattern"] = json!(r"^([a-z]{1,63}\.){1,127}$");
    let crd = crate::object::Object::from_serde(&crd).unwrap();
    let error = CustomResourceDefinition::from_object(&crd).unwrap_err();
    assert!(error.path().unwrap().ends_with("note.pattern"), "{error}");
    CustomResourceDefinition::from_stored(&crd).unwrap();
}

#[test]
fn the_deepest_schema_fits_the_stack() {
    let nested = |levels| {
        let mut crd = crd();
        let spec = &mut crd["spec"]["versions"][2]["schema"]["openAPIV3Schema"]["properties"]["deep"];
        let innermost = (0..levels).fold(spec, |schema, _| {
            schema["type"] = "array".into();
            &mut schema["items"]
        });
        innermost["type"] = "string".into();
        Resource::from_crd(&crd)
    };
    let deep = (0..MAX_DEPTH - 8).fold(json!(1), |value, _| Value::Array(vec![value]));
    let resources = nested(MAX_DEPTH - 8).unwrap();
    assert_eq!(resources[1].structural().unwrap().validate(&json!({"deep": deep}), None).len(), 1);
    assert!(nested(MAX_DEPTH).unwrap_err().to_string().contains("nesting limit"));
}
