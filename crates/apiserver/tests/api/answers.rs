//! A write is refused before it is made, or else acknowledged.

use http::Request;
use http_body_util::BodyExt;
use kubecodec::endpoint::CustomResourceDefinition;
use kubecodec::{AllowedFilters, Status};
use kubecodec_apiserver::Kind;
use kubecodec_apiserver::storage::Memory;
use serde_json::{Value, json};

use crate::support::*;

async fn send(client: &Client, method: &str, path: &str, accept: &str, body: &str) -> (u16, Value) {
    let media_type = if method == "PATCH" { MERGE } else { "application/json" };
    let request = Request::builder().method(method).uri(format!("{GEARS}{path}"));
    let request = request.header("accept", accept).header("content-type", media_type);
    let (head, body) = client.0.respond(request.body(body.to_owned()).unwrap()).await.into_parts();
    let body = body.collect().await.unwrap().to_bytes();
    (head.status.as_u16(), serde_json::from_slice(&body).unwrap_or_default())
}

#[tokio::test]
async fn a_scale_has_the_filters_of_its_parent() {
    let definition = CustomResourceDefinition::from_serde(&definition(&["v1"])).unwrap();
    for (filters, code, teeth) in
        [(AllowedFilters::any(), 200, 9), (AllowedFilters::managed_fields(), 406, 8)]
    {
        let kind = Kind::from_definition(&definition, |version| version.filters(filters.clone())).unwrap();
        let client = Client::over(Memory::new(), kind);
        client.create("a").await;
        let (got, scale) =
            send(&client, "PATCH", "/a/scale", "application/json;keep=spec", r#"{"spec":{"replicas":9}}"#)
                .await;
        assert_eq!((got, &client.get("/a").await["spec"]["teeth"]), (code, &json!(teeth)), "{scale}");
        assert!(code != 200 || (scale["spec"]["replicas"] == 9 && scale["status"].is_null()), "{scale}");
    }
}

#[tokio::test]
async fn a_write_that_was_made_is_acknowledged_even_if_it_cannot_be_shown() {
    let unconvertible =
        Kind::from_crd(&definition(&["v1", "v2"])).unwrap().convert(|_, _| Err(Status::internal("no")));
    let client = Client::over(Memory::new(), unconvertible);
    client.create("a").await;
    assert_eq!(client.delete(&format!("{V2}/a")).await["status"], "Success");

    let offer = kubecodec::Offer::new();
    let client = Client::over(
        Memory::new(),
        Kind::new(kubecodec::Resource::builder("example.com", "v1", "Gear").offer(offer)),
    );
    let (code, answer) =
        send(&client, "POST", "", "application/vnd.kubernetes.protobuf", &gear("a").to_string()).await;
    assert_eq!((code, answer), (201, client.get("/a").await));
}

#[tokio::test]
async fn a_delete_takes_null_for_its_options_and_no_shard() {
    let client = Client::new();
    client.create("a").await;
    client.expect(400, "DELETE", "?shardSelector=half", &Value::Null).await;
    assert_eq!(send(&client, "DELETE", "/a?dryRun=All", "*/*", "null").await.0, 200);
    client.get("/a").await;
    assert_eq!(send(&client, "DELETE", "/a", "*/*", "null\n").await.0, 200);
    client.fail(404, "/a").await;
}

#[tokio::test]
async fn a_write_that_cannot_be_converted_back_is_acknowledged() {
    let one_way = Kind::from_crd(&definition(&["v1", "v2"])).unwrap().convert(|gear, api_version| {
        if api_version.ends_with("v1") { Ok(gear) } else { Err(Status::internal("no")) }
    });
    let client = Client::over(Memory::new(), one_way);
    let created = client.expect(201, "POST", V2, &json!({"metadata": {"name": "a"}})).await;
    assert_eq!(version(&created), version(&client.get("/a").await));
}
