//! What is recorded for `conformance/`.

use std::collections::HashMap;
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use serde_json::{Map, Value, json};

use super::awkward::Awkward;
use super::corpus::{CBOR, Corpus, JSON, PRETTY, PROTOBUF, YAML};
use super::cut::Layout;
use super::recorder::{Recorder, Subject, view};
use super::server::{Request, Server};

const CORE: &str = "/api/v1/namespaces/goldens";
const APPS: &str = "/apis/apps/v1/namespaces/goldens";
const CUSTOM: &str = "/apis/goldens.example.com/v1/namespaces/goldens";
const DEFINITIONS: &str = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";

const ALL_FORMATS: &[&str] = &[JSON, PRETTY, YAML, PROTOBUF, CBOR];
const BUILT_IN_FORMATS: &[&str] = &[JSON, YAML, PROTOBUF, CBOR];
const CUSTOM_FORMATS: &[&str] = &[JSON, YAML, CBOR];
const CUSTOM_AND_PRETTY: &[&str] = &[JSON, PRETTY, YAML, CBOR];
const BOTH_VERSIONS: &[&str] = &["v1", "v1beta1"];

pub fn record(server: &Server) -> Result<Corpus> {
    create_manifests(server)?;
    create_awkward(server)?;
    let mut recorder = Recorder { server, corpus: Corpus::default(), fetched: HashMap::new() };
    objects(&mut recorder)?;
    lists(&mut recorder)?;
    tables(&mut recorder)?;
    watches(&mut recorder)?;
    statuses(&mut recorder)?;
    Ok(recorder.corpus)
}

fn create_manifests(server: &Server) -> Result<()> {
    server.kubectl("create namespace goldens")?;
    server.kubectl("create --filename definitions.yaml")?;
    server.write("POST", DEFINITIONS, gauge_definition(&server.manifest("columns.tsv")?)?)?;
    server.await_definitions()?;
    server.kubectl("create --namespace goldens --filename built-in.yaml,custom.yaml,gauges.yaml")?;
    // A second manager, on a subresource.
    let status = json!({"status": {"phase": "Running", "startTime": "2024-02-29T12:00:00Z",
        "conditions": [{"type": "Ready", "status": "True"}]}});
    server.write("PATCH", &format!("{CORE}/pods/ledger/status?fieldManager=kubelet"), status).map(drop)
}

fn gauge_definition(table: &str) -> Result<Value> {
    let column = |(index, line): (usize, &str)| {
        let (kind, path) =
            line.split_once('\t').with_context(|| format!("columns.tsv:{}: no tab", index + 1))?;
        Ok(json!({"name": format!("C{index}"), "type": kind, "jsonPath": path}))
    };
    let mut columns = table.lines().enumerate().skip(1).map(column).collect::<Result<Vec<_>>>()?;
    columns.push(json!({"name": "Described <fully>", "type": "integer", "format": "int32", "priority": 2,
        "description": "Every \"option\" set", "jsonPath": ".metadata.generation"}));
    let schema = json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true,
        "properties": {"spec": {"type": "object", "x-kubernetes-preserve-unknown-fields": true,
            "x-kubernetes-map-type": "atomic"}}});
    Ok(json!({
        "metadata": {"name": "gauges.goldens.example.com"},
        "spec": {
            "group": "goldens.example.com", "scope": "Namespaced", "names": {"kind": "Gauge", "plural": "gauges"},
            "versions": [{"name": "v1", "served": true, "storage": true, "additionalPrinterColumns": columns,
                "schema": {"openAPIV3Schema": schema}}],
        },
    }))
}

fn bag(name: &str, spec: Value) -> Value {
    json!({"apiVersion": "goldens.example.com/v1", "kind": "Bag", "metadata": {"name": name}, "spec": spec})
}

fn create_awkward(server: &Server) -> Result<()> {
    let mut awkward = Awkward::new(1);
    for (name, spec) in [
        ("strings", awkward.strings()),
        ("keys", awkward.keys()),
        ("numbers", awkward.numbers()),
        ("trees", awkward.trees()),
        ("unprintable", json!({"<<": "\u{7f}\u{80}\u{85}\u{9f}", "\u{2028}": "\u{2029}\u{fffe}\u{ffff}"})),
    ] {
        server.write("POST", &format!("{CUSTOM}/bags"), bag(name, spec))?;
    }
    let data: Map<_, _> =
        (0..24).map(|index| (format!("key{}", index * 5), awkward.string().into())).collect();
    let config_map =
        json!({"metadata": {"name": "settings"}, "data": data, "binaryData": {"blob": "AP8QgA=="}});
    server.write("POST", &format!("{CORE}/configmaps"), config_map).map(drop)
}

