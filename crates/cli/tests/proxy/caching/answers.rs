//! What the cache answers equals what the cluster would, and the rest passes on.

use futures_util::StreamExt;
use kubecodec::Codec;
use kubecodec::schema::{FieldSpec, Schema};
use kubecodec_cluster::Cluster;
use serde_json::{Value, json};
use tokio::net::TcpStream;

use super::{GEARS, MAPS, PROTOBUF, TABLE, Upstream, names, parsed, revision};
use crate::support::{Proxy, in_time};

const PODS: &str = "/api/v1/namespaces/default/pods";
const ACCEPTS: [&str; 6] = [
    "application/json",
    "application/yaml",
    "application/vnd.kubernetes.protobuf,application/json",
    "application/vnd.kubernetes.protobuf;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1",
    "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1",
    "application/json;omit=metadata.managedFields",
];

fn pod(name: &str, node: &str) -> Value {
    let spec = json!({"nodeName": node, "containers": [{"name": "main", "image": "shop"}]});
    json!({"metadata": {"name": name, "labels": {"tier": name}}, "spec": spec})
}

async fn assert_same(proxy: &Proxy, cluster: &Upstream, path: &str) {
    for accept in ACCEPTS {
        let (ours, theirs) =
            (proxy.cached(path, &[("accept", accept)]).await, cluster.get(path, accept).await);
        assert_eq!(ours.body(), theirs.body(), "{path} {accept}");
        for name in ["content-type", "warning"] {
            assert_eq!(ours.headers().get(name), theirs.headers().get(name), "{path} {accept}");
        }
    }
    let [ours, theirs] = [proxy.cached(path, &[("accept", TABLE)]).await, cluster.get(path, TABLE).await]
        .map(|table| {
            let table = parsed(&table);
            let rows = table["rows"].as_array().unwrap().iter();
            // Later cells have ages.
            let rows =
                Vec::from_iter(rows.map(|row| json!([row["cells"][0], row["cells"][1], row["object"]])));
            (table["columnDefinitions"].clone(), rows)
        });
    assert_eq!(ours, theirs, "{path}");
}

#[tokio::test]
async fn lists_equal_the_clusters_in_every_format() {
    let cluster = Upstream::start().await;
    cluster.define_gears().await;
    cluster.write("POST", "/api/v1/namespaces", json!({"metadata": {"name": "default-2"}})).await;
    cluster.write("POST", "/api/v1/namespaces/default-2/pods", pod("z", "one")).await;
    cluster.write("POST", PODS, pod("b", "one")).await;
    cluster.add_gear("big", "teal").await;
    let proxy = cluster.proxy("pods,gears.example.com,namespaces", &[]).await;
    cluster.write("POST", PODS, pod("a", "two")).await;
    cluster.write("POST", PODS, pod("c", "one")).await;
    cluster.add_gear("axle", "red").await;
    for path in [
        "/api/v1/pods",
        "/api/v1/pods?limit=2",
        "/api/v1/pods?fieldSelector=spec.nodeName%3Done&labelSelector=tier+notin+(c)",
        "/api/v1/pods?fieldSelector=spec.nodeName%3Dtwo&timeout=32s",
        "/api/v1/namespaces/absent/pods",
        "/api/v1/namespaces",
        PODS,
        GEARS,
        "/apis/example.com/v1/gears?fieldSelector=spec.hue%3Dteal",
    ] {
        assert_same(&proxy, &cluster, path).await;
    }
    assert!(proxy.cached(GEARS, &[]).await.headers().contains_key("warning"));

    let first = proxy.cached_list(&format!("{PODS}?limit=2")).await;
    let rest = format!("{PODS}?limit=2&continue={}", first["metadata"]["continue"].as_str().unwrap());
    assert_eq!(names(&parsed(&proxy.get(&rest, &[]).await)), ["c"]);
}

