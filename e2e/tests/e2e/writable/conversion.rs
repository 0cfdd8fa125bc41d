//! One conversion webhook and the same CRD, for kube-apiserver and for us.

use std::sync::{Arc, Mutex};

use axum::body::Bytes;
use axum::extract::{Path, State};
use axum::response::IntoResponse;
use axum::routing::post;
use http::Method;
use k8s_openapi::ByteString;
use kubecodec_apiserver::listen::{Listener, Tls};
use kubecodec_e2e::{Cluster, Raw, eventually};
use serde_json::{Value, json};

use super::{get, send, start, succeed};

const DEFINITIONS: &str = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";
/// The webhook answers wrongly for an object of such a name.
const FAULTS: [&str; 12] = [
    "refused",
    "unexplained",
    "empty",
    "untyped",
    "uid",
    "count",
    "version",
    "kind",
    "name",
    "identity",
    "label",
    "annotation",
];

/// Who called, and with how many objects.
type Calls = Arc<Mutex<Vec<(String, usize)>>>;

/// A reel has a `length` in v1, where it is stored, and `metres` in v2.
fn convert(mut reel: Value, to: &str) -> Value {
    let (old, new) = if to.ends_with("v2") { ("length", "metres") } else { ("metres", "length") };
    if let Some(Value::Object(spec)) = reel.get_mut("spec") {
        if let Some(length) = spec.remove(old) {
            spec.insert(new.into(), length);
        }
        spec.insert("unknown".into(), "is pruned".into());
    }
    reel["apiVersion"] = to.into();
    reel["metadata"]["generation"] = 99.into();
    if reel["metadata"]["name"] == "annotated" {
        reel["metadata"]["annotations"] = json!({"converted-to": to});
    }
    reel
}

async fn review(State(calls): State<Calls>, Path(caller): Path<String>, body: Bytes) -> impl IntoResponse {
    let mut review: Value = serde_json::from_slice(&body).unwrap();
    let request = review["request"].take();
    let (objects, to) =
        (request["objects"].as_array().unwrap(), request["desiredAPIVersion"].as_str().unwrap());
    calls.lock().unwrap().push((caller, objects.len()));
    let converted = Vec::from_iter(objects.iter().map(|reel| convert(reel.clone(), to)));
    let mut response =
        json!({"uid": request["uid"], "result": {"status": "Success"}, "convertedObjects": converted});
    let first = &mut response["convertedObjects"][0];
    match objects[0]["metadata"]["name"].as_str().unwrap_or_default() {
        "refused" => response["result"] = json!({"status": "Failure", "message": "it is tangled"}),
        "unexplained" => response["result"] = json!({"status": "Failure"}),
        "empty" => response = Value::Null,
        "untyped" => review = json!({}),
        "uid" => response["uid"] = "another".into(),
        "count" => response["convertedObjects"] = json!([]),
        "version" => first["apiVersion"] = "example.com/v9".into(),
        "kind" => first["kind"] = "Spool".into(),
        "name" => first["metadata"]["name"] = "another".into(),
        "identity" => first["metadata"]["namespace"] = "another".into(),
        "label" => first["metadata"]["labels"] = json!({"a": "b c"}),
        "annotation" => first["metadata"]["annotations"] = json!({"a": 1}),
        _ => {}
    }
    review["response"] = response;
    ([("content-type", "application/json")], review.to_string())
}

/// Gives a reel a hue that shows the version in which it saw it.
async fn admit(body: Bytes) -> impl IntoResponse {
    let mut review: Value = serde_json::from_slice(&body).unwrap();
    let request = review["request"].take();
    let hue = format!("{} long in {}", request["object"]["spec"]["length"], request["kind"]["version"]);
    let patch = ByteString(json!([{"op": "add", "path": "/spec/hue", "value": hue}]).to_string().into());
    review["response"] =
        json!({"uid": request["uid"], "allowed": true, "patchType": "JSONPatch", "patch": patch});
    ([("content-type", "application/json")], review.to_string())
}

