//! Four clients inflate a list that is joined from shared runs, each with a gzip reader of its own.

use http::{Method, Request};
use kube::client::ClientBuilder;
use kubecodec_e2e::{Kubectl, Raw, output};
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

fn data(number: usize) -> Value {
    json!({"text": String::from_iter((0..2000).map(|line| format!("{} ", number * line)))})
}

async fn stdout(command: &mut Command) -> Vec<u8> {
    let output = output(command, b"").await;
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}

#[tokio::test]
async fn client_go_kube_rs_curl_and_python_read_it_before_and_after_a_change() {
    let server = start(&[]).await;
    let (raw, kubectl) = (Raw::from_url(server.url()), Kubectl::from_url(server.url()));
    // This layer is what kube's feature `gzip` adds. The feature itself would reach every other test.
    let config = kube::Config::new(server.url().parse().unwrap());
    let kube_rs = ClientBuilder::try_from(config).unwrap().with_layer(&DecompressionLayer::new()).build();
    for number in 0..60 {
        let map = json!({"metadata": {"name": format!("paint-{number:02}")}, "data": data(number)});
        succeed(&raw, Method::POST, CONFIG_MAPS, &map).await;
    }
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
                stdout(Command::new("curl").args(["-sS", "--compressed", "--noproxy", "*", &url])).await,
            ),
            ("Python", stdout(Command::new("python3").args(["-c", PYTHON, &port, CONFIG_MAPS])).await),
        ] {
            assert!(serde_json::from_slice::<Value>(&body).unwrap() == expected, "{client}");
        }
    }
}
