//! `kubecodec proxy --cache`, and its metrics.

use kube::Config;
use kubecodec_harness::Server;
use tokio::process::Command;

use crate::{Cluster, Raw, kubecodec};

/// A caching proxy with plain HTTP, killed on drop. The cluster's administrator fills its cache.
#[derive(Debug)]
pub struct CachingProxy {
    pub server: Server,
}

impl CachingProxy {
    /// Starts one that lends the administrator's identity. Its cache may still be loading.
    pub async fn lending(cluster: &Cluster, resources: &str, flags: &[&str]) -> Self {
        Self::start(kubecodec().arg("proxy").arg("--kubeconfig").arg(cluster.kubeconfig()), resources, flags)
            .await
    }

    /// Starts one to which each caller brings a token. Its cache may still be loading.
    pub async fn forwarding(cluster: &Cluster, resources: &str, flags: &[&str]) -> Self {
        let mut command = kubecodec();
        command.args(["proxy", "--upstream", &cluster.url(), "--upstream-ca"]).arg(cluster.ca());
        Self::start(command.arg("--cache-kubeconfig").arg(cluster.kubeconfig()), resources, flags).await
    }

    async fn start(command: &mut Command, resources: &str, flags: &[&str]) -> Self {
        command.args(["--listen=0", "--cache", resources]).args(flags).env("RUST_LOG", "error");
        Self { server: Server::start(command).await }
    }

    /// Waits until its cache has loaded.
    pub async fn ready(self) -> Self {
        self.raw().await_code("/kubecodec/readyz", 200).await;
        self
    }

    /// The URL, without a trailing slash.
    pub fn url(&self) -> &str {
        self.server.url()
    }

    /// A client with no credentials.
    pub fn raw(&self) -> Raw {
        Raw::from_url(self.url())
    }

    /// A client with a bearer token.
    pub fn raw_as(&self, token: &str) -> Raw {
        let mut config = Config::new(self.url().parse().expect("a valid URL"));
        config.root_cert = Some(Vec::new());
        config.auth_info.token = Some(token.to_owned().into());
        Raw::from_config(config)
    }

    /// How many requests with this verb the cache has answered.
    pub async fn hits(&self, verb: &str) -> u64 {
        self.count("hits_total", &format!("verb=\"{verb}\"")).await
    }

    /// The sum of those series of `kubecodec_proxy_cache_NAME` whose labels contain `labels`.
    pub async fn count(&self, name: &str, labels: &str) -> u64 {
        let metrics = self.metrics().await;
        let series = metrics.lines().filter(|line| line.starts_with(name) && line.contains(labels));
        series
            .map(|line| line.rsplit(' ').next().and_then(|value| value.parse::<u64>().ok()).expect(line))
            .sum()
    }

    /// The cache's metrics without their prefix and the histogram's buckets, one series to a line.
    pub async fn metrics(&self) -> String {
        let response = self.raw().get("/kubecodec/metrics", "*/*").await;
        let text = String::from_utf8_lossy(response.body());
        let series = text.lines().filter_map(|line| line.strip_prefix("kubecodec_proxy_cache_"));
        Vec::from_iter(series.filter(|line| !line.contains("_bucket{"))).join("\n")
    }
}
