use std::io::{BufRead, BufReader};

use serde_json::{Value, json};

use crate::support::*;

const TABLE: &str = "application/json;as=Table;g=meta.k8s.io;v=v1";
const PODS: &str = concat!(
    r#"{"kind":"PodList","apiVersion":"v1","metadata":{"resourceVersion":"31"},"items":["#,
    r#"{"metadata":{"name":"c","namespace":"shop","labels":{"tier":"web"}}},"#,
    r#"{"metadata":{"name":"a","namespace":"shop","labels":{"tier":"db"}}},"#,
    r#"{"metadata":{"name":"b","namespace":"bank","labels":{"tier":"web"}}}]}"#,
    "\n"
);
const MICE: &str = "
{apiVersion: example.com/v1, kind: Mouse, metadata: {name: jerry}, spec: {tail: 7}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: mice.example.com}
spec:
  group: example.com
  scope: Cluster
  names: {kind: Mouse, plural: mice, listKind: Mischief, shortNames: [mo]}
  versions:
  - name: v1
    additionalPrinterColumns: [{name: Tail, type: integer, jsonPath: .spec.tail}]
";

#[test]
fn every_kind_comes_in_each_format_that_it_has() {
    let server = Server::over([SECRET, WIDGET].concat());
    let objects = [
        ("/api/v1/namespaces/shop/secrets/key", SECRET),
        ("/apis/example.com/v1/namespaces/shop/widgets/gear", WIDGET),
    ];
    for (target, object) in objects {
        for media_type in ["application/json", "application/yaml", PROTOBUF, "application/cbor"] {
            let accept = format!("{media_type};omit=metadata.managedFields");
            let answer = server.request("GET", target, &accept);
            if (object, media_type) == (WIDGET, PROTOBUF) {
                assert_eq!(answer.code, 406);
                continue;
            }
            assert!(answer.head.contains(&format!("content-type: {media_type}\n")), "{}", answer.head);
            assert_eq!(answer.body, bytes(&["convert", "--accept", &accept], object));
        }
    }
}

#[test]
fn a_saved_list_comes_back_as_it_was() {
    assert_eq!(Server::over(PODS).get("/api/v1/pods").text(), PODS);
    let protobuf = bytes(&["convert", "-o", "protobuf"], PODS);
    let server = Server::over(&protobuf);
    assert_eq!(server.request("GET", "/api/v1/pods", PROTOBUF).body, protobuf);
    let selected = server.get("/api/v1/pods?labelSelector=tier%3Ddb");
    assert_eq!(
        (selected.names(), &selected.json()["metadata"]),
        (vec!["a".into()], &json!({"resourceVersion": "31"}))
    );
}

