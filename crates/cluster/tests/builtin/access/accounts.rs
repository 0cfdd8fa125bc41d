//! The admission plugin ServiceAccount.

use kubecodec_cluster::{Builder, Cluster, Error};
use serde_json::json;

use crate::{exists, object, pod, seeded, send, succeed, wait};

async fn with_plugin(builder: Builder) -> Cluster {
    builder.enable_admission_plugins(["ServiceAccount"]).start().await.unwrap()
}

#[tokio::test(start_paused = true)]
async fn a_pod_gets_the_default_account_of_a_new_namespace_and_its_token() {
    let cluster = with_plugin(Cluster::builder()).await;
    succeed(&cluster, "POST", "/api/v1/namespaces", json!({"metadata": {"name": "shop"}})).await;
    let spec =
        &succeed(&cluster, "POST", "/api/v1/namespaces/shop/pods", pod("web", json!({}))).await["spec"];
    assert_eq!(spec["serviceAccountName"], "default");
    assert_eq!(spec["containers"][0]["volumeMounts"][0]["name"], spec["volumes"][0]["name"]);
    assert_eq!(spec["volumes"][0]["projected"]["sources"][0]["serviceAccountToken"]["path"], "token");
    wait(1).await;
    assert!(exists(&cluster, "/api/v1/namespaces/kube-public/serviceaccounts/default").await);
}

#[tokio::test]
async fn a_pod_needs_its_account_and_takes_its_choices() {
    let choices = json!({"automountServiceAccountToken": false, "imagePullSecrets": [{"name": "registry"}]});
    let seeds = [
        pod("web", json!({"serviceAccountName": "robot"})),
        object("v1", "ServiceAccount", "robot", choices),
    ];
    let cluster = with_plugin(seeded(&seeds).controllers(false)).await;
    let spec = &crate::get(&cluster, "pods/web").await["spec"];
    assert_eq!(json!([spec["volumes"], spec["imagePullSecrets"]]), json!([null, [{"name": "registry"}]]));
    let (code, refusal) = send(&cluster, "POST", "pods", pod("other", json!({}))).await;
    assert_eq!(code, 403);
    assert!(refusal["message"].as_str().unwrap().ends_with(r#"serviceaccount "default" not found"#));
}

#[tokio::test]
async fn a_plugin_that_is_missing_cannot_be_enabled() {
    let outcome = Cluster::builder().enable_admission_plugins(["Priority", "PodSecurity"]).start().await;
    assert!(matches!(outcome, Err(Error::UnsupportedPlugin(name)) if name == "PodSecurity"));
}
