//! Webhooks that are out of reach, and plugins that are left out. Each names a Service that does not exist, so
//! nothing is dialled.

use kubecodec_apiserver::storage::Memory;
use kubecodec_cluster::Cluster;
use serde_json::{Value, json};

use crate::{exists, object, pod, seeded, send, succeed};

const CONFIGURATIONS: &str = "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations";
const NAMESPACES: &str = "/api/v1/namespaces";

fn guard(failure_policy: &str) -> Value {
    let webhook = json!({
        "name": "guard.example.com", "sideEffects": "None", "admissionReviewVersions": ["v1"],
        "clientConfig": {"service": {"namespace": "ops", "name": "guard"}}, "failurePolicy": failure_policy,
        "rules": [{"operations": ["*"], "apiGroups": ["*"], "apiVersions": ["*"], "resources": ["*/*"]}],
    });
    let fields = json!({"webhooks": [webhook]});
    object("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", "guard", fields)
}

fn namespace() -> Value {
    object("v1", "Namespace", "shop", json!({}))
}

#[tokio::test]
async fn a_configuration_counts_at_once_and_can_always_be_deleted() {
    let cluster = Cluster::builder().start().await.unwrap();
    for name in ["first", "second"] {
        succeed(&cluster, "POST", CONFIGURATIONS, guard("Fail")).await;
        let (code, refusal) = send(&cluster, "POST", "pods", pod(name, json!({}))).await;
        let message = refusal["message"].as_str().unwrap();
        assert!(code == 500 && message.contains("the service \"ops/guard\" is not found"), "{message}");
        succeed(&cluster, "DELETE", &format!("{CONFIGURATIONS}/guard"), json!({})).await;
        succeed(&cluster, "POST", "pods", pod(name, json!({}))).await;
    }
}

#[tokio::test]
async fn files_are_loaded_past_their_webhooks_which_then_count() {
    let mut restored = guard("Fail");
    restored["metadata"]["uid"] = "1".into();
    let cluster = seeded(&[restored, pod("web", json!({}))]).start().await.unwrap();
    assert!(exists(&cluster, "pods/web").await);
    assert_eq!(send(&cluster, "DELETE", "pods/web", json!({})).await.0, 500);
}

#[tokio::test]
async fn in_another_servers_storage_an_unreachable_webhook_is_never_ignored() {
    for (is_shared, code) in [(false, 201), (true, 500)] {
        let cluster = Cluster::builder().storage(Memory::new()).shared(is_shared).start().await.unwrap();
        succeed(&cluster, "POST", CONFIGURATIONS, guard("Ignore")).await;
        assert_eq!(send(&cluster, "POST", NAMESPACES, namespace()).await.0, code);
    }
}

#[tokio::test(start_paused = true)]
async fn another_replicas_configuration_comes_into_force() {
    let storage = Memory::new();
    let start = async || Cluster::builder().storage(storage.clone()).start().await.unwrap();
    let (first, second) = (start().await, start().await);
    succeed(&second, "POST", "pods", pod("early", json!({}))).await;
    crate::wait(1).await;
    succeed(&first, "POST", CONFIGURATIONS, guard("Fail")).await;
    crate::wait(1).await;
    assert_eq!(send(&second, "POST", "pods", pod("late", json!({}))).await.0, 500);
}

#[tokio::test]
async fn plugins_are_left_out_by_their_names() {
    let names =
        ["ValidatingAdmissionWebhook", "DefaultTolerationSeconds", "NamespaceLifecycle", "ServiceAccount"];
    let cluster = seeded(&[guard("Fail")]).disable_admission_plugins(names).start().await.unwrap();
    let created = succeed(&cluster, "POST", "/api/v1/namespaces/none/pods", pod("web", json!({}))).await;
    assert_eq!([&created["spec"]["tolerations"], &created["spec"]["priority"]], [&Value::Null, &json!(0)]);

    let refusal = Cluster::builder().disable_admission_plugins(["Priorty"]).start().await.unwrap_err();
    assert_eq!(refusal.to_string(), "there is no admission plugin \"Priorty\" to disable");
}