/// A name, a path, the formats to record, and the versions of the metadata view to record.
type Plan<'a> = (&'a str, String, &'a [&'static str], &'a [&'a str]);

fn follow(recorder: &mut Recorder<'_>, layout: Layout, plans: Vec<Plan<'_>>) -> Result<()> {
    for (name, path, formats, versions) in plans {
        let subject = Subject { name, path, layout };
        let inputs = recorder.whole(&subject, formats)?;
        versions.iter().try_for_each(|version| recorder.metadata(&subject, &inputs, version))?;
    }
    Ok(())
}

fn objects(recorder: &mut Recorder<'_>) -> Result<()> {
    let plans: Vec<Plan<'_>> = vec![
        ("pod", format!("{CORE}/pods/ledger"), ALL_FORMATS, BOTH_VERSIONS),
        ("deployment", format!("{APPS}/deployments/gateway"), BUILT_IN_FORMATS, &[]),
        ("statefulset", format!("{APPS}/statefulsets/journal"), BUILT_IN_FORMATS, &[]),
        ("cronjob", "/apis/batch/v1/namespaces/goldens/cronjobs/sweep".into(), &[JSON, PROTOBUF], &[]),
        ("secret", format!("{CORE}/secrets/fake-keys"), BUILT_IN_FORMATS, &[]),
        ("configmap", format!("{CORE}/configmaps/settings"), BUILT_IN_FORMATS, &[]),
        ("service", format!("{CORE}/services/gateway"), BUILT_IN_FORMATS, &[]),
        (
            "lease",
            "/apis/coordination.k8s.io/v1/namespaces/goldens/leases/leader".into(),
            BUILT_IN_FORMATS,
            &[],
        ),
        ("crd", format!("{DEFINITIONS}/bags.goldens.example.com"), BUILT_IN_FORMATS, &[]),
        ("gauge-crd", format!("{DEFINITIONS}/gauges.goldens.example.com"), &[JSON], &[]),
        ("custom-decoys", format!("{CUSTOM}/bags/decoys"), CUSTOM_AND_PRETTY, &["v1"]),
        ("custom-strings", format!("{CUSTOM}/bags/strings"), CUSTOM_FORMATS, &[]),
        ("custom-keys", format!("{CUSTOM}/bags/keys"), CUSTOM_FORMATS, &[]),
        ("custom-numbers", format!("{CUSTOM}/bags/numbers"), CUSTOM_FORMATS, &[]),
        ("custom-trees", format!("{CUSTOM}/bags/trees"), CUSTOM_AND_PRETTY, &[]),
        ("custom-unprintable", format!("{CUSTOM}/bags/unprintable"), &[JSON, CBOR], &[]),
        ("custom-named-table", format!("{CUSTOM}/tables/not-a-table"), &[JSON, YAML], &[]),
        ("custom-named-list", format!("{CUSTOM}/guestlists/not-a-list"), &[JSON, YAML], &[]),
    ];
    follow(recorder, Layout::Object, plans)
}

fn lists(recorder: &mut Recorder<'_>) -> Result<()> {
    let plans: Vec<Plan<'_>> = vec![
        ("secrets", format!("{CORE}/secrets"), ALL_FORMATS, BOTH_VERSIONS),
        ("secrets-page", format!("{CORE}/secrets?limit=1"), &[JSON, PROTOBUF], &[]),
        ("statefulsets", format!("{APPS}/statefulsets"), &[JSON, PROTOBUF], &[]),
        ("empty", format!("{APPS}/daemonsets"), ALL_FORMATS, &["v1"]),
        ("custom-bags", format!("{CUSTOM}/bags?labelSelector=set"), CUSTOM_AND_PRETTY, &["v1"]),
        ("custom-empty", format!("{CUSTOM}/bags?labelSelector=absent"), CUSTOM_FORMATS, &["v1"]),
        ("custom-guestlists", format!("{CUSTOM}/guestlists"), &[JSON], &[]),
        ("gauges", format!("{CUSTOM}/gauges"), &[JSON], &[]),
    ];
    follow(recorder, Layout::List, plans)
}

