//! The real scheduler behind the server layer, with a pod that is newer than the schema.

use std::fs::{self, File};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use axum::Router;
use axum::body::Body;
use axum::extract::Request;
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use futures_util::{AsyncBufReadExt, TryStreamExt};
use kubecodec::server::CodecLayer;
use kubecodec_e2e::{Cluster, Process, component, eventually};

const CHANGES: usize = 5;
const PROTOBUF: &str = "application/vnd.kubernetes.protobuf";

/// The URI and the Content-Type of each answer.
type Log = Arc<Mutex<Vec<(String, String)>>>;

/// Reads the cluster as JSON, and gives a pod's `activeDeadlineSeconds` a name that no release has.
async fn read(client: kube::Client, namespace: String, request: Request) -> Response {
    let uri = request.uri().to_string().replace("/v1/pods", &format!("/v1/namespaces/{namespace}/pods"));
    let answer = client.request_stream(http::Request::get(uri).body(Vec::new()).unwrap()).await.unwrap();
    let lines =
        answer.lines().map_ok(|line| line.replace("\"activeDeadlineSeconds\"", "\"invented\"") + "\n");
    ([("content-type", "application/json")], Body::from_stream(lines)).into_response()
}

async fn serve(cluster: &Cluster, namespace: &str, log: Log) -> String {
    let (client, namespace) = (cluster.client(), namespace.to_owned());
    let record = move |request: Request, next: Next| {
        let (log, uri) = (log.clone(), request.uri().to_string());
        async move {
            let response = next.run(request).await;
            let content_type = response.headers().get("content-type").map(|value| value.to_str().unwrap());
            log.lock().unwrap().push((uri, content_type.unwrap_or_default().to_owned()));
            response
        }
    };
    let app = Router::new()
        .route("/{*path}", get(move |request| read(client, namespace, request)))
        .layer(CodecLayer::new())
        .layer(middleware::from_fn(record));
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(axum::serve(listener, app).into_future());
    url
}

/// Whether each list or watch of a resource was in protobuf.
fn formats(log: &Log, resource: &str, watches: bool) -> Vec<bool> {
    let is_wanted =
        |uri: &str| uri.contains(&format!("/{resource}?")) && uri.contains("watch=true") == watches;
    let log = log.lock().unwrap();
    log.iter().filter(|(uri, _)| is_wanted(uri)).map(|(_, sent)| sent.starts_with(PROTOBUF)).collect()
}

#[tokio::test]
async fn the_scheduler_lists_once_and_sees_every_change() {
    let cluster = Cluster::connect().await;
    let namespace = cluster.namespace("scheduler").await;
    let kubectl = namespace.kubectl();
    kubectl.run(&["run", "newer", "--image=none", r#"--overrides={"spec":{"nodeName":"localhost"}}"#]).await;

    // The first scheduler meets the field in its watch, and the second in its list.
    for (round, watches) in [&[true, false][..], &[false]].into_iter().enumerate() {
        let log = Log::default();
        let url = serve(&cluster, namespace.name(), log.clone()).await;
        let output = tempfile::NamedTempFile::new().unwrap();
        let mut command = component("kube-scheduler", &url);
        let _scheduler = Process::start(command.arg("-v=4").stderr(File::create(&output).unwrap()));
        let is_watching = || ["pods", "nodes"].iter().all(|name| !formats(&log, name, true).is_empty());
        eventually("the watches", async || is_watching().then_some(()).ok_or(log.lock().unwrap().len()))
            .await;

        for change in 0..CHANGES {
            let patch =
                format!(r#"{{"spec":{{"activeDeadlineSeconds":{}}}}}"#, 9000 - round * CHANGES - change);
            kubectl.run(&["patch", "pod", "newer", "--patch", &patch]).await;
            tokio::time::sleep(Duration::from_secs(1)).await;
        }
        let updates =
            || fs::read_to_string(&output).unwrap().matches("Update event for scheduled pod").count();
        eventually("every change", async || (updates() == CHANGES).then_some(()).ok_or(updates())).await;

        assert_eq!(formats(&log, "pods", false), [round == 0]);
        assert_eq!(formats(&log, "pods", true), watches);
        assert_eq!([false, true].map(|watches| formats(&log, "nodes", watches)), [[true], [true]]);
    }
    kubectl.run(&["delete", "pod", "newer", "--force"]).await;
}
