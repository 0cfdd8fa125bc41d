//! What is trimmed, and what passes.

use std::io::Write;

use crate::support::{Cluster, OMIT, PODS, Proxy, recorded};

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
    let member = |bytes: &[u8]| {
        let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
        encoder.write_all(bytes).unwrap();
        encoder.finish().unwrap()
    };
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
