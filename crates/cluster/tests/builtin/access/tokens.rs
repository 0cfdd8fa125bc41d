//! The tokens of service accounts.

use kubecodec_apiserver::storage::Memory;
use kubecodec_cluster::{Access, Cluster};
use rcgen::KeyPair;
use serde_json::{Value, json};

use super::{Caller, MAPS, start};
use crate::{pod, send, succeed};

const TOKEN: &str = "serviceaccounts/robot/token";

async fn add_account(cluster: &Cluster) {
    succeed(cluster, "POST", "serviceaccounts", json!({"metadata": {"name": "robot"}})).await;
}

async fn issue(cluster: &Cluster, spec: Value) -> String {
    let answer = succeed(cluster, "POST", TOKEN, json!({"spec": spec})).await;
    answer["status"]["token"].as_str().unwrap().to_owned()
}

async fn review(cluster: &Cluster, token: &str, audiences: &[&str]) -> Value {
    let review = json!({"spec": {"token": token, "audiences": audiences}});
    succeed(cluster, "POST", "/apis/authentication.k8s.io/v1/tokenreviews", review).await["status"].take()
}

#[tokio::test]
async fn a_token_is_under_rbac_and_dies_with_its_account() {
    let cluster = Cluster::builder().start().await.unwrap();
    add_account(&cluster).await;
    let token = issue(&cluster, json!({})).await;
    let robot = Caller::with_token(&cluster, &token);
    let user = robot.identity().await;
    assert_eq!(user["username"], "system:serviceaccount:default:robot");
    let groups = ["system:serviceaccounts", "system:serviceaccounts:default", "system:authenticated"];
    assert_eq!(user["groups"], json!(groups));
    assert_eq!(review(&cluster, &token, &[]).await["user"], user);
    assert_eq!(robot.code(MAPS).await, 403);
    assert_eq!(Caller::with_token(&cluster, &token[..token.len() - 2]).code(MAPS).await, 401);

    succeed(&cluster, "DELETE", "serviceaccounts/robot", Value::Null).await;
    add_account(&cluster).await;
    assert_eq!(robot.code(MAPS).await, 401);
}

#[tokio::test]
async fn a_token_is_only_for_its_audiences_and_dies_with_its_pod() {
    let cluster = Cluster::builder().start().await.unwrap();
    add_account(&cluster).await;
    succeed(&cluster, "POST", "pods", pod("web", json!({"serviceAccountName": "robot"}))).await;
    let bound = json!({"apiVersion": "v1", "kind": "Pod", "name": "web"});
    let token = issue(&cluster, json!({"audiences": ["vault"], "boundObjectRef": bound})).await;
    assert_eq!(Caller::with_token(&cluster, &token).code(MAPS).await, 401);
    let status = review(&cluster, &token, &["other", "vault"]).await;
    assert_eq!(status["audiences"], json!(["vault"]));
    assert_eq!(status["user"]["extra"]["authentication.kubernetes.io/pod-name"], json!(["web"]));

    succeed(&cluster, "DELETE", "pods/web", Value::Null).await;
    assert_ne!(review(&cluster, &token, &["vault"]).await["authenticated"], true);
}

#[tokio::test]
async fn a_bad_token_request_is_refused() {
    let cluster = Cluster::builder().start().await.unwrap();
    assert_eq!(send(&cluster, "POST", TOKEN, json!({})).await.0, 404);
    add_account(&cluster).await;
    succeed(&cluster, "POST", "pods", pod("web", json!({}))).await;
    succeed(&cluster, "POST", "secrets", json!({"metadata": {"name": "web"}})).await;
    let bound =
        |kind, uid| json!({"boundObjectRef": {"apiVersion": "v1", "kind": kind, "name": "web", "uid": uid}});
    for (spec, code) in [
        (json!({"expirationSeconds": 599}), 422),
        (json!({"expirationSeconds": i64::MAX}), 422),
        (bound("Pod", ""), 400),
        (bound("ConfigMap", ""), 400),
        (bound("Node", ""), 404),
        (bound("Secret", "other"), 409),
    ] {
        assert_eq!(send(&cluster, "POST", TOKEN, json!({"spec": spec})).await.0, code, "{spec}");
    }
}

#[tokio::test]
async fn a_token_outlasts_a_restart_and_is_no_good_in_another_cluster() {
    let storage = Memory::new();
    let first = Cluster::builder().storage(storage.clone()).start().await.unwrap();
    add_account(&first).await;
    let token = issue(&first, json!({})).await;
    drop(first);
    let second = Cluster::builder().storage(storage).start().await.unwrap();
    assert_eq!(review(&second, &token, &[]).await["authenticated"], true);
    assert_eq!(Caller::with_token(&start(Access::open()).await, &token).code(MAPS).await, 401);
}

#[tokio::test]
async fn keys_come_from_files() {
    for algorithm in [&rcgen::PKCS_ECDSA_P256_SHA256, &rcgen::PKCS_ECDSA_P384_SHA384, &rcgen::PKCS_RSA_SHA256]
    {
        let (key, file) =
            (KeyPair::generate_for(algorithm).unwrap(), tempfile::NamedTempFile::new().unwrap());
        let storage = Memory::new();
        let start = async |access: Access| {
            let access = access.service_account_issuer("https://example.com");
            Cluster::builder().storage(storage.clone()).access(access).start().await.unwrap()
        };
        std::fs::write(&file, key.serialize_pem()).unwrap();
        let signer = start(Access::open().service_account_signing_key_file(&file).unwrap()).await;
        add_account(&signer).await;
        let token = issue(&signer, json!({})).await;
        assert_ne!(review(&start(Access::open()).await, &token, &[]).await["authenticated"], true);

        let certificate = rcgen::CertificateParams::default().self_signed(&key).unwrap();
        for pem in [key.serialize_pem(), key.public_key_pem(), certificate.pem()] {
            std::fs::write(&file, pem).unwrap();
            let verifier = start(Access::open().service_account_key_file(&file).unwrap()).await;
            assert_eq!(review(&verifier, &token, &[]).await["audiences"], json!(["https://example.com"]));
        }
    }
}
