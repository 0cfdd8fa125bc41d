//! A delegating server's audit log beside kube-apiserver's, for the same requests.

use std::fs::{self, File};
use std::path::Path;

use http::Request;
use kubecodec::Resource;
use kubecodec_apiserver::listen::Peer;
use kubecodec_apiserver::storage::Memory;
use kubecodec_apiserver::{ApiServer, Kind};
use kubecodec_e2e::{Cluster, eventually};
use serde_json::Value;

const POLICY: &str =
    r#"{"apiVersion": "audit.k8s.io/v1", "kind": "Policy", "rules": [{"level": "Metadata"}]}"#;
const OBJECT: &str = r#"{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a"}}"#;
const CONFIG_MAPS: &str = "/api/v1/namespaces/default/configmaps";

/// The events with this ID, without times, explanations, and what only kube-apiserver measures.
fn events(log: &Path, id: &str) -> Vec<Value> {
    let text = fs::read_to_string(log).unwrap();
    let all = text.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
    let mut events = Vec::from_iter(all.filter(|event| event["auditID"] == id));
    for event in &mut events {
        for time in ["requestReceivedTimestamp", "stageTimestamp"] {
            event[time] = event[time].as_str().unwrap().len().into();
        }
        if let Some(message) = event.pointer_mut("/responseStatus/message") {
            message.take();
        }
        if let Some(Value::Object(annotations)) = event.get_mut("annotations") {
            annotations.retain(|key, _| key.starts_with("authorization."));
        }
    }
    events
}

#[tokio::test]
async fn the_events_are_those_of_kube_apiserver() {
    let folder = tempfile::tempdir().unwrap();
    let [policy, theirs, ours] =
        ["policy.json", "theirs.log", "ours.log"].map(|name| folder.path().join(name));
    fs::write(&policy, POLICY).unwrap();
    let flags = [
        format!("--audit-policy-file={}", policy.display()),
        format!("--audit-log-path={}", theirs.display()),
    ];
    let cluster = Cluster::start(&[&flags[0], &flags[1]]).await;
    eventually("the namespace", async || cluster.kubectl().try_run(&["get", "namespace/default"]).await)
        .await;
    let server = ApiServer::builder(Memory::new())
        .kind(Kind::new(Resource::builder("", "v1", "ConfigMap")))
        .audit(File::create(&ours).unwrap())
        .delegate_to(cluster.client())
        .build();

    let (admin, nobody) = (cluster.token(), cluster.nobody_token());
    let cases = [
        ("create", &*admin, "POST", "", None),
        ("conflict", &admin, "POST", "", None),
        ("get", &admin, "GET", "/a", None),
        ("missing", &admin, "GET", "/b", None),
        ("list", &admin, "GET", "?limit=1", None),
        ("watch", &admin, "GET", "?watch=true&timeoutSeconds=1&fieldSelector=metadata.name%3Da", None),
        ("forbidden", &nobody, "DELETE", "/a", None),
        ("stranger", "invented", "GET", "/a", None),
        ("impersonated", &admin, "GET", "/a", Some("system:serviceaccount:default:till")),
        ("impostor", &nobody, "GET", "/a", Some("admin")),
    ];
    let mut differences = Vec::new();
    for (id, token, method, rest, impersonated) in cases {
        let (path, body) = (format!("{CONFIG_MAPS}{rest}"), if method == "POST" { OBJECT } else { "" });
        let mut headers =
            vec![("audit-id", id), ("user-agent", "test"), ("content-type", "application/json")];
        headers.extend(impersonated.map(|user| ("impersonate-user", user)));
        cluster.raw_as(token).send(method.parse().unwrap(), &path, &headers, body).await;

        let mut request =
            Request::builder().method(method).uri(&path).header("authorization", format!("Bearer {token}"));
        for (name, value) in headers {
            request = request.header(name, value);
        }
        let request = request.extension(Peer::new(([127, 0, 0, 1], 1).into()));
        server.respond(request.body(body.to_owned()).unwrap()).await;
        server.flush_audit().await;

        let is_last =
            |event: &Value| event["stage"] == "ResponseComplete" || event["responseStatus"]["code"] == 401;
        let expected = eventually("kube-apiserver's last event", async || {
            Some(events(&theirs, id)).filter(|events| events.iter().any(is_last)).ok_or(id)
        })
        .await;
        let [expected, found] = [expected, events(&ours, id)].map(Value::from);
        if found != expected {
            differences.push(format!("theirs: {expected}\nours:   {found}"));
        }
    }
    assert!(differences.is_empty(), "{}", differences.join("\n\n"));
}
