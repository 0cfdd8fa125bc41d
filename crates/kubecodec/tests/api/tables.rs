use http::Request;
use kubecodec::schema::Schema;
use kubecodec::{Codec, Columns, ListMeta, Object, Resource, ResourceBuilder, Shape};
use serde_json::{Value, json};

use crate::support::*;

const TABLE: &str = "application/json;as=Table;g=meta.k8s.io;v=v1";

fn builtin(group: &str, plural: &str) -> ResourceBuilder {
    Resource::builtin(group, "v1", plural).unwrap()
}

fn table(resource: ResourceBuilder, objects: &[Value]) -> Value {
    let objects = objects.iter().map(|object| Object::from_serde(object).unwrap());
    value(reply(&resource.build(), "/", TABLE, Shape::List).list(ListMeta::new("7"), objects))
}

fn headings(resource: ResourceBuilder) -> String {
    let table = table(resource, &[]);
    let columns = table["columnDefinitions"].as_array().unwrap().iter();
    Vec::from_iter(columns.map(|column| column["name"].as_str().unwrap())).join(",")
}

#[test]
fn a_built_in_kind_has_the_columns_of_its_release_unless_it_is_given_others() {
    let newest = Codec::new().with_schema(Schema::release("1.37".parse().unwrap()));
    let definitions = || builtin("apiextensions.k8s.io", "customresourcedefinitions");
    assert_eq!(headings(definitions()), "Name,Created At");
    assert!(headings(definitions().codec(newest)).starts_with("Name,Scope,Versions,Created At,"));
    assert_eq!(headings(builtin("", "secrets")), "Name,Type,Data,Age");
    assert_eq!(headings(builtin("", "secrets").columns(Columns::default())), "Name,Created At");
    assert_eq!(headings(Resource::builder("example.com", "v1", "Secret")), "Name,Age");
}

#[test]
fn flow_schemas_come_in_the_order_in_which_they_are_tried() {
    let schemas = [("a", 900), ("c", 20), ("b", 20)]
        .map(|(name, place)| json!({"metadata": {"name": name}, "spec": {"matchingPrecedence": place}}));
    let table = table(builtin("flowcontrol.apiserver.k8s.io", "flowschemas"), &schemas);
    assert_eq!([0, 1, 2].map(|row| table["rows"][row]["cells"][0].clone()), ["b", "c", "a"]);
}

#[test]
fn built_in_fields_have_upstreams_aliases_and_values_for_absent_ones() {
    let pod = json!({"spec": {"nodeName": "n1"}, "status": {"podIPs": [{"ip": "10.0.0.1"}]}});
    for (group, plural, mut object, selector) in [
        ("", "pods", pod, "spec.host=n1,spec.hostNetwork=false,status.podIP=10.0.0.1,status.podIPs="),
        ("", "events", json!({"reportingComponent": "stove"}), "source=stove,involvedObject.uid="),
        ("", "events", json!({"reportingComponent": "a", "source": {"component": "b"}}), "source=b"),
        ("", "nodes", json!({}), "spec.unschedulable=false"),
        ("batch", "jobs", json!({}), "status.successful=0"),
        ("batch", "jobs", json!({"status": {"succeeded": 2}}), "status.successful=2"),
        ("resource.k8s.io", "resourceslices", json!({"spec": {"pool": {"name": "p"}}}), "spec.pool.name=p"),
    ] {
        let resource = builtin(group, plural).build();
        (object["apiVersion"], object["kind"]) = (resource.api_version().into(), resource.kind().into());
        let json = Object::from_serde(&object).unwrap();
        let root = if group.is_empty() { "api" } else { "apis" };
        for object in [Object::from_protobuf(encode(&json, PROTOBUF)).unwrap(), json] {
            for (selector, expected) in
                [(selector.to_owned(), true), (selector.replacen('=', "!=", 1), false)]
            {
                let uri = format!("/{root}/{}/{plural}?fieldSelector={selector}", resource.api_version());
                let request = resource.negotiate_request(&Request::get(uri).body(()).unwrap()).unwrap();
                assert_eq!(request.matches(&object), expected, "{selector}");
            }
        }
    }
}

#[test]
fn a_field_that_cannot_be_selected_is_a_400_that_lists_those_that_can() {
    let request = Request::get("/api/v1/nodes?fieldSelector=metadata.namespace=a").body(()).unwrap();
    let status = builtin("", "nodes").build().negotiate_request(&request).unwrap_err();
    assert_eq!(status.code(), 400);
    assert!(status.message().ends_with(r#"["metadata.name", "spec.unschedulable"]"#), "{status}");
}
