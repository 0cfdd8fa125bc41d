//! The cache answers those whom kube-apiserver would, and needs few rights itself.

use std::time::Duration;

use http::Method;
use kubecodec_e2e::rbac::{Generator, Manifest};
use kubecodec_e2e::{CachingProxy, Cluster, Raw, Server, kubecodec, output, project_path};
use serde_json::{Value, json};
use tempfile::NamedTempFile;
use tokio::process::Command;
use tokio::time::sleep;

use crate::caching::from_cache;
use crate::random::Random;
use crate::requests::succeed;
use crate::writable::rbac::await_policy;

const CACHED: &str = "pods,configmaps,secrets,deployments.apps,roles.rbac.authorization.k8s.io,clusterroles.rbac.authorization.k8s.io";

async fn start_cluster() -> Cluster {
    Cluster::start(&["--feature-gates=WatchList=true"]).await
}

async fn create(cluster: &Cluster, path: &str, object: &Value) {
    succeed(&cluster.raw(), Method::POST, path, object).await;
}

/// Creates the service account `robot` and its namespace.
async fn create_robot(cluster: &Cluster, namespace: &str) {
    create(cluster, "/api/v1/namespaces", &json!({"metadata": {"name": namespace}})).await;
    let accounts = format!("/api/v1/namespaces/{namespace}/serviceaccounts");
    create(cluster, &accounts, &json!({"metadata": {"name": "robot"}})).await;
}

async fn token(cluster: &Cluster, namespace: &str, account: &str) -> String {
    cluster.kubectl().run(&["create", "token", account, "--namespace", namespace]).await.trim().to_owned()
}

async fn code(client: &Raw, path: &str) -> u16 {
    client.open(Method::GET, path, &[], "").await.status().as_u16()
}

/// A list or a watch of one of the generator's resources.
fn request(random: &mut Random) -> String {
    let (prefix, resource) = random.pick(&[
        ("/api/v1", "pods"),
        ("/api/v1", "configmaps"),
        ("/api/v1", "secrets"),
        ("/apis/apps/v1", "deployments"),
        ("/apis/rbac.authorization.k8s.io/v1", "roles"),
        ("/apis/rbac.authorization.k8s.io/v1", "clusterroles"),
    ]);
    let scope = match resource {
        "clusterroles" => "",
        _ => random.pick(&["", "/namespaces/red", "/namespaces/blue"]),
    };
    let (legacy, watch) =
        random.pick(&[("", ""), ("", ""), ("", "&watch=1"), ("", "&watch=1"), ("/watch", "")]);
    let selector = random.pick(&[
        "",
        "&labelSelector=tier%3Dweb",
        "&fieldSelector=metadata.name%3Done",
        "&fieldSelector=metadata.name%3D%3Dtwo",
        "&fieldSelector=metadata.name%3D%2A",
        "&fieldSelector=metadata.name%21%3Done",
        "&fieldSelector=metadata.namespace%3Dred",
        "&fieldSelector=metadata.name%3Dtwo,metadata.name%3D%3Done",
    ]);
    format!("{prefix}{legacy}{scope}/{resource}?resourceVersion=0{watch}{selector}")
}

#[tokio::test]
async fn the_cache_answers_exactly_those_whom_generated_roles_allow() {
    let (cluster, mut random) = (start_cluster().await, Random(28));
    for namespace in Generator::NAMESPACES {
        create_robot(&cluster, namespace).await;
    }
    let (mut allowed, mut refused) = (0, 0);
    for seed in 0..4 {
        let policy = Generator::new(seed).policy(80);
        for Manifest { path, object } in &policy {
            create(&cluster, path, object).await;
        }
        await_policy(&cluster.raw(), seed).await;
        // A new one remembers nothing of the last policy.
        let proxy = CachingProxy::forwarding(&cluster, CACHED, &[]).await.ready().await;
        for namespace in Generator::NAMESPACES {
            let token = token(&cluster, namespace, "robot").await;
            let (direct, proxied) = (cluster.raw_as(&token), proxy.raw_as(&token));
            for path in (0..120).map(|_| request(&mut random)) {
                let expected = code(&direct, &path).await;
                let hits = proxy.count("hits_total", "").await;
                let unreviewed = proxy.count("passed_total", "unreviewed").await;
                assert_eq!(code(&proxied, &path).await, expected, "seed {seed}, {namespace}: {path}");
                let is_hit = proxy.count("hits_total", "").await > hits;
                let is_unreviewed = proxy.count("passed_total", "unreviewed").await > unreviewed;
                let may_pass = is_unreviewed || path.contains(',') || path.contains("/watch/");
                assert!(is_hit == (expected == 200) || may_pass, "seed {seed}, {namespace}: {path}");
                allowed += usize::from(is_hit);
                refused += usize::from(expected == 403);
            }
        }
        for Manifest { path, object } in &policy {
            let path = format!("{path}/{}", object["metadata"]["name"].as_str().unwrap());
            assert_eq!(cluster.raw().send(Method::DELETE, &path, &[], "").await.status(), 200);
        }
    }
    assert!(allowed > 100 && refused > 100, "{allowed} from the cache and {refused} refused");
}

