//! A throw-away control plane, filled with pods.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use futures_util::future::try_join_all;
use http::Method;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::connection::{Connection, Endpoint, JSON, Protocol};
use crate::process::{Usage, address_of};
use crate::report::project_path;

pub const MERGE_PATCH: &str = "application/merge-patch+json";
const WRITERS: usize = 8;

/// Stops on drop.
pub struct Cluster {
    folder: TempDir,
    url: String,
}

impl Cluster {
    pub fn start() -> Result<Self> {
        let mut cluster = Self { folder: TempDir::new()?, url: String::new() };
        let up = cluster.script("up").stderr(Stdio::inherit()).output()?;
        ensure!(up.status.success(), "cannot start the control plane");
        cluster.url = String::from_utf8(up.stdout)?;
        Ok(cluster)
    }

    pub fn file(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn usage(&self) -> Result<Usage> {
        Ok(Usage(fs::read_to_string(self.file("kube-apiserver.pid"))?.trim().parse()?))
    }

    pub fn etcd_url(&self) -> Result<String> {
        let variables = fs::read_to_string(self.file("env"))?;
        let url = variables.lines().find_map(|line| line.strip_prefix("export ETCD_URL="));
        url.map(str::to_owned).context("the control plane names no etcd")
    }

    pub fn endpoint(&self, protocol: Protocol) -> Result<Endpoint> {
        let users = fs::read_to_string(self.file("pki/users.csv"))?;
        let token = users.lines().find_map(|line| Some(line.split_once(",admin,")?.0)).context("no admin")?;
        Endpoint::new(address_of(&self.url)?, protocol).with_token(token).with_tls(&self.file("pki/ca.crt"))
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

    fn script(&self, action: &str) -> Command {
        let mut command = Command::new(project_path("scripts/control-plane"));
        command.arg(action).arg(self.folder.path());
        command
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        if !self.script("down").status().is_ok_and(|status| status.success()) {
            eprintln!("cannot stop the control plane in {}", self.folder.path().display());
        }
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
