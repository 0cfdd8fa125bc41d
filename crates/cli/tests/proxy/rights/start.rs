//! Which resources a proxy agrees to cache.

use serde_json::json;

use super::{Strict, rule};
use crate::support::{Proxy, Secure, command, file, in_time};

/// The exit code and the last line of a proxy that does not start.
async fn refusal(arguments: &[&str]) -> (Option<i32>, String) {
    let output = in_time(command(arguments).args(["--listen", "0"]).output()).await.unwrap();
    let message = String::from_utf8_lossy(&output.stderr).lines().last().unwrap_or_default().to_owned();
    assert!(output.stdout.is_empty(), "it printed its URL before {message}");
    (output.status.code(), message)
}

#[tokio::test]
async fn resources_are_named_as_for_kubectl_and_cached_once() {
    let cluster = Strict::start().await;
    let definition = json!({
        "metadata": {"name": "gears.example.com"},
        "spec": {
            "group": "example.com", "scope": "Cluster", "names": {"plural": "gears", "kind": "Gear"},
            "versions": [
                {"name": "v1beta1", "served": true, "storage": true, "schema": {"openAPIV3Schema": {"type": "object"}}},
                {"name": "v1", "served": true, "storage": false, "schema": {"openAPIV3Schema": {"type": "object"}}},
            ],
        },
    });
    cluster.write("POST", "/apis/apiextensions.k8s.io/v1/customresourcedefinitions", definition).await;
    cluster.grant("filler", "", rule(&["get", "list", "watch"], &["*"])).await;
    let proxy = cluster.proxy("po,Pods,deployments,events,events.events.k8s.io,gear.example.com").await;

    let metrics = String::from_utf8(proxy.get("/kubecodec/metrics", &[]).await.body().to_vec()).unwrap();
    let series = metrics.lines().filter(|line| line.starts_with("kubecodec_proxy_cache_bytes{"));
    let cached = Vec::from_iter(series.filter_map(|line| line.split('"').nth(1)));
    assert_eq!(cached, ["deployments.apps", "events", "events.events.k8s.io", "gears.example.com", "pods"]);
    assert!(cluster.count("filler", "/v1/gears") > 0 && cluster.count("filler", "/v1beta1/gears") == 0);
}

#[tokio::test]
async fn a_resource_that_cannot_be_cached_stops_the_start() {
    let cluster = Strict::start().await;
    cluster.grant("filler", "", rule(&["list"], &["pods"])).await;
    cluster.grant("ann", "default", rule(&["list", "watch"], &["pods"])).await;
    for (user, resource, complaint) in [
        ("admin", "pods,gizmos", r#"cannot cache "gizmos": the cluster has no such resource"#),
        ("admin", "pods.apps", "no such resource"),
        ("admin", "pods.absent.example.com", "no such resource"),
        ("admin", "pods/status", "no such resource"),
        ("admin", "tokenreviews", "tokenreviews.authentication.k8s.io cannot be listed and watched"),
        ("filler", "pods", r#"the user "filler" may not watch pods"#),
        ("ann", "pods", r#"the user "ann" may not list pods"#),
        ("unknown", "pods", "401 Unauthorized"),
    ] {
        let file = cluster.kubeconfig(user);
        let (code, message) =
            refusal(&["--kubeconfig", file.path().to_str().unwrap(), "--cache", resource]).await;
        assert!(code == Some(2) && message.contains(complaint), "{resource}: {code:?} {message}");
    }
}

#[tokio::test]
async fn with_upstream_no_usual_kubeconfig_fills_the_cache() {
    let cluster = Strict::start().await;
    let admin = cluster.kubeconfig("admin");
    let mut command = command(&["--upstream", &cluster.url, "--cache", "pods", "--listen", "0"]);
    let output = in_time(command.env("KUBECONFIG", admin.path()).output()).await.unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert!(String::from_utf8_lossy(&output.stderr).contains("needs --cache-kubeconfig"), "{output:?}");
    assert_eq!(cluster.count("", ""), 0);
}

/// The flags of a proxy whose cache `filler` fills.
fn filled_by(filler: &tempfile::NamedTempFile) -> [&str; 4] {
    ["--cache", "pods", "--cache-kubeconfig", filler.path().to_str().unwrap()]
}

#[tokio::test]
async fn the_cache_is_filled_only_from_the_cluster_that_reviews_its_callers() {
    let (cluster, other) = (Strict::start().await, Strict::start().await);
    let admin = other.kubeconfig("admin");
    let (code, message) = refusal(&[&["--upstream", &cluster.url], &filled_by(&admin)[..]].concat()).await;
    assert!(code == Some(2) && message.contains("they are different clusters"), "{code:?} {message}");
    assert_eq!(cluster.count("admin", ""), 0);

    let same_by_another_name = other.url.replace("127.0.0.1", "localhost");
    Proxy::forwarding(&same_by_another_name, &filled_by(&admin)).await.ready().await;
}

#[tokio::test]
async fn servers_that_name_no_cluster_are_told_apart_by_their_authorities() {
    let (cluster, other) = (Secure::start().await, Secure::start().await);
    let [_, server, _, authority] = other.flags();
    let kubeconfig = json!({
        "current-context": "c",
        "contexts": [{"name": "c", "context": {"cluster": "c"}}],
        "clusters": [{"name": "c", "cluster": {"server": server, "certificate-authority": authority}}],
    });
    let filler = file(&kubeconfig.to_string());
    let (code, message) = refusal(&[cluster.flags(), filled_by(&filler)].concat()).await;
    assert!(code == Some(2) && message.contains("different certificate authorities"), "{code:?} {message}");
}
