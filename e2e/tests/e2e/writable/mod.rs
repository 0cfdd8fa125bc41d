//! `kubecodec serve --writable` and `--etcd`, with real clients and a real etcd.

mod clients;
mod controllers;
mod conversion;
mod definitions;
mod etcd;
mod garbage;
mod gzip;
mod messages;
mod policies;
pub mod rbac;
mod replicas;
mod shared;
mod verdicts;
mod webhooks;
mod workloads;

use kubecodec_e2e::{Server, kubecodec};
use serde_json::{Value, json};

use crate::requests::{get, send, succeed};

const CONFIG_MAPS: &str = "/api/v1/namespaces/default/configmaps";

pub async fn start(flags: &[&str]) -> Server {
    Server::start(kubecodec().args(["serve", "--writable", "--listen=0"]).args(flags)).await
}

/// With all that the controller manager expects kube-apiserver to have defaulted.
fn deployment(replicas: u32, image: &str) -> Value {
    let labels = json!({"app": "web"});
    json!({
        "apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "web"},
        "spec": {
            "replicas": replicas, "revisionHistoryLimit": 10, "progressDeadlineSeconds": 600,
            "strategy": {"type": "RollingUpdate", "rollingUpdate": {"maxSurge": "25%", "maxUnavailable": "25%"}},
            "selector": {"matchLabels": labels},
            "template": {
                "metadata": {"labels": labels},
                "spec": {"restartPolicy": "Always", "containers": [{"name": "web", "image": image}]},
            },
        },
    })
}
