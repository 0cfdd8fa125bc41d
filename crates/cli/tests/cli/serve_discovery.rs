//! What `serve` says that it serves.

use serde_json::json;

use crate::support::*;

#[test]
fn a_built_in_kind_without_objects_lists_as_empty() {
    let server = Server::over(SECRET);
    let list = server.get("/apis/apps/v1/namespaces/shop/statefulsets").json();
    assert_eq!((&list["kind"], &list["items"]), (&json!("StatefulSetList"), &json!([])));
    assert_eq!(server.get("/api/v1/nodes/absent").json()["details"]["kind"], "nodes");
    assert_eq!(server.get("/apis/apps/v1beta1/deployments").code, 404);

    let reviews = &server.get("/apis/authentication.k8s.io/v1").json()["resources"][1];
    assert_eq!((&reviews["name"], &reviews["verbs"]), (&json!("tokenreviews"), &json!(["create"])));
    for method in ["GET", "POST"] {
        assert_eq!(server.request(method, "/apis/authentication.k8s.io/v1/tokenreviews", "*/*").code, 405);
    }
}

#[test]
fn an_empty_resource_hides_no_objects_and_built_in_groups_come_first() {
    let scaler =
        r#"{"apiVersion":"autoscaling/v1","kind":"HorizontalPodAutoscaler","metadata":{"name":"a"}}"#;
    let server = Server::over([scaler, WIDGET].concat());
    assert_eq!(server.get("/apis/autoscaling").json()["preferredVersion"]["version"], "v1");
    let groups = server.get("/apis").json();
    assert_eq!(groups["groups"].as_array().unwrap().last().unwrap()["name"], "example.com");
}

#[test]
fn the_release_decides_the_version_the_resources_and_the_fields() {
    for (release, is_newer) in [("1.33", false), ("1.36", true)] {
        let server = Server::start(&["--kubernetes", release, "-"], WIDGET);
        assert_eq!(server.get("/version").json()["minor"], release[2..]);
        assert_eq!(server.get("/apis/resource.k8s.io/v1/deviceclasses").code == 200, is_newer);
        let index = server.get("/openapi/v3").json();
        assert!(index["paths"]["apis/example.com/v1"].is_object());
        let core = server.get(index["paths"]["api/v1"]["serverRelativeURL"].as_str().unwrap()).json();
        let pod_spec = &core["components"]["schemas"]["io.k8s.api.core.v1.PodSpec"]["properties"];
        assert_eq!(pod_spec["hostnameOverride"].is_object(), is_newer);
    }
}
