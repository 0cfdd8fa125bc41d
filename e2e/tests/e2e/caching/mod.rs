//! `kubecodec proxy --cache` in front of kube-apiserver, on the etcd that the variable `ETCD` names.

mod answers;
mod clients;
mod faults;

use http::Method;
use http_body_util::BodyExt;
use kubecodec_e2e::{CachingProxy, Cluster, eventually, within_timeout};

const INITIAL_EVENTS: &str = "sendInitialEvents=true&resourceVersionMatch=NotOlderThan";

/// Nothing is compacted, so that the cluster can list any past version.
async fn start_cluster() -> Cluster {
    Cluster::start(&["--feature-gates=WatchList=true", "--etcd-compaction-interval=0"]).await
}

/// Whether the cluster, and so the cache, takes `sendInitialEvents`. Its gate is not enough with etcd 3.4.
async fn streams_lists(cluster: &Cluster) -> bool {
    let url = format!("/api/v1/namespaces?watch=true&{INITIAL_EVENTS}");
    let mut body = cluster.raw().open(Method::GET, &url, &[], "").await.into_body();
    let first = within_timeout(&url, body.frame()).await.unwrap().unwrap().into_data().unwrap();
    first.starts_with(br#"{"type":"ADDED""#)
}

/// Repeats `read` until the cache has answered it, since on a slow machine a barrier or a review can time out.
pub async fn from_cache<T>(proxy: &CachingProxy, resource: &str, verb: &str, read: impl AsyncFn() -> T) -> T {
    let labels = format!(r#"resource="{resource}",verb="{verb}""#);
    eventually(&format!("a hit for {labels}"), async || {
        let hits = proxy.count("hits_total", &labels).await;
        let answer = read().await;
        if proxy.count("hits_total", &labels).await > hits { Ok(answer) } else { Err(proxy.metrics().await) }
    })
    .await
}

/// Of an object or a list.
fn version(object: &serde_json::Value) -> u64 {
    let version = object["metadata"]["resourceVersion"].as_str().and_then(|version| version.parse().ok());
    version.unwrap_or_else(|| panic!("no version in {object}"))
}
