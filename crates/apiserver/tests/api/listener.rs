use std::convert::Infallible;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use http::{Request, Response};
use kubecodec::{Body, Status};
use kubecodec_apiserver::listen::{Listener, Tls};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::sync::{Semaphore, oneshot};
use tokio::task::JoinHandle;
use tokio::time::{sleep, timeout};

use crate::support::*;

async fn bind() -> Listener {
    Listener::bind("127.0.0.1:0").await.unwrap()
}

/// The whole response, with its head.
async fn get(address: SocketAddr, path: &str) -> String {
    let (mut stream, mut text) = (TcpStream::connect(address).await.unwrap(), String::new());
    stream.write_all(format!("GET {path} HTTP/1.0\r\n\r\n").as_bytes()).await.unwrap();
    timeout(PATIENCE, stream.read_to_string(&mut text)).await.unwrap().unwrap();
    text
}

/// A service that holds each request to `/slow` until it is released.
struct Slow {
    address: SocketAddr,
    arrivals: Arc<Semaphore>,
    releases: Arc<Semaphore>,
    serving: JoinHandle<()>,
}

impl Slow {
    fn start(listener: Listener) -> Self {
        let [arrivals, releases] = [(); 2].map(|()| Arc::new(Semaphore::new(0)));
        let shared = (arrivals.clone(), releases.clone());
        let service = tower::service_fn(move |request: Request<_>| {
            let (arrivals, releases) = shared.clone();
            async move {
                assert_ne!(request.uri(), "/panic");
                if request.uri() == "/slow" {
                    arrivals.add_permits(1);
                    releases.acquire().await.unwrap().forget();
                }
                Ok::<_, Infallible>(Response::new(Body::default()))
            }
        });
        Self {
            address: listener.address(),
            arrivals,
            releases,
            serving: tokio::spawn(listener.serve(service)),
        }
    }

    async fn hold_one(&self) -> JoinHandle<String> {
        let request = tokio::spawn(get(self.address, "/slow"));
        timeout(PATIENCE, self.arrivals.acquire()).await.unwrap().unwrap().forget();
        request
    }

    async fn code(&self, path: &str) -> String {
        get(self.address, path).await[9..12].to_owned()
    }
}

#[tokio::test]
async fn one_request_too_many_is_told_to_come_back_but_watches_and_probes_are_not() {
    let listener = bind().await.with_max_in_flight(1, 1);
    let slow = Slow::start(listener.with_probes(async || Err(Status::service_unavailable("not yet"))));
    let held = slow.hold_one().await;
    let refusal = get(slow.address, "/api/v1/pods").await;
    assert!(refusal.contains(" 429 ") && refusal.contains("retry-after: 1"), "{refusal}");
    for (path, code) in [
        ("/api/v1/pods?watch=1", "200"),
        ("/livez", "200"),
        ("/readyz", "503"),
        ("/kubecodec/healthz", "200"),
        ("/apis/example.com/v1", "200"),
        ("/logs/healthz", "429"),
        ("/unhealthz", "429"),
    ] {
        assert_eq!(slow.code(path).await, code, "{path}");
    }
    slow.releases.add_permits(1);
    assert!(held.await.unwrap().contains(" 200 "));
    assert_eq!(slow.code("/api/v1/pods").await, "200");
}

#[tokio::test]
async fn only_an_answer_that_leaves_the_body_unread_announces_the_close() {
    let open = Client::new().serve(bind().await);
    let full = Slow::start(bind().await.with_max_in_flight(0, 0)).address;
    for (address, path, body, code, closes) in [
        (full, GEARS, "", "429", true),
        (full, "/api/v1/watch/pods", "", "429", true),
        (open, "/api/v1/invented", "", "404", true),
        (open, GEARS, "[]", "400", false),
    ] {
        let mut stream = TcpStream::connect(address).await.unwrap();
        let request = format!("POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Length: 2\r\n\r\n{body}");
        stream.write_all(request.as_bytes()).await.unwrap();
        let mut head = String::new();
        while !head.ends_with("\r\n\r\n") {
            head.push(timeout(PATIENCE, stream.read_u8()).await.unwrap().unwrap().into());
        }
        assert_eq!((&head[9..12], head.contains("connection: close")), (code, closes), "{head}");
    }
}

