//! Pruning, defaults and validation of custom objects.

use http::Method;
use kubecodec::{Object, Resource};
use kubecodec_e2e::{Cluster, eventually, project_path};
use serde_json::{Value, json};

use super::{Answer, Differences, JSON, Servers};
use crate::random::Random;

const GROUP: &str = "schemas.example.com";
const DEFINITIONS: &str = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";

/// A kind whose `v1` has the schema under test, and whose `v0` stores anything.
pub(super) struct Kind {
    pub servers: Servers,
    name: String,
    _namespace: kubecodec_e2e::Namespace,
    collection: String,
}

fn definition(name: &str, schema: &Value) -> Value {
    let open = json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true});
    let scale = json!({"specReplicasPath": ".spec.replicas", "statusReplicasPath": ".status.replicas"});
    json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": format!("{name}s.{GROUP}")},
        "spec": {"group": GROUP, "scope": "Namespaced", "names": {"kind": name, "plural": format!("{name}s")}, "versions": [
            {"name": "v0", "served": true, "storage": true, "schema": {"openAPIV3Schema": open}},
            {
                "name": "v1", "served": true, "storage": false, "schema": {"openAPIV3Schema": schema},
                "subresources": {"status": {}, "scale": scale},
            },
        ]},
    })
}

pub(super) async fn define(cluster: &Cluster, name: &str, schema: &Value) -> Kind {
    let (crd, namespace) = (definition(name, schema), cluster.namespace(name).await);
    let kubectl = cluster.kubectl();
    kubectl
        .run_with_stdin(&["apply", "--server-side", "--validate=false", "--filename=-"], &crd.to_string())
        .await;
    let collection = format!("/apis/{GROUP}/v1/namespaces/{}/{name}s", namespace.name());
    eventually("the custom kind", async || kubectl.try_run(&["get", "--raw", &collection]).await).await;
    let servers = Servers { real: cluster.raw(), ours: Resource::from_crd(&crd).unwrap().remove(1) };
    Kind { servers, name: name.to_owned(), _namespace: namespace, collection }
}

impl Kind {
    pub(super) fn path(&self, name: &str) -> String {
        format!("{}/{name}", self.collection)
    }

    fn object(&self, version: &str, name: &str, mut content: Value) -> Value {
        content["apiVersion"] = format!("{GROUP}/{version}").into();
        content["kind"] = self.name.as_str().into();
        content["metadata"] = json!({"name": name});
        content
    }

    /// Stores `content`, valid or not, and reads it back in `v1`.
    pub(super) async fn create(&self, name: &str, content: Value) -> Object {
        self.servers
            .create(&self.collection.replace("/v1/", "/v0/"), &self.object("v0", name, content))
            .await;
        Object::from_json(self.servers.real.get(&self.path(name), JSON).await.into_body()).unwrap()
    }

    async fn try_create(&self, spec: Value, validation: &str) -> [Answer; 2] {
        let object = self.object("v1", "new", json!({"spec": spec}));
        let path = format!("{}?fieldValidation={validation}", self.collection);
        self.servers.ask(Method::POST, &path, None, JSON, &object).await
    }
}

fn cases() -> Value {
    serde_json::from_slice(&std::fs::read(project_path("e2e/fixtures/schemas.json")).unwrap()).unwrap()
}

fn object_of(properties: Value) -> Value {
    json!({"type": "object", "properties": properties})
}

fn elements(list: &Value) -> &[Value] {
    list.as_array().unwrap()
}

#[tokio::test]
async fn every_value_gets_the_same_causes_from_every_schema() {
    let (cluster, cases) = (Cluster::connect().await, cases());
    let strings = |keyword: &'static str, list| {
        elements(list).iter().map(move |text| json!({"type": "string", keyword: text}))
    };
    let schemas = (elements(&cases["schemas"]).iter().cloned())
        .chain(strings("format", &cases["formats"]))
        .chain(strings("pattern", &cases["patterns"]));
    let properties: Value =
        schemas.enumerate().map(|(index, schema)| (format!("p{index}"), schema)).collect();
    let kind = define(&cluster, "value", &object_of(json!({"spec": object_of(properties.clone())}))).await;
    let mut differences = Differences::default();
    for value in elements(&cases["values"]) {
        let spec: Value = properties.as_object().unwrap().keys().map(|name| (name, value.clone())).collect();
        let answers = kind.try_create(spec.clone(), "Ignore").await;
        // What is left once the faults are gone shows the pruning and the defaults.
        let faults = answers[0].causes.iter().map(|[_, field, message]| format!("{field} {message}"));
        let faults: Vec<_> = faults.collect();
        let is_faulty = |name: &str| {
            faults
                .iter()
                .flat_map(|fault| fault.split(|next: char| !next.is_alphanumeric()))
                .any(|word| word == name)
        };
        let valid: Vec<_> = spec.as_object().unwrap().keys().filter(|name| !is_faulty(name)).collect();
        differences.note(value, answers);
        // A few at a time where there can be warnings, since those stop at two dozen.
        for names in valid.chunks(if value.is_object() || value.is_array() { 6 } else { usize::MAX }) {
            let answers =
                kind.try_create(names.iter().map(|&name| (name, value.clone())).collect(), "Warn").await;
            assert_eq!(answers[0].code, 200, "{value}");
            differences.note(value, answers);
        }
    }
    differences.assert_none();
}