#[test]
fn a_saved_page_loses_its_token() {
    let server = Server::over(PODS.replace(r#""31""#, r#""31","continue":"elsewhere""#));
    assert_eq!(server.get("/api/v1/pods").text(), PODS);
}

#[test]
fn selectors_are_honoured_or_refused() {
    let server = Server::over(PODS);
    let cases: [(&str, &[&str]); 8] = [
        ("namespaces/shop/pods", &["c", "a"]),
        ("namespaces/other/pods", &[]),
        ("pods?labelSelector=tier+in+(web)", &["c", "b"]),
        ("pods?fieldSelector=metadata.name%3Da", &["a"]),
        ("pods?fieldSelector=spec.hostNetwork%3Dfalse,spec.host%3D", &["c", "a", "b"]),
        ("pods?fieldSelector=spec.nodeName%3Dx", &[]),
        ("pods?fieldSelector=metadata.namespace!%3Dshop", &["b"]),
        ("namespaces/shop/pods?labelSelector=tier!%3Ddb&fieldSelector=metadata.name%3Dc", &["c"]),
    ];
    for (target, names) in cases {
        assert_eq!(server.get(&format!("/api/v1/{target}")).names(), names, "{target}");
    }
    for query in [
        "fieldSelector=spec.priority%3D1",
        "watch=1&fieldSelector=a%3Db",
        "labelSelector=a+b",
        "continue=from-3",
    ] {
        let answer = server.get(&format!("/api/v1/pods?{query}"));
        assert_eq!((answer.code, &answer.json()["reason"]), (400, &json!("BadRequest")), "{query}");
    }
}

#[test]
fn pages_add_up_to_the_list() {
    let server = Server::over(PODS);
    for (query, pages, remaining) in [
        ("limit=2", [&["c", "a"][..], &["b"]], json!(1)),
        ("limit=1&labelSelector=tier%3Dweb", [&["c"], &["b"]], Value::Null),
    ] {
        let first = server.get(&format!("/api/v1/pods?{query}"));
        let metadata = &first.json()["metadata"];
        assert_eq!(metadata["remainingItemCount"], remaining);
        let last =
            server.get(&format!("/api/v1/pods?{query}&continue={}", metadata["continue"].as_str().unwrap()));
        assert_eq!([first.names(), last.names()], pages);
        assert_eq!(last.json()["metadata"], json!({"resourceVersion": "31"}));
    }
}

#[test]
fn a_watch_starts_as_its_options_say_and_ends_at_its_timeout() {
    let server = Server::over(PODS);
    let initial = "&sendInitialEvents=true&resourceVersionMatch=NotOlderThan&allowWatchBookmarks=true";
    let cases: [(&str, &[&str]); 7] = [
        ("", &["ADDED c", "ADDED a"]),
        ("&allowWatchBookmarks=true", &["ADDED c", "ADDED a", "BOOKMARK 31"]),
        ("&sendInitialEvents=true&resourceVersionMatch=NotOlderThan", &["ADDED c", "ADDED a"]),
        ("&resourceVersion=0&labelSelector=tier%3Ddb", &["ADDED a"]),
        ("&resourceVersion=31", &[]),
        ("&sendInitialEvents=false&resourceVersionMatch=NotOlderThan", &[]),
        (&format!("&resourceVersion=31{initial}"), &["ADDED c", "ADDED a", "BOOKMARK 31"]),
    ];
    let target = "/api/v1/namespaces/shop/pods?watch=true&timeoutSeconds=1";
    let watches = cases.map(|(query, _)| server.send("GET", &format!("{target}{query}"), "*/*"));
    for (mut watch, (query, expected)) in watches.into_iter().zip(cases) {
        read_head(&mut watch);
        let summary = |event: Value| {
            let metadata = &event["object"]["metadata"];
            let what = metadata.get("name").unwrap_or(&metadata["resourceVersion"]);
            format!("{} {what}", event["type"]).replace('"', "")
        };
        let events: Vec<_> = watch.lines().map(|line| summary(line.unwrap().parse().unwrap())).collect();
        assert_eq!(events, expected, "{query}");
    }
}

#[test]
fn a_crd_supplies_names_scope_and_columns() {
    let server = Server::over(format!("---{MICE}"));
    let list = server.get("/apis/example.com/v1/mice");
    assert_eq!(list.json()["kind"], "Mischief");
    let table = server.request("GET", "/apis/example.com/v1/mice/jerry", TABLE).json();
    assert_eq!(table["rows"][0]["cells"], json!(["jerry", 7]));
    let expected = json!([{
        "name": "mice", "singularName": "mouse", "namespaced": false, "kind": "Mouse",
        "verbs": ["get", "list", "watch"], "shortNames": ["mo"],
    }]);
    assert_eq!(server.get("/apis/example.com/v1").json()["resources"], expected);

    let definition = file(MICE.split_once("---").unwrap().1);
    let again = Server::start(&["-", path(&definition)], &list.body);
    assert_eq!(again.get("/apis/example.com/v1/mice").text(), list.text());
}

#[test]
fn built_in_kinds_have_their_real_names_and_scope() {
    let manifests = ["Node", "Endpoints", "Secret"]
        .map(|kind| format!("---\n{{apiVersion: v1, kind: {kind}, metadata: {{name: x}}}}\n"));
    let server = Server::over(manifests.concat());
    let discovery = server.get("/api/v1").json();
    let summary =
        |resource: &Value| json!([resource["name"], resource["namespaced"], resource["shortNames"]]);
    let expected = json!([
        ["endpoints", true, ["ep"]],
        ["namespaces", false, ["ns"]],
        ["nodes", false, ["no"]],
        ["secrets", true, null]
    ]);
    let listed = Vec::from_iter(discovery["resources"].as_array().unwrap().iter().map(summary));
    assert!(expected.as_array().unwrap().iter().all(|resource| listed.contains(resource)), "{listed:?}");
    for target in ["nodes/x", "namespaces/default", "namespaces/default/secrets/x"] {
        assert_eq!(server.get(&format!("/api/v1/{target}")).code, 200, "{target}");
    }
    for target in ["namespaces/default/nodes/x", "secrets/x"] {
        assert_eq!(server.get(&format!("/api/v1/{target}")).code, 404, "{target}");
    }
}

#[test]
fn refusals_are_statuses_in_the_accepted_format() {
    let server = Server::over(SECRET);
    let cases = [
        ("GET", "/api/v1/namespaces/shop/secrets/lock", 404, "NotFound"),
        ("GET", "/api/v1/namespaces/shop/secrets/key/status", 404, "NotFound"),
        ("GET", "/apis/example.com/v1/widgets", 404, "NotFound"),
        ("GET", "/elsewhere", 404, "NotFound"),
        ("GET", "/api/v1/secrets?resourceVersion=9&resourceVersionMatch=Exact", 410, "Expired"),
        ("POST", "/api/v1/namespaces/shop/secrets", 405, "MethodNotAllowed"),
        ("DELETE", "/api/v1/namespaces/shop/secrets/key", 405, "MethodNotAllowed"),
        ("GET", "/api/v1/secrets?watch=1&continue=x", 422, "Invalid"),
        ("GET", "/api/v1/watch/namespaces/shop/secrets/key?fieldSelector=metadata.name=b", 400, "BadRequest"),
        ("DELETE", "/version", 405, "MethodNotAllowed"),
    ];
    for (method, target, code, reason) in cases {
        let answer = server.request(method, target, "application/yaml");
        assert_eq!(answer.code, code, "{target}");
        assert!(answer.text().contains(&format!("reason: {reason}\n")), "{}", answer.text());
    }
}

#[test]
fn free_filters_need_the_flag_and_carry_the_guard() {
    let ask = |server: Server| {
        server.request("GET", "/api/v1/namespaces/shop/secrets/key", "application/json;omit=data")
    };
    assert_eq!(ask(Server::over(SECRET)).code, 406);
    let filtered = ask(Server::start(&["--allow-filters", "-"], SECRET)).json();
    assert_eq!(filtered.get("data"), None);
    assert!(filtered["metadata"]["annotations"].get("kubecodec/partial/do-not-write").is_some());
}

#[test]
fn objects_that_cannot_be_served_stop_the_start() {
    let cases = [
        (
            SECRET.repeat(2),
            r#"document 2: Secret "shop/key" is a duplicate of the one in standard input: document 1"#,
        ),
        (PODS.replace(r#""name":"a","#, ""), "standard input: items[1]: a Pod has no metadata.name"),
        (PODS.replace(r#""db""#, "1"), r#"Pod "a": metadata.labels"#),
        ("metadata: {name: x}".into(), "has no kind"),
        (WIDGET.replace("example.com/v1", "a/b/c"), "cannot be part of a path"),
        (
            format!("---{}", MICE.replace(".spec.tail", "'.spec[?('")),
            r#"CRD "mice.example.com": additionalPrinterColumns"#,
        ),
        (text(&["convert", "--accept", TABLE], PODS), "a Table is only a view"),
        (String::new(), "the input is empty"),
    ];
    for (input, message) in cases {
        assert_fails(&["serve", "--listen", "0", "-"], input, 1, message);
    }
}

#[test]
fn without_files_it_serves_samples_and_suggests_commands() {
    let mut server = Server::start(&[], "");
    let mut advice = BufReader::new(server.process.take_stderr()).lines().map(Result::unwrap);
    let command = advice.find(|line| line.contains("curl")).unwrap();
    let target = command.split_whitespace().find_map(|word| word.strip_prefix(&server.url)).unwrap();
    assert!(server.get(target).text().contains("managedFields"));
    assert_eq!(server.get("/version").json()["minor"], "34");
    for probe in ["/healthz", "/livez", "/readyz"] {
        assert_eq!(server.get(probe).text(), "ok");
    }
}

#[test]
fn metrics_show_the_cache_within_its_budget() {
    for (mib, keeps) in [(0_u64, false), (1, true)] {
        let server = Server::start(&["--cache-mib", &mib.to_string(), "-"], PODS);
        for _ in 0..2 {
            assert_eq!(server.request("GET", "/api/v1/pods", "application/yaml").code, 200);
        }
        let metrics = server.get("/metrics");
        let value = |name: &str| -> u64 {
            let prefix = format!("kubecodec_cache_{name} ");
            metrics.text().lines().find_map(|line| line.strip_prefix(&prefix)).unwrap().parse().unwrap()
        };
        assert_eq!(value("budget_bytes"), mib << 20);
        assert_eq!((value("bytes") > 0, value("hits_total") > 0), (keeps, keeps));
    }
}