#[tokio::test]
async fn what_the_cache_does_not_understand_passes_on() {
    let cluster = Upstream::start().await;
    cluster.define_gears().await;
    let old = cluster.add_map("a").await;
    cluster.add_map("b").await;
    let proxy = cluster.proxy("configmaps,gears.example.com", &[]).await;
    for (path, accept) in [
        (format!("{MAPS}/a"), "*/*"),
        (format!("{MAPS}?resourceVersion={old}&resourceVersionMatch=Exact"), "*/*"),
        (format!("{MAPS}?resourceVersion={old}&limit=500"), "*/*"),
        (format!("{MAPS}?invented=1"), "*/*"),
        (format!("{MAPS}?fieldSelector=data.a%3Db"), "*/*"),
        (format!("{MAPS}?labelSelector=%3D%3D%3D"), "*/*"),
        (format!("{MAPS}?resourceVersionMatch=NotOlderThan"), "*/*"),
        (MAPS.into(), "text/html"),
        (GEARS.into(), PROTOBUF),
        (GEARS.replace("/v1/", "/v1beta1/"), "*/*"),
    ] {
        let (ours, theirs) =
            (proxy.get(&path, &[("accept", accept)]).await, cluster.get(&path, accept).await);
        assert_eq!((ours.status(), ours.body()), (theirs.status(), theirs.body()), "{path}");
    }
    assert_eq!(proxy.hits().await, 0);
    assert_eq!(proxy.cache_count("passed_total", "").await, 8);
}

#[tokio::test]
async fn lists_and_watches_are_trimmed_and_filtered_as_the_flags_say() {
    let cluster = Upstream::start().await;
    cluster.add_map("a").await;
    let proxy =
        cluster.proxy("configmaps", &["--trim-lists", "--no-trim-for", "backup", "--allow-filters"]).await;
    for (header, has_managers, has_data) in [
        (("accept", "*/*"), false, true),
        (("accept", "application/json;managedFields=v1"), true, true),
        (("user-agent", "backup/1"), true, true),
        (("accept", "application/json;omit=data"), false, false),
    ] {
        let listed = parsed(&proxy.cached(MAPS, &[header]).await)["items"][0].take();
        let mut watch = super::Watch::new(proxy.open_cached(&format!("{MAPS}?watch=true"), &[header]).await);
        for map in [listed, watch.next().await.unwrap()["object"].take()] {
            let found = (map["metadata"].get("managedFields").is_some(), map.get("data").is_some());
            assert_eq!(found, (has_managers, has_data), "{header:?}");
        }
    }
    let strict = cluster.proxy("configmaps", &[]).await;
    assert_eq!(strict.get(MAPS, &[("accept", "application/json;omit=data")]).await.status(), 406);
}

#[tokio::test]
async fn a_large_list_is_compressed() {
    let cluster = Upstream::start().await;
    cluster.write("POST", MAPS, json!({"metadata": {"name": "a"}, "data": {"a": "b".repeat(200_000)}})).await;
    let response = cluster.proxy("configmaps", &[]).await.cached(MAPS, &[("accept-encoding", "gzip")]).await;
    assert_eq!(response.headers()["content-encoding"], "gzip");
    assert!(response.body().len() < 20_000);
    let list: Value =
        serde_json::from_reader(flate2::read::MultiGzDecoder::new(&response.body()[..])).unwrap();
    assert_eq!(list["items"][0]["data"]["a"], "b".repeat(200_000));
}

