mod newer;
mod resources;

use std::convert::Infallible;
use std::sync::mpsc;

use bytes::Bytes;
use http::{Method, Request, Response, StatusCode};
use http_body_util::{BodyExt, Full};
use serde_json::{Value, json};
use tower::{Layer, ServiceExt};

use kubecodec_negotiation::{AllowedFilters, Format, Representation};

use super::*;
use crate::codec::Codec;
use crate::object::Object;
use crate::stream::TransformedBody;
use crate::stream::testing::{collected, recorded, run, whole};

const JSON: &str = "application/json";
const PROTOBUF: &str = "application/vnd.kubernetes.protobuf";
const TABLE: &str = "application/json;as=Table;g=meta.k8s.io;v=v1";
const CONFIG_MAPS: &str = "/api/v1/namespaces/a/configmaps";

fn request(method: Method, path: &str, headers: &[(&str, &str)], body: Bytes) -> Request<Full<Bytes>> {
    let builder = Request::builder().method(method).uri(path);
    headers
        .iter()
        .fold(builder, |builder, &(name, value)| builder.header(name, value))
        .body(body.into())
        .unwrap()
}

/// The response, and the request as the service saw it, if it did.
fn exchange(
    layer: &CodecLayer,
    request: Request<Full<Bytes>>,
    (code, answer): (u16, Bytes),
) -> (Response<Bytes>, Option<Request<Bytes>>) {
    let (sender, seen) = mpsc::channel();
    let service = tower::service_fn(move |request: Request<TransformedBody>| {
        sender.send(request.map(|body| run(body.collect()).unwrap().to_bytes())).unwrap();
        let mut response = whole(JSON, answer.clone());
        *response.status_mut() = StatusCode::from_u16(code).unwrap();
        std::future::ready(Ok::<_, Infallible>(response))
    });
    (collected(run(layer.layer(service).oneshot(request)).unwrap()).unwrap(), seen.try_recv().ok())
}

fn get(path: &str, accept: &str, answer: Bytes) -> (Response<Bytes>, Option<Request<Bytes>>) {
    exchange(
        &CodecLayer::new(),
        request(Method::GET, path, &[("accept", accept)], Bytes::new()),
        (200, answer),
    )
}

fn parsed(bytes: &[u8]) -> Value {
    serde_json::from_slice(bytes).unwrap()
}

#[test]
fn json_becomes_what_kube_apiserver_would_send() {
    let metadata_list = format!("{PROTOBUF};as=PartialObjectMetadataList;g=meta.k8s.io;v=v1");
    for (path, accept, sent, expected) in [
        ("/api/v1/pods/p", "application/yaml;omit=metadata.managedFields", "pod.json", "pod.omit.yaml"),
        ("/api/v1/secrets", PROTOBUF, "secrets.json", "secrets.pb"),
        ("/api/v1/pods?watch=1", PROTOBUF, "pods.watch.json", "pods.watch.pb"),
        ("/apis/a.io/v1/bags", &metadata_list, "custom-bags.json", "custom-bags.meta-v1.pb"),
    ] {
        let (response, seen) = get(path, accept, recorded(sent));
        assert_eq!(response.body(), &recorded(expected), "{expected}");
        assert_eq!(seen.unwrap().headers()["accept"], JSON);
        assert_eq!(response.headers()["vary"], "Accept");
    }
}

#[test]
fn the_service_keeps_its_own_tables_and_otherwise_gets_one() {
    let (own, seen) = get(
        "/api/v1/secrets",
        &format!("{TABLE};omit=metadata.managedFields"),
        recorded("secrets.table.json"),
    );
    assert_eq!(own.body(), &recorded("secrets.table.omit.json"));
    assert_eq!(seen.unwrap().headers()["accept"], format!("{TABLE},{JSON}"));
    let (made, _) = get("/api/v1/secrets", TABLE, recorded("secrets.json"));
    let before_age = |table: &Bytes| parsed(table)["rows"][0]["cells"].as_array().unwrap()[..3].to_vec();
    assert_eq!(before_age(made.body()), before_age(own.body()));
}

#[test]
fn what_cannot_be_answered_never_reaches_the_service() {
    for (path, accept) in [
        ("/apis/a.io/v1/bags", PROTOBUF),
        ("/api/v1/widgets?watch=1", PROTOBUF),
        ("/api/v1/pods", "text/html"),
        ("/api/v1/pods", "application/json;omit=status"),
    ] {
        let (response, seen) = get(path, accept, Bytes::new());
        assert_eq!((response.status().as_u16(), seen.is_some()), (406, false), "{path} {accept}");
    }
    let asked =
        request(Method::GET, "/api/v1/pods/p", &[("accept", "application/json;omit=status")], Bytes::new());
    let layer = CodecLayer::new().with_filters(AllowedFilters::any());
    let (response, _) = exchange(&layer, asked, (200, recorded("pod.json")));
    assert!(Object::from_json(response.into_body()).unwrap().is_partial());
}

