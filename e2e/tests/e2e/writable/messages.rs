//! The words and the causes of refused writes, beside kube-apiserver's.

#[path = "../../../../crates/cluster/tests/messages/cases.rs"]
mod cases;

use http::{Request, Response};
use kubecodec_e2e::{Cluster, Raw};
use serde_json::{Value, json};

async fn send(raw: &Raw, request: Request<String>) -> Response<Value> {
    let (head, body) = request.into_parts();
    let headers = [("content-type", head.headers["content-type"].to_str().unwrap())];
    let response = raw.send(head.method.clone(), &head.uri.to_string(), &headers, body).await;
    response.map(|body| serde_json::from_slice(&body).unwrap())
}

/// Without the repeats that kube-apiserver has. A cause's text is left out where the message has it.
fn reason_and_causes(status: &Value) -> (&Value, Vec<Value>) {
    let mut causes = Vec::new();
    for cause in status["details"]["causes"].as_array().into_iter().flatten() {
        let text =
            cause["message"].as_str().filter(|text| !status["message"].as_str().unwrap().contains(text));
        let cause = json!([cause["reason"], cause["field"], text]);
        if !causes.contains(&cause) {
            causes.push(cause);
        }
    }
    (&status["reason"], causes)
}

#[tokio::test]
async fn refusals_have_the_phrases_and_causes_of_kube_apiserver() {
    // Its own, since the cases leave objects that cannot be deleted.
    let cluster = Cluster::start(&[]).await;
    let server = super::start(&[]).await;
    let (theirs, ours) = (cluster.raw(), Raw::from_url(server.url()));
    for raw in [&theirs, &ours] {
        assert_eq!(send(raw, cases::definition()).await.status(), 201);
        for path in [cases::KNOBS, "/api/v1/namespaces/default"] {
            raw.await_code(path, 200).await;
        }
    }
    let mut differences = Vec::new();
    for case in cases::all() {
        let (theirs, ours) = (send(&theirs, case.request()).await, send(&ours, case.request()).await);
        differences.extend(case.difference(&theirs).map(|difference| format!("theirs: {difference}")));
        differences.extend(case.difference(&ours).map(|difference| format!("ours: {difference}")));
        let (theirs, ours) = (reason_and_causes(theirs.body()), reason_and_causes(ours.body()));
        if ours != theirs {
            differences.push(format!("{}\n  theirs {theirs:?}\n    ours {ours:?}", case.line));
        }
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}
