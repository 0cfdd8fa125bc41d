//! Seeded random histories of writes get the same answers from us as from kube-apiserver,
//! and from `serve --writable`.
//!
//! `WRITES_SEED` and `WRITES_HISTORIES` choose others. With `WRITES_RECORD` set, the first few replace
//! those that `make test` replays.

mod author;
mod patterns;
#[path = "../../../../crates/kubecodec/tests/writes/replay.rs"]
mod replay;

use std::io::Write;
use std::time::SystemTime;

use flate2::write::GzEncoder;
use http::Method;
use kubecodec::Format;
use kubecodec_e2e::{Cluster, EtcdServer, Kubectl, Raw, project_path};
use serde_json::{Value, json};

use self::author::Author;
use self::replay::{History, Step, with_deployment_defaults};
use crate::compare::value;
use crate::random::Random;
use crate::writable;

const JSON: &str = "application/json";
const RECORDED: usize = 35;

#[tokio::test]
async fn kube_apiserver_agrees() {
    // A controller would write to the objects between two steps.
    let cluster = Cluster::start(&[]).await;
    let histories = play(&cluster.raw(), cluster.kubectl()).await;
    if std::env::var_os("WRITES_RECORD").is_some() {
        let file = std::fs::File::create(project_path("conformance/writes.json.gz")).unwrap();
        let mut recording = GzEncoder::new(file, flate2::Compression::best());
        recording
            .write_all(&serde_json::to_vec(&histories[..histories.len().min(RECORDED)]).unwrap())
            .unwrap();
        recording.finish().unwrap();
    }
    check(&histories).await;
}

#[tokio::test]
async fn serve_agrees_in_memory_and_on_etcd() {
    let etcd = EtcdServer::start().await;
    for flags in [&[][..], &["--etcd", etcd.url()]] {
        let server = writable::start(flags).await;
        check(&play(&Raw::from_url(server.url()), &Kubectl::from_url(server.url())).await).await;
    }
}

async fn play(raw: &Raw, kubectl: &Kubectl) -> Vec<History> {
    let setting = |name, default| std::env::var(name).map_or(default, |text| text.parse().unwrap());
    let (first_seed, count): (usize, usize) = (setting("WRITES_SEED", 0), setting("WRITES_HISTORIES", 140));
    let fixture =
        value(&std::fs::read(project_path("e2e/fixtures/writes.yaml")).unwrap().into(), Format::Yaml);
    let kinds = fixture["kinds"].as_array().unwrap();
    for definition in kinds.iter().filter_map(definition) {
        kubectl.apply(&definition.to_string()).await;
        let wait = ["wait", "--for=condition=Established", "--filename=-"];
        kubectl.run_with_stdin(&wait, &definition.to_string()).await;
    }

    let mut histories = Vec::new();
    for seed in first_seed..first_seed + count {
        let (kind, is_crowded) = (&kinds[seed % kinds.len()], seed % 10 == 5);
        let mut author = Author {
            random: Random(seed as u64),
            kind,
            metadata: &fixture["metadata"],
            namespace: "default",
            name: format!("history-{seed}"),
            managers: if is_crowded { 40 } else { 3 },
        };
        let (mut history, mut live) = (History { definition: definition(kind), steps: Vec::new() }, None);
        for _ in 0..if is_crowded { 30 } else { 15 } {
            let step = send(raw, author.next(live.as_ref())).await;
            live = step.stored.as_deref().map(|stored| serde_json::from_str(stored).unwrap()).or(live);
            history.steps.push(step);
        }
        histories.push(history);
    }
    histories
}

async fn check(histories: &[History]) {
    let mut differences = Vec::new();
    for history in histories {
        differences.extend(history.differences(with_deployment_defaults).await);
    }
    let steps = || histories.iter().flat_map(|history| &history.steps);
    assert!(
        differences.is_empty(),
        "{} of {} steps differ:\n{}",
        differences.len(),
        steps().count(),
        differences.join("\n\n")
    );
    assert!(steps().filter(|step| step.stored.is_some()).count() * 3 > steps().count(), "most writes failed");
}

fn definition(kind: &Value) -> Option<Value> {
    let version = |(index, api_version): (usize, &Value)| {
        let mut version = kind.get("definition")?.clone();
        version["name"] = api_version.as_str()?.split_once('/')?.1.into();
        (version["served"], version["storage"]) = (true.into(), (index == 0).into());
        Some(version)
    };
    let versions: Vec<_> =
        kind["apiVersions"].as_array()?.iter().enumerate().map(version).collect::<Option<_>>()?;
    let (group, plural) = (kind["apiVersions"][0].as_str()?.split_once('/')?.0, kind["plural"].as_str()?);
    Some(json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": format!("{plural}.{group}")},
        "spec": {"group": group, "scope": "Namespaced", "names": {"plural": plural, "kind": kind["kind"]}, "versions": versions},
    }))
}

async fn send(raw: &Raw, mut step: Step) -> Step {
    let second = || SystemTime::UNIX_EPOCH.elapsed().unwrap().as_secs();
    let (method, start) = (Method::from_bytes(step.method.as_bytes()).unwrap(), second());
    let response = raw
        .send(method, &step.uri, &[("content-type", &step.content_type), ("accept", JSON)], step.body.clone())
        .await;
    (step.seconds, step.code) = ([start, second()], response.status().as_u16());
    let parent = step.uri.split_once("/scale?").map(|(parent, _)| parent);
    if parent.is_some() || !response.status().is_success() {
        step.answer = value(response.body(), Format::Json);
    }
    if response.status().is_success() {
        let stored = match parent {
            Some(parent) => raw.get(parent, JSON).await,
            None => response,
        };
        step.stored = Some(String::from_utf8(stored.body().to_vec()).unwrap());
    }
    step
}
