//! The audit log.

use std::future::pending;
use std::io;
use std::sync::{Arc, Mutex, mpsc};

use kubecodec_apiserver::listen::Peer;
use kubecodec_apiserver::storage::Memory;
use kubecodec_apiserver::{ApiServer, Kind};
use serde_json::{Value, json};
use tokio::sync::Notify;

use crate::cluster::*;

fn server(kind: Kind, write: impl FnMut(&[u8]) -> io::Result<()> + Send + 'static) -> ApiServer {
    let builder = ApiServer::builder(Memory::new()).kind(kind).audit(Lines(write));
    builder.delegate_to(Cluster::default().client()).build()
}

/// The function gives the events since it was last called.
fn audited(kind: Kind) -> (ApiServer, impl AsyncFn() -> Vec<Value>) {
    let events = Arc::new(Mutex::new(Vec::new()));
    let written = events.clone();
    let server = server(kind, move |line| {
        written.lock().unwrap().push(serde_json::from_slice(line)?);
        Ok(())
    });
    (server.clone(), async move || {
        server.flush_audit().await;
        std::mem::take(&mut *events.lock().unwrap())
    })
}

fn stages(events: &[Value]) -> Vec<(&str, u64)> {
    let code = |event: &Value| event["responseStatus"]["code"].as_u64().unwrap_or(0);
    events.iter().map(|event| (event["stage"].as_str().unwrap(), code(event))).collect()
}

fn create(token: &str) -> http::request::Builder {
    request(token, "POST", GEARS).header("content-type", "application/json")
}

const GEAR: &str = r#"{"metadata":{"name":"a"}}"#;

#[tokio::test]
async fn a_request_has_the_events_that_kube_apiserver_writes() {
    let (server, events) = audited(Kind::new(gears()));
    let request = create("valid:admin")
        .header("audit-id", "from the \"aggregator\"")
        .header("impersonate-user", "ada")
        .header("user-agent", "kubectl")
        .header("x-forwarded-for", "192.0.2.1, unknown")
        .extension(Peer::new("[::ffff:127.0.0.1]:9".parse().unwrap()));
    let response = server.respond(request.body(GEAR.to_owned()).unwrap()).await;
    assert_eq!(response.headers()["audit-id"], "from the \"aggregator\"");
    let [received, complete] = &events().await[..] else { panic!("not two events") };
    let start = &received["stageTimestamp"];
    assert_eq!(start.as_str().unwrap().len(), "2026-01-02T03:04:05.123456Z".len());
    let expected = json!({
        "kind": "Event", "apiVersion": "audit.k8s.io/v1", "level": "Metadata", "stage": "ResponseComplete",
        "auditID": "from the \"aggregator\"", "requestURI": GEARS, "verb": "create",
        "user": {"username": "admin", "groups": ["system:authenticated"]},
        "impersonatedUser": {"username": "ada", "groups": ["system:authenticated"]},
        "sourceIPs": ["192.0.2.1", "127.0.0.1"], "userAgent": "kubectl",
        "objectRef": {"resource": "gears", "namespace": "shop", "name": "a", "apiGroup": "example.com", "apiVersion": "v1"},
        "responseStatus": {"metadata": {}, "code": 201},
        "requestReceivedTimestamp": start, "stageTimestamp": complete["stageTimestamp"],
        "annotations": {"authorization.k8s.io/decision": "allow", "authorization.k8s.io/reason": "by the rules"},
    });
    assert_eq!(*complete, expected);
    assert_eq!([&received["stage"], &received["user"]], [&json!("RequestReceived"), &expected["user"]]);

    send(&server, create("valid:admin"), GEAR).await;
    let twice = events().await.remove(1);
    assert_eq!([&twice["responseStatus"]["reason"], &twice["objectRef"]["name"]], ["AlreadyExists", "a"]);
    send(&server, create("valid:reader"), GEAR).await;
    assert_eq!(events().await[1]["annotations"]["authorization.k8s.io/decision"], "forbid");
    send(&server, create("forged-secret"), GEAR).await;
    let stranger = events().await;
    assert_eq!(stages(&stranger), [("ResponseStarted", 401)]);
    assert!(!stranger[0].to_string().contains("forged-secret"));
}

#[tokio::test]
async fn a_watch_is_complete_when_its_body_is_dropped() {
    let (server, events) = audited(Kind::new(gears()));
    let watch = request("valid:admin", "GET", &format!("{GEARS}?watch=true"));
    let body = server.respond(watch.body(String::new()).unwrap()).await.into_body();
    assert_eq!(stages(&events().await), [("RequestReceived", 0), ("ResponseStarted", 200)]);
    drop(body);
    assert_eq!(stages(&events().await), [("ResponseComplete", 200)]);
}

#[tokio::test]
async fn a_panic_and_an_abandoned_request_are_recorded() {
    let arrived = Arc::new(Notify::new());
    let arrival = arrived.clone();
    let (server, events) = audited(Kind::custom(gears(), move |call| {
        assert_eq!(call.request().path().name(), Some("stuck"));
        arrival.notify_one();
        pending()
    }));
    let get = |name| send(&server, request("valid:admin", "GET", &format!("{GEARS}/{name}")), "");
    assert_eq!(get("other").await.0, 500);
    assert_eq!(stages(&events().await), [("RequestReceived", 0), ("Panic", 500)]);
    tokio::select! {
        answer = get("stuck") => panic!("{answer:?}"),
        () = arrived.notified() => {}
    }
    assert_eq!(stages(&events().await), [("RequestReceived", 0), ("ResponseComplete", 504)]);
}

#[tokio::test]
async fn a_request_that_cannot_be_recorded_is_one_500_and_does_nothing() {
    let server = server(Kind::new(gears()), |line| {
        let line = String::from_utf8_lossy(line);
        assert!(!line.contains("alarming"));
        if line.contains("unwritable") { Err(io::Error::other("the disk is full")) } else { Ok(()) }
    });
    for (token, code) in [("valid:alarming", 500), ("valid:unwritable", 500), ("valid:admin", 201)] {
        assert_eq!(send(&server, create(token), GEAR).await.0, code, "{token}");
    }
    assert!(is_logged("the disk is full") && is_logged(r#""username":"unwritable""#));
}

#[tokio::test(start_paused = true)]
async fn a_writer_that_hangs_costs_requests_and_not_the_runtime() {
    let (_never_sent, stuck) = mpsc::channel::<()>();
    let server = server(Kind::new(gears()), move |_| stuck.recv().map_err(io::Error::other));
    assert_eq!(send(&server, create("valid:admin"), GEAR).await.0, 503);
    assert_eq!(send(&server, http::Request::get("/livez"), "").await.0, 200);
}
