//! kubectl and kube-rs through `kubecodec proxy`.

mod cache_rights;
mod kubeconfigs;
mod production;

use http::Method;
use kube::{Client, Config};
use kubecodec::client::FilterLayer;
use kubecodec_e2e::{Cluster, Kubectl, Namespace, Raw, Server, kubecodec, stdout};
use serde_json::{Value, json};

use crate::client::{keeping, layered, status_survives_a_filtered_write, watcher_resumes_from_a_bookmark};
use crate::conformance::Checks;
use crate::fixtures;

pub async fn lending(cluster: &Cluster, flags: &[&str]) -> Server {
    let mut command = kubecodec();
    command.args(["proxy", "--listen=0", "--kubeconfig"]).arg(cluster.kubeconfig()).args(flags);
    Server::start(command.env("RUST_LOG", "warn")).await
}

fn config_for(proxy: &Server) -> Config {
    let mut config = Config::new(proxy.url().parse().unwrap());
    config.root_cert = Some(Vec::new());
    config
}

fn kubectl_for(proxy: &Server, namespace: &Namespace) -> Kubectl {
    Kubectl::from_url(proxy.url()).with_arguments(&["--namespace", namespace.name()])
}

fn paint(data: Value) -> String {
    json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "paint"}, "data": data}).to_string()
}

async fn shown(kubectl: &Kubectl, what: &str) -> Value {
    serde_json::from_str(&kubectl.run(&["get", what, "--output=json", "--show-managed-fields"]).await)
        .unwrap()
}

/// The keys of `data` that each manager owns, as the cluster itself has them.
async fn ownership(namespace: &Namespace) -> Value {
    let object = shown(namespace.kubectl(), "configmap/paint").await;
    let owned = |entry: &Value| {
        let keys = entry["fieldsV1"]["f:data"].as_object()?.keys().filter_map(|key| key.strip_prefix("f:"));
        Some((entry["manager"].as_str()?.to_owned(), Value::from_iter(keys)))
    };
    object["metadata"]["managedFields"].as_array().unwrap().iter().filter_map(owned).collect()
}

#[tokio::test]
async fn kubectl_works_with_trimmed_lists_and_ownership_is_intact() {
    let cluster = Cluster::connect().await;
    let (namespace, proxy) = (cluster.namespace("proxy").await, lending(&cluster, &["--trim-lists"]).await);
    let kubectl = kubectl_for(&proxy, &namespace);

    let apply = ["apply", "--server-side", "--field-manager=sizer", "--filename=-"];
    kubectl.run_with_stdin(&apply, &paint(json!({"size": "9"}))).await;
    assert!(kubectl.run(&["get", "configmaps"]).await.contains("paint"));
    assert!(!shown(&kubectl, "configmaps").await.to_string().contains("managedFields"));
    assert_eq!(shown(&kubectl, "configmap/paint").await, shown(namespace.kubectl(), "configmap/paint").await);

    let mut table = kubectl.start(&["get", "configmaps", "--watch", "--output-watch-events"]);
    let template = r#"--output=jsonpath={.data.hue}/{.metadata.managedFields}/{"\n"}"#;
    let mut objects =
        kubectl.start(&["get", "configmap/paint", "--watch", "--show-managed-fields", template]);
    table.line_containing("paint").await;
    objects.line().await;

    kubectl.apply(&paint(json!({"hue": "teal"}))).await;
    assert!(table.line_containing("MODIFIED").await.contains("paint"));
    assert_eq!(objects.line().await, "teal//");

    let mut edit = kubectl.command(&["edit", "configmap/paint"]);
    stdout(edit.env("KUBE_EDITOR", r"sed -i.old 's/^data:$/&\n  coat: matt/'"), b"").await;
    let owners = json!({"kubectl-client-side-apply": ["hue"], "sizer": ["size"], "kubectl-edit": ["coat"]});
    assert_eq!(ownership(&namespace).await, owners);

    kubectl.run(&["delete", "configmap/paint"]).await;
    assert!(table.line_containing("DELETED").await.contains("paint"));
    assert!(namespace.kubectl().fail(&["get", "configmap/paint"]).await.contains("NotFound"));
}

