//! `kubecodec serve` against kube-apiserver, with the same objects and the same certificate.

pub mod caching;
mod changes;
mod cluster;
mod lists;
mod measure;
mod proxied;
mod writes;

use anyhow::{Context, Result, ensure};
use cluster::Cluster;
use kubecodec_benches::pods::Pods;
use kubecodec_harness::Server;
use measure::{Subject, idle_cpu};
use serde_json::Value;

use crate::connection::{Endpoint, JSON, PODS, Protocol};
use crate::process::{Usage, kubecodec};
use crate::report::Report;

const SAVED_LIST: &str = "pods.json";

/// A control plane with pods in it.
struct Arena {
    cluster: Cluster,
    pods: Vec<Value>,
    /// kube-apiserver's CPU seconds in each second without requests.
    idle: f64,
}

pub async fn run(names: &[String]) -> Result<Report> {
    let known: Vec<_> = lists::names().chain([changes::NAME, writes::NAME]).collect();
    ensure!(names.iter().all(|name| known.contains(&name.as_str())), "the cases are {known:?}");
    let is_wanted = |case: &str| names.is_empty() || names.iter().any(|name| name == case);
    let (arena, mut report) = (Arena::start().await?, Report::default());
    // The lists are last, as YAML swells kube-apiserver's heap.
    if is_wanted(writes::NAME) {
        writes::compare(&arena, &mut report).await?;
    }
    if is_wanted(changes::NAME) {
        changes::compare(&arena, &mut report).await?;
    }
    if lists::names().any(is_wanted) {
        lists::compare(&arena, is_wanted, &mut report).await?;
    }
    Ok(report)
}

impl Arena {
    async fn start() -> Result<Self> {
        let (cluster, pods) = (Cluster::start()?, items(&Pods::from_environment()?.json)?);
        cluster.create(&pods).await?;
        let idle = idle_cpu(cluster.usage()?).await?;
        Ok(Self { cluster, pods, idle })
    }

    /// Saves kube-apiserver's present list of pods, and gives the file's path.
    async fn save_pods(&self) -> Result<String> {
        let list = self.cluster.endpoint(Protocol::Http2)?.fetch(PODS, JSON).await?;
        ensure!(items(&list)?.len() == self.pods.len(), "kube-apiserver lacks some of the pods");
        let file = self.cluster.plane.file(SAVED_LIST);
        std::fs::write(&file, list)?;
        Ok(file.display().to_string())
    }

    fn kube_apiserver(&self, protocol: Protocol) -> Result<Subject> {
        Ok(Subject {
            endpoint: self.cluster.endpoint(protocol)?,
            usage: self.cluster.usage()?,
            idle: self.idle,
        })
    }

    /// A new `serve`, which ends when the [`Server`] is dropped.
    async fn serve(&self, protocol: Protocol, arguments: &[&str]) -> Result<(Subject, Server)> {
        let mut command = kubecodec("serve")?;
        command.arg("--tls-cert").arg(self.cluster.plane.file("pki/apiserver.crt"));
        command.arg("--tls-key").arg(self.cluster.plane.file("pki/apiserver.key"));
        let server = Server::start(command.args(arguments)).await;
        let endpoint =
            Endpoint::new(server.address(), protocol).with_tls(&self.cluster.plane.file("pki/ca.crt"))?;
        Ok((Subject { endpoint, usage: Usage::of(&server), idle: 0.0 }, server))
    }
}

fn items(json: &[u8]) -> Result<Vec<Value>> {
    serde_json::from_value(serde_json::from_slice::<Value>(json)?["items"].take()).context("no items")
}
