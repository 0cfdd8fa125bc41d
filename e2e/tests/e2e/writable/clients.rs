use kubecodec_e2e::{Kubectl, output, project_path, stdout};
use tokio::process::Command;

use super::{deployment, start};
use crate::conformance::Checks;

#[tokio::test]
async fn kubectl_writes_in_every_way() {
    let server = start(&[]).await;
    let kubectl = Kubectl::from_url(server.url());
    let web = async |path| kubectl.field("deployment/web", path).await;
    let manifest = |replicas, image| deployment(replicas, image).to_string();
    for (image, outcome) in [("web:1", "created"), ("web:1", "unchanged"), ("web:2", "configured")] {
        let applied = output(&mut kubectl.command(&["apply", "-f-"]), manifest(1, image).as_bytes()).await;
        assert_eq!(String::from_utf8_lossy(&applied.stderr), "");
        assert_eq!(String::from_utf8_lossy(&applied.stdout), format!("deployment.apps/web {outcome}\n"));
    }
    for side in ["--server-side=false", "--server-side"] {
        let diff =
            output(&mut kubectl.command(&["diff", side, "-f-"]), manifest(1, "web:3").as_bytes()).await;
        let text = String::from_utf8_lossy(&diff.stdout);
        assert!(diff.status.code() == Some(1) && text.contains("+      - image: web:3"), "{diff:?}");
    }
    assert_eq!(web("..containers[0].image").await, "web:2");
    kubectl.run_with_stdin(&["apply", "--server-side", "-f-"], &manifest(1, "web:3")).await;

    let mut edit = kubectl.command(&["edit", "deployment/web"]);
    stdout(edit.env("KUBE_EDITOR", "sed -i.old s/web:3/web:4/"), b"").await;
    let side = r#"--patch={"spec":{"template":{"spec":{"containers":[{"name":"side","image":"side:1"}]}}}}"#;
    kubectl.run(&["patch", "deployment/web", side]).await;
    assert_eq!(web("..containers[*].image").await, "side:1 web:4");
    kubectl
        .run(&["patch", "deployment/web", "--type=merge", r#"--patch={"spec":{"minReadySeconds":1}}"#])
        .await;
    let operations = r#"--patch=[{"op":"replace","path":"/spec/minReadySeconds","value":2}]"#;
    kubectl.run(&["patch", "deployment/web", "--type=json", operations]).await;
    kubectl.run(&["scale", "deployment/web", "--replicas=3"]).await;
    kubectl.run(&["scale", "deployment/web", "--current-replicas=3", "--replicas=4"]).await;
    assert_eq!(web(".spec['minReadySeconds','replicas']").await, "2 4");
    kubectl.run(&["rollout", "restart", "deployment/web"]).await;
    assert!(web(".spec.template.metadata.annotations").await.contains("restartedAt"));

    let conflict =
        kubectl.try_run_with_stdin(&["apply", "--server-side", "-f-"], &manifest(1, "web:4")).await;
    assert!(conflict.unwrap_err().contains(".spec.replicas"));
    kubectl.run(&["delete", "deployment/web"]).await;
    assert!(kubectl.fail(&["get", "deployment/web"]).await.contains("NotFound"));
}

#[tokio::test]
async fn helm_installs_upgrades_and_uninstalls() {
    let (server, home) = (start(&[]).await, tempfile::tempdir().unwrap());
    let kubectl = Kubectl::from_url(server.url()).with_arguments(&["--namespace=shop"]);
    let chart = project_path("e2e/fixtures/chart").display().to_string();
    let helm = async |arguments: &[&str]| {
        let mut helm = Command::new("helm");
        helm.env("HOME", home.path()).env("KUBECONFIG", home.path().join("none"));
        helm.args(["--kube-apiserver", server.url(), "--namespace=shop"]).args(arguments);
        stdout(&mut helm, b"").await;
    };
    helm(&["install", "mill", &chart, "--create-namespace"]).await;
    assert_eq!(kubectl.field("sprocket/mill", ".spec.teeth").await, "8");
    helm(&["upgrade", "mill", &chart, "--set=teeth=9,hasSettings=false"]).await;
    assert_eq!(kubectl.field("sprocket/mill", ".spec.teeth").await, "9");
    assert_eq!(kubectl.field("deployment/mill", ".spec.replicas").await, "9");
    assert_eq!(kubectl.field("configmaps", ".items[*].metadata.name").await, "");
    helm(&["uninstall", "mill"]).await;
    assert_eq!(kubectl.field("sprockets,deployments,secrets", ".items[*].metadata.name").await, "");
}

#[tokio::test]
async fn conformance_passes_with_writes() {
    let server = start(&[project_path("crates/cli/samples.json").to_str().unwrap()]).await;
    let resources = "--resource=configmaps,pods,widgets";
    let checks =
        Checks::run(|command| command.args(["--url", server.url(), "--allow-writes", resources])).await;
    let writes = ["writes/patch/json", "writes/patch/merge", "writes/apply/conflict", "writes/apply/remove"];
    for resource in ["configmaps", "pods", "widgets.example.com"] {
        checks.expect(resource, "pass", &writes);
        checks.expect(resource, "pass", &["watch/initial-events", "openapi/v3"]);
    }
    checks.expect("pods", "pass", &["pages/continue", "pages/bad-token", "writes/patch/strategic-merge"]);
    checks.expect("/openapi/v2", "pass", &["openapi/v2"]);
}
