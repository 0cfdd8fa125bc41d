//! How OpenAPI is served, and how it and discovery follow changes.

use std::io::Read;

use bytes::Bytes;
use http::{Request, Response};
use http_body_util::BodyExt;
use kubecodec::endpoint::OpenApi;
use kubecodec::{Discovery, Resource, Verb};
use serde_json::{Value, json};

use crate::support::{config_maps, value, widgets};

const WIDGETS: &str = "/openapi/v3/apis/example.com/v1";

async fn ask(openapi: &OpenApi, request: http::request::Builder) -> Option<Response<Bytes>> {
    let (head, body) = openapi.respond(&request.body(()).unwrap()).await?.into_parts();
    Some(Response::from_parts(head, body.collect().await.unwrap().to_bytes()))
}

async fn get(openapi: &OpenApi, uri: &str) -> Response<Bytes> {
    ask(openapi, Request::get(uri)).await.unwrap()
}

async fn url(openapi: &OpenApi, path: &str) -> Option<String> {
    let index: Value = serde_json::from_slice(get(openapi, "/openapi/v3").await.body()).unwrap();
    index["paths"][path]["serverRelativeURL"].as_str().map(str::to_owned)
}

#[tokio::test]
async fn a_hash_makes_a_document_immutable_and_a_stale_one_redirects() {
    let openapi = OpenApi::new([widgets()]);
    let url = url(&openapi, "apis/example.com/v1").await.unwrap();
    let (hashed, bare) = (get(&openapi, &url).await, get(&openapi, WIDGETS).await);
    assert_eq!(hashed.headers()["etag"], format!("\"{}\"", url.split_once("?hash=").unwrap().1));
    assert_eq!(hashed.headers()["cache-control"], "public, immutable");
    assert!(hashed.headers()["expires"].to_str().unwrap().ends_with(" GMT"));
    assert_eq!(bare.headers()["cache-control"], "no-cache, private");
    assert_eq!(bare.body(), hashed.body());

    let stale = get(&openapi, &format!("{WIDGETS}?hash=00")).await;
    assert_eq!((stale.status().as_u16(), stale.headers()["location"].to_str().unwrap()), (301, &*url));
    for path in ["/openapi/v2", "/openapi/v3", WIDGETS] {
        let etag = get(&openapi, path).await.headers()["etag"].clone();
        let held = ask(&openapi, Request::get(path).header("if-none-match", etag)).await.unwrap();
        assert_eq!((held.status().as_u16(), held.body().len()), (304, 0), "{path}");
    }
}

#[tokio::test]
async fn v2_is_negotiated_and_compressed() {
    const PROTOBUF: &str = "application/com.github.proto-openapi.spec.v2.v1.0+protobuf";
    let core = Resource::all_builtin("1.34".parse().unwrap()).map(|builder| builder.build());
    let openapi = OpenApi::new(core.filter(|resource| resource.group().is_empty()));
    for (accept, chosen) in [
        ("*/*", "application/json"),
        ("application/com.github.proto-openapi.spec.v2@v1.0+protobuf", PROTOBUF),
        (&format!("*/*, {PROTOBUF}"), PROTOBUF),
        (&format!("{PROTOBUF};q=0.5, text/html, Application/JSON"), "application/json"),
    ] {
        let answer = ask(&openapi, Request::get("/openapi/v2").header("accept", accept)).await.unwrap();
        assert_eq!(answer.headers()["content-type"], chosen, "{accept}");
        assert_eq!(answer.body().starts_with(b"{"), chosen != PROTOBUF, "{accept}");
    }
    let path = "/openapi/v3/api/v1";
    let compressed = ask(&openapi, Request::get(path).header("accept-encoding", "gzip")).await.unwrap();
    let mut plain = Vec::new();
    flate2::read::GzDecoder::new(&compressed.body()[..]).read_to_end(&mut plain).unwrap();
    assert_eq!(compressed.headers()["content-encoding"], "gzip");
    assert!(plain == get(&openapi, path).await.into_body());
}