/// A webhook for v1 changes an object that is written in v2.
async fn check_admission(raw: &Raw, group: &str, client_config: Value) {
    let rule = json!({"apiGroups": [group], "apiVersions": ["v1"], "resources": ["reels"], "operations": ["CREATE"]});
    let configuration = json!({"metadata": {"name": group}, "webhooks": [{
        "name": group, "clientConfig": client_config, "rules": [rule], "sideEffects": "None",
        "admissionReviewVersions": ["v1"], "timeoutSeconds": 30,
    }]});
    let configurations = "/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations";
    succeed(raw, Method::POST, configurations, &configuration).await;
    let path = format!("/apis/{group}/v2/namespaces/default/reels?dryRun=All");
    let reel = json!({"apiVersion": format!("{group}/v2"), "kind": "Reel", "metadata": {"name": "d"}, "spec": {"metres": 6}});
    let admitted = async || {
        let spec = succeed(raw, Method::POST, &path, &reel).await["spec"].take();
        if spec["hue"].is_null() { Err(spec) } else { Ok(spec) }
    };
    assert_eq!(eventually("admission", admitted).await, json!({"metres": 6, "hue": "6 long in \"v1\""}));
}

fn definition(group: &str, webhook: Value) -> Value {
    let version = |name: &str, field: &str| {
        let spec =
            json!({"type": "object", "properties": {field: {"type": "integer"}, "hue": {"type": "string"}}});
        let status = json!({"type": "object", "properties": {"wound": {"type": "integer"}}});
        let scale =
            json!({"specReplicasPath": format!(".spec.{field}"), "statusReplicasPath": ".status.wound"});
        json!({
            "name": name, "served": true, "storage": name == "v1", "subresources": {"status": {}, "scale": scale},
            "schema": {"openAPIV3Schema": {"type": "object", "properties": {"spec": spec, "status": status}}},
        })
    };
    json!({
        "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
        "metadata": {"name": format!("reels.{group}")},
        "spec": {
            "group": group, "scope": "Namespaced", "names": {"plural": "reels", "kind": "Reel"},
            "versions": [version("v1", "length"), version("v2", "metres")],
            "conversion": {"strategy": "Webhook", "webhook": webhook},
        },
    })
}

/// Without what differs from run to run. Of a failed conversion, the message up to its explanation.
fn comparable(answer: &Value) -> Value {
    if let Some(items) = answer["items"].as_array() {
        return items.iter().map(comparable).collect();
    }
    if answer["kind"] == "Status" {
        let message = answer["message"].as_str().unwrap_or_default();
        let phrase = message.find("conversion webhook for").map(|start| &message[start..]);
        let ends = ["response.uid=", "Invalid value", "must be a string", ", got "];
        let phrase =
            phrase.map(|phrase| ends.iter().fold(phrase, |rest, end| rest.split(end).next().unwrap()));
        return json!([answer["status"], phrase]);
    }
    let metadata = &answer["metadata"];
    let owners = metadata["managedFields"].as_array().into_iter().flatten();
    let mut owners =
        Vec::from_iter(owners.map(|entry| json!([entry["manager"], entry["apiVersion"], entry["fieldsV1"]])));
    owners.sort_by_key(Value::to_string);
    let kept = [&metadata["name"], &metadata["generation"], &metadata["annotations"]];
    json!([answer["apiVersion"], kept, owners, answer["spec"], answer["status"]])
}

