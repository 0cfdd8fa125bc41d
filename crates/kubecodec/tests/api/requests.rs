use futures_util::{FutureExt, stream};
use http::{Request, Response};
use kubecodec::{Body, Broadcaster, Change, Discovery, Event, Object, Resource, Shape, Verb};
use serde_json::{Value, json};

use crate::support::*;

const SHOP: &str = "/api/v1/namespaces/shop/configmaps";
const LEGACY: &str = "/api/v1/watch/namespaces/shop/configmaps";
const INITIAL: &str = "sendInitialEvents=true&resourceVersionMatch=NotOlderThan";

fn stored() -> [Object; 3] {
    [("shop", "a", "teal"), ("shop", "b", "red"), ("yard", "a", "teal")].map(|(namespace, name, hue)| {
        let metadata =
            json!({"namespace": namespace, "name": name, "resourceVersion": "5", "labels": {"hue": hue}});
        Object::from_serde(&json!({"metadata": metadata})).unwrap()
    })
}

fn ask(method: &str, uri: &str, changes: &Broadcaster) -> Response<Body> {
    match config_maps().negotiate_request(&Request::builder().method(method).uri(uri).body(()).unwrap()) {
        Ok(request) => request.respond_from_async("7", stored(), changes).now_or_never().unwrap(),
        Err(status) => status.into(),
    }
}

fn summary(value: &Value) -> String {
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let metadata = &value["metadata"];
    match value {
        _ if value["type"].is_string() => format!("{} {}", text(&value["type"]), summary(&value["object"])),
        _ if value["code"].is_number() => value["code"].to_string(),
        _ if value["items"].is_array() => {
            format!("[{}]", Vec::from_iter(value["items"].as_array().unwrap().iter().map(summary)).join(" "))
        }
        _ if metadata["annotations"]["k8s.io/initial-events-end"] == "true" => {
            format!("end {}", text(&metadata["resourceVersion"]))
        }
        _ => format!("{}/{}", text(&metadata["namespace"]), text(&metadata["name"])),
    }
}

fn seen(response: Response<Body>) -> String {
    let values = serde_json::Deserializer::from_slice(&bytes(response))
        .into_iter()
        .map(|value| summary(&value.unwrap()))
        .collect::<Vec<_>>();
    values.join(", ")
}

#[track_caller]
fn assert_gets(uri: &str, expected: &str) {
    assert_eq!(seen(ask("GET", uri, &Broadcaster::new())), expected, "{uri}");
}

#[test]
fn gets_and_lists_heed_the_path_and_the_query() {
    assert_gets("/api/v1/configmaps?labelSelector=hue=teal", "[shop/a yard/a]");
    assert_gets("/api/v1/configmaps?fieldSelector=metadata.namespace!=shop", "[yard/a]");
    for (tail, expected) in [
        ("", "[shop/a shop/b]"),
        ("/b", "shop/b"),
        ("/c", "404"),
        ("/b/scale", "405"),
        ("?fieldSelector=metadata.name=b", "[shop/b]"),
        ("?fieldSelector=data.x=1", "400"),
        ("?labelSelector=a+b", "400"),
        ("?resourceVersion=6", "[shop/a shop/b]"),
        ("?resourceVersion=6&resourceVersionMatch=Exact", "410"),
        ("?resourceVersion=8", "504"),
        ("?continue=x", "410"),
    ] {
        assert_gets(&format!("{SHOP}{tail}"), expected);
    }
    assert_gets("/api/v1/configmaps/a", "404");
    assert_gets("/namespaces/shop/configmaps", "404");
}

