//! While the cache is of no use requests pass on, and afterwards it is right again.

use serde_json::json;

use super::{CRDS, GEARS, MAPS, Upstream, Watch, gears, names, parsed, revision};
use crate::support::{Proxy, until};

const ANY_VERSION: &str = "/api/v1/namespaces/default/configmaps?resourceVersion=0";

#[tokio::test]
async fn requests_pass_on_while_the_cache_loads() {
    let cluster = Upstream::start().await;
    cluster.add_map("a").await;
    cluster.switch(|switches| switches.frozen = Some("limit=500"));
    let proxy = Proxy::lending(&cluster.url, &["--cache", "configmaps"]).await;
    until(async || cluster.count("limit=500") > 0).await;
    assert_eq!(names(&parsed(&proxy.get(MAPS, &[]).await)), ["a"]);
    assert_eq!(proxy.passed("loading").await, 1);
    assert_eq!(proxy.get("/kubecodec/readyz", &[]).await.status(), 503);

    cluster.switch(|switches| switches.frozen = None);
    assert_eq!(names(&proxy.cached_list(MAPS).await), ["a"]);
}

#[tokio::test]
async fn a_resource_passes_on_for_as_long_as_it_does_not_fit() {
    let cluster = Upstream::start().await;
    let proxy = cluster.proxy("configmaps,namespaces", &["--memory-budget", "1Mi"]).await;
    let mut watch = proxy.cached_watch(MAPS, "").await;
    cluster
        .write("POST", MAPS, json!({"metadata": {"name": "large"}, "data": {"a": "b".repeat(600_000)}}))
        .await;
    assert_eq!(watch.next().await, None);
    assert_eq!(names(&parsed(&proxy.get(ANY_VERSION, &[]).await)), ["large"]);
    assert_eq!((proxy.passed("over_budget").await, proxy.cache_count("bytes", "configmaps").await), (1, 0));
    assert!(names(&proxy.cached_list("/api/v1/namespaces").await).contains(&"default"));

    cluster.delete(&format!("{MAPS}/large")).await;
    assert!(names(&proxy.cached_list(ANY_VERSION).await).is_empty());
}

#[tokio::test]
async fn not_even_any_version_is_served_while_the_cluster_is_silent() {
    let cluster = Upstream::start().await;
    let proxy = cluster.proxy("configmaps", &[]).await;
    let mut watch = proxy.cached_watch(MAPS, "").await;
    // The cache's own requests, which are for all namespaces.
    cluster.switch(|switches| switches.frozen = Some("/v1/configmaps"));
    cluster.add_map("a").await;
    until(async || names(&parsed(&proxy.get(ANY_VERSION, &[]).await)) == ["a"]).await;
    assert_eq!(proxy.passed("disconnected").await, 1);

    cluster.switch(|switches| switches.frozen = None);
    watch.expect(&["ADDED a"]).await;
    assert_eq!(names(&proxy.cached_list(ANY_VERSION).await), ["a"]);
}

#[tokio::test]
async fn watchers_miss_nothing_when_the_caches_watch_breaks_off() {
    let cluster = Upstream::start().await;
    cluster.define_gears().await;
    let proxy = cluster.proxy("configmaps,gears.example.com", &[]).await;
    let (mut maps, mut gears) = (proxy.cached_watch(MAPS, "").await, proxy.cached_watch(GEARS, "").await);
    for name in ["a", "b", "c"] {
        cluster.add_map(name).await;
        cluster.add_gear(name, "teal").await;
        maps.expect(&[&format!("ADDED {name}")]).await;
        gears.expect(&[&format!("ADDED {name}")]).await;
        cluster.switch(|switches| switches.cuts += 1);
    }
}

#[tokio::test]
async fn after_a_410_the_cache_loads_again_and_watchers_are_told() {
    let cluster = Upstream::start().await;
    let proxy = cluster.proxy("configmaps", &[]).await;
    let mut watch = proxy.cached_watch(MAPS, "").await;
    let expired =
        json!({"kind": "Status", "apiVersion": "v1", "status": "Failure", "reason": "Expired", "code": 410});
    cluster.switch(|switches| {
        switches.next_watch = Some(json!({"type": "ERROR", "object": expired}));
        switches.cuts += 1;
    });
    watch.expect(&["ERROR 410"]).await;
    assert_eq!(watch.next().await, None);
    cluster.add_map("a").await;
    assert_eq!(names(&proxy.cached_list(MAPS).await), ["a"]);
}

#[tokio::test]
async fn a_restored_cluster_is_noticed_whether_or_not_its_revision_has_caught_up() {
    for later_writes in [0, 10] {
        let (cluster, restored) = (Upstream::start().await, Upstream::start().await);
        for name in ["a", "b", "c"] {
            cluster.add_map(name).await;
        }
        restored.add_map("other").await;
        for _ in 0..later_writes {
            restored.write_elsewhere().await;
        }
        let proxy = cluster.proxy("configmaps", &[]).await;
        let mut watch = proxy.cached_watch(MAPS, "").await;
        watch.expect(&["ADDED a", "ADDED b", "ADDED c"]).await;
        cluster.replace_with(&restored);
        watch.expect(&["ERROR 410"]).await;
        assert_eq!(names(&proxy.cached_list(ANY_VERSION).await), ["other"]);
    }
}

#[tokio::test]
async fn a_watch_resumes_at_a_proxy_that_has_just_started() {
    let cluster = Upstream::start().await;
    let listed = revision(&cluster.proxy("configmaps", &[]).await.cached_list(MAPS).await);
    cluster.add_map("a").await;
    let proxy = cluster.proxy("configmaps", &[]).await;
    let resumed = proxy.open("GET", &format!("{MAPS}?watch=true&resourceVersion={listed}"), &[], "").await;
    Watch::new(resumed).expect(&["ADDED a"]).await;
    assert_eq!(proxy.passed("too_old").await, 1);

    let ahead = cluster.write_elsewhere().await;
    let mut watch = proxy.cached_watch(MAPS, &format!("resourceVersion={ahead}")).await;
    cluster.add_map("b").await;
    watch.expect(&["ADDED b"]).await;
}

#[tokio::test]
async fn the_cache_follows_a_definition_that_is_changed_deleted_and_made_again() {
    let cluster = Upstream::start().await;
    cluster.define_gears().await;
    cluster.add_gear("a", "teal").await;
    let proxy = cluster.proxy("gears.example.com", &[]).await;
    let (definition, any_version) =
        (format!("{CRDS}/gears.example.com"), format!("{GEARS}?resourceVersion=0"));
    cluster.write("PATCH", &definition, gears(json!({"type": "integer", "default": 12}))).await;
    until(async || proxy.cached_list(&any_version).await["items"][0]["spec"]["teeth"] == 12).await;

    cluster.delete(&definition).await;
    until(async || proxy.get(&any_version, &[]).await.status() == 404).await;
    until(async || cluster.get(&definition, "*/*").await.status() == 404).await;
    cluster.define_gears().await;
    cluster.add_gear("b", "red").await;
    assert_eq!(names(&proxy.cached_list(GEARS).await), ["b"]);
}