#[tokio::test]
async fn a_right_that_is_taken_away_ends_within_ten_seconds() {
    let (cluster, pods) = (start_cluster().await, "/api/v1/pods?resourceVersion=0");
    create_robot(&cluster, "red").await;
    let (kubectl, token) = (cluster.kubectl(), token(&cluster, "red", "robot").await);
    kubectl.run(&["create", "clusterrole", "reader", "--verb=list", "--resource=pods"]).await;
    kubectl
        .run(&[
            "create",
            "clusterrolebinding",
            "reader",
            "--clusterrole=reader",
            "--serviceaccount=red:robot",
        ])
        .await;
    let proxy = CachingProxy::forwarding(&cluster, "pods", &[]).await.ready().await;
    let (direct, proxied) = (cluster.raw_as(&token), proxy.raw_as(&token));
    direct.await_code(pods, 200).await;
    assert_eq!(from_cache(&proxy, "pods", "list", async || code(&proxied, pods).await).await, 200);

    kubectl.run(&["delete", "clusterrolebinding", "reader"]).await;
    direct.await_code(pods, 403).await;
    sleep(Duration::from_secs(10)).await;
    assert_eq!((code(&proxied, pods).await, proxy.hits("list").await), (403, 1));
}

/// A proxy whose cache `kubeconfig` fills.
fn filled_by(cluster: &Cluster, kubeconfig: &NamedTempFile, resources: &str) -> Command {
    let mut command = kubecodec();
    command.args(["proxy", "--listen=0", "--upstream", &cluster.url(), "--upstream-ca"]).arg(cluster.ca());
    command
        .args(["--cache", resources, "--cache-kubeconfig"])
        .arg(kubeconfig.path())
        .env("RUST_LOG", "error");
    command
}

async fn refusal(mut command: Command) -> String {
    let output = output(&mut command, b"").await;
    assert_eq!(output.status.code(), Some(2), "{output:?}");
    String::from_utf8_lossy(&output.stderr).into()
}

#[tokio::test]
async fn list_and_watch_are_all_the_rights_that_fill_the_cache() {
    let cluster = start_cluster().await;
    let kubectl = cluster.kubectl();
    kubectl.run(&["apply", "--filename", project_path("deploy/caching.yaml").to_str().unwrap()]).await;
    let token = token(&cluster, "kube-system", "kubecodec-cache").await;
    let config = json!({
        "current-context": "c",
        "contexts": [{"name": "c", "context": {"cluster": "c", "user": "u"}}],
        "clusters": [{"name": "c", "cluster": {"server": cluster.url(), "certificate-authority": cluster.ca()}}],
        "users": [{"name": "u", "user": {"token": token}}],
    });
    let kubeconfig = NamedTempFile::new().unwrap();
    std::fs::write(&kubeconfig, config.to_string()).unwrap();

    let definition = json!({
        "metadata": {"name": "gears.example.com"},
        "spec": {
            "group": "example.com", "scope": "Cluster", "names": {"plural": "gears", "kind": "Gear"},
            "versions": [{"name": "v1", "served": true, "storage": true, "schema": {"openAPIV3Schema": {"type": "object"}}}],
        },
    });
    create(&cluster, "/apis/apiextensions.k8s.io/v1/customresourcedefinitions", &definition).await;
    let rule = json!({"apiGroups": ["example.com"], "resources": ["gears"], "verbs": ["list", "watch"]});
    let patch = json!([{"op": "add", "path": "/rules/-", "value": rule}]).to_string();
    kubectl.run(&["patch", "clusterrole", "kubecodec-cache", "--type=json", "--patch", &patch]).await;
    cluster.raw_as(&token).await_code("/apis/example.com/v1/gears", 200).await;

    let server = Server::start(&mut filled_by(&cluster, &kubeconfig, "pods,nodes,gears.example.com")).await;
    let proxy = CachingProxy { server }.ready().await;
    let admin = proxy.raw_as(&cluster.token());
    for (resource, path) in [
        ("pods", "/api/v1/pods"),
        ("nodes", "/api/v1/nodes"),
        ("gears.example.com", "/apis/example.com/v1/gears"),
    ] {
        let list = async || code(&admin, &format!("{path}?resourceVersion=0")).await;
        assert_eq!(from_cache(&proxy, resource, "list", list).await, 200);
    }

    let message = refusal(filled_by(&cluster, &kubeconfig, "secrets")).await;
    assert!(message.contains(r#"kube-system:kubecodec-cache" may not list secrets"#), "{message}");
}
