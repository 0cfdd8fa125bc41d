//! `kubecodec serve` against kube-apiserver, with the same pods and the same certificate.

mod cluster;
mod measure;
pub mod proxied;

use anyhow::{Context, Result, ensure};
use cluster::Cluster;
use kubecodec_bench_pods::Pods;
use measure::{IN_FLIGHT, Subject, idle_cpu};
use serde_json::Value;

use crate::connection::{CBOR, Endpoint, JSON, JSON_OMIT, PODS, PROTOBUF, PROTOBUF_OMIT, Protocol, YAML};
use crate::process::{Server, kubecodec};
use crate::report::{MIB, Report};

/// Each with how many times less CPU `serve` must use. YAML is last, as it swells kube-apiserver's heap.
const CASES: [(&str, &str, Option<f64>); 7] = [
    ("JSON", JSON, Some(30.0)),
    ("JSON, omit", JSON_OMIT, None),
    ("Protobuf", PROTOBUF, Some(15.0)),
    ("Protobuf, omit", PROTOBUF_OMIT, None),
    ("Table", TABLE, Some(10.0)),
    ("CBOR", CBOR, None),
    ("YAML", YAML, Some(100.0)),
];
const TABLE: &str = "application/json;as=Table;g=meta.k8s.io;v=v1";
const SAVED_LIST: &str = "pods.json";

pub async fn run(names: &[String]) -> Result<Report> {
    let known = CASES.map(|case| case.0);
    ensure!(names.iter().all(|name| known.contains(&name.as_str())), "the cases are {known:?}");
    let cluster = Cluster::start()?;
    let count = fill(&cluster).await?;
    let usage = cluster.usage()?;
    let idle = idle_cpu(usage).await?;
    let kube_apiserver =
        |protocol| anyhow::Ok(Subject { endpoint: cluster.endpoint(protocol)?, usage, idle });
    let their_memory = kube_apiserver(Protocol::Http2)?.bytes_per_further_list(JSON).await? / MIB;

    let mut report = Report::default();
    report.table(
        "List | Protocol | MB | kube-apiserver CPU ms | `serve` CPU ms | Times less | `serve` cold CPU ms \
         | kube-apiserver lists/s | `serve` lists/s | `serve` MiB per further list",
    );
    let mut most_memory = 0.0_f64;
    for case in CASES.into_iter().filter(|case| names.is_empty() || names.iter().any(|name| name == case.0)) {
        for protocol in [Protocol::Http2, Protocol::Http1] {
            let memory = compare(&mut report, &cluster, &kube_apiserver(protocol)?, protocol, case).await?;
            most_memory = most_memory.max(memory);
        }
    }
    let target = format!("With {IN_FLIGHT} lists in flight, each further one adds under 1 MiB");
    report.target(target, format!("at most {most_memory:.2} MiB"), most_memory < 1.0);
    report.table("Pods | kube-apiserver idle CPU, subtracted | kube-apiserver MiB per further JSON list");
    report.row(format!("{count} | {:.0} ms/s | {their_memory:.2}", idle * 1e3));
    Ok(report)
}

fn items(json: &[u8]) -> Result<Vec<Value>> {
    serde_json::from_value(serde_json::from_slice::<Value>(json)?["items"].take()).context("no items")
}

/// Creates the pods, and saves kube-apiserver's list of them for `serve`.
async fn fill(cluster: &Cluster) -> Result<usize> {
    let pods = items(&Pods::from_environment()?.json)?;
    cluster.create(&pods).await?;
    let list = cluster.endpoint(Protocol::Http2)?.fetch(PODS, JSON).await?;
    ensure!(items(&list)?.len() == pods.len(), "kube-apiserver lacks some of the pods");
    std::fs::write(cluster.file(SAVED_LIST), list)?;
    Ok(pods.len())
}

/// Adds one row, from a new `serve`, and gives its MiB per further list.
async fn compare(
    report: &mut Report,
    cluster: &Cluster,
    kube_apiserver: &Subject,
    protocol: Protocol,
    (name, accept, target): (&str, &str, Option<f64>),
) -> Result<f64> {
    let mut command = kubecodec("serve")?;
    command.arg("--tls-cert").arg(cluster.file("pki/apiserver.crt"));
    command.arg("--tls-key").arg(cluster.file("pki/apiserver.key"));
    let server = Server::start(command.arg(cluster.file(SAVED_LIST)))?;
    let endpoint = Endpoint::new(server.address, protocol);
    let serve = Subject {
        endpoint: endpoint.with_tls(&cluster.file("pki/ca.crt"))?,
        usage: server.usage(),
        idle: 0.0,
    };

    let cold = serve.first_list(accept).await?;
    let memory = serve.bytes_per_further_list(accept).await? / MIB;
    let ours = serve.steady_lists(accept).await?;
    let theirs = kube_apiserver.steady_lists(accept).await?;
    // The list's own resourceVersion may differ by a digit or two, and a Table's descriptions and ages do.
    let slack = if accept == TABLE { theirs.length / 100 } else { 2 };
    let is_same = ours.length.abs_diff(theirs.length) <= slack;
    ensure!(is_same || accept.contains("omit="), "{name}: {} bytes, not {}", ours.length, theirs.length);

    let (ratio, protocol) = (theirs.cpu_ms / ours.cpu_ms, protocol.name());
    report.row(format!(
        "{name} | {protocol} | {:.1} | {:.0} | {:.1} | {ratio:.0} | {:.1} | {:.1} | {:.0} | {memory:.2}",
        ours.length as f64 / 1e6,
        theirs.cpu_ms,
        ours.cpu_ms,
        cold.cpu_ms,
        theirs.per_second,
        ours.per_second
    ));
    if let Some(target) = target {
        let wording = format!("{name} over {protocol}: at least {target} times less CPU");
        report.target(wording, format!("{ratio:.1} times"), ratio >= target);
    }
    Ok(memory)
}
