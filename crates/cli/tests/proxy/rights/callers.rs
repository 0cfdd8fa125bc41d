//! The cache answers only those whom the cluster would.

use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use futures_util::future::join_all;
use serde_json::{Value, json};
use tokio::time::{Instant, sleep};
use tokio_tungstenite::tungstenite::client::IntoClientRequest;

use super::{ACCESS_REVIEWS, RBAC, Strict, rule};
use crate::support::{Proxy, in_time, until};

const MAPS: &str = "/api/v1/namespaces/default/configmaps?resourceVersion=0";

/// `ann` may list and watch the ConfigMaps of `default`.
async fn start() -> (Strict, Proxy) {
    let cluster = Strict::start().await;
    cluster.grant("filler", "", rule(&["list", "watch"], &["configmaps", "secrets"])).await;
    cluster.grant("ann", "default", rule(&["list", "watch"], &["configmaps"])).await;
    cluster
        .write("POST", "/api/v1/namespaces/default/configmaps", json!({"metadata": {"name": "one"}}))
        .await;
    let proxy = cluster.proxy("configmaps").await;
    (cluster, proxy)
}

async fn code(proxy: &Proxy, user: &str, path: &str) -> u16 {
    let authorization = format!("Bearer {user}-token");
    proxy.open("GET", path, &[("authorization", &authorization)], "").await.status().as_u16()
}

