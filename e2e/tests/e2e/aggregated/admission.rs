//! The cluster's policies and webhooks hold for the example's kinds.

use std::fs;

use axum::routing::post;
use axum::{Json, Router};
use k8s_openapi::ByteString;
use kubecodec_apiserver::listen::{Listener, Tls};
use kubecodec_e2e::eventually;
use serde_json::{Value, json};
use tokio::task::JoinSet;

use super::fixture::{Cleanup, Workshop, gadget, issue, manifest};

const GROUP: &str = "admissionregistration.k8s.io";

async fn try_create(workshop: &Workshop, size: i32, flags: &[&str]) -> Result<String, String> {
    let create = [&["create", "--filename=-"], flags].concat();
    workshop.kubectl().try_run_with_stdin(&create, &gadget("gear", size).to_string()).await
}

/// Waits until a Gadget of this size is refused with all of these words.
async fn refusal(workshop: &Workshop, size: i32, words: &[&str]) {
    eventually("the refusal", async || match try_create(workshop, size, &["--dry-run=server"]).await {
        Err(message) if words.iter().all(|word| message.contains(word)) => Ok(()),
        other => Err(other),
    })
    .await;
    let message = try_create(workshop, size, &[]).await.unwrap_err();
    assert!(words.iter().all(|word| message.contains(word)), "{message}");
}

/// Those of the workshop's namespace, so that no other test is touched. The resource is under `rules`.
fn gadgets_of(workshop: &Workshop, rules: &str) -> Value {
    json!({
        "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": workshop.namespace.name()}},
        rules: [{
            "apiGroups": ["workshop.example.com"], "apiVersions": ["v1"], "resources": ["gadgets"],
            "operations": ["CREATE"],
        }],
    })
}

async fn configure(workshop: &Workshop, kind: &str, field: &str, content: Value) -> Cleanup {
    let object = json!({"apiVersion": format!("{GROUP}/v1"), "kind": kind, "metadata": {"name": "gadgets"}, field: content});
    workshop.cluster.kubectl().apply(&object.to_string()).await;
    Cleanup::of(&workshop.cluster, &format!("{kind}/gadgets"))
}

#[tokio::test]
async fn a_policy_refuses_a_gadget() {
    let workshop = Workshop::start().await;
    let spec = json!({
        "matchConstraints": gadgets_of(&workshop, "resourceRules"),
        "validations": [{"expression": "object.spec.size != 7", "messageExpression": "'no 7 for ' + request.userInfo.username"}],
    });
    let _policy = configure(&workshop, "ValidatingAdmissionPolicy", "spec", spec).await;
    let spec = json!({"policyName": "gadgets", "validationActions": ["Deny"]});
    let _binding = configure(&workshop, "ValidatingAdmissionPolicyBinding", "spec", spec).await;

    let denial = "ValidatingAdmissionPolicy 'gadgets' with binding 'gadgets' denied request: no 7 for admin";
    refusal(&workshop, 7, &[denial]).await;
    try_create(&workshop, 3, &[]).await.unwrap();
}

async fn refuse_seven(Json(mut review): Json<Value>) -> Json<Value> {
    let request = review["request"].take();
    let message = format!("no 7 for {}", request["userInfo"]["username"].as_str().unwrap());
    let is_allowed = request["object"]["spec"]["size"] != 7;
    review["response"] =
        json!({"uid": request["uid"], "allowed": is_allowed, "status": {"message": message}});
    Json(review)
}

#[tokio::test]
async fn a_webhook_refuses_a_gadget() {
    let workshop = Workshop::start().await;
    let folder = workshop.folder.path();
    issue(&workshop.cluster, folder, "ca", "localhost").await;
    let tls = Tls::from_pem_files(folder.join("localhost.crt"), folder.join("localhost.key")).unwrap();
    let listener = Listener::bind("127.0.0.1:0").await.unwrap().with_tls(tls);

    let mut webhook = gadgets_of(&workshop, "rules");
    webhook["name"] = "sizes.example.com".into();
    webhook["sideEffects"] = "None".into();
    webhook["admissionReviewVersions"] = json!(["v1"]);
    webhook["clientConfig"] = json!({
        "url": format!("https://localhost:{}/", listener.address().port()),
        "caBundle": ByteString(fs::read(workshop.cluster.ca()).unwrap()),
    });
    let _serving = JoinSet::from_iter([listener.serve(Router::new().route("/", post(refuse_seven)))]);
    let _webhook = configure(&workshop, "ValidatingWebhookConfiguration", "webhooks", json!([webhook])).await;

    refusal(&workshop, 7, &[r#"admission webhook "sizes.example.com" denied the request: no 7 for admin"#])
        .await;
    try_create(&workshop, 3, &[]).await.unwrap();
}

#[tokio::test]
async fn without_the_rights_writes_are_refused_until_they_are_granted() {
    let workshop = Workshop::with_rights(&manifest("rbac.yaml").replace(GROUP, "other.example.com")).await;
    let resources = [
        "mutatingwebhookconfigurations",
        "validatingwebhookconfigurations",
        "validatingadmissionpolicies",
        "validatingadmissionpolicybindings",
    ];
    refusal(&workshop, 3, &[&["cannot list", GROUP][..], &resources].concat()).await;
    assert_eq!(workshop.field("gadgets", ".items[*]").await, "");

    workshop.cluster.kubectl().apply(&manifest("rbac.yaml")).await;
    eventually("the rights", async || try_create(&workshop, 3, &[]).await).await;
}
