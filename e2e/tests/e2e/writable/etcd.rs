use std::path::Path;
use std::time::Duration;

use http::Method;
use kubecodec_apiserver::storage::{
    ErrorKind, Etcd, ListOptions, PutOptions, Storage, Watch, WatchOptions, suite,
};
use kubecodec_e2e::{
    Cluster, EtcdServer, Kubectl, Raw, Server, eventually, kubecodec, output, stdout, within_timeout,
};
use serde_json::{Value, json};
use tokio::process::Command;

use super::{CONFIG_MAPS, get, send, start, succeed};

async fn revision(etcd: &Etcd) -> u64 {
    etcd.list("/", ListOptions::new().with_limit(1)).await.unwrap().revision()
}

/// Runs a command whose words have no spaces in them.
async fn run(folder: &Path, line: &str) -> String {
    let mut words = line.split(' ');
    let mut command = Command::new(words.next().unwrap());
    String::from_utf8(stdout(command.args(words).current_dir(folder), b"").await).unwrap()
}

async fn start_with_tls(pki: &Path) -> EtcdServer {
    let file = |name: &str| pki.join(name).display().to_string();
    let flags =
        [("cert-file", "apiserver.crt"), ("key-file", "apiserver.key"), ("trusted-ca-file", "front-ca.crt")];
    let mut flags = flags.map(|(flag, name)| format!("--{flag}={}", file(name))).to_vec();
    flags.push("--client-cert-auth".into());
    EtcdServer::start_with("https", &flags).await
}

#[tokio::test]
async fn the_suite_passes_over_tls_with_a_client_certificate() {
    let pki = Cluster::connect().await.pki();
    let file = |name: &str| pki.join(name);
    let server = start_with_tls(&pki).await;
    let trusting = |authority| Etcd::builder([server.url()]).authority(file(authority));
    let known = |authority| trusting(authority).identity(file("front-proxy.crt"), file("front-proxy.key"));
    suite::run(&known("ca.crt").connect().await.unwrap(), "/suite/").await;
    assert!(known("front-ca.crt").connect().await.is_err());
    assert!(trusting("ca.crt").connect().await.is_err());
    let mismatch = trusting("ca.crt").identity(file("front-proxy.crt"), file("ca.key")).connect().await;
    assert!(mismatch.unwrap_err().to_string().contains("ca.key is not the key of"));
}

#[tokio::test]
async fn a_user_with_a_v1_certificate_and_only_the_prefix_can_serve() {
    let pki = Cluster::connect().await.pki();
    let etcd = start_with_tls(&pki).await;
    let request = "openssl req -new -nodes -newkey rsa:2048 -subj /CN=tenant -keyout tenant.key";
    let signing = "-CA front-ca.crt -CAkey front-ca.key -out tenant.crt";
    // Up to 3.1, OpenSSL has no flag for v1, and makes it whenever there are no extensions.
    let help = output(Command::new("openssl").args(["req", "-help"]), b"").await;
    let has_flag = String::from_utf8_lossy(&[help.stdout, help.stderr].concat()).contains("-x509v1");
    run(&pki, &format!("{request} -config /dev/null {signing}{}", if has_flag { " -x509v1" } else { "" }))
        .await;
    assert!(run(&pki, "openssl x509 -text -in tenant.crt").await.contains("Version: 1 "));
    for line in [
        "user add root --no-password",
        "user grant-role root root",
        "user add tenant --no-password",
        "role add tenant",
        "role grant-permission tenant --prefix readwrite /registry/",
        "user grant-role tenant tenant",
        "auth enable",
    ] {
        let tls = "--cacert=ca.crt --cert=front-proxy.crt --key=front-proxy.key";
        run(&pki, &format!("etcdctl --endpoints={} {tls} {line}", etcd.url())).await;
    }
    let [ca, cert, key] =
        ["ca.crt", "tenant.crt", "tenant.key"].map(|name| pki.join(name).display().to_string());
    let server =
        start(&["--etcd", etcd.url(), "--etcd-ca", &ca, "--etcd-cert", &cert, "--etcd-key", &key]).await;
    let raw = Raw::from_url(server.url());
    let created = succeed(&raw, Method::POST, CONFIG_MAPS, &json!({"metadata": {"name": "a"}})).await;
    assert_eq!(get(&raw, CONFIG_MAPS).await["items"][0]["metadata"], created["metadata"]);
    assert_eq!(raw.get("/readyz", "*/*").await.status(), 200);
}