#[tokio::test]
async fn embedded_resources_and_scale_paths_are_checked_alike() {
    let (cluster, cases) = (Cluster::connect().await, cases());
    let open = json!({"x-kubernetes-preserve-unknown-fields": true});
    let inner =
        json!({"type": "object", "x-kubernetes-embedded-resource": true, "properties": {"data": open}});
    let spec = object_of(json!({"inner": inner, "replicas": open}));
    let kind = define(&cluster, "holder", &object_of(json!({"spec": spec}))).await;
    let mut differences = Differences::default();
    let resources = elements(&cases["resources"]).iter().map(|inner| json!({"inner": inner}));
    let with_metadata = (elements(&cases["metadata"]).iter())
        .map(|metadata| json!({"inner": {"apiVersion": "v1", "kind": "A", "metadata": metadata}}));
    let replicas = [json!(0), json!(-1), json!(1_u64 << 31), json!("1"), json!(1.5)]
        .map(|count| json!({"replicas": count}));
    for spec in resources.chain(with_metadata).chain(replicas) {
        differences.note(&spec, kind.try_create(spec.clone(), "Warn").await.map(Answer::without_messages));
    }
    differences.assert_none();
}

#[tokio::test]
async fn updates_ratchet_alike() {
    let (cluster, cases) = (Cluster::connect().await, cases());
    let part = &cases["ratcheted"];
    let kind = define(&cluster, "ratchet", &object_of(json!({"spec": part, "status": part}))).await;
    let (mut random, mut differences, mut codes) = (Random(0x5eed_4008), Differences::default(), Vec::new());
    let names: Vec<_> = part["properties"].as_object().unwrap().keys().collect();
    let draw = |random: &mut Random, name: &str| random.pick(elements(&cases["ratcheted values"][name]));
    for name in (0..20).map(|index| format!("r{index}")) {
        let old: Value =
            random.some(&names).into_iter().map(|name| (name, draw(&mut random, name))).collect();
        let live = kind.create(&name, json!({"spec": old, "status": old})).await;
        for _ in 0..20 {
            let (part, suffix) = random.pick(&[("spec", ""), ("status", "/status")]);
            let (mut new, changed) = (live.to_serde::<Value>().unwrap(), random.pick(&names));
            new[part][changed] = draw(&mut random, changed);
            let answers =
                kind.servers.ask(Method::PUT, &(kind.path(&name) + suffix), Some(&live), JSON, &new).await;
            codes.push(answers[0].code);
            differences.note(&json!([part, old, new[part]]), answers);
        }
    }
    differences.assert_none();
    assert!(codes.contains(&200) && codes.contains(&422));
}

#[tokio::test]
async fn the_same_definitions_are_refused() {
    let (cluster, cases) = (Cluster::connect().await, cases());
    let patterns =
        elements(&cases["doubtful patterns"]).iter().map(|text| json!({"type": "string", "pattern": text}));
    let mut differences = Vec::new();
    for schema in elements(&cases["doubtful schemas"]).iter().cloned().chain(patterns) {
        let crd = definition("doubt", &object_of(json!({"spec": schema})));
        let path = format!("{DEFINITIONS}?dryRun=All");
        let real = cluster.raw().send(Method::POST, &path, &[("content-type", JSON)], crd.to_string()).await;
        let ours = Resource::from_crd(&crd).map(drop);
        if real.status().is_success() != ours.is_ok() {
            differences.push(format!("{schema}: real {}, ours {ours:?}", real.status()));
        }
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}