fn tables(recorder: &mut Recorder<'_>) -> Result<()> {
    for (name, path, version) in [
        ("secrets.table", format!("{CORE}/secrets"), "v1"),
        ("secrets.table-v1beta1", format!("{CORE}/secrets"), "v1beta1"),
        ("secrets.table-none", format!("{CORE}/secrets?includeObject=None"), "v1"),
        ("deployment.table-object", format!("{APPS}/deployments/gateway?includeObject=Object"), "v1"),
        ("custom-tables.table-object", format!("{CUSTOM}/tables?includeObject=Object"), "v1"),
        ("custom-empty.table", format!("{CUSTOM}/bags?labelSelector=absent"), "v1"),
        ("gauges.table", format!("{CUSTOM}/gauges"), "v1"),
    ] {
        recorder.table(&Subject { name, path, layout: Layout::Table }, version)?;
    }
    Ok(())
}

/// Creates, changes and deletes an object. Returns the path of a watch that replays this.
fn history(server: &Server, collection: &str, object: Value) -> Result<String> {
    let list = server.json(&Request::get(collection))?;
    let version = list["metadata"]["resourceVersion"].as_str().context("the list has no version")?;
    server.write("POST", collection, object)?;
    let change = json!({"metadata": {"labels": {"changed": "yes"}}});
    server.write("PATCH", &format!("{collection}/watched?fieldManager=labeller"), change)?;
    server.json(&Request::new("DELETE", format!("{collection}/watched")))?;
    Ok(format!("{collection}?watch=1&resourceVersion={version}"))
}

/// The server sends a bookmark two seconds before the timeout, but only if the resource changed during
/// the watch. So that every form has the same bookmark, all of them watch at once.
fn fetch_with_bookmark(recorder: &mut Recorder<'_>, path: &str) -> Result<()> {
    let (server, metadata) = (recorder.server, view("PartialObjectMetadata", "v1"));
    let table = view("Table", "v1");
    let accepts =
        [(JSON, ""), (PROTOBUF, ""), (CBOR, ""), (JSON, &metadata), (PROTOBUF, &metadata), (JSON, &table)];
    thread::scope(|scope| {
        let watches = accepts.map(|(format, view)| {
            let accept = format!("{format}{view}");
            (accept.clone(), scope.spawn(move || server.send(&Request::get(path), &accept)))
        });
        thread::sleep(Duration::from_secs(3));
        server.write("POST", &format!("{CORE}/pods"), small_pod("unwatched"))?;
        for (accept, watch) in watches {
            let body = watch.join().map_err(|_| anyhow!("the watch as {accept} panicked"))??;
            let bookmarks = body.windows(8).filter(|window| window == b"BOOKMARK").count();
            ensure!(bookmarks == 1, "the watch as {accept} had {bookmarks} bookmarks: record again");
            recorder.fetched.insert((path.to_owned(), accept), body);
        }
        Ok(())
    })
}

fn small_pod(name: &str) -> Value {
    json!({"metadata": {"name": name}, "spec": {"containers": [{"name": "c", "image": "i", "args": ["a\n<b>"]}]}})
}

fn watches(recorder: &mut Recorder<'_>) -> Result<()> {
    let built_in = history(recorder.server, &format!("{CORE}/pods"), small_pod("watched"))?
        + "&fieldSelector=metadata.name=watched&allowWatchBookmarks=true&timeoutSeconds=8";
    fetch_with_bookmark(recorder, &built_in)?;
    let decoy = json!({"object": {"metadata": {"managedFields": [0.5]}}});
    let custom = history(recorder.server, &format!("{CUSTOM}/bags"), bag("watched", decoy))?;
    let expired = format!("{CUSTOM}/bags?watch=1&resourceVersion=1&timeoutSeconds=1");
    let plans: Vec<Plan<'_>> = vec![
        ("pods.watch", built_in.clone(), &[JSON, PROTOBUF, CBOR], &["v1"]),
        ("custom-bags.watch", format!("{custom}&timeoutSeconds=1"), &[JSON, CBOR], &[]),
        ("expired.watch", expired, &[JSON, CBOR], &["v1"]),
    ];
    follow(recorder, Layout::Watch, plans)?;
    recorder.table(&Subject { name: "pods.watch.table", path: built_in, layout: Layout::TableWatch }, "v1")
}

fn statuses(recorder: &mut Recorder<'_>) -> Result<()> {
    let invalid = json!({"metadata": {"name": "Not<Valid>"}, "data": {"a b": ""}});
    let invalid = Request::new("POST", format!("{CORE}/configmaps")).with_body(invalid).with_status("422");
    recorder.status("status-invalid", &invalid)?;
    recorder
        .status("status-not-found", &Request::get(format!("{APPS}/deployments/absent")).with_status("404"))?;
    recorder
        .status("status-deleted", &Request::new("DELETE", format!("{APPS}/deployments/gateway?dryRun=All")))
}
