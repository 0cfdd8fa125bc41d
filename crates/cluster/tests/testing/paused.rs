//! Under tokio's paused time, work takes no time and waiting takes no work.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use futures_util::future::join_all;
use futures_util::{StreamExt, TryStreamExt};
use k8s_openapi::api::core::v1::{ConfigMap, Namespace};
use kube::api::{DeleteParams, Patch, PatchParams, PostParams, WatchParams};
use kube::{Api, ResourceExt};
use kubecodec_apiserver::storage::Memory;
use kubecodec_cluster::Cluster;
use serde_json::json;
use tokio::time::Instant;

use crate::intercepted::{Call, Intercepted};
use crate::{Gadget, config_map, wait, with_gadgets, with_policy};

/// A policy has each object read into a tree, which for a large one is done by one thread at a time.
#[tokio::main(flavor = "current_thread", start_paused = true)]
async fn time_of_large_writes() -> Duration {
    let start = Instant::now();
    let cluster = with_policy(Cluster::builder()).start().await.unwrap();
    let maps = Api::<ConfigMap>::default_namespaced(cluster.client());
    let write = async |number: usize| {
        let mut map = config_map(&format!("large-{number}"));
        map.data = Some([("text".into(), "x".repeat(70_000))].into());
        let created = maps.create(&PostParams::default(), &map).await.unwrap();
        maps.replace(&map.name_any(), &PostParams::default(), &created).await.unwrap();
    };
    join_all((0..4).map(write)).await;
    start.elapsed()
}

#[test]
fn the_clock_stands_while_other_threads_work_for_this_cluster_or_for_others() {
    let tests = [(); 6].map(|()| std::thread::spawn(time_of_large_writes));
    assert_eq!(tests.map(|test| test.join().unwrap()), [Duration::ZERO; 6]);
}

#[tokio::test(start_paused = true)]
async fn a_watch_times_out_by_the_paused_clock() {
    let cluster = with_gadgets().start().await.unwrap();
    let start = Instant::now();
    let options = WatchParams::default().timeout(200).disable_bookmarks();
    let events = Api::<Gadget>::all(cluster.client()).watch(&options, "0").await.unwrap().boxed();
    assert!(events.try_collect::<Vec<_>>().await.unwrap().is_empty());
    assert_eq!(start.elapsed().as_secs(), 200);
}

#[tokio::test(start_paused = true)]
async fn a_namespace_that_is_held_is_seldom_searched_and_goes_soon_after_its_release() {
    let mut held = config_map("held");
    (held.metadata.namespace, held.metadata.finalizers) =
        (Some("shop".into()), Some(vec!["example.com/a".into()]));
    let searches = Arc::new(AtomicUsize::new(0));
    let counted = searches.clone();
    let storage = Intercepted(Memory::new(), move |call, prefix: String| {
        counted.fetch_add(usize::from(call == Call::List && prefix.contains("/secrets/")), SeqCst);
        std::future::ready(())
    });
    let cluster = Cluster::builder().storage(storage).seed(held).start().await.unwrap();
    let namespaces = Api::<Namespace>::all(cluster.client());
    namespaces.delete("shop", &DeleteParams::default()).await.unwrap();
    wait(3600).await;
    let searches = searches.load(SeqCst);
    assert!((1..200).contains(&searches), "{searches}");

    let release = Patch::Merge(json!({"metadata": {"finalizers": null}}));
    let maps = Api::<ConfigMap>::namespaced(cluster.client(), "shop");
    maps.patch("held", &PatchParams::default(), &release).await.unwrap();
    wait(2).await;
    assert_eq!(namespaces.get_opt("shop").await.unwrap(), None);
}