#[tokio::test]
async fn other_requests_are_refused_or_left_alone() {
    let openapi = OpenApi::new([widgets()]);
    let status = async |request| ask(&openapi, request).await.map(|answer| answer.status().as_u16());
    assert_eq!(status(Request::head(WIDGETS)).await, Some(200));
    assert_eq!(status(Request::post("/openapi/v2")).await, Some(405));
    assert_eq!(status(Request::get(WIDGETS).header("accept", "application/yaml")).await, Some(406));
    for path in
        ["", "/", "/v1", "/v3/api/v1", "/v3/apis//v1", "/v3/apis/example.com", "/v3/apis/example.com/v2"]
    {
        assert_eq!(status(Request::get(format!("/openapi{path}"))).await, None, "{path}");
    }
}

#[tokio::test]
async fn documents_follow_the_resources() {
    let openapi = OpenApi::new([config_maps()]);
    let (core, v2) = (url(&openapi, "api/v1").await, get(&openapi, "/openapi/v2").await);

    openapi.clone().insert(widgets());
    let first = url(&openapi, "apis/example.com/v1").await.unwrap();
    let grown = get(&openapi, "/openapi/v2").await;
    assert_ne!(grown.headers()["etag"], v2.headers()["etag"]);
    assert!(String::from_utf8_lossy(grown.body()).contains("com.example.v1.Widget"));
    assert!(String::from_utf8_lossy(get(&openapi, &first).await.body()).contains("\"patch\""));

    openapi.insert(Resource::builder("example.com", "v1", "Widget").verbs([Verb::Get]).build());
    assert_eq!(get(&openapi, &first).await.status(), 301);
    assert!(!String::from_utf8_lossy(get(&openapi, WIDGETS).await.body()).contains("\"patch\""));

    assert!(openapi.remove("example.com", "v1", "widgets").is_some());
    assert!(ask(&openapi, Request::get(WIDGETS)).await.is_none());
    assert_eq!(url(&openapi, "api/v1").await, core);
    assert_eq!(get(&openapi, "/openapi/v2").await.headers()["etag"], v2.headers()["etag"]);
}

#[test]
fn discovery_follows_the_resources() {
    let discovery = Discovery::new([widgets()]);
    let get = |path: &str| discovery.respond(&Request::get(path).body(()).unwrap()).map(value);
    let preferred = || {
        let groups = get("/apis").unwrap()["groups"].as_array().unwrap().clone();
        Value::from_iter(groups.iter().map(|group| group["preferredVersion"]["groupVersion"].clone()))
    };
    assert_eq!((get("/api"), get("/apis/example.com/v2")), (None, None));

    discovery.clone().insert(Resource::builder("a.example", "v1", "Gear").build());
    discovery.insert(Resource::builder("example.com", "v2", "Widget").build());
    discovery.insert(config_maps());
    assert_eq!(preferred(), json!(["example.com/v2", "a.example/v1"]));
    assert_eq!(get("/apis/example.com/v2").unwrap()["resources"][0]["name"], "widgets");
    assert_eq!(get("/api").unwrap()["versions"], json!(["v1"]));

    for (group, version, plural) in [("example.com", "v2", "widgets"), ("a.example", "v1", "gears")] {
        assert!(discovery.remove(group, version, plural).is_some());
        assert!(discovery.remove(group, version, plural).is_none());
    }
    assert_eq!(preferred(), json!(["example.com/v1"]));
    assert_eq!((get("/apis/a.example"), get("/apis/example.com/v2")), (None, None));
}

#[tokio::test]
async fn a_hash_follows_the_content_of_the_built_in_schema() {
    use kubecodec::schema::{FieldSpec, Schema};

    let etag = async |schema| {
        let pods =
            Resource::builtin("", "v1", "pods").unwrap().codec(kubecodec::Codec::new().with_schema(schema));
        get(&OpenApi::new([pods.build()]), "/openapi/v3").await.headers()["etag"].clone()
    };
    let builtin = etag(Schema::builtin()).await;
    assert_eq!(etag(Schema::builder().build().unwrap()).await, builtin);
    let newer = Schema::builder().fields("core.v1.PodSpec", [FieldSpec::new(99, "newer", "string")]);
    assert_ne!(etag(newer.build().unwrap()).await, builtin);
}
