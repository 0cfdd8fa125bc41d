//! A caching proxy between the readers and the writable server.

use anyhow::Result;
use kubecodec_harness::{Server, eventually};
use serde_json::json;
use tempfile::NamedTempFile;

use crate::connection::{Endpoint, Protocol};
use crate::metrics::CacheMetrics;
use crate::process::kubecodec;
use crate::report::Report;

pub struct Proxy {
    pub server: Server,
    _kubeconfig: NamedTempFile,
}

impl Proxy {
    /// Callers bring tokens, so that their reviews are soaked too.
    pub async fn start(upstream: &Server) -> Result<Self> {
        let kubeconfig = NamedTempFile::new()?;
        let content = json!({
            "clusters": [{"name": "soak", "cluster": {"server": upstream.url()}}],
            "contexts": [{"name": "soak", "context": {"cluster": "soak"}}],
            "current-context": "soak",
        });
        std::fs::write(&kubeconfig, content.to_string())?;
        let mut command = kubecodec("proxy")?;
        command.args(["--cache=configmaps", "--upstream", upstream.url()]).env("RUST_LOG", "error");
        let server = Server::start(command.arg("--cache-kubeconfig").arg(kubeconfig.path())).await;
        let proxy = Self { server, _kubeconfig: kubeconfig };
        eventually("the cache", async || proxy.endpoint().fetch("/kubecodec/readyz", "*/*").await).await;
        Ok(proxy)
    }

    pub async fn judge_hits(&self, report: &mut Report) -> Result<()> {
        let metrics = CacheMetrics::read(&self.endpoint()).await?;
        let (hits, passed) = (metrics.sum("hits_total"), metrics.sum("passed_total"));
        let measured = format!("{hits} answered, {passed} passed on");
        report.target("The cache answers nine in ten of those reads", measured, hits > 9.0 * passed);
        Ok(())
    }

    fn endpoint(&self) -> Endpoint {
        Endpoint::new(self.server.address(), Protocol::Http1)
    }
}
