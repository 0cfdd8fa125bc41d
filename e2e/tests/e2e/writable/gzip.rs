//! Four clients inflate lists and watches that are joined from shared runs, each with a gzip reader of its own.

use futures_util::{AsyncBufReadExt, StreamExt};
use http::{Method, Request};
use kube::client::ClientBuilder;
use kubecodec_e2e::{Kubectl, Process, Raw, Server, stdout, within_timeout};
use serde_json::{Value, json};
use tokio::process::Command;
use tower_http::decompression::DecompressionLayer;

use super::{CONFIG_MAPS, get, start, succeed};

/// urllib3, which the Kubernetes client for Python uses, inflates with this very call.
const PYTHON: &str = "
import http.client, sys, zlib
connection = http.client.HTTPConnection('127.0.0.1', int(sys.argv[1]))
connection.request('GET', sys.argv[2], headers={'Accept-Encoding': 'gzip'})
inflater = zlib.decompressobj(16 + zlib.MAX_WBITS)
sys.stdout.buffer.write(inflater.decompress(connection.getresponse().read()))
assert inflater.eof and not inflater.unused_data
";

/// The same for a body that goes on, as urllib3's `stream` reads it.
const PYTHON_WATCH: &str = "
import http.client, sys, zlib
connection = http.client.HTTPConnection('127.0.0.1', int(sys.argv[1]))
connection.request('GET', sys.argv[2], headers={'Accept-Encoding': 'gzip'})
response, inflater = connection.getresponse(), zlib.decompressobj(16 + zlib.MAX_WBITS)
while chunk := response.read1():
    sys.stdout.buffer.write(inflater.decompress(chunk))
    sys.stdout.buffer.flush()
assert inflater.eof and not inflater.unused_data
";
const MAPS: usize = 60;

fn data(number: usize) -> Value {
    json!({"text": String::from_iter((0..2000).map(|line| format!("{} ", number * line)))})
}

async fn start_with_maps() -> Server {
    let server = start(&[]).await;
    let raw = Raw::from_url(server.url());
    for number in 0..MAPS {
        let map = json!({"metadata": {"name": format!("paint-{number:02}")}, "data": data(number)});
        succeed(&raw, Method::POST, CONFIG_MAPS, &map).await;
    }
    server
}

fn kube_rs(server: &Server) -> kube::Client {
    // This layer is what kube's feature `gzip` adds. The feature itself would reach every other test.
    let config = kube::Config::new(server.url().parse().unwrap());
    ClientBuilder::try_from(config).unwrap().with_layer(&DecompressionLayer::new()).build()
}

#[tokio::test]
async fn client_go_kube_rs_curl_and_python_read_a_list_before_and_after_a_change() {
    let server = start_with_maps().await;
    let (raw, kubectl, kube_rs) =
        (Raw::from_url(server.url()), Kubectl::from_url(server.url()), kube_rs(&server));
    for edition in 100..103 {
        succeed(&raw, Method::PATCH, &format!("{CONFIG_MAPS}/paint-30"), &json!({"data": data(edition)}))
            .await;
        let expected = get(&raw, CONFIG_MAPS).await;
        let compressed = raw.send(Method::GET, CONFIG_MAPS, &[("accept-encoding", "gzip")], "").await;
        assert_eq!(compressed.headers()["content-encoding"], "gzip");

        let (url, port) = (format!("{}{CONFIG_MAPS}", server.url()), server.port().to_string());
        let request = Request::get(CONFIG_MAPS).body(Vec::new()).unwrap();
        for (client, body) in [
            ("client-go", kubectl.run(&["get", "--raw", CONFIG_MAPS]).await.into_bytes()),
            ("kube-rs", kube_rs.request_text(request).await.unwrap().into_bytes()),
            (
                "curl",
                stdout(Command::new("curl").args(["-sS", "--compressed", "--noproxy", "*", &url]), b"").await,
            ),
            ("Python", stdout(Command::new("python3").args(["-c", PYTHON, &port, CONFIG_MAPS]), b"").await),
        ] {
            assert!(serde_json::from_slice::<Value>(&body).unwrap() == expected, "{client}");
        }
    }
}

#[tokio::test]
async fn they_get_each_event_of_a_watch_before_the_next_is_sent_and_see_a_clean_end() {
    let mut server = start_with_maps().await;
    let raw = Raw::from_url(server.url());
    let query =
        "watch=true&sendInitialEvents=true&resourceVersionMatch=NotOlderThan&allowWatchBookmarks=true";
    let path = format!("{CONFIG_MAPS}?{query}&fieldSelector=metadata.name!%3Dkube-root-ca.crt");
    let compressed = raw.open(Method::GET, &path, &[("accept-encoding", "gzip")], "").await;
    assert_eq!(compressed.headers()["content-encoding"], "gzip");
    drop(compressed);

    let (url, port) = (format!("{}{path}", server.url()), server.port().to_string());
    let mut programs = [
        Kubectl::from_url(server.url()).start(&["get", "--raw", &path]),
        Process::start(Command::new("curl").args(["-sSN", "--compressed", "--noproxy", "*", &url])),
        Process::start(Command::new("python3").args(["-c", PYTHON_WATCH, &port, &path])),
    ];
    let (kube_rs, request) = (kube_rs(&server), Request::get(&path).body(Vec::new()).unwrap());
    let mut lines = Box::pin(kube_rs.request_stream(request).await.unwrap().lines());
    let mut next_event = async || {
        let line = within_timeout("an event", lines.next()).await.unwrap().unwrap();
        for program in &mut programs {
            assert!(program.line().await == line);
        }
        serde_json::from_str::<Value>(&line).unwrap()
    };
    for number in 0..MAPS {
        assert!(next_event().await["object"]["data"] == data(number));
    }
    assert_eq!(next_event().await["type"], "BOOKMARK");
    for length in [1, 4096, 32 << 10, 200_000, 2] {
        let change = json!({"data": {"text": "a".repeat(length)}});
        succeed(&raw, Method::PATCH, &format!("{CONFIG_MAPS}/paint-30"), &change).await;
        assert!(next_event().await["object"]["data"] == change["data"]);
    }

    server.process.terminate().await;
    while let Some(line) = within_timeout("the end", lines.next()).await {
        line.unwrap();
    }
    for mut program in programs {
        assert!(program.wait().await.success());
    }
}
