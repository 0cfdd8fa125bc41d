//! What a cluster holds while it runs, and that it holds nothing afterwards.

use std::sync::{Arc, Weak};

use bytes::Bytes;
use futures_util::future::join_all;
use futures_util::{StreamExt, TryStreamExt};
use k8s_openapi::api::core::v1::ConfigMap;
use kube::api::{DeleteParams, PostParams, WatchParams};
use kube::{Api, Resource};
use kubecodec_apiserver::storage::{Memory, PutOptions, Storage};
use kubecodec_cluster::Cluster;
use serde_json::json;
use tokio::runtime::Handle;
use tokio::time::Instant;

use crate::{Gadget, config_map, create, wait, with_gadgets, with_policy};

/// Every part of a cluster leads to its storage, so a cycle anywhere would keep this value of it.
async fn traced_storage() -> (Memory, Weak<[u8]>) {
    let (storage, value) = (Memory::new(), Arc::<[u8]>::from(*b"trace"));
    let trace = Arc::downgrade(&value);
    storage.put("/elsewhere/trace", Bytes::from_owner(value), PutOptions::if_absent()).await.unwrap();
    (storage, trace)
}

/// One that has had work for its admission, its watch caches, its timers and its collector.
async fn used_cluster() -> (Cluster, Weak<[u8]>) {
    let (storage, trace) = traced_storage().await;
    let cluster = with_policy(with_gadgets()).storage(storage).start().await.unwrap();

    let gadgets = Api::default_namespaced(cluster.client());
    let mut map = config_map("owned");
    map.metadata.owner_references =
        Some(Vec::from_iter(create(&gadgets, "lamp", 1).await.unwrap().owner_ref(&())));
    Api::<ConfigMap>::default_namespaced(cluster.client())
        .create(&PostParams::default(), &map)
        .await
        .unwrap();
    gadgets.delete("lamp", &DeleteParams::foreground()).await.unwrap();
    let restricted = Api::<Gadget>::all(cluster.client_as("dev", ["team"]));
    restricted.get("missing").await.unwrap_err();

    let event = json!({"metadata": {"name": "expiring"}, "involvedObject": {"namespace": "default"}});
    let request =
        http::Request::post("/api/v1/namespaces/default/events").header("content-type", "application/json");
    assert_eq!(cluster.respond(request.body(event.to_string()).unwrap()).await.status(), 201);
    wait(1).await;
    (cluster, trace)
}

#[tokio::test(start_paused = true)]
async fn dropping_it_ends_its_tasks_and_frees_its_objects() {
    let (cluster, trace) = used_cluster().await;
    let tasks = || Handle::current().metrics().num_alive_tasks();
    assert!(tasks() > 0 && trace.strong_count() == 1);
    drop(cluster);
    tokio::time::sleep(std::time::Duration::from_millis(1)).await;
    assert_eq!((tasks(), trace.strong_count()), (0, 0));
}

#[tokio::test(start_paused = true)]
async fn a_client_keeps_it_running_but_a_watch_does_not() {
    let (cluster, trace) = used_cluster().await;
    let gadgets = Api::<Gadget>::default_namespaced(cluster.client());
    drop(cluster);
    wait(60).await;
    let events = gadgets.watch(&WatchParams::default().disable_bookmarks(), "0").await.unwrap().boxed();
    create(&gadgets, "late", 1).await.unwrap();
    wait(1).await;

    drop(gadgets);
    let dropped = Instant::now();
    assert_eq!(events.try_collect::<Vec<_>>().await.unwrap().len(), 1);
    assert!(dropped.elapsed().as_secs() <= 2, "the watch went on for {:?}", dropped.elapsed());
    wait(1).await;
    assert_eq!((Handle::current().metrics().num_alive_tasks(), trace.strong_count()), (0, 0));
}

/// The other tests of this process have some too, so the bounds only show that none is held for each cluster.
#[tokio::test]
async fn a_hundred_run_at_once_with_no_thread_or_file_of_their_own() {
    const CLUSTERS: usize = 100;
    let mut all = Vec::new();
    for _ in 0..CLUSTERS {
        let cluster = Cluster::builder().start().await.unwrap();
        all.push(Api::<ConfigMap>::default_namespaced(cluster.client()));
    }
    let (options, map) = (PostParams::default(), config_map("same"));
    if cfg!(target_os = "linux") {
        for held in ["/proc/self/task", "/proc/self/fd"] {
            assert!(std::fs::read_dir(held).unwrap().count() < CLUSTERS, "{held}");
        }
    }
    for created in join_all(all.iter().map(|maps| maps.create(&options, &map))).await {
        created.expect("no cluster has another's objects");
    }
}
