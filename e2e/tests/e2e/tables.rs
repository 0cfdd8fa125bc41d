//! Tables from a CRD's printer columns equal kube-apiserver's, descriptions aside.

use futures_util::future::join_all;
use futures_util::stream;
use kubecodec::{Codec, Columns, Format, ListMeta, Resource, Shape};
use kubecodec_e2e::Raw;

use crate::compare::{assert_same, collect, events, request, value};
use crate::fixtures::{self, GROUP, NAMESPACE};

const JSON: &str = "application/json";

/// The resource, with the columns that the server stores, and the path of its objects.
async fn gauges() -> (Raw, Resource, String) {
    let cluster = fixtures::populated().await;
    let raw = cluster.raw();
    let definition = raw
        .get(&format!("/apis/apiextensions.k8s.io/v1/customresourcedefinitions/gauges.{GROUP}"), JSON)
        .await;
    let columns = &value(definition.body(), Format::Json)["spec"]["versions"][0]["additionalPrinterColumns"];
    for column_type in ["string", "integer", "number", "boolean", "date"] {
        assert!(columns.as_array().unwrap().iter().any(|column| column["type"] == column_type));
    }
    let columns = Columns::from_printer_columns(columns.to_string().as_bytes()).unwrap();
    let resource = Resource::builder(GROUP, "v1", "Gauge").columns(columns).build();
    (raw, resource, format!("/apis/{GROUP}/v1/namespaces/{NAMESPACE}/gauges"))
}

/// Accept and a query, for each version and each `includeObject`.
fn variants(formats: &[Format]) -> Vec<(String, &'static str)> {
    let mut variants = Vec::new();
    for format in formats {
        for version in ["v1", "v1beta1"] {
            let accept = format!("{};as=Table;g=meta.k8s.io;v={version}", format.media_type());
            let queries = ["", "includeObject=Metadata", "includeObject=Object", "includeObject=None"];
            variants.extend(queries.map(|query| (accept.clone(), query)));
        }
    }
    variants
}

#[tokio::test]
async fn lists() {
    let (raw, resource, path) = gauges().await;
    for (selector, is_empty) in [("", false), ("labelSelector=absent", true)] {
        let plain = raw.get(&format!("{path}?{selector}"), JSON).await.into_body();
        let list = Codec::new().read_list(plain, Format::Json).unwrap();
        assert_eq!(list.items().is_empty(), is_empty);
        for (accept, query) in variants(&[Format::Json, Format::Yaml]) {
            let path = format!("{path}?{selector}&{query}");
            let theirs = raw.get(&path, &accept).await;
            let table = value(theirs.body(), Format::Yaml);
            let meta = ListMeta::new(table["metadata"]["resourceVersion"].as_str().unwrap());
            let reply = resource.negotiate(&request(&path, &accept), Shape::List).unwrap();
            let ours = collect(reply.list(meta, list.items().to_vec())).await;
            assert_same(&ours, &theirs, &format!("{path} as {accept}"));
        }
    }
}

#[tokio::test]
async fn gets() {
    let (raw, resource, path) = gauges().await;
    let list = Codec::new().read_list(raw.get(&path, JSON).await.into_body(), Format::Json).unwrap();
    assert!(!list.items().is_empty());
    for object in list.items() {
        for (accept, query) in variants(&[Format::Json, Format::Yaml]) {
            let path = format!("{path}/{}?{query}", object.name().unwrap());
            let reply = resource.negotiate(&request(&path, &accept), Shape::Object).unwrap();
            let ours = collect(reply.object(object)).await;
            assert_same(&ours, &raw.get(&path, &accept).await, &format!("{path} as {accept}"));
        }
    }
}

#[tokio::test]
async fn watches() {
    let (raw, resource, path) = gauges().await;
    let path = format!("{path}?watch=true&timeoutSeconds=2");
    let added = events(raw.get(&path, JSON).await.body(), Format::Json);
    assert!(added.len() > 1, "only the first event has the columns");
    join_all(variants(&[Format::Json]).into_iter().map(async |(accept, query)| {
        let path = format!("{path}&{query}");
        let reply = resource.negotiate(&request(&path, &accept), Shape::Watch).unwrap();
        let ours = collect(reply.watch(stream::iter(added.clone()))).await;
        assert_same(&ours, &raw.get(&path, &accept).await, &format!("{path} as {accept}"));
    }))
    .await;
}
