//! The words of refused writes, which programs match on.

mod cases;

use http::{Request, Response};
use http_body_util::BodyExt;
use kubecodec_cluster::Cluster;
use serde_json::Value;
use tower::ServiceExt;

async fn send(cluster: &Cluster, request: Request<String>) -> Response<Value> {
    let (head, body) = cluster.clone().oneshot(request).await.unwrap().into_parts();
    Response::from_parts(head, serde_json::from_slice(&body.collect().await.unwrap().to_bytes()).unwrap())
}

#[tokio::test]
async fn refusals_have_the_phrases_of_kube_apiserver() {
    let cluster = Cluster::builder().start().await.unwrap();
    assert_eq!(send(&cluster, cases::definition()).await.status(), 201);
    let mut differences = Vec::new();
    for case in cases::all() {
        differences.extend(case.difference(&send(&cluster, case.request()).await));
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}