#[test]
fn a_watch_starts_as_kube_apiservers_does() {
    let (objects, closed) = ("ADDED shop/a, ADDED shop/b", "ADDED shop/a, ADDED shop/b, BOOKMARK end 7");
    for (query, expected) in [
        ("", objects),
        (INITIAL, objects),
        (&format!("{INITIAL}&allowWatchBookmarks=true&resourceVersion=6"), closed),
        ("allowWatchBookmarks=true", closed),
        ("allowWatchBookmarks=true&resourceVersion=0", closed),
        ("allowWatchBookmarks=true&resourceVersion=7", ""),
        ("allowWatchBookmarks=true&sendInitialEvents=false&resourceVersionMatch=NotOlderThan", ""),
        ("labelSelector=hue=red", "ADDED shop/b"),
        ("resourceVersion=6", "ERROR 410"),
        ("continue=x", "422"),
        ("continue=x&resourceVersion=7", ""),
    ] {
        assert_gets(&format!("{SHOP}?watch=1&{query}"), expected);
    }
}

#[test]
fn a_legacy_watch_with_a_name_sees_only_that_object() {
    assert_gets(&format!("{LEGACY}?allowWatchBookmarks=true"), "ADDED shop/a, ADDED shop/b");
    for (selector, expected) in [
        ("", "ADDED shop/a"),
        ("metadata.name=a", "ADDED shop/a"),
        ("metadata.name=b", "400"),
        ("metadata.namespace=shop", "400"),
    ] {
        let uri = format!("{LEGACY}/a?fieldSelector={selector}");
        assert_gets(&uri, expected);
        let reply = config_maps().negotiate(&Request::get(&uri).body(()).unwrap(), Shape::Watch);
        let unselected = reply.map(|reply| reply.watch(stream::iter(stored().map(Event::added))));
        assert_eq!(seen(unselected.unwrap_or_else(Into::into)), expected, "{uri}");
    }
}

#[test]
fn a_negative_timeout_ends_a_watch_at_once() {
    let changes = Broadcaster::new();
    let (frames, ended) = frames(ask("GET", &format!("{SHOP}?watch&timeoutSeconds=-1"), &changes).body_mut());
    assert!(frames.is_empty() && ended);
}

#[test]
fn the_stored_labels_decide_who_sees_a_deletion() {
    let changes = Broadcaster::new();
    let [teal, other] = ["hue=teal", "!hue"].map(|selector| {
        ask("GET", &format!("{SHOP}?watch&resourceVersion=7&labelSelector={selector}"), &changes)
    });
    changes.publish(&Change::deleted_at(&stored()[0], "8").unwrap());
    let event = value(teal);
    assert_eq!(summary(&event), "DELETED shop/a");
    assert_eq!(event["object"]["metadata"]["resourceVersion"], "8");
    assert_eq!(seen(other), "");
}

#[test]
fn head_is_taken_only_where_kube_apiserver_takes_it() {
    let discovery = Discovery::new([config_maps(), widgets()]);
    let head = |path| Request::head(path).body(()).unwrap();
    for (path, code) in [
        ("/apis", 200),
        ("/apis/example.com/", 200),
        ("/apis/example.com/v1", 405),
        ("/api", 405),
        ("/api/v1", 405),
    ] {
        assert_eq!(discovery.respond(&head(path)).unwrap().status(), code, "{path}");
    }
    assert_eq!(config_maps().negotiate(&head(SHOP), Shape::List).unwrap_err().code(), 405);
    assert_eq!(ask("HEAD", &format!("{SHOP}/a"), &Broadcaster::new()).status(), 405);
}

#[test]
fn the_scope_and_the_verbs_are_the_resources() {
    let namespaces =
        Resource::builder("", "v1", "Namespace").namespaced(false).verbs([Verb::Get, Verb::List]).build();
    let negotiate = |uri| namespaces.negotiate_request(&Request::get(uri).body(()).unwrap());
    let request = negotiate("/api/v1/namespaces/shop").unwrap();
    assert!(request.matches(&Object::from_json(r#"{"metadata":{"name":"shop"}}"#).unwrap()));
    assert_eq!(negotiate("/api/v1/namespaces?watch").unwrap_err().code(), 405);
    assert_eq!(negotiate("/api/v1/namespaces/shop/namespaces").unwrap_err().code(), 404);
}