#[tokio::test]
async fn a_removed_key_is_pruned_after_a_move_to_server_side_apply() {
    let cluster = Cluster::connect().await;
    let (namespace, proxy) = (cluster.namespace("prune").await, lending(&cluster, &["--trim-lists"]).await);
    let kubectl = kubectl_for(&proxy, &namespace);
    let (both, apply) =
        (paint(json!({"hue": "teal", "size": "9"})), ["apply", "--server-side", "--filename=-"]);

    kubectl.apply(&both).await;
    kubectl.run_with_stdin(&apply, &both).await;
    kubectl.run_with_stdin(&apply, &paint(json!({"hue": "teal"}))).await;
    assert_eq!(shown(namespace.kubectl(), "configmap/paint").await["data"], json!({"hue": "teal"}));
    assert_eq!(ownership(&namespace).await, json!({"kubectl": ["hue"]}));
}

#[tokio::test]
async fn each_caller_keeps_their_own_rights_over_tls() {
    let cluster = Cluster::connect().await;
    let mut command = kubecodec();
    command.args(["proxy", "--listen=0", "--upstream", &cluster.url(), "--upstream-ca"]).arg(cluster.ca());
    command.arg("--tls-cert").arg(cluster.pki().join("apiserver.crt"));
    command.arg("--tls-key").arg(cluster.pki().join("apiserver.key"));
    let proxy = Server::start(command.env("RUST_LOG", "warn")).await;
    let mut config = Config::new(proxy.url().parse().unwrap());
    config.root_cert = cluster.config().root_cert;
    let raw = Raw::from_config(config);

    for (token, code) in [(cluster.token(), 200), (cluster.nobody_token(), 403), ("wrong".into(), 401)] {
        let token = format!("Bearer {token}");
        let headers =
            [("authorization", &*token), ("accept", "application/json;omit=metadata.managedFields")];
        let response = raw.send(Method::GET, "/api/v1/namespaces", &headers, "").await;
        assert_eq!(response.status(), code);
        assert!(!String::from_utf8_lossy(response.body()).contains("managedFields"));
    }
    assert!(raw.get("/api/v1/namespaces", "*/*").await.status().is_client_error());

    let over_http_2 = cluster.kubectl().with_arguments(&["--server", proxy.url()]);
    assert!(over_http_2.run(&["get", "namespaces"]).await.contains("kube-system"));
}

#[tokio::test]
async fn a_filtered_status_write_is_refused() {
    let cluster = Cluster::connect().await;
    let proxy = lending(&cluster, &["--allow-filters"]).await;
    let reader = layered(config_for(&proxy), &FilterLayer::require().with_filter(keeping("status.flow")));
    status_survives_a_filtered_write(&cluster, reader, Client::try_from(config_for(&proxy)).unwrap()).await;
}

#[tokio::test]
async fn a_watcher_with_keep_gets_bookmarks_and_resumes() {
    let cluster = Cluster::connect().await;
    let proxy = lending(&cluster, &["--allow-filters"]).await;
    let layer = FilterLayer::require().with_filter(keeping("data.hue"));
    watcher_resumes_from_a_bookmark(&cluster, config_for(&proxy), &layer).await;
}

#[tokio::test]
async fn the_cluster_accepts_the_manifests() {
    let folder = kubecodec_e2e::project_path("deploy");
    let apply = ["apply", "--dry-run=server", "--validate=strict", "--filename", folder.to_str().unwrap()];
    let applied = Cluster::connect().await.kubectl().run(&apply).await;
    assert_eq!(applied.matches("deployment.apps/").count(), 3, "{applied}");
}

#[tokio::test]
async fn conformance_passes_with_omit() {
    let cluster = fixtures::populated().await;
    let proxy = lending(&cluster, &["--trim-lists"]).await;
    let resources = "configmaps,deployments.apps,gauges.goldens.example.com";
    let checks = Checks::run(|command| command.args(["--url", proxy.url(), "--resource", resources])).await;
    for resource in resources.split(',') {
        checks.expect(resource, "pass", &["omit/omit", "omit/drop", "omit/managedFields"]);
    }
}
