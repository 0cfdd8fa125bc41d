use std::time::Duration;

use http::Method;
use kubecodec_apiserver::storage::{
    ErrorKind, Etcd, ListOptions, PutOptions, Storage, Watch, WatchOptions, suite,
};
use kubecodec_e2e::{Cluster, EtcdServer, Raw, Server, eventually, kubecodec, output};
use serde_json::{Value, json};

use super::{CONFIG_MAPS, get, send, start, succeed};

async fn revision(etcd: &Etcd) -> u64 {
    etcd.list("/", ListOptions::new().with_limit(1)).await.unwrap().revision()
}

#[tokio::test]
async fn the_suite_passes_over_tls_with_a_client_certificate() {
    let pki = Cluster::connect().await.pki();
    let file = |name: &str| pki.join(name).display().to_string();
    let flags =
        [("cert-file", "apiserver.crt"), ("key-file", "apiserver.key"), ("trusted-ca-file", "front-ca.crt")];
    let mut flags = flags.map(|(flag, name)| format!("--{flag}={}", file(name))).to_vec();
    flags.push("--client-cert-auth".into());
    let server = EtcdServer::start_with("etcd", "https", &flags).await;

    let trusting = |authority| Etcd::builder([server.url()]).authority(file(authority));
    let known = |authority| trusting(authority).identity(file("front-proxy.crt"), file("front-proxy.key"));
    suite::run(&known("ca.crt").connect().await.unwrap(), "/suite/").await;
    assert!(known("front-ca.crt").connect().await.is_err());
    assert!(trusting("ca.crt").connect().await.is_err());
}

#[tokio::test]
async fn old_history_is_compacted_and_then_an_error() {
    let server = EtcdServer::start().await;
    let etcd =
        Etcd::builder([server.url()]).compaction(Some(Duration::from_millis(200))).connect().await.unwrap();
    let first = etcd.put("/a", "1".into(), PutOptions::if_absent()).await.unwrap();
    let second = etcd.put("/a", "2".into(), PutOptions::if_revision(first)).await.unwrap();
    etcd.put("/a", "3".into(), PutOptions::if_revision(second)).await.unwrap();
    eventually("compaction", async || match etcd.list("/", ListOptions::new().with_revision(second)).await {
        Err(error) if error.kind() == ErrorKind::Compacted => Ok(()),
        other => Err(other),
    })
    .await;
    assert_eq!(
        etcd.watch("/", WatchOptions::after(first)).next().await.unwrap_err().kind(),
        ErrorKind::Compacted
    );
}

#[tokio::test]
async fn requests_fail_while_etcd_is_down_and_succeed_once_it_is_back() {
    let mut etcd = EtcdServer::start().await;
    let server = start(&["--etcd", etcd.url(), "--request-timeout=3"]).await;
    let (raw, named) = (Raw::from_url(server.url()), |name| json!({"metadata": {"name": name}}));
    let before = succeed(&raw, Method::POST, CONFIG_MAPS, &named("a")).await;
    get(&raw, CONFIG_MAPS).await;

    etcd.kill();
    for (method, path, body) in [
        (Method::GET, CONFIG_MAPS, Value::Null),
        (Method::GET, &format!("{CONFIG_MAPS}/a"), Value::Null),
        (Method::POST, CONFIG_MAPS, named("b")),
        (Method::GET, "/readyz", Value::Null),
    ] {
        let (code, status) = send(&raw, method, path, &body).await;
        assert!(matches!(code, 503 | 504), "{path}: {status}");
    }
    assert_eq!(raw.get("/livez", "*/*").await.status(), 200);

    etcd.restart().await;
    eventually("readiness", async || {
        raw.get("/readyz", "*/*").await.status().is_success().then_some(()).ok_or(())
    })
    .await;
    assert_eq!(get(&raw, &format!("{CONFIG_MAPS}/a")).await, before);
    succeed(&raw, Method::POST, CONFIG_MAPS, &named("b")).await;
}

#[tokio::test]
async fn another_servers_prefix_is_written_only_on_request() {
    let server = EtcdServer::start().await;
    let etcd = Etcd::builder([server.url()]).compaction(None).connect().await.unwrap();
    let before = etcd.put("/registry/theirs", "1".into(), PutOptions::if_absent()).await.unwrap();
    let serve = ["serve", "--listen=0", "--etcd", server.url()];
    let refused = output(kubecodec().args(serve).arg("--writable"), b"").await;
    assert!(String::from_utf8_lossy(&refused.stderr).contains("--etcd-shared"), "{refused:?}");

    let reader = Server::start(kubecodec().args(serve)).await;
    assert_eq!(send(&Raw::from_url(reader.url()), Method::POST, CONFIG_MAPS, &json!({})).await.0, 405);
    let guest = start(&["--etcd", server.url(), "--etcd-shared"]).await;
    assert_eq!(get(&Raw::from_url(guest.url()), "/api/v1/namespaces").await["items"], json!([]));
    assert_eq!(revision(&etcd).await, before);
}
