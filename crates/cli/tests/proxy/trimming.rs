//! What is trimmed, and what passes.

use std::io::{Read, Write};

use futures_util::StreamExt;
use kubecodec::{Codec, Format, Representation};
use tokio_tungstenite::tungstenite::client::IntoClientRequest;

use crate::support::{Cluster, OMIT, PODS, Proxy, Secure, in_time, recorded};

const PROTOBUF: &str = "application/vnd.kubernetes.protobuf";
const GZIP: (&str, &str) = ("accept-encoding", "gzip");

fn member(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::best());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

async fn gzipping(content_type: &str, body: &[u8]) -> Cluster {
    Cluster::answering(&format!("content-type: {content_type}\r\ncontent-encoding: gzip\r\n"), &member(body))
        .await
}

#[tokio::test]
async fn trim_lists_spares_single_objects_and_those_who_opt_out() {
    let pinned = [("accept", "application/json;managedFields=v1")];
    for (path, name, is_trimmed) in [
        (PODS, "secrets", true),
        (PODS, "secrets.table", true),
        ("/api/v1/pods?watch=true", "pods.watch", true),
        ("/api/v1/namespaces/a/pods/p", "pod", false),
    ] {
        let (whole, trimmed) = (recorded(&format!("{name}.json")), recorded(&format!("{name}.omit.json")));
        let cluster = Cluster::with_json(&whole).await;
        let proxy = Proxy::forwarding(&cluster.url, &["--trim-lists"]).await;
        assert_eq!(proxy.get(path, &[]).await.body(), if is_trimmed { &trimmed } else { &whole }, "{name}");
        assert_eq!(proxy.get(path, &[OMIT]).await.body(), &trimmed, "{name}");
        assert_eq!(proxy.get(path, &pinned).await.body(), &whole, "{name}");
    }
}

#[tokio::test]
async fn gzip_of_several_members_is_inflated_and_counted() {
    let sent: Vec<_> = recorded("secrets.pb").chunks(100).flat_map(member).collect();
    let headers = "content-type: application/vnd.kubernetes.protobuf\r\ncontent-encoding: gzip\r\n";
    let cluster = Cluster::answering(headers, &sent).await;
    let proxy = Proxy::forwarding(&cluster.url, &["--trim-lists"]).await;

    let asked = [("accept", "application/vnd.kubernetes.protobuf"), ("accept-encoding", "gzip")];
    let response = proxy.get(PODS, &asked).await;
    assert_eq!(response.body(), &recorded("secrets.omit.pb"));
    assert!(!response.headers().contains_key("content-encoding"));

    let metrics = String::from_utf8(proxy.get("/kubecodec/metrics", &[]).await.body().to_vec()).unwrap();
    assert!(metrics.contains(&format!("\nkubecodec_proxy_bytes_in_total {}\n", sent.len())), "{metrics}");
    assert!(metrics.contains(&format!("\nkubecodec_proxy_bytes_out_total {}\n", response.body().len())));
}

#[tokio::test]
async fn what_holds_no_api_objects_passes_untouched() {
    let body = recorded("pod.pretty.json");
    let mut cluster = Cluster::with_json(&body).await;
    let proxy = Proxy::lending(&cluster.url, &["--trim-lists"]).await;
    let (log, page) = (format!("{PODS}/p/log"), format!("{PODS}/p/proxy/api/v1/pods"));
    for path in ["/apis", "/api/v1", "/openapi/v3/api/v1", "/healthz", "/metrics", &log, &page] {
        assert_eq!(proxy.get(path, &[OMIT]).await.body(), &body, "{path}");
        assert!(cluster.request().unwrap().contains(OMIT.1), "{path}");
    }
}

#[tokio::test]
async fn other_filters_need_the_flag_and_cannot_be_written_back() {
    let mut cluster = Cluster::with_json(&recorded("pod.json")).await;
    let (path, keep) =
        ("/apis/a.io/v1/widgets/w/status", [("accept", "application/json;keep=spec.nodeName")]);
    let strict = Proxy::forwarding(&cluster.url, &[]).await;
    assert_eq!(strict.get(path, &keep).await.status(), 406);
    assert_eq!(cluster.request(), None);

    let partial =
        Proxy::forwarding(&cluster.url, &["--allow-filters"]).await.get(path, &keep).await.into_body();
    assert!(kubecodec::Object::from_json(partial.clone()).unwrap().is_partial());
    assert!(cluster.request().unwrap().contains("accept: application/json\r\n"));
    let partial = std::str::from_utf8(&partial).unwrap();
    for headers in [&[][..], &[("connection", "upgrade"), ("upgrade", "websocket")]] {
        assert_eq!(strict.open("PUT", path, headers, partial).await.status(), 422);
    }
    assert_eq!(cluster.request(), None);
}

#[tokio::test]
async fn a_custom_subresource_may_answer_with_anything() {
    let (path, drop) = ("/apis/a.io/v1/namespaces/a/machines/m/screen", ";drop=metadata.managedFields");
    for (accept, content_type, body) in [
        ("application/json", "application/json", &b"[ {\"disk\": 1} ]"[..]),
        ("image/png", "image/png", b"\x89PNG\r\n"),
        ("image/png,application/json", "image/png", b"\x89PNG\r\n"),
    ] {
        let mut cluster = Cluster::answering(&format!("content-type: {content_type}\r\n"), body).await;
        let proxy = Proxy::forwarding(&cluster.url, &[]).await;
        let response = proxy.get(path, &[("accept", &format!("{accept}{drop}"))]).await;
        assert_eq!((response.status().as_u16(), &response.body()[..]), (200, body), "{accept}");
        assert_eq!(response.headers()["content-type"], content_type);
        assert!(cluster.request().unwrap().contains(&format!("accept: {accept}")), "{accept}");

        assert_eq!(proxy.get(PODS, &[("accept", &format!("image/png{drop}"))]).await.status(), 406);
        assert_eq!(proxy.get(path, &[("accept", "application/json;omit=spec")]).await.status(), 406);
    }
}

