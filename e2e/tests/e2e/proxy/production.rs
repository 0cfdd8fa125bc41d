//! Restarts on both sides, and thousands of watches.

use std::fs::{self, File};
use std::time::Duration;

use futures_util::{StreamExt, stream};
use http::Method;
use http_body_util::BodyExt;
use kubecodec_e2e::{
    Cluster, Process, Raw, Relay, Server, component, eventually, free_ports, kubecodec, within_timeout,
};
use serde_json::json;
use tempfile::NamedTempFile;
use tokio::time::sleep;

/// The cluster, as seen through a relay on `port`.
struct Relayed {
    cluster: Cluster,
    port: u16,
    kubeconfig: NamedTempFile,
}

impl Relayed {
    fn new(cluster: Cluster, port: u16) -> Self {
        let (text, kubeconfig) =
            (fs::read_to_string(cluster.kubeconfig()).unwrap(), NamedTempFile::new().unwrap());
        fs::write(&kubeconfig, text.replace(&cluster.url(), &format!("https://127.0.0.1:{port}"))).unwrap();
        Self { cluster, port, kubeconfig }
    }

    async fn relay(&self) -> Relay {
        Relay::start(self.port, self.cluster.config().cluster_url.port_u16().unwrap()).await
    }

    async fn proxy(&self) -> Server {
        let mut command = kubecodec();
        command.args(["proxy", "--listen=0", "--trim-lists", "--kubeconfig"]).arg(self.kubeconfig.path());
        Server::start(command.env("RUST_LOG", "error")).await
    }
}

async fn await_pod_watch(proxy: &Server) {
    let open = r#"open_watches{client="kube-scheduler",resource="pods"} 1"#;
    eventually("the scheduler's watch", async || {
        let metrics = Raw::from_url(proxy.url()).get("/kubecodec/metrics", "*/*").await;
        String::from_utf8_lossy(metrics.body()).contains(open).then_some(()).ok_or(())
    })
    .await;
}

#[tokio::test]
async fn the_scheduler_never_lists_again() {
    let [front_port, back_port] = free_ports();
    let relayed = Relayed::new(Cluster::connect().await, back_port);
    let (mut back, mut proxy) = (relayed.relay().await, relayed.proxy().await);
    let (mut front, log) = (Relay::start(front_port, proxy.port()).await, NamedTempFile::new().unwrap());
    let mut command = component("kube-scheduler", &format!("http://127.0.0.1:{front_port}"));
    let _scheduler = Process::start(command.arg("-v=4").stderr(File::create(&log).unwrap()));
    await_pod_watch(&proxy).await;

    for _ in 0..3 {
        back.cut().await;
        sleep(Duration::from_secs(2)).await;
        back = relayed.relay().await;
        await_pod_watch(&proxy).await;
    }
    // client-go waits twice as long after each refused connection, so most restarts overlap, as in a rollout.
    for restart in 0..10 {
        let mut old = std::mem::replace(&mut proxy, relayed.proxy().await);
        if restart % 4 == 0 {
            front.refuse().await;
            old.process.terminate().await;
            sleep(Duration::from_secs(2)).await;
            front = Relay::start(front_port, proxy.port()).await;
        } else {
            front.redirect(proxy.port());
            old.process.terminate().await;
        }
        await_pod_watch(&proxy).await;
    }

    let namespace = relayed.cluster.namespace("restarts").await;
    namespace.kubectl().run(&["run", "after-restarts", "--image=none"]).await;
    let text = || fs::read_to_string(&log).unwrap();
    eventually("the new pod", async || text().contains("after-restarts").then_some(()).ok_or(())).await;
    assert_eq!(text().matches(r#""Listing and watching" type="*v1.Pod""#).count(), 1);
    back.cut().await;
}

#[tokio::test]
async fn five_thousand_watches_share_connections_and_a_stalled_one_delays_none() {
    let relayed = Relayed::new(Cluster::connect().await, free_ports::<1>()[0]);
    let (relay, proxy) = (relayed.relay().await, relayed.proxy().await);
    rlimit::increase_nofile_limit(20_000).unwrap();
    let (raw, namespace) = (Raw::from_url(proxy.url()), relayed.cluster.namespace("watches").await);
    let collection = format!("/api/v1/namespaces/{}/secrets", namespace.name());
    let watch = async |name: &str| {
        let path = format!("{collection}?watch=1&resourceVersion=0&fieldSelector=metadata.name%3D{name}");
        eventually("a watch", async || {
            let response = raw.open(Method::GET, &path, &[], "").await;
            if response.status() == 200 { Ok(response.into_body()) } else { Err(response.status()) }
        })
        .await
    };
    let apply = async |name: &str, text: String| {
        let secret = json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": name}, "stringData": {"a": text}});
        let (path, headers) = (
            format!("{collection}/{name}?fieldManager=test"),
            [("content-type", "application/apply-patch+yaml")],
        );
        assert!(
            relayed
                .cluster
                .raw()
                .send(Method::PATCH, &path, &headers, secret.to_string())
                .await
                .status()
                .is_success()
        );
    };

    let _stalled = watch("large").await;
    let watches: Vec<_> = stream::iter(1..5000).map(|_| watch("small")).buffer_unordered(50).collect().await;
    // Far more than all buffers on the way to a client that reads nothing.
    for round in 0..30 {
        apply("large", format!("{round}{}", "x".repeat(900_000))).await;
    }
    apply("small", "x".into()).await;
    for mut watch in watches {
        let event = within_timeout("an event", watch.frame()).await.unwrap().unwrap().into_data().unwrap();
        assert!(event.starts_with(br#"{"type":"ADDED""#));
    }
    assert!((50..=60).contains(&relay.connections()), "{}", relay.connections());
    relay.cut().await;
}
