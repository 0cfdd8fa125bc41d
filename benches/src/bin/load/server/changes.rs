//! Lists with gzip, between which some pods change.

use anyhow::{Context, Result};
use http::Method;
use serde_json::{Value, json};

use super::Arena;
use super::cluster::{MERGE_PATCH, pod_path};
use super::measure::{Asked, Cost, SETTLE, Subject, list};
use crate::connection::{JSON, PROTOBUF, Protocol};
use crate::report::Report;

pub const NAME: &str = "Changes";
const CHANGED: usize = 10;
const ROUNDS: usize = 20;

pub async fn compare(arena: &Arena, report: &mut Report) -> Result<()> {
    let (serve, _server) = arena.serve(Protocol::Http2, &["--writable", &arena.save_pods().await?]).await?;
    let kube_apiserver = arena.kube_apiserver(Protocol::Http2)?;
    report.table(&format!(
        "List with gzip, after {CHANGED} changes | kube-apiserver MB | `serve` MB | kube-apiserver CPU ms \
         | `serve` CPU ms | Times less"
    ));
    for (name, accept, target) in [("JSON", JSON, 25.0), ("Protobuf", PROTOBUF, 20.0)] {
        let ours = after_changes(&serve, &arena.pods, Asked::gzip(accept)).await?;
        let theirs = after_changes(&kube_apiserver, &arena.pods, Asked::gzip(accept)).await?;
        report.row(format!("{name} | {}", ours.beside(&theirs)));
        ours.judge(&theirs, &format!("{name} with gzip, after {CHANGED} changes"), target, report);
    }
    Ok(())
}

/// The cost of the lists alone. The changed pods lie evenly apart, so that no two share a run.
async fn after_changes(subject: &Subject, pods: &[Value], asked: Asked) -> Result<Cost> {
    let mut paths = pods.iter().map(pod_path).collect::<Result<Vec<_>>>()?;
    paths.sort();
    let (mut connection, stride) = (subject.connect().await?, paths.len().div_ceil(CHANGED));
    let (mut length, mut cpu_seconds) = (list(&mut connection, asked).await?, 0.0);
    for round in 0..ROUNDS {
        let change = json!({"metadata": {"annotations": {"round": format!("{round} of {}", asked.accept)}}});
        for share in paths.chunks(stride) {
            let path = share.get(round * 7 % share.len()).context("no pods")?;
            connection.write(Method::PATCH, path, MERGE_PATCH, &change).await?;
        }
        tokio::time::sleep(SETTLE).await;
        let (sent, seconds) = subject.measure(list(&mut connection, asked)).await?;
        (length, cpu_seconds) = (sent, cpu_seconds + seconds);
    }
    Ok(Cost { cpu_ms: cpu_seconds * 1e3 / ROUNDS as f64, length })
}
