use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use futures_util::StreamExt;
use k8s_openapi::api::core::v1::{ConfigMap, Secret};
use kube::api::{Patch, PatchParams};
use kube::runtime::controller::{Action, Controller};
use kube::runtime::watcher;
use kube::{Api, Resource, ResourceExt};
use kubecodec_e2e::{Kubectl, Process, Raw, eventually};
use serde_json::json;
use tokio::process::Command;

use super::{deployment, start};

async fn await_output(kubectl: &Kubectl, arguments: &[&str], expected: &str) {
    eventually("a controller", async || match kubectl.try_run(arguments).await {
        Ok(output) if output == expected => Ok(()),
        other => Err(other),
    })
    .await;
}

/// Keeps a Secret with the data of each ConfigMap.
async fn mirror(source: Arc<ConfigMap>, secrets: Arc<Api<Secret>>) -> Result<Action, kube::Error> {
    let secret = json!({
        "apiVersion": "v1", "kind": "Secret", "stringData": source.data,
        "metadata": {"name": source.name_any(), "ownerReferences": [source.controller_owner_ref(&())]},
    });
    secrets.patch(&source.name_any(), &PatchParams::apply("mirror").force(), &Patch::Apply(secret)).await?;
    Ok(Action::await_change())
}

#[tokio::test]
async fn a_kube_rs_controller_follows_what_it_watches_and_what_it_owns() {
    let server = start(&[]).await;
    let client = Raw::from_url(server.url()).client();
    let secrets = Api::<Secret>::default_namespaced(client.clone());
    let controller =
        Controller::new(Api::<ConfigMap>::default_namespaced(client), watcher::Config::default())
            .owns(secrets.clone(), watcher::Config::default().streaming_lists())
            .run(mirror, |_, _, _| Action::requeue(Duration::from_secs(1)), Arc::new(secrets));
    let controller = tokio::spawn(controller.for_each(async |_| {}));

    let (kubectl, get) = (Kubectl::from_url(server.url()), ["get", "secret/a", "-ojsonpath={.data.key}"]);
    kubectl.run(&["create", "configmap", "a", "--from-literal=key=one"]).await;
    await_output(&kubectl, &get, "b25l").await;
    kubectl.run(&["patch", "configmap/a", r#"--patch={"data":{"key":"two"}}"#]).await;
    await_output(&kubectl, &get, "dHdv").await;
    kubectl.run(&["delete", "secret/a", "--wait=false"]).await;
    await_output(&kubectl, &get, "dHdv").await;
    controller.abort();
}

#[tokio::test]
async fn the_controller_manager_makes_pods_and_collects_them() {
    let server = start(&[]).await;
    let kubectl = Kubectl::from_url(server.url());
    let mut manager = Command::new("kube-controller-manager");
    manager.args(["--master", server.url(), "--kubeconfig=/dev/null", "--secure-port=0"]);
    let _manager = Process::start(
        manager.arg("--controllers=deployment,replicaset,garbagecollector").stderr(Stdio::null()),
    );

    kubectl.apply(&deployment(2, "web:1").to_string()).await;
    await_output(&kubectl, &["get", "pods", "-ojsonpath={..containers[0].image}"], "web:1 web:1").await;
    await_output(&kubectl, &["get", "deployment/web", "-ojsonpath={.status.replicas}"], "2").await;
    kubectl.run(&["delete", "deployment/web"]).await;
    await_output(&kubectl, &["get", "replicasets,pods", "-oname"], "").await;
}
