//! No answer is staler than its request allows.

use futures_util::future::join_all;
use serde_json::json;

use super::{MAPS, Upstream, Watch, names, parsed, revision};
use crate::support::until;

/// Only the cache's own watches ask for bookmarks in these tests.
const OWN_WATCH: &str = "allowWatchBookmarks";
/// More than a probe lists.
const MANY: usize = 130;

async fn with_many_maps() -> Upstream {
    let cluster = Upstream::start().await;
    for index in 0..MANY {
        cluster.add_map(&format!("map-{index}")).await;
    }
    cluster
}

fn give_bookmarks(cluster: &Upstream, revision: u64) {
    let object = json!({"kind": "ConfigMap", "apiVersion": "v1", "metadata": {"resourceVersion": revision.to_string()}});
    cluster.switch(|switches| switches.short_watches = Some(json!({"type": "BOOKMARK", "object": object})));
}

#[tokio::test]
async fn a_list_has_every_write_that_came_before_it() {
    let cluster = Upstream::start().await;
    let proxy = cluster.proxy("configmaps", &[]).await;
    for step in 0..60 {
        let (name, path) = (format!("map-{}", step / 4), format!("{MAPS}/map-{}", step / 4));
        match step % 4 {
            0 => cluster.add_map(&name).await,
            1 => cluster.write("PATCH", &path, json!({"data": {"a": "c"}})).await,
            2 => cluster.write_elsewhere().await,
            _ => cluster.delete(&path).await,
        };
        assert_eq!(proxy.get(MAPS, &[]).await.body(), cluster.get(MAPS, "*/*").await.body());
    }
    assert!(proxy.hits().await > 0);
}

#[tokio::test]
async fn a_cache_that_is_behind_answers_only_those_who_take_that() {
    let cluster = Upstream::start().await;
    cluster.add_map("a").await;
    cluster.add_map("b").await;
    let proxy = cluster.proxy("configmaps", &[]).await;
    cluster.switch(|switches| switches.frozen = Some(OWN_WATCH));
    // The count stays the same.
    cluster.delete(&format!("{MAPS}/a")).await;
    let written = cluster.add_map("c").await;
    assert_eq!(names(&proxy.cached_list(&format!("{MAPS}?resourceVersion=0")).await), ["a", "b"]);
    for query in [String::new(), format!("resourceVersion={written}&resourceVersionMatch=NotOlderThan")] {
        assert_eq!(names(&parsed(&proxy.get(&format!("{MAPS}?{query}"), &[]).await)), ["b", "c"]);
    }
    Watch::new(proxy.open("GET", &format!("{MAPS}?watch=true"), &[], "").await)
        .expect(&["ADDED b", "ADDED c"])
        .await;
    assert_eq!(proxy.hits().await, 1);
}

#[tokio::test]
async fn watchers_hear_of_an_object_that_came_and_went_before_a_list() {
    let cluster = Upstream::start().await;
    let proxy = cluster.proxy("configmaps", &[]).await;
    let mut earlier = proxy.cached_watch(MAPS, "").await;
    cluster.switch(|switches| switches.frozen = Some(OWN_WATCH));
    cluster.add_map("brief").await;
    let deleted = cluster.delete(&format!("{MAPS}/brief")).await;
    assert_eq!(revision(&proxy.cached_list(MAPS).await), deleted);
    let mut later = proxy.cached_watch(MAPS, &format!("resourceVersion={deleted}")).await;

    cluster.switch(|switches| switches.frozen = None);
    cluster.add_map("next").await;
    earlier.expect(&["ADDED brief", "DELETED brief", "ADDED next"]).await;
    later.expect(&["ADDED next"]).await;
}

#[tokio::test]
async fn a_quiet_resource_is_shown_current_by_a_bookmark() {
    let cluster = with_many_maps().await;
    let proxy = cluster.proxy("configmaps", &[]).await;
    let latest = cluster.write_elsewhere().await;
    give_bookmarks(&cluster, latest);
    let list = proxy.cached_list(MAPS).await;
    assert_eq!((names(&list).len(), revision(&list)), (MANY, latest));
}

#[tokio::test]
async fn after_two_timeouts_requests_do_not_wait_until_the_barrier_works_again() {
    let cluster = with_many_maps().await;
    let proxy = cluster.proxy("configmaps", &[]).await;
    let latest = cluster.write_elsewhere().await;
    give_bookmarks(&cluster, latest - 1);
    until(async || {
        assert_eq!(revision(&parsed(&proxy.get(MAPS, &[]).await)), latest);
        proxy.passed("barrier").await >= 10
    })
    .await;
    assert_eq!((proxy.cache_count("barrier_seconds_count", "").await, proxy.hits().await), (2, 0));

    give_bookmarks(&cluster, latest);
    assert_eq!(revision(&proxy.cached_list(MAPS).await), latest);
}

#[tokio::test]
async fn requests_that_come_together_share_a_probe() {
    let cluster = Upstream::start().await;
    let proxy = cluster.proxy("configmaps", &[]).await;
    cluster.switch(|switches| switches.frozen = Some("limit=128"));
    let thaw = async {
        until(async || proxy.metric("kubecodec_requests_in_flight").await > 30 || cluster.count(MAPS) > 0)
            .await;
        cluster.switch(|switches| switches.frozen = None);
    };
    tokio::join!(join_all((0..30).map(|_| proxy.get(MAPS, &[]))), thaw);
    assert!((1..15).contains(&cluster.count("limit=128")), "{}", cluster.count("limit=128"));
}

#[tokio::test]
async fn versions_that_the_cluster_lacks_pass_on_and_cause_few_probes() {
    let cluster = Upstream::start().await;
    let proxy = cluster.proxy("configmaps", &[]).await;
    for _ in 0..20 {
        proxy.open("GET", &format!("{MAPS}?watch=true&resourceVersion=999999"), &[], "").await;
    }
    assert_eq!((proxy.hits().await, cluster.count("999999")), (0, 20));
    assert!(cluster.count("limit=128") < 10);
}
