//! A throw-away control plane, filled with pods.

use std::collections::BTreeSet;

use anyhow::{Context, Result};
use futures_util::future::try_join_all;
use http::Method;
use kubecodec_harness::ControlPlane;
use serde_json::{Value, json};

use crate::connection::{Connection, Endpoint, JSON, Protocol};
use crate::process::Usage;

pub const MERGE_PATCH: &str = "application/merge-patch+json";
const WRITERS: usize = 8;

/// Stops on drop.
pub struct Cluster {
    pub plane: ControlPlane,
}

impl Cluster {
    pub fn start() -> Result<Self> {
        Self::with_flags(&[])
    }

    /// `flags` are further ones for kube-apiserver.
    pub fn with_flags(flags: &[&str]) -> Result<Self> {
        Ok(Self { plane: ControlPlane::start(&[&["--"], flags].concat())? })
    }

    pub fn usage(&self) -> Result<Usage> {
        self.plane.apiserver_id().map(Usage)
    }

    pub fn endpoint(&self, protocol: Protocol) -> Result<Endpoint> {
        let address = self.plane.variable("KUBE_URL")?.trim_start_matches("https://").parse()?;
        let token = self.plane.variable("KUBE_TOKEN")?;
        Endpoint::new(address, protocol).with_token(&token).with_tls(&self.plane.file("pki/ca.crt"))
    }

    pub async fn create(&self, pods: &[Value]) -> Result<()> {
        let endpoint = &self.endpoint(Protocol::Http2)?;
        let mut connection = endpoint.connect().await?;
        for name in pods.iter().map(namespace).filter(|&name| name != "default").collect::<BTreeSet<_>>() {
            connection
                .write(Method::POST, "/api/v1/namespaces", JSON, &json!({"metadata": {"name": name}}))
                .await?;
        }
        let writers = pods.chunks(pods.len().div_ceil(WRITERS).max(1)).map(|share| async move {
            let mut connection = endpoint.connect().await?;
            for pod in share {
                create_pod(&mut connection, pod).await?;
            }
            anyhow::Ok(())
        });
        try_join_all(writers).await.map(drop)
    }
}

fn namespace(pod: &Value) -> &str {
    pod["metadata"]["namespace"].as_str().unwrap_or("default")
}

pub fn pod_path(pod: &Value) -> Result<String> {
    let name = pod["metadata"]["name"].as_str().context("a pod has no name")?;
    Ok(format!("/api/v1/namespaces/{}/pods/{name}", namespace(pod)))
}

/// A create drops the status and claims every field, so two patches put both back.
async fn create_pod(connection: &mut Connection, pod: &Value) -> Result<()> {
    let pods = format!("/api/v1/namespaces/{}/pods", namespace(pod));
    let path = pod_path(pod)?;
    let mut metadata = pod["metadata"].as_object().context("a pod has no metadata")?.clone();
    let [owners, ..] = ["managedFields", "resourceVersion", "uid"].map(|field| metadata.remove(field));
    connection.write(Method::POST, &pods, JSON, &json!({"metadata": metadata, "spec": pod["spec"]})).await?;
    connection
        .write(Method::PATCH, &format!("{path}/status"), MERGE_PATCH, &json!({"status": pod["status"]}))
        .await?;
    connection
        .write(Method::PATCH, &path, MERGE_PATCH, &json!({"metadata": {"managedFields": owners}}))
        .await?;
    Ok(())
}
