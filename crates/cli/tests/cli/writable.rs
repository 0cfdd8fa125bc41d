use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::support::*;

const DEFINITIONS: &str = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";
const WIDGETS: &str = "/apis/example.com/v1/namespaces/default/widgets";

fn post(server: &Server, path: &str, body: &Value) -> Answer {
    server.exchange("POST", path, "content-type: application/json", &body.to_string())
}

fn await_absence(server: &Server, path: &str) {
    let start = Instant::now();
    while server.get(path).code != 404 {
        assert!(start.elapsed() < PATIENCE, "{path} is still there");
        std::thread::sleep(Duration::from_millis(20));
    }
}

#[test]
fn it_starts_with_the_usual_namespaces_and_the_files() {
    let server = Server::start(&["--writable", "-"], [SECRET, WIDGET].concat());
    let namespaces = ["default", "kube-node-lease", "kube-public", "kube-system", "shop"];
    assert_eq!(server.get("/api/v1/namespaces").names(), namespaces);
    assert_eq!(server.get("/api/v1/secrets").names(), ["key"]);
    assert_eq!(server.get("/apis/example.com/v1/widgets").names(), ["gear"]);
    assert_eq!(server.get("/apis/batch/v1/cronjobs").names(), [""; 0]);
    assert_eq!(
        post(&server, "/api/v1/namespaces/absent/secrets", &json!({"metadata": {"name": "a"}})).code,
        404
    );
}

#[test]
fn a_namespace_takes_its_objects_with_it() {
    let server = Server::start(&["--writable", "-"], [SECRET, WIDGET].concat());
    assert_eq!(server.request("DELETE", "/api/v1/namespaces/shop", "*/*").code, 200);
    await_absence(&server, "/api/v1/namespaces/shop");
    assert_eq!(
        [server.get("/api/v1/secrets").names(), server.get("/apis/example.com/v1/widgets").names()],
        [[""; 0]; 2]
    );
    assert_eq!(server.request("DELETE", "/api/v1/namespaces/default", "*/*").code, 403);
}

#[test]
fn a_definition_is_served_at_once_and_takes_its_objects_with_it() {
    let server = Server::start(&["--writable"], "");
    let schema =
        json!({"type": "object", "properties": {"size": {"type": "integer", "default": 3, "minimum": 1}}});
    let definition = json!({"metadata": {"name": "widgets.example.com"}, "spec": {
        "group": "example.com", "scope": "Namespaced", "names": {"plural": "widgets", "kind": "Widget"},
        "versions": [{"name": "v1", "served": true, "storage": true, "schema": {"openAPIV3Schema": schema}}],
    }});
    let mut widget = json!({"apiVersion": "example.com/v1", "kind": "Widget", "metadata": {"name": "a"}});
    assert_eq!(post(&server, DEFINITIONS, &definition).code, 201);
    assert_eq!(post(&server, WIDGETS, &widget).json()["size"], 3);
    widget["size"] = json!(0);
    assert_eq!(post(&server, WIDGETS, &widget).code, 422);

    let path = format!("{DEFINITIONS}/widgets.example.com");
    assert_eq!(server.request("DELETE", &path, "*/*").code, 200);
    await_absence(&server, &path);
    await_absence(&server, WIDGETS);
    assert_eq!(post(&server, DEFINITIONS, &definition).code, 201);
    assert_eq!(server.get(WIDGETS).names(), [""; 0]);
}

#[test]
fn events_and_autoscalers_are_the_same_objects_in_both_forms() {
    let server = Server::start(&["--writable"], "");
    let event = json!({
        "metadata": {"name": "a"}, "note": "hello", "regarding": {"name": "pod"}, "type": "Normal", "reason": "Seen",
        "eventTime": "2025-01-01T00:00:00.000000Z", "action": "See", "reportingController": "a", "reportingInstance": "a",
    });
    assert_eq!(post(&server, "/apis/events.k8s.io/v1/namespaces/default/events", &event).code, 201);
    let core = server.get("/api/v1/namespaces/default/events/a").json();
    assert_eq!([&core["message"], &core["involvedObject"]["name"]], ["hello", "pod"]);

    let path = |version| format!("/apis/autoscaling/{version}/namespaces/default/horizontalpodautoscalers");
    let target = json!({"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"});
    let spec = json!({"scaleTargetRef": target, "maxReplicas": 3, "targetCPUUtilizationPercentage": 70});
    assert_eq!(post(&server, &path("v1"), &json!({"metadata": {"name": "a"}, "spec": spec})).code, 201);
    let metric = &server.get(&(path("v2") + "/a")).json()["spec"]["metrics"][0];
    assert_eq!(metric["resource"]["target"]["averageUtilization"], 70);
}

#[test]
fn only_this_machine_may_call_and_no_page_in_its_browser() {
    assert_fails(&["serve", "--writable", "--listen", "0.0.0.0:0"], "", 2, "not a loopback address");
    let server = Server::start(&["--writable", "--allow-host", "mine.test"], "");
    for (header, code) in [
        ("host: localhost:1", 200),
        ("host: mine.test", 200),
        ("host: rebound.test", 403),
        ("origin: http://other.test", 403),
    ] {
        assert_eq!(server.exchange("GET", "/api/v1/secrets", header, "").code, code, "{header}");
    }
}
