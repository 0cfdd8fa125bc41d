//! `kubecodec conformance` against servers that must pass it.

use kubecodec_e2e::{Cluster, Server, kubecodec, output};
use serde_json::Value;
use tokio::process::Command;

use crate::fixtures;

/// The checks of a run that had no failure.
pub struct Checks(Vec<Value>);

impl Checks {
    /// Runs `kubecodec conformance` with the arguments that `configure` adds.
    pub async fn run(configure: impl FnOnce(&mut Command) -> &mut Command) -> Self {
        let output = output(configure(kubecodec().args(["conformance", "--output=json"])), b"").await;
        let stderr = String::from_utf8_lossy(&output.stderr);
        let report: Value = serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{stderr}"));
        let checks = report["checks"].as_array().unwrap().clone();
        let failures: Value = checks.iter().filter(|check| check["result"] == "fail").cloned().collect();
        assert!(output.status.success(), "{stderr}{failures:#}");
        Self(checks)
    }

    /// Asserts the result of each of the named checks.
    pub fn expect(&self, resource: &str, result: &str, names: &[&str]) {
        for name in names {
            let check = self.0.iter().find(|check| check["resource"] == resource && check["check"] == *name);
            let check = check.unwrap_or_else(|| panic!("{resource} had no check {name}"));
            assert_eq!(check["result"], result, "{check}");
        }
    }
}

const OMIT: [&str; 3] = ["omit/omit", "omit/drop", "omit/managedFields"];

#[tokio::test]
async fn kube_apiserver_passes_and_does_not_offer_omit() {
    let cluster = fixtures::populated().await;
    let resources =
        "configmaps,secrets,pods,deployments,daemonsets,ipaddresses,flowschemas,gauges,guestlists";
    Checks::run(|command| command.arg("--kubeconfig").arg(cluster.kubeconfig())).await;
    let checks = Checks::run(|command| {
        command.args(["--resource", resources]).arg("--kubeconfig").arg(cluster.kubeconfig())
    })
    .await;

    let everywhere =
        ["encodings/watch/cbor", "views/list/metadata/protobuf", "views/watch/table/json", "watch/timeout"];
    for resource in ["configmaps", "secrets", "deployments.apps", "gauges.goldens.example.com"] {
        checks.expect(resource, "pass", &everywhere);
        checks.expect(resource, "not-offered", &OMIT);
    }
    checks.expect("deployments.apps", "pass", &["encodings/list/protobuf", "openapi/v3"]);
    checks.expect("configmaps", "pass", &["pages/continue", "pages/bad-token"]);
    checks.expect("/openapi/v2", "pass", &["openapi/v2"]);
    checks.expect("gauges.goldens.example.com", "not-offered", &["encodings/list/protobuf"]);
}

#[tokio::test]
async fn writes_pass_and_leave_nothing_behind() {
    let cluster = fixtures::populated().await;
    let token = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&token, cluster.token() + "\n").unwrap();
    let resources = "configmaps,gauges.goldens.example.com";

    let checks = Checks::run(|command| {
        command.args(["--url", &cluster.url(), "--allow-writes", "-n", fixtures::NAMESPACE, "-r", resources]);
        command.arg("--ca").arg(cluster.ca()).arg("--token-file").arg(token.path())
    })
    .await;
    let writes = [
        "writes/create/yaml",
        "writes/create/cbor",
        "writes/not-acceptable",
        "writes/patch/json",
        "writes/apply/remove",
    ];
    checks.expect("configmaps", "pass", &["writes/create/protobuf"]);
    for resource in resources.split(',') {
        checks.expect(resource, "pass", &writes);
    }
    let left = cluster.kubectl().run(&["get", resources, "--all-namespaces", "--output=name"]).await;
    assert!(!left.contains("kubecodec-conformance"), "{left}");
}

#[tokio::test]
async fn a_user_without_rights_can_check_nothing() {
    let cluster = Cluster::connect().await;
    let mut command = kubecodec();
    command.args(["conformance", "--context=nobody", "--kubeconfig"]).arg(cluster.kubeconfig());
    let output = output(&mut command, b"").await;
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&output.stderr).contains("nothing could be checked"), "{output:?}");
}

#[tokio::test]
async fn serve_passes_and_offers_omit() {
    let server = Server::start(kubecodec().args(["serve", "--listen", "127.0.0.1:0"])).await;
    let checks = Checks::run(|command| command.args(["--url", server.url(), "--max-resources=100"])).await;
    checks.expect("secrets", "pass", &OMIT);
    checks.expect("secrets", "pass", &["encodings/watch/protobuf", "omit/next-get-is-whole"]);
}
