//! Good and bad CustomResourceDefinitions and updates get the same codes and causes from both servers.

#[path = "../../../../crates/cluster/tests/definitions/cases.rs"]
mod cases;

use std::time::Duration;

use kubecodec_e2e::{Cluster, Raw, within_timeout};

use super::{send, start};

#[tokio::test]
async fn definitions_are_validated_as_by_kube_apiserver() {
    let ours = start(&[]).await;
    for raw in [Cluster::connect().await.raw(), Raw::from_url(ours.url())] {
        let checked = cases::check_all(
            async |method, path, body| send(&raw, method.parse().unwrap(), path, body).await,
            async || tokio::time::sleep(Duration::from_millis(50)).await,
        );
        within_timeout("the cases", checked).await;
    }
}