async fn answers(raw: &Raw, group: &str) -> Vec<(String, u16, Value)> {
    let reel = |version: &str, name: &str, spec: Value| json!({"apiVersion": format!("{group}/{version}"), "kind": "Reel", "metadata": {"name": name}, "spec": spec});
    let mut requests = vec![
        ("POST", "v2", "?fieldManager=maker", reel("v2", "a", json!({"metres": 3}))),
        ("POST", "v2", "?fieldManager=maker", reel("v2", "annotated", json!({"metres": 1}))),
        ("POST", "v2", "?fieldManager=maker&dryRun=All", reel("v2", "b", json!({"metres": 1}))),
        ("GET", "v1", "/a", Value::Null),
        ("GET", "v1", "/annotated", Value::Null),
        ("PATCH", "v1", "/a?fieldManager=old", json!({"spec": {"length": 4, "hue": "teal"}})),
        ("APPLY", "v2", "/a?fieldManager=new", reel("v2", "a", json!({"metres": 5}))),
        ("APPLY", "v2", "/a?fieldManager=new&force=true", reel("v2", "a", json!({"metres": 5}))),
        ("APPLY", "v1", "/a?fieldManager=new", reel("v1", "a", json!({"hue": "teal"}))),
        ("APPLY", "v2", "/c?fieldManager=new", reel("v2", "c", json!({"metres": 7}))),
        ("PATCH", "v2", "/c/status?fieldManager=winder", json!({"status": {"wound": 2}})),
        ("PATCH", "v2", "/c/scale?fieldManager=scaler", json!({"spec": {"replicas": 8}})),
        ("GET", "v2", "/c/scale", Value::Null),
        ("GET", "v2", "", Value::Null),
        ("GET", "v1", "?limit=2", Value::Null),
        ("DELETE", "v2", "/a", Value::Null),
        ("DELETE", "v2", "", Value::Null),
    ];
    requests.extend(FAULTS.map(|name| ("POST", "v2", "?fieldManager=maker", reel("v2", name, json!({})))));
    let mut answers = Vec::new();
    for (method, version, rest, body) in requests {
        let path = format!("/apis/{group}/{version}/namespaces/default/reels{rest}");
        let (code, answer) = if method == "APPLY" {
            let headers = [("content-type", "application/apply-patch+yaml")];
            let response = raw.send(Method::PATCH, &path, &headers, body.to_string()).await;
            (response.status().as_u16(), serde_json::from_slice(response.body()).unwrap())
        } else {
            send(raw, method.parse().unwrap(), &path, &body).await
        };
        answers.push((format!("{method} {path} {}", body["metadata"]["name"]), code, comparable(&answer)));
    }
    answers
}

#[tokio::test]
async fn a_conversion_webhook_gives_the_answers_of_kube_apiserver() {
    // Its own, since the webhook goes before the CRDs do.
    let cluster = Cluster::start(&[]).await;
    let server = start(&[]).await;
    let tls = Tls::from_pem_files(cluster.pki().join("apiserver.crt"), cluster.pki().join("apiserver.key"));
    let listener = Listener::bind("127.0.0.1:0").await.unwrap().with_tls(tls.unwrap());
    let (url, calls) = (listener.url(), Calls::default());
    tokio::spawn(
        listener.serve(
            axum::Router::new()
                .route("/{caller}", post(review))
                .route("/admit", post(admit))
                .with_state(calls.clone()),
        ),
    );
    let authority = ByteString(std::fs::read(cluster.ca()).unwrap());
    let ours = Raw::from_url(server.url());

    for review_version in ["v1", "v1beta1"] {
        let group = format!("{review_version}.example.com");
        let reels = |version| format!("/apis/{group}/{version}/namespaces/default/reels");
        let mut both = Vec::new();
        for (caller, raw) in [("theirs", &cluster.raw()), ("ours", &ours)] {
            let client = json!({"url": format!("{url}/{caller}"), "caBundle": authority});
            let webhook = json!({"clientConfig": client, "conversionReviewVersions": ["v9", review_version]});
            succeed(raw, Method::POST, DEFINITIONS, &definition(&group, webhook)).await;
            for path in [reels("v1"), reels("v2")] {
                raw.await_code(&path, 200).await;
            }
            both.push(answers(raw, &group).await);
        }
        let differences = both[0].iter().zip(&both[1]).filter(|(theirs, ours)| theirs != ours);
        let differences = Vec::from_iter(differences.map(|(theirs, ours)| {
            format!("{}\n  theirs {} {}\n    ours {} {}", theirs.0, theirs.1, theirs.2, ours.1, ours.2)
        }));
        assert!(differences.is_empty(), "{}", differences.join("\n"));
        assert_eq!(both[0][0].1, 201);

        for index in 0..20 {
            let reel = json!({"apiVersion": format!("{group}/v1"), "kind": "Reel", "metadata": {"name": format!("r{index}")}});
            succeed(&ours, Method::POST, &reels("v1"), &reel).await;
        }
        calls.lock().unwrap().clear();
        get(&ours, &reels("v2")).await;
        let mut made = calls.lock().unwrap().clone();
        made.retain(|(caller, _)| caller == "ours");
        assert!(matches!(made[..], [(_, 20..)]), "a list takes one call: {made:?}");

        for raw in [&cluster.raw(), &ours] {
            check_admission(raw, &group, json!({"url": format!("{url}/admit"), "caBundle": authority})).await;
        }
    }
}