#[tokio::test]
async fn watches_start_where_they_ask_and_follow_their_selectors() {
    let cluster = Upstream::start().await;
    cluster.add_map("a").await;
    let proxy = cluster.proxy("configmaps", &[]).await;
    let after_b = cluster.add_map("b").await;
    cluster.add_map("c").await;
    let initial = "sendInitialEvents=true&resourceVersionMatch=NotOlderThan&allowWatchBookmarks=true";
    let mut all = proxy.cached_watch(MAPS, initial).await;
    all.expect(&["ADDED a", "ADDED b", "ADDED c"]).await;
    let end = all.next().await.unwrap();
    assert_eq!(end["object"]["metadata"]["annotations"]["k8s.io/initial-events-end"], "true");
    let mut resumed = proxy.cached_watch(MAPS, &format!("resourceVersion={after_b}")).await;
    let mut from_now =
        proxy.cached_watch(MAPS, "sendInitialEvents=false&resourceVersionMatch=NotOlderThan").await;
    let mut teal = proxy.cached_watch(MAPS, "labelSelector=hue%3Dteal").await;

    for hue in ["teal", "red"] {
        cluster.write("PATCH", &format!("{MAPS}/a"), json!({"metadata": {"labels": {"hue": hue}}})).await;
    }
    cluster.delete(&format!("{MAPS}/b")).await;
    resumed.expect(&["ADDED c"]).await;
    for watch in [&mut resumed, &mut from_now] {
        watch.expect(&["MODIFIED a", "MODIFIED a", "DELETED b"]).await;
    }
    teal.expect(&["ADDED a", "DELETED a"]).await;
}

#[tokio::test]
async fn a_watch_gets_a_bookmark_behind_its_events_before_it_ends() {
    let cluster = Upstream::start().await;
    let proxy = cluster.proxy("configmaps", &[]).await;
    let start = revision(&proxy.cached_list(MAPS).await);
    cluster.add_map("a").await;
    let last = cluster.add_map("b").await;
    proxy.cached_list(MAPS).await;
    let query = "allowWatchBookmarks=true&timeoutSeconds=8&fieldSelector=metadata.name%3Da";
    let mut watch = proxy.cached_watch(MAPS, &format!("resourceVersion={start}&{query}")).await;
    watch.expect(&["ADDED a"]).await;
    let bookmark = watch.next().await.unwrap();
    assert_eq!((&bookmark["type"], revision(&bookmark["object"])), (&json!("BOOKMARK"), last));
}

#[tokio::test]
async fn a_watch_over_websocket_comes_from_the_cache() {
    let cluster = Upstream::start().await;
    cluster.add_map("a").await;
    let proxy = cluster.proxy("configmaps", &[]).await;
    let url = format!("ws://{}{MAPS}?watch=true&resourceVersion=0", proxy.address);
    let stream = TcpStream::connect(&proxy.address).await.unwrap();
    let (mut socket, _) = in_time(tokio_tungstenite::client_async(url, stream)).await.unwrap();
    cluster.add_map("b").await;
    for name in ["a", "b"] {
        let message = in_time(socket.next()).await.unwrap().unwrap();
        let event: Value = serde_json::from_str(message.to_text().unwrap()).unwrap();
        assert_eq!(event["object"]["metadata"]["name"], name);
    }
    assert_eq!(proxy.hits().await, 1);
}

#[tokio::test]
async fn a_field_that_is_newer_than_the_schema_survives() {
    let schema = Schema::builder().fields("core.v1.PodSpec", [FieldSpec::new(900, "invented", "string")]);
    let newer = Cluster::builder().codec(Codec::new().with_schema(schema.build().unwrap()));
    let cluster = Upstream::of(newer.start().await.unwrap()).await;
    let proxy = cluster.proxy("pods", &[]).await;
    let mut watch = proxy.cached_watch(PODS, "").await;
    let mut invented = pod("a", "one");
    invented["spec"]["invented"] = "new".into();
    cluster.write("POST", PODS, invented).await;
    assert_eq!(watch.next().await, None);

    let either = format!("{PROTOBUF},application/json");
    assert_eq!(
        parsed(&proxy.cached(PODS, &[("accept", &either)]).await)["items"][0]["spec"]["invented"],
        "new"
    );
    assert_eq!(
        proxy.get(PODS, &[("accept", PROTOBUF)]).await.body(),
        cluster.get(PODS, PROTOBUF).await.body()
    );
}