#[tokio::test]
async fn an_exempt_client_gets_whole_lists_and_savings_are_counted_by_client() {
    let [whole, trimmed] = ["secrets.json", "secrets.omit.json"].map(recorded);
    let proxy =
        Proxy::forwarding(&Cluster::with_json(&whole).await.url, &["--trim-lists", "--no-trim-for=owner/"])
            .await;
    assert_eq!(proxy.get(PODS, &[("user-agent", "owner/2")]).await.body(), &whole);
    assert_eq!(proxy.get(PODS, &[("user-agent", "owner/2"), OMIT]).await.body(), &trimmed);
    for client in 0..60 {
        assert_eq!(
            proxy.get(PODS, &[("user-agent", &format!("tool{client}/1 (linux)"))]).await.body(),
            &trimmed
        );
    }
    for (client, lists) in [("owner", 1), ("tool48", 1), ("other", 11)] {
        let name = format!(r#"kubecodec_proxy_bytes_saved_total{{client="{client}",resource="pods"}}"#);
        assert_eq!(proxy.metric(&name).await, lists * (whole.len() - trimmed.len()), "{client}");
    }
}

#[tokio::test]
async fn what_needs_no_change_stays_compressed_as_it_was() {
    let whole = recorded("secrets.json");
    let proxy = Proxy::forwarding(&gzipping("application/json", &whole).await.url, &["--trim-lists"]).await;
    let response = proxy.get(PODS, &[("accept", "application/json;managedFields=v1"), GZIP]).await;
    assert_eq!(response.body(), &member(&whole));
}

#[tokio::test]
async fn a_list_may_compress_as_well_as_it_likes() {
    let items =
        vec![format!(r#"{{"metadata":{{"name":"a"}},"data":{{"a":"{}"}}}}"#, "a".repeat(1_000_000)); 18];
    let json = format!(r#"{{"kind":"ConfigMapList","apiVersion":"v1","items":[{}]}}"#, items.join(","));
    let (codec, asked) = (Codec::new(), Representation::new(Format::Protobuf));
    let chunks = codec.encoder(asked).list(&codec.read_list(json, Format::Json).unwrap()).unwrap();
    let body = chunks.map(Result::unwrap).collect::<Vec<_>>().concat();
    let proxy = Proxy::forwarding(&gzipping(PROTOBUF, &body).await.url, &["--trim-lists"]).await;
    assert!(proxy.get(PODS, &[("accept", PROTOBUF)]).await.body() == &body);
}

#[tokio::test]
async fn of_a_yaml_list_only_what_is_kept_is_held() {
    let item = format!("- metadata: {{name: a}}\n  spec: {{note: {}}}\n", "x".repeat(5000));
    let list = format!("apiVersion: v1\nitems:\n{}kind: PodList\n", item.repeat(20));
    let cluster = Cluster::answering("content-type: application/yaml\r\n", list.as_bytes()).await;
    let proxy =
        Proxy::forwarding(&cluster.url, &["--allow-filters", "--trim-lists", "--max-held-list=20Ki"]).await;
    let response = proxy.get(PODS, &[("accept", "application/yaml;omit=spec")]).await;
    let text = str::from_utf8(response.body()).unwrap();
    assert_eq!(response.status(), 200, "{text}");
    assert!(text.matches("name: a").count() == 20 && !text.contains("xxx"), "{text}");
}

#[tokio::test]
async fn a_watch_that_came_compressed_leaves_compressed() {
    let cluster = gzipping("application/json", &recorded("pods.watch.json")).await;
    let response =
        Proxy::forwarding(&cluster.url, &["--trim-lists"]).await.get("/api/v1/pods?watch=1", &[GZIP]).await;
    let mut events = Vec::new();
    flate2::read::MultiGzDecoder::new(&response.body()[..]).read_to_end(&mut events).unwrap();
    assert_eq!(
        (&response.headers()["content-encoding"], events),
        (&"gzip".parse().unwrap(), recorded("pods.watch.omit.json"))
    );
}

#[tokio::test]
async fn a_watch_over_websocket_is_trimmed() {
    let cluster = Secure::start().await;
    let proxy = cluster.proxy(&["--trim-lists"]).await;
    for media_type in ["application/json", PROTOBUF, "application/cbor"] {
        let mut messages = Vec::new();
        for modifier in ["", ";omit=metadata.managedFields", ";managedFields=v1"] {
            let mut request =
                format!("ws://{}/api/v1/pods?watch=1", proxy.address).into_client_request().unwrap();
            request.headers_mut().insert("accept", format!("{media_type}{modifier}").parse().unwrap());
            let stream = tokio::net::TcpStream::connect(&proxy.address).await.unwrap();
            let (mut socket, _) = tokio_tungstenite::client_async(request, stream).await.unwrap();
            messages.push(in_time(socket.next()).await.unwrap().unwrap());
        }
        assert_eq!(messages[0], messages[1], "{media_type}");
        let names_an_owner =
            |index: usize| messages[index].clone().into_data().windows(8).any(|word| word == b"FieldsV1");
        assert_eq!([0, 2].map(names_an_owner), [false, true], "{media_type}");
    }
}