#[tokio::test]
async fn a_late_or_panicking_handler_gives_a_status() {
    let slow = Slow::start(bind().await.with_request_timeout(Duration::from_millis(50)));
    let late = get(slow.address, "/slow").await;
    assert!(late.contains(r#""reason":"Timeout""#) && !late.contains("retry-after"), "{late}");
    assert_eq!(Slow::start(bind().await).code("/panic").await, "500");
}

#[tokio::test]
async fn a_stop_lets_open_requests_end() {
    let (stop, stopped) = oneshot::channel::<()>();
    let slow = Slow::start(bind().await.with_drain_timeout(PATIENCE).stop_when(async { _ = stopped.await }));
    let held = slow.hold_one().await;
    stop.send(()).unwrap();
    sleep(Duration::from_millis(50)).await;
    assert!(!slow.serving.is_finished());
    slow.releases.add_permits(1);
    assert!(held.await.unwrap().contains(" 200 "));
    timeout(PATIENCE, slow.serving).await.unwrap().unwrap();
}

#[tokio::test]
async fn a_connection_that_outlasts_the_drain_is_closed() {
    let (stop, stopped) = oneshot::channel::<()>();
    let listener = bind().await.with_drain_timeout(Duration::from_millis(1));
    let slow = Slow::start(listener.stop_when(async { _ = stopped.await }));
    let held = slow.hold_one().await;
    stop.send(()).unwrap();
    assert_eq!(held.await.unwrap(), "");
    timeout(PATIENCE, slow.serving).await.unwrap().unwrap();
}

#[tokio::test]
async fn metrics_count_requests_under_labels_that_clients_cannot_choose() {
    let address = Client::new().serve(bind().await);
    for path in [GEARS, GEARS, "/api/v1/invented"] {
        get(address, path).await;
    }
    let metrics = get(address, "/metrics").await;
    assert!(
        metrics.contains(r#"kubecodec_requests_total{code="200",resource="gears",verb="list"} 2"#),
        "{metrics}"
    );
    assert!(!metrics.contains("invented"), "{metrics}");
}

#[tokio::test]
async fn new_connections_get_the_certificate_that_is_in_the_files() {
    let folder = tempfile::tempdir().unwrap();
    let (certificate, key) = (folder.path().join("tls.crt"), folder.path().join("tls.key"));
    let renew = || {
        let identity = rcgen::generate_simple_self_signed(["localhost".to_owned()]).unwrap();
        std::fs::write(&certificate, identity.cert.pem()).unwrap();
        std::fs::write(&key, identity.signing_key.serialize_pem()).unwrap();
        identity.cert.der().clone()
    };
    let first = renew();
    let address =
        Slow::start(bind().await.with_tls(Tls::from_pem_files(&certificate, &key).unwrap())).address;
    let shows = async |expected| {
        let mut roots = rustls::RootCertStore::empty();
        roots.add(expected).unwrap();
        let config =
            rustls::ClientConfig::builder_with_provider(rustls::crypto::aws_lc_rs::default_provider().into());
        let config = config.with_safe_default_protocol_versions().unwrap().with_root_certificates(roots);
        let connector = tokio_rustls::TlsConnector::from(Arc::new(config.with_no_client_auth()));
        connector
            .connect("localhost".try_into().unwrap(), TcpStream::connect(address).await.unwrap())
            .await
            .is_ok()
    };
    assert!(shows(first.clone()).await);
    let second = renew();
    let renewed = async {
        while !shows(second.clone()).await {
            sleep(Duration::from_millis(100)).await;
        }
    };
    timeout(PATIENCE, renewed).await.unwrap();
    assert!(!shows(first).await);
}
