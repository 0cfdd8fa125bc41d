//! A control plane with pods that can change, accounts that may read them, and proxies in front.

use std::cell::Cell;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use futures_util::future::try_join_all;
use http::Method;
use kubecodec::{Codec, Format, Object, Representation};
use kubecodec_benches::pods::{copies, resource};
use kubecodec_harness::{Server, eventually};
use serde_json::{Value, json};

use crate::connection::{Connection, Endpoint, JSON, PODS, Protocol};
use crate::metrics::CacheMetrics;
use crate::process::kubecodec;
use crate::server::cluster::{Cluster, MERGE_PATCH};

pub const INFORMERS: usize = 50;
pub const CHANGES_PER_SECOND: u32 = 10;
/// That of the recorded pods.
const NAMESPACE: &str = "shop";
const WRITERS: usize = 16;

pub struct Stage {
    pub cluster: Cluster,
    /// Each informer is a service account of its own, so that no two share a review.
    pub tokens: Vec<String>,
    names: Vec<String>,
    changes: Cell<usize>,
}

/// Reviews each caller's token, and has kube-apiserver's certificate.
pub struct Proxy {
    pub server: Server,
    pub endpoint: Endpoint,
}

impl Proxy {
    pub async fn metrics(&self) -> Result<CacheMetrics> {
        CacheMetrics::read(&self.endpoint).await
    }
}

impl Stage {
    pub async fn start(pods: usize) -> Result<Self> {
        let cluster = Cluster::with_flags(&["--feature-gates=WatchList=true"])?;
        let tokens = create_accounts(&mut cluster.endpoint(Protocol::Http2)?.connect().await?).await?;
        let mut stage = Self { cluster, tokens, names: Vec::new(), changes: Cell::new(0) };
        stage.grow_to(pods).await?;
        Ok(stage)
    }

    pub fn pods(&self) -> usize {
        self.names.len()
    }

    pub async fn admin(&self) -> Result<Connection> {
        self.cluster.endpoint(Protocol::Http2)?.connect().await
    }

    /// Puts the pods into etcd, as a restore would. Through kube-apiserver each would take three writes.
    pub async fn grow_to(&mut self, count: usize) -> Result<()> {
        let pods = copies(count)?.split_off(self.names.len());
        let address = self.cluster.plane.variable("ETCD_URL")?.trim_start_matches("http://").parse()?;
        let etcd = Endpoint::new(address, Protocol::Http1);
        try_join_all(pods.chunks(pods.len().div_ceil(WRITERS)).map(|share| store(&etcd, share))).await?;
        for pod in &pods {
            self.names.push(pod.name().context("a pod has no name")?.into_owned());
        }

        // With no version, kube-apiserver first waits until its own cache has them.
        let endpoint = self.cluster.endpoint(Protocol::Http2)?;
        let first = format!("{PODS}?limit=1");
        let page = eventually("the pods", async || endpoint.fetch(&first, JSON).await).await;
        let others = serde_json::from_slice::<Value>(&page)?["metadata"]["remainingItemCount"].as_u64();
        ensure!(others == Some(count as u64 - 1), "kube-apiserver has one pod and {others:?} more");
        Ok(())
    }

    /// A new one, once its cache has loaded.
    pub async fn proxy(&self) -> Result<Proxy> {
        let (plane, mut command) = (&self.cluster.plane, kubecodec("proxy")?);
        command.args(["--cache=pods", "--upstream", &plane.variable("KUBE_URL")?]);
        for (flag, file) in [
            ("--upstream-ca", "pki/ca.crt"),
            ("--cache-kubeconfig", "kubeconfig"),
            ("--tls-cert", "pki/apiserver.crt"),
            ("--tls-key", "pki/apiserver.key"),
        ] {
            command.arg(flag).arg(plane.file(file));
        }
        // It logs who read what, and that is part of its work.
        let server = Server::start(command.stderr(std::fs::File::create(plane.file("proxy.log"))?)).await;
        let endpoint =
            Endpoint::new(server.address(), Protocol::Http2).with_tls(&plane.file("pki/ca.crt"))?;
        eventually("the cache", async || endpoint.fetch("/kubecodec/readyz", "*/*").await).await;
        Ok(Proxy { server, endpoint })
    }

    /// Changes one pod after another at an even pace, and makes up for delays. Gives the last version.
    pub async fn change_for(&self, duration: Duration) -> Result<u64> {
        let (mut admin, mut version) = (self.admin().await?, 0);
        let mut ticks = tokio::time::interval(Duration::from_secs(1) / CHANGES_PER_SECOND);
        for _ in 0..duration.as_secs() * u64::from(CHANGES_PER_SECOND) {
            ticks.tick().await;
            let number = self.changes.replace(self.changes.get() + 1);
            // A prime stride spreads the changes over the list.
            let name = &self.names[number * 7919 % self.names.len()];
            let path = format!("/api/v1/namespaces/{NAMESPACE}/pods/{name}/status");
            let change = json!({"status": {"message": format!("change {number}")}});
            let pod = Codec::new()
                .read_object(admin.write(Method::PATCH, &path, MERGE_PATCH, &change).await?, Format::Json)?;
            version = pod.resource_version().context("a pod has no version")?.parse()?;
        }
        ticks.tick().await;
        Ok(version)
    }
}

async fn store(etcd: &Endpoint, pods: &[Object]) -> Result<()> {
    let (mut connection, encoder) =
        (etcd.connect().await?, resource().encoder(Representation::new(Format::Protobuf)));
    for pod in pods {
        let key = format!("/registry/pods/{NAMESPACE}/{}", pod.name().context("a pod has no name")?);
        let put = json!({"key": STANDARD.encode(key), "value": STANDARD.encode(encoder.object(pod)?)});
        connection.write(Method::POST, "/v3/kv/put", JSON, &put).await?;
    }
    Ok(())
}

/// Gives their tokens.
async fn create_accounts(admin: &mut Connection) -> Result<Vec<String>> {
    let mut create = async |path: &str, name: &str, mut object: Value| {
        object["metadata"] = json!({"name": name});
        admin.write(Method::POST, path, JSON, &object).await
    };
    create("/api/v1/namespaces", NAMESPACE, json!({})).await?;
    let rbac = "/apis/rbac.authorization.k8s.io/v1";
    let role = json!({"rules": [{"apiGroups": [""], "resources": ["pods"], "verbs": ["list", "watch"]}]});
    create(&format!("{rbac}/clusterroles"), "informers", role).await?;
    let binding = json!({
        "roleRef": {"kind": "ClusterRole", "name": "informers"},
        "subjects": [{"kind": "Group", "name": format!("system:serviceaccounts:{NAMESPACE}")}],
    });
    create(&format!("{rbac}/clusterrolebindings"), "informers", binding).await?;

    let (accounts, mut tokens) = (format!("/api/v1/namespaces/{NAMESPACE}/serviceaccounts"), Vec::new());
    for name in (0..INFORMERS).map(|index| format!("informer-{index}")) {
        create(&accounts, &name, json!({})).await?;
        let answer = create(&format!("{accounts}/{name}/token"), &name, json!({"spec": {}})).await?;
        let token = serde_json::from_slice::<Value>(&answer)?["status"]["token"].take();
        tokens.push(serde_json::from_value(token)?);
    }
    Ok(tokens)
}
