//! The cache, in front of a cluster that can be frozen, cut off and replaced.

mod answers;
mod faults;
mod freshness;
mod upstream;

use bytes::Bytes;
use http::Response;
use http_body_util::BodyExt;
use hyper::body::Incoming;
use serde_json::{Value, json};
use upstream::Upstream;

use crate::support::{Proxy, in_time, until};

const MAPS: &str = "/api/v1/namespaces/default/configmaps";
const CRDS: &str = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";
const GEARS: &str = "/apis/example.com/v1/namespaces/default/gears";
const PROTOBUF: &str = "application/vnd.kubernetes.protobuf";
const TABLE: &str = "application/json;as=Table;g=meta.k8s.io;v=v1";

impl Upstream {
    async fn proxy(&self, resources: &str, flags: &[&str]) -> Proxy {
        Proxy::lending(&self.url, &[&["--cache", resources], flags].concat()).await.ready().await
    }

    /// Gives the revision of the write.
    async fn add_map(&self, name: &str) -> u64 {
        self.write("POST", MAPS, json!({"metadata": {"name": name}, "data": {"a": "b"}})).await
    }

    /// Moves the cluster's revision on, with no event for a cache of another resource.
    async fn write_elsewhere(&self) -> u64 {
        let secret = json!({"metadata": {"generateName": "noise-"}});
        self.write("POST", "/api/v1/namespaces/default/secrets", secret).await
    }

    async fn add_gear(&self, name: &str, hue: &str) -> u64 {
        let gear = json!({"apiVersion": "example.com/v1", "kind": "Gear", "metadata": {"name": name}, "spec": {"hue": hue}});
        self.write("POST", GEARS, gear).await
    }

    async fn define_gears(&self) {
        self.write("POST", CRDS, gears(json!({"type": "integer"}))).await;
        until(async || self.get(GEARS, "*/*").await.status() == 200).await;
    }
}

/// `teeth` is the schema of that field.
fn gears(teeth: Value) -> Value {
    let spec = json!({"type": "object", "properties": {"hue": {"type": "string"}, "teeth": teeth}});
    let schema = json!({"openAPIV3Schema": {"type": "object", "properties": {"spec": spec}}});
    let versions = json!([
        {
            "name": "v1", "served": true, "storage": true, "deprecated": true, "schema": schema,
            "selectableFields": [{"jsonPath": ".spec.hue"}],
            "additionalPrinterColumns": [{"name": "Hue", "type": "string", "jsonPath": ".spec.hue"}],
        },
        {"name": "v1beta1", "served": true, "storage": false, "schema": schema},
    ]);
    let names = json!({"plural": "gears", "kind": "Gear", "listKind": "Gearbox"});
    json!({
        "metadata": {"name": "gears.example.com"},
        "spec": {"group": "example.com", "scope": "Namespaced", "names": names, "versions": versions},
    })
}

impl Proxy {
    /// The sum of a counter of the cache, over the series that have `label`.
    async fn cache_count(&self, name: &str, label: &str) -> usize {
        let text = String::from_utf8(self.get("/kubecodec/metrics", &[]).await.body().to_vec()).unwrap();
        let name = format!("kubecodec_proxy_cache_{name}{{");
        let series = text.lines().filter(|line| line.starts_with(&name) && line.contains(label));
        series.map(|line| line.rsplit(' ').next().unwrap().parse::<usize>().unwrap()).sum()
    }

    async fn hits(&self) -> usize {
        self.cache_count("hits_total", "").await
    }

    async fn passed(&self, reason: &str) -> usize {
        self.cache_count("passed_total", &format!("reason=\"{reason}\"")).await
    }

    /// Asks until the cache answers, since on a loaded machine a request may pass on.
    async fn cached(&self, path: &str, headers: &[(&str, &str)]) -> Response<Bytes> {
        let (head, body) = self.open_cached(path, headers).await.into_parts();
        Response::from_parts(head, in_time(body.collect()).await.unwrap().to_bytes())
    }

    async fn open_cached(&self, path: &str, headers: &[(&str, &str)]) -> Response<Incoming> {
        let mut response = None;
        until(async || {
            let before = self.hits().await;
            response = Some(self.open("GET", path, headers, "").await);
            self.hits().await > before
        })
        .await;
        response.unwrap()
    }

    async fn cached_list(&self, path: &str) -> Value {
        parsed(&self.cached(path, &[]).await)
    }

    async fn cached_watch(&self, path: &str, query: &str) -> Watch {
        Watch::new(self.open_cached(&format!("{path}?watch=true&{query}"), &[]).await)
    }
}

struct Watch {
    body: Incoming,
    unread: Vec<u8>,
}

impl Watch {
    fn new(response: Response<Incoming>) -> Self {
        assert_eq!(response.status(), 200);
        Self { body: response.into_body(), unread: Vec::new() }
    }

    async fn next(&mut self) -> Option<Value> {
        loop {
            if let Some(end) = self.unread.iter().position(|&byte| byte == b'\n') {
                return Some(serde_json::from_slice(&Vec::from_iter(self.unread.drain(..=end))).unwrap());
            }
            self.unread.extend(in_time(self.body.frame()).await?.unwrap().into_data().unwrap());
        }
    }

    /// Each as its type, and its name or its error code.
    async fn expect(&mut self, events: &[&str]) {
        for expected in events {
            let event = self.next().await.expect(expected);
            let code = event["object"]["code"].as_u64().map(|code| code.to_string());
            let name = code.as_deref().or(event["object"]["metadata"]["name"].as_str()).unwrap_or_default();
            assert_eq!(format!("{} {name}", event["type"].as_str().unwrap()).trim_end(), *expected);
        }
    }
}

fn parsed(response: &Response<Bytes>) -> Value {
    serde_json::from_slice(response.body()).unwrap()
}

fn names(list: &Value) -> Vec<&str> {
    list["items"].as_array().unwrap().iter().map(|item| item["metadata"]["name"].as_str().unwrap()).collect()
}

fn revision(value: &Value) -> u64 {
    value["metadata"]["resourceVersion"].as_str().unwrap().parse().unwrap()
}