async fn hits(proxy: &Proxy, verb: &str) -> usize {
    proxy.metric(&format!(r#"kubecodec_proxy_cache_hits_total{{resource="configmaps",verb="{verb}"}}"#)).await
}

async fn passed(proxy: &Proxy, reason: &str) -> usize {
    proxy
        .metric(&format!(r#"kubecodec_proxy_cache_passed_total{{reason="{reason}",resource="configmaps"}}"#))
        .await
}

#[tokio::test]
async fn an_allowed_read_is_counted_and_logged_by_name() {
    let (cluster, proxy) = start().await;
    let path = format!("{MAPS}&labelSelector=tier%21%3Dweb");
    let list = proxy.get(&path, &[("authorization", "Bearer ann-token"), ("user-agent", "agent/1")]).await;
    assert_eq!(serde_json::from_slice::<Value>(list.body()).unwrap()["items"][0]["metadata"]["name"], "one");
    assert_eq!((hits(&proxy, "list").await, cluster.count("ann", "configmaps")), (1, 0));
    assert_eq!(
        proxy.metric(r#"kubecodec_proxy_requests_total{client="agent",resource="configmaps"}"#).await,
        1
    );
    assert!(proxy.metric(r#"kubecodec_proxy_cache_bytes{resource="configmaps"}"#).await > 0);

    until(async || proxy.log().contains("read from the cache")).await;
    let log = proxy.log();
    let line = log.lines().find(|line| line.contains("read from the cache")).unwrap();
    let line: Value = serde_json::from_str(line).unwrap();
    let fields = ["user", "verb", "resource", "namespace", "label_selector"].map(|field| &line[field]);
    assert_eq!(fields, ["ann", "list", "configmaps", "default", "tier!=web"]);
    assert!(!log.contains("-token"), "{log}");
}

#[tokio::test]
async fn an_allowance_covers_no_other_caller_or_question() {
    let (cluster, proxy) = start().await;
    let mut one_name = rule(&["list"], &["configmaps"]);
    one_name["resourceNames"] = json!(["one"]);
    cluster.grant("bob", "default", one_name).await;
    let one = "fieldSelector=metadata.name%3Done";
    for (user, path, expected) in [
        ("ann", MAPS.to_owned(), 200),
        ("ann", MAPS.replace("default", "kube-system"), 403),
        ("ann", MAPS.replace("namespaces/default/", ""), 403),
        ("ann", MAPS.replace("configmaps", "secrets"), 403),
        ("bob", format!("{MAPS}&{one}"), 200),
        ("bob", format!("{MAPS}&{one}&watch=1"), 403),
        ("bob", format!("{MAPS}&{}", one.replace("one", "two")), 403),
        ("bob", format!("{MAPS}&{}", one.replace("%3D", "%21%3D")), 403),
        ("bob", MAPS.to_owned(), 403),
        ("unknown", MAPS.to_owned(), 401),
    ] {
        assert_eq!(code(&proxy, user, &path).await, expected, "{user} {path}");
    }
    assert_eq!([hits(&proxy, "list").await, hits(&proxy, "watch").await], [2, 0]);
    assert_eq!(passed(&proxy, "denied").await, 7);
    // The filler may read Secrets, but nobody named them.
    assert_eq!(cluster.count("filler", "secrets"), 0);
}

#[tokio::test]
async fn the_cluster_answers_a_caller_with_no_token_or_one_who_impersonates() {
    let (cluster, proxy) = start().await;
    assert_eq!(proxy.get(MAPS, &[]).await.status(), 403);
    assert_eq!(code(&proxy, "admin", MAPS).await, 200);
    for (user, expected) in [("bob", 403), ("ann", 200)] {
        let headers = [("authorization", "Bearer admin-token"), ("impersonate-user", user)];
        assert_eq!(proxy.get(MAPS, &headers).await.status(), expected);
    }
    assert_eq!([passed(&proxy, "anonymous").await, passed(&proxy, "impersonation").await], [1, 2]);
    assert_eq!((hits(&proxy, "list").await, cluster.count("filler", "namespaces/default")), (1, 0));
}

#[tokio::test]
async fn a_token_among_the_protocols_of_a_websocket_is_reviewed_and_not_echoed() {
    let (_cluster, proxy) = start().await;
    let open = async |encoded_token: &str| {
        let mut request = format!("ws://{}{MAPS}&watch=1", proxy.address).into_client_request().unwrap();
        let protocols =
            format!("base64url.bearer.authorization.k8s.io.{encoded_token}, base64.binary.k8s.io");
        request.headers_mut().insert("sec-websocket-protocol", protocols.parse().unwrap());
        let stream = tokio::net::TcpStream::connect(&proxy.address).await.unwrap();
        in_time(tokio_tungstenite::client_async(request, stream)).await.map(|(_, response)| response)
    };
    let (ann, bob) = (open("YW5uLXRva2Vu").await, open("Ym9iLXRva2Vu").await);
    assert_eq!(ann.unwrap().headers()["sec-websocket-protocol"], "base64.binary.k8s.io");
    assert!(bob.unwrap_err().to_string().contains("403"));
    assert_eq!(hits(&proxy, "watch").await, 1);
}

#[tokio::test]
async fn equal_requests_share_a_review_whatever_it_says() {
    let (cluster, proxy) = start().await;
    for (user, expected) in [("ann", 200), ("bob", 403), ("unknown", 401)] {
        let start = Instant::now();
        assert_eq!(join_all((0..30).map(|_| code(&proxy, user, MAPS))).await, [expected; 30]);
        let most = 1 + start.elapsed().as_secs() as usize / 10;
        assert!((1..=most).contains(&cluster.count(user, ACCESS_REVIEWS)), "{user}");
    }
}

#[tokio::test]
async fn a_storm_of_unknown_tokens_gets_few_reviews_and_costs_no_caller_the_cache() {
    let (cluster, proxy) = start().await;
    let start = Instant::now();
    for number in 0..400 {
        assert_eq!(code(&proxy, &format!("unknown-{number}"), MAPS).await, 401);
    }
    let most = 102 + 5 * (1 + start.elapsed().as_secs() as usize);
    assert!(cluster.count("unknown", ACCESS_REVIEWS) <= most);
    assert_eq!(cluster.count("unknown", "configmaps"), 400);

    // Her first request may be passed on. That the cluster serves it earns her a review.
    for number in 0..3 {
        assert_eq!(code(&proxy, &format!("stranger-{number}"), MAPS).await, 401);
        assert_eq!(code(&proxy, "ann", &format!("{MAPS}&labelSelector=a{number}")).await, 200);
    }
    assert!(hits(&proxy, "list").await >= 2);
}

#[tokio::test]
async fn a_review_that_fails_leaves_the_answer_to_the_cluster() {
    let (cluster, proxy) = start().await;
    cluster.loses_reviews.store(true, Relaxed);
    assert_eq!([code(&proxy, "ann", MAPS).await, code(&proxy, "bob", MAPS).await], [200, 403]);
    assert_eq!([hits(&proxy, "list").await, passed(&proxy, "review_failed").await], [0, 2]);
}

#[tokio::test]
async fn a_right_ends_within_ten_seconds_for_a_token_and_for_a_lent_identity() {
    let (cluster, forwarding) = start().await;
    cluster.grant("bob", "", rule(&["list", "watch"], &["configmaps"])).await;
    let bob = cluster.kubeconfig("bob");
    let lending =
        Proxy::start(&["--kubeconfig", bob.path().to_str().unwrap(), "--cache", "configmaps"]).await;
    let proxies = [forwarding, lending.ready().await];
    for proxy in &proxies {
        assert_eq!((code(proxy, "bob", MAPS).await, hits(proxy, "list").await), (200, 1));
    }
    cluster.write("DELETE", &format!("{RBAC}/clusterrolebindings/bob"), json!({})).await;
    // To be used does not prolong an answer.
    let end = Instant::now() + Duration::from_secs(10);
    while Instant::now() < end {
        join_all(proxies.iter().map(|proxy| code(proxy, "bob", MAPS))).await;
        sleep(Duration::from_millis(500)).await;
    }
    for proxy in &proxies {
        assert_eq!(code(proxy, "bob", MAPS).await, 403);
    }
}
