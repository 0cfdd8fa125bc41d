//! The control plane has what the other tests rely on.

use kubecodec_e2e::{Cluster, eventually};

#[tokio::test]
async fn kubectl_and_raw_requests_see_the_same_objects() {
    let cluster = Cluster::connect().await;
    let namespace = cluster.namespace("harness").await;
    let mut watch = namespace.kubectl().start(&["get", "configmaps", "--watch"]);
    namespace.kubectl().run(&["create", "configmap", "first"]).await;
    watch.line_containing("first").await;

    let path = format!("/api/v1/namespaces/{}/configmaps/first", namespace.name());
    let response = cluster.raw().get(&path, "application/vnd.kubernetes.protobuf").await;
    assert!(response.body().starts_with(b"k8s\0"));

    let refusal = namespace.kubectl().fail(&["--context=nobody", "get", "configmaps"]).await;
    assert!(refusal.contains("Forbidden"), "{refusal}");
}

#[tokio::test]
async fn controllers_run() {
    let cluster = Cluster::connect().await;
    let namespace = cluster.namespace("harness").await;
    let get = ["get", "serviceaccount", "default"];
    eventually("the default service account", async || namespace.kubectl().try_run(&get).await).await;
}