#[test]
fn what_has_no_protobuf_form_goes_out_in_the_next_format() {
    let newer = json!({"kind": "PodList", "apiVersion": "v1", "items": [{"spec": {"novel": 1}}]});
    for (path, sent) in
        [("/apis/a.io/v1/bags", recorded("custom-bags.json")), ("/api/v1/pods", newer.to_string().into())]
    {
        let (response, _) = get(path, &format!("{PROTOBUF},{JSON}"), sent.clone());
        assert_eq!(response.headers()["content-type"], JSON);
        assert_eq!(parsed(response.body()), parsed(&sent));
        assert_eq!(get(path, PROTOBUF, sent).0.status(), 406);
    }
}

#[test]
fn errors_take_the_negotiated_format() {
    let asked = request(Method::GET, "/api/v1/pods/p", &[("accept", PROTOBUF)], Bytes::new());
    let (response, _) = exchange(&CodecLayer::new(), asked, (404, recorded("status-not-found.json")));
    assert_eq!((response.status().as_u16(), response.body()), (404, &recorded("status-not-found.pb")));
    assert_eq!(response.headers()["content-type"], PROTOBUF);
}

#[test]
fn other_paths_and_streams_are_untouched() {
    for path in
        ["/apis", "/openapi/v2", "/api/v1/pods/p/log", "/api/v1/pods/p/proxy/a", "/apis/a.io/v1/vms/v/screen"]
    {
        let (response, seen) = get(path, "image/png", "anything".into());
        assert_eq!(
            (response.body(), &seen.unwrap().headers()["accept"]),
            (&"anything".into(), &"image/png".parse().unwrap())
        );
    }
}

#[test]
fn bodies_reach_the_service_as_json() {
    let expected = parsed(&recorded("configmap.omit.json"));
    for (method, content_type, name, seen_type) in [
        (Method::POST, PROTOBUF, "configmap.omit.pb", JSON),
        (Method::POST, "application/yaml", "configmap.omit.yaml", JSON),
        (Method::POST, "application/cbor", "configmap.omit.cbor", JSON),
        (Method::POST, "", "configmap.omit.json", JSON),
        (
            Method::PATCH,
            "application/apply-patch+cbor",
            "configmap.omit.cbor",
            "application/apply-patch+yaml",
        ),
    ] {
        let write = request(
            method,
            "/api/v1/configmaps?fieldManager=me",
            &[("content-type", content_type)],
            recorded(name),
        );
        let seen = exchange(&CodecLayer::new(), write, (201, "{}".into())).1.unwrap();
        assert_eq!(parsed(seen.body()), expected, "{name}");
        assert_eq!(seen.headers()["content-type"], seen_type);
        assert_eq!(seen.headers()["content-length"], seen.body().len().to_string());
    }
}

#[test]
fn delete_options_in_any_groups_version_become_json() {
    let options = json!({"kind": "DeleteOptions", "apiVersion": "apps/v1", "propagationPolicy": "Orphan"});
    let object = Object::from_json(options.to_string()).unwrap();
    let body = Codec::new().encoder(Representation::new(Format::Protobuf)).object(&object).unwrap();
    let delete = request(Method::DELETE, "/apis/apps/v1/deployments/d", &[("content-type", PROTOBUF)], body);
    assert_eq!(parsed(exchange(&CodecLayer::new(), delete, (200, "{}".into())).1.unwrap().body()), options);
}

#[test]
fn bad_bodies_never_reach_the_service() {
    let guarded = json!({"metadata": {"annotations": {Object::WRITE_GUARD: "true"}}}).to_string();
    for (content_type, body, code) in
        [(PROTOBUF, "k8s", 400), (JSON, &guarded, 422), ("application/yaml", &guarded, 422)]
    {
        let write =
            request(Method::POST, CONFIG_MAPS, &[("content-type", content_type)], body.to_owned().into());
        let (response, seen) = exchange(&CodecLayer::new(), write, (201, Bytes::new()));
        assert_eq!((response.status().as_u16(), seen.is_some()), (code, false), "{content_type}");
    }
}

macro_rules! works_with {
    ($name:ident, $axum:ident) => {
        #[tokio::test]
        async fn $name() {
            let echo = async |$axum::Json(object): $axum::Json<Value>| $axum::Json(object);
            let app =
                $axum::Router::new().route(CONFIG_MAPS, $axum::routing::post(echo)).layer(CodecLayer::new());
            let headers = [("content-type", PROTOBUF), ("accept", "application/yaml")];
            let response =
                app.oneshot(request(Method::POST, CONFIG_MAPS, &headers, recorded("configmap.pb")));
            let body = response.await.unwrap().into_body().collect().await.unwrap().to_bytes();
            assert_eq!(body, recorded("configmap.yaml"));
        }
    };
}

works_with!(works_with_axum_0_8, axum);
works_with!(works_with_axum_0_7, axum07);