#[tokio::test]
async fn a_server_starts_on_a_full_etcd_and_reads_and_deletes() {
    let etcd = EtcdServer::start_with("http", &["--quota-backend-bytes=2000000".into()]).await;
    let first = start(&["--etcd", etcd.url()]).await;
    let mut count = 0;
    loop {
        let large = json!({"metadata": {"name": format!("c{count}")}, "data": {"text": "x".repeat(100_000)}});
        let (code, status) = send(&Raw::from_url(first.url()), Method::POST, CONFIG_MAPS, &large).await;
        if code != 201 {
            break assert!(status["message"].as_str().unwrap().contains("space exceeded"), "{status}");
        }
        count += 1;
        assert!(count < 1000, "etcd never fills");
    }
    let second = start(&["--etcd", etcd.url()]).await;
    let raw = Raw::from_url(second.url());
    get(&raw, CONFIG_MAPS).await;
    succeed(&raw, Method::DELETE, &format!("{CONFIG_MAPS}/c0"), &Value::Null).await;
    assert_eq!(send(&raw, Method::GET, &format!("{CONFIG_MAPS}/c0"), &Value::Null).await.0, 404);
}

#[tokio::test]
async fn events_share_a_lease_and_watchers_see_each_go_with_it() {
    let etcd = EtcdServer::start().await;
    let server = start(&["--etcd", etcd.url()]).await;
    let (raw, events) = (Raw::from_url(server.url()), "/api/v1/namespaces/default/events");
    for name in ["a", "b"] {
        let event = json!({"metadata": {"name": name}, "involvedObject": {"namespace": "default"}});
        succeed(&raw, Method::POST, events, &event).await;
    }
    let mut watch = Kubectl::from_url(server.url()).start(&["get", "--raw", &format!("{events}?watch=1")]);
    let mut expect = async |event_type| {
        for _ in ["a", "b"] {
            assert_eq!(serde_json::from_str::<Value>(&watch.line().await).unwrap()["type"], event_type);
        }
    };
    expect("ADDED").await;
    let lease = async |line: &str| {
        run(Path::new("."), &format!("etcdctl --endpoints={} lease {line}", etcd.url())).await
    };
    let leases = lease("list").await;
    let id = leases.lines().last().unwrap();
    assert!(lease(&format!("timetolive {id}")).await.contains("TTL(3660s)"));
    lease(&format!("revoke {id}")).await;
    expect("DELETED").await;
    assert_eq!(get(&raw, events).await["items"], json!([]));
}

#[tokio::test]
async fn a_list_has_each_earlier_write_of_another_replica() {
    let etcd = EtcdServer::start().await;
    let servers = [start(&["--etcd", etcd.url()]).await, start(&["--etcd", etcd.url()]).await];
    let [writer, reader] = servers.each_ref().map(|server| Raw::from_url(server.url()));
    for count in 1..=20 {
        let named = json!({"metadata": {"name": format!("n{count}")}});
        succeed(&writer, Method::POST, CONFIG_MAPS, &named).await;
        // The reader's watch gets no event for this one, and has to ask how far it has come.
        let last = succeed(&writer, Method::POST, "/api/v1/namespaces", &named).await;
        let list = get(&reader, CONFIG_MAPS).await;
        assert_eq!(list["items"].as_array().unwrap().len(), count);
        assert_eq!(list["metadata"]["resourceVersion"], last["metadata"]["resourceVersion"]);
    }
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
    let mut watch = etcd.watch("/", WatchOptions::after(first));
    assert_eq!(within_timeout("the watch", watch.next()).await.unwrap_err().kind(), ErrorKind::Compacted);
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
    raw.await_code("/readyz", 200).await;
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
