use std::io::Read;
use std::time::Duration;

use http::{Request, Response};
use kubecodec::encode::Cell;
use kubecodec::{Codec, Column, ColumnType, Columns, Format, ListMeta, Object, Resource, Shape, Status};
use serde_json::json;

use crate::support::*;

fn many(count: usize) -> Vec<Object> {
    (0..count).map(|index| config_map(&index.to_string(), json!({"text": "x".repeat(1000)}))).collect()
}

#[test]
fn each_layout_has_its_own_order_and_type_fields() {
    let page = || ListMeta::new("7").with_continue("next").with_remaining_item_count(2);
    let list = |resource, json: &'static str, meta| {
        text(
            reply(&resource, "/", "application/json", Shape::List)
                .list(meta, [Object::from_json(json).unwrap()]),
        )
    };
    assert_eq!(
        list(config_maps(), r#"{"apiVersion":"v1","data":{},"kind":"ConfigMap"}"#, page()).trim_end(),
        r#"{"kind":"ConfigMapList","apiVersion":"v1","metadata":{"resourceVersion":"7","continue":"next","remainingItemCount":2},"items":[{"data":{}}]}"#
    );
    assert_eq!(
        list(widgets(), "{}", ListMeta::new("7")).trim_end(),
        r#"{"apiVersion":"example.com/v1","items":[{"apiVersion":"example.com/v1","kind":"Widget"}],"kind":"WidgetList","metadata":{"continue":"","resourceVersion":"7"}}"#
    );
}

#[test]
fn a_list_is_written_32_to_64_kib_at_a_time_in_every_format() {
    let mut objects = many(200);
    objects.insert(100, config_map("large", json!({"text": "x".repeat(200_000)})));
    for format in Format::all() {
        let response = reply(&config_maps(), "/", format.media_type(), Shape::List)
            .list(ListMeta::new("7"), objects.clone());
        let chunks: Vec<_> = frames(&mut response.into_body()).0.into_iter().map(Result::unwrap).collect();
        assert!(chunks[..chunks.len() - 1].iter().all(|chunk| (32 << 10..=64 << 10).contains(&chunk.len())));
        assert_eq!(Codec::new().read_list(chunks.concat(), format).unwrap().items().len(), objects.len());
    }
}

#[test]
fn an_unknown_field_moves_on_to_the_next_format_or_is_named_in_a_406() {
    let object = Object::from_json(r#"{"kind":"ConfigMap","apiVersion":"v1","newer":1}"#).unwrap();
    let list = |accept: &str| {
        reply(&config_maps(), "/", accept, Shape::List).list(ListMeta::new("7"), [object.clone()])
    };
    assert_eq!(value(list(&format!("{PROTOBUF},application/json")))["items"][0]["newer"], 1);

    let refused = list(PROTOBUF);
    assert_eq!(refused.status(), 406);
    let status: serde_json::Value = Object::from_protobuf(bytes(refused)).unwrap().to_serde().unwrap();
    assert!(status["message"].as_str().unwrap().contains("items[0].newer"), "{status}");
}

#[test]
fn a_failure_in_mid_list_aborts_the_body() {
    let printer = |object: &Object| vec![Cell::from(1); if object.name().unwrap() == "150" { 2 } else { 1 }];
    let columns = Columns::from_printer([Column::new("Size", ColumnType::Integer)], printer);
    let resource = Resource::builder("", "v1", "ConfigMap").columns(columns).build();
    let table = reply(
        &resource,
        "/?includeObject=Object",
        "application/json;as=Table;g=meta.k8s.io;v=v1",
        Shape::List,
    );
    let (frames, _) = frames(&mut table.list(ListMeta::new("7"), many(200)).into_body());
    assert!(frames[0].is_ok());
    assert_eq!(frames.last().unwrap().as_ref().unwrap_err().path().as_deref(), Some("rows[150]"));
}

#[test]
fn gzip_starts_just_above_128_kib() {
    let request = Request::get("/").header("accept-encoding", "gzip").body(()).unwrap();
    let reply = config_maps().negotiate(&request, Shape::Object).unwrap();
    let bare = encode(&config_map("a", json!({"text": ""})), "application/json").len();
    let of_size = |size: usize| config_map("a", json!({"text": "x".repeat(size - bare)}));
    assert!(!reply.object(&of_size(131_072)).headers().contains_key("content-encoding"));

    let (large, mut inflated) = (of_size(131_073), Vec::new());
    let response = reply.object(&large);
    assert_eq!(
        [&response.headers()["content-encoding"], &response.headers()["vary"]],
        ["gzip", "Accept, Accept-Encoding"]
    );
    flate2::read::GzDecoder::new(&bytes(response)[..]).read_to_end(&mut inflated).unwrap();
    assert_eq!(inflated, encode(&large, "application/json"));
}

#[test]
fn an_unusable_accept_is_a_406_that_lists_what_is_offered() {
    let request = Request::get("/").header("accept", "text/html").body(()).unwrap();
    let response = Response::from(widgets().negotiate(&request, Shape::Object).unwrap_err());
    assert_eq!(response.status(), 406);
    let body = text(response);
    assert!(body.starts_with("{\n  \"kind\": \"Status\"") && body.ends_with('}'), "{body}");
    assert!(body.contains("application/yaml") && !body.contains("protobuf"), "{body}");
}

#[test]
fn an_error_skips_the_views_and_a_success_takes_the_chosen_format() {
    let reply = reply(
        &widgets(),
        "/",
        "application/json;as=Table;g=meta.k8s.io;v=v1,application/yaml",
        Shape::Object,
    );
    let busy = reply.status(Status::too_many_requests("later", Duration::from_secs(3)));
    assert_eq!([&busy.headers()["content-type"], &busy.headers()["retry-after"]], ["application/yaml", "3"]);
    assert_eq!(value(reply.status(Status::success("example.com", "widgets", "gear")))["status"], "Success");
}

#[test]
fn a_created_object_is_a_201_with_the_usual_headers() {
    let response =
        reply(&config_maps(), "/", &format!("application/json;{OMIT}"), Shape::Object).created(&many(1)[0]);
    assert_eq!(response.status(), 201);
    let headers = ["content-type", "cache-control", "vary"].map(|name| response.headers()[name].clone());
    assert_eq!(headers, ["application/json", "no-cache, private", "Accept"]);
    assert_eq!(value(response)["metadata"], json!({"name": "0", "resourceVersion": "7"}));
}
