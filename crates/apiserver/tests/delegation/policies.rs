//! The cluster's admission policies hold for the server's own kinds.

use std::time::Duration;

use http::{Request, Response};
use kube::client::Body;
use kubecodec_apiserver::storage::Memory;
use kubecodec_apiserver::{ApiServer, Kind};
use serde_json::{Value, json};

use crate::cluster::{Cluster, GEARS, gear, gears, request, send};

/// Its cluster has Secrets, and serves mutating policies only as `v1beta1`.
fn server(cluster: &Cluster) -> ApiServer {
    let client = cluster.client();
    let service = tower::service_fn(move |request: Request<Body>| {
        let (client, path) = (client.clone(), request.uri().path().to_owned());
        let answer = |code, body: Value| {
            Ok(Response::builder().status(code).body(Body::from(body.to_string().into_bytes())).unwrap())
        };
        async move {
            if path == "/api/v1" {
                answer(200, json!({"resources": [{"name": "secrets", "kind": "Secret", "namespaced": true}]}))
            } else if path.contains("mutatingadmissionpolic") && !path.contains("/v1beta1/") {
                answer(404, Value::Null)
            } else {
                client.send(request).await
            }
        }
    });
    ApiServer::builder(Memory::new())
        .kind(Kind::new(gears()))
        .delegate_to(kube::Client::new(service, "default"))
        .build()
}

/// `family` is `validating` or `mutating`.
fn install(cluster: &Cluster, family: &str, mut spec: Value, mut binding: Value) {
    let rule = json!({"operations": ["*"], "apiGroups": ["example.com"], "apiVersions": ["*"], "resources": ["gears"]});
    spec["matchConstraints"] = json!({"resourceRules": [rule]});
    binding["policyName"] = json!("teeth");
    binding["validationActions"] = json!(["Deny"]);
    cluster
        .watched
        .put(&format!("{family}admissionpolicies"), json!({"metadata": {"name": "teeth"}, "spec": spec}));
    cluster.watched.put(
        &format!("{family}admissionpolicybindings"),
        json!({"metadata": {"name": "all"}, "spec": binding}),
    );
}

fn install_limit(cluster: &Cluster, kind: &str, failure_policy: &str) {
    let spec = json!({
        "failurePolicy": failure_policy, "paramKind": {"apiVersion": "v1", "kind": kind},
        "validations": [{"expression": "object.teeth <= int(params.data.max)"}],
    });
    install(
        cluster,
        "validating",
        spec,
        json!({"paramRef": {"name": "limit", "parameterNotFoundAction": "Deny"}}),
    );
}

fn limit(max: &str) -> Value {
    json!({"metadata": {"name": "limit", "namespace": "shop"}, "data": {"max": max}})
}

async fn create(server: &ApiServer, user: &str, teeth: u32) -> (u16, Value) {
    let head = request(&format!("valid:{user}"), "POST", &format!("{GEARS}?dryRun=All"));
    send(server, head.header("content-type", "application/json"), &gear("a", teeth).to_string()).await
}

async fn refusal(server: &ApiServer) -> String {
    let (code, status) = create(server, "admin", 9).await;
    assert!(code >= 400, "{status}");
    status["message"].as_str().unwrap().to_owned()
}

/// Paused time moves on only when the watches have nothing left to do.
async fn settle() {
    tokio::time::sleep(Duration::from_secs(30)).await;
}

#[tokio::test(start_paused = true)]
async fn params_are_watched_in_the_cluster() {
    let cluster = Cluster::default();
    install_limit(&cluster, "Secret", "Fail");
    cluster.watched.put("secrets", limit("8"));
    let server = server(&cluster);
    assert_eq!(create(&server, "admin", 8).await.0, 201);
    let denial = "ValidatingAdmissionPolicy 'teeth' with binding 'all' denied request: failed expression";
    assert!(refusal(&server).await.contains(denial));

    cluster.watched.put("secrets", limit("9"));
    settle().await;
    assert_eq!(create(&server, "admin", 9).await.0, 201);
}

#[tokio::test(start_paused = true)]
async fn a_missing_right_or_kind_is_the_failure_of_the_policy() {
    let cluster = Cluster::default();
    cluster.watched.forbid(&[("list", "secrets")]);
    install_limit(&cluster, "Secret", "Fail");
    let server = server(&cluster);
    let message = refusal(&server).await;
    assert!(message.contains(r#"cannot list resource "secrets""#), "{message}");

    install_limit(&cluster, "Nothing", "Fail");
    settle().await;
    let message = refusal(&server).await;
    assert!(message.ends_with("paramKind: '/v1, Kind=Nothing'"), "{message}");

    install_limit(&cluster, "Secret", "Ignore");
    settle().await;
    assert_eq!(create(&server, "admin", 9).await.0, 201);
}

#[tokio::test(start_paused = true)]
async fn nothing_is_written_without_the_right_to_read_policies() {
    let cluster = Cluster::default();
    cluster
        .watched
        .forbid(&[("list", "validatingadmissionpolicies"), ("watch", "mutatingadmissionpolicybindings")]);
    let message = refusal(&server(&cluster)).await;
    assert!(message.contains(r#"cannot list resource "validatingadmissionpolicies""#), "{message}");
    assert!(message.contains(r#"cannot watch resource "mutatingadmissionpolicybindings""#), "{message}");
}

#[tokio::test(start_paused = true)]
async fn an_expression_asks_the_clusters_authorizer() {
    let cluster = Cluster::default();
    let expression = "authorizer.serviceAccount('shop', object.metadata.name).path('/').check('get').allowed() && \
                      authorizer.requestResource.check('approve').reason() == 'by the rules'";
    install(&cluster, "validating", json!({"validations": [{"expression": expression}]}), json!({}));
    assert_eq!(create(&server(&cluster), "admin", 9).await.0, 201);
    let reviews = cluster.requests_to("subjectaccessreviews");
    let [.., account, approval] = &reviews[..] else { panic!("{reviews:?}") };
    assert_eq!(account["user"], "system:serviceaccount:shop:a");
    assert_eq!(account["groups"], json!(["system:serviceaccounts", "system:serviceaccounts:shop"]));
    let asked =
        ["verb", "group", "resource", "namespace", "name"].map(|part| &approval["resourceAttributes"][part]);
    assert_eq!(
        (&approval["user"], json!(asked)),
        (&json!("admin"), json!(["approve", "example.com", "gears", "shop", "a"]))
    );
}

#[tokio::test(start_paused = true)]
async fn mutating_policies_come_from_the_version_that_the_cluster_serves() {
    let cluster = Cluster::default();
    let mutation = json!({"patchType": "ApplyConfiguration", "applyConfiguration": {"expression": "Object{teeth: object.teeth * 2}"}});
    install(&cluster, "mutating", json!({"mutations": [mutation]}), json!({}));
    // Two teeth would be invalid.
    assert_eq!(create(&server(&cluster), "admin", 2).await.1["teeth"], 4);
}
