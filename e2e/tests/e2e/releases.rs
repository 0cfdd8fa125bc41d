//! The table and the catalogue of built-in kinds, against a kube-apiserver with every API switched on.

mod catalogue;
mod merge_rules;

use kubecodec::schema::Release;
use kubecodec_e2e::{Cluster, Raw};

use crate::requests::get;

async fn release(raw: &Raw) -> Release {
    get(raw, "/version").await["gitVersion"].as_str().unwrap().parse().unwrap()
}

/// One test, since a control plane takes long to start.
#[tokio::test]
async fn the_tables_equal_what_a_server_with_every_api_says() {
    let flags = ["--runtime-config=api/all=true", "--feature-gates=AllAlpha=true,AllBeta=true"];
    let cluster = Cluster::start(&flags).await;
    let raw = cluster.raw();
    let release = release(&raw).await;
    let mut differences = merge_rules::differences(&raw, release).await;
    differences.extend(catalogue::discovery_differences(&raw, release).await);
    differences.extend(catalogue::selector_differences(&raw, release).await);
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}
