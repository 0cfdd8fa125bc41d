//! Time is paused, so a sleep ends only when the server has nothing left to do.

use std::time::Duration;

use kubecodec_apiserver::{ApiServer, Kind};
use serde_json::json;
use tokio::time::sleep;

use crate::cluster::*;

const LONGER_THAN_ANY_PAUSE: Duration = Duration::from_secs(20);

/// The code, once the server has caught up.
async fn create_in(server: &ApiServer, namespace: &str) -> (u16, String) {
    sleep(LONGER_THAN_ANY_PAUSE).await;
    let path = format!("/apis/example.com/v1/namespaces/{namespace}/gears");
    let create = request("valid:admin", "POST", &path).header("content-type", "application/json");
    let (code, answer) = send(server, create, r#"{"metadata":{"generateName":"a"}}"#).await;
    (code, answer["message"].as_str().unwrap_or_default().into())
}

#[tokio::test(start_paused = true)]
async fn a_namespace_is_looked_up_only_before_a_refusal_or_while_the_watch_is_broken() {
    let cluster = Cluster::default();
    let server = cluster.server(Kind::new(gears()));
    let look_ups = |name| cluster.requests_to(name).len();
    assert_eq!(create_in(&server, "shop").await.0, 201);
    let before = look_ups("shop");
    assert_eq!((create_in(&server, "shop").await.0, look_ups("shop")), (201, before));
    assert_eq!((create_in(&server, "new").await.0, look_ups("new")), (404, 1));

    cluster.watched.put("namespaces", json!({"metadata": {"name": "new"}}));
    assert_eq!((create_in(&server, "new").await.0, look_ups("new")), (201, 1));
    cluster.watched.delete("namespaces", "new");
    assert_eq!(create_in(&server, "new").await.0, 404);

    cluster.watched.put_unseen("namespaces", closing("shop"));
    assert_eq!(create_in(&server, "shop").await.0, 403);
    cluster.watched.put("namespaces", json!({"metadata": {"name": "shop"}}));
    let before = look_ups("shop");
    assert_eq!((create_in(&server, "shop").await.0, look_ups("shop")), (201, before));

    cluster.watched.forbid(&[("watch", "namespaces")]);
    cluster.watched.put_unseen("namespaces", closing("shop"));
    assert_eq!(create_in(&server, "shop").await.0, 403);
    assert!(is_logged(r#"cannot watch resource "namespaces""#));
    cluster.watched.forbid(&[("watch", "namespaces"), ("get", "namespaces")]);
    let (code, message) = create_in(&server, "shop").await;
    assert!(code == 503 && message.contains(r#"cannot get resource "namespaces""#), "{message}");
}

#[tokio::test(start_paused = true)]
async fn settings_that_may_not_be_read_admit_nobody_until_they_may() {
    let cluster = Cluster::default();
    cluster.watched.forbid(&[("list", "configmaps")]);
    let server = cluster.server(Kind::new(gears()));
    assert_eq!(create_in(&server, "shop").await.0, 503);
    assert!(is_logged(r#"cannot list resource "configmaps" in API group "" in the namespace "kube-system""#));

    cluster.watched.forbid(&[]);
    assert_eq!(create_in(&server, "shop").await.0, 201);
    let asked = cluster.requests_to("configmaps").len();
    assert_eq!((create_in(&server, "shop").await.0, cluster.requests_to("configmaps").len()), (201, asked));
}

#[tokio::test(start_paused = true)]
async fn watches_begin_with_the_first_request_and_end_with_the_server() {
    let cluster = Cluster::default();
    let server = cluster.server(Kind::new(gears()));
    sleep(LONGER_THAN_ANY_PAUSE).await;
    assert_eq!(cluster.watched.open_watches(), 0);
    create_in(&server, "shop").await;
    assert_ne!(cluster.watched.open_watches(), 0);
    drop(server);
    sleep(LONGER_THAN_ANY_PAUSE).await;
    assert_eq!(cluster.watched.open_watches(), 0);
}
