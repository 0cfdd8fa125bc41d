//! Lists of pods that do not change.

use anyhow::{Result, ensure};

use super::Arena;
use super::measure::{Asked, IN_FLIGHT};
use crate::connection::{CBOR, JSON, JSON_OMIT, PROTOBUF, PROTOBUF_OMIT, Protocol, YAML};
use crate::report::{MIB, Report};

/// A name, and how many times less CPU `serve` must use.
type Case = (&'static str, Asked, Option<f64>);

const TABLE: &str = "application/json;as=Table;g=meta.k8s.io;v=v1";
const CASES: [Case; 10] = [
    ("JSON, gzip", Asked::gzip(JSON), Some(50.0)),
    ("Protobuf, gzip", Asked::gzip(PROTOBUF), Some(50.0)),
    ("Table, gzip", Asked::gzip(TABLE), None),
    ("JSON", Asked::plain(JSON), None),
    ("JSON, omit", Asked::plain(JSON_OMIT), None),
    ("Protobuf", Asked::plain(PROTOBUF), None),
    ("Protobuf, omit", Asked::plain(PROTOBUF_OMIT), None),
    ("Table", Asked::plain(TABLE), Some(10.0)),
    ("CBOR", Asked::plain(CBOR), None),
    ("YAML", Asked::plain(YAML), Some(100.0)),
];

pub fn names() -> impl Iterator<Item = &'static str> {
    CASES.into_iter().map(|case| case.0)
}

pub async fn compare(arena: &Arena, is_wanted: impl Fn(&str) -> bool, report: &mut Report) -> Result<()> {
    let file = arena.save_pods().await?;
    let their_memory =
        arena.kube_apiserver(Protocol::Http2)?.bytes_per_further_list(Asked::plain(JSON)).await?;
    report.table(
        "List | Protocol | kube-apiserver MB | `serve` MB | kube-apiserver CPU ms | `serve` CPU ms | Times less \
         | `serve` cold CPU ms | `serve` MiB per further list",
    );
    let mut most_memory = 0.0_f64;
    for case in CASES.into_iter().filter(|case| is_wanted(case.0)) {
        for protocol in [Protocol::Http2, Protocol::Http1] {
            most_memory = most_memory.max(add_row(arena, &file, protocol, case, report).await?);
        }
    }
    let target = format!("With {IN_FLIGHT} lists in flight, each further one adds under 1 MiB");
    report.target(target, format!("at most {most_memory:.2} MiB"), most_memory < 1.0);
    report.table("Pods | kube-apiserver idle CPU, subtracted | kube-apiserver MiB per further JSON list");
    report.row(format!("{} | {:.0} ms/s | {:.2}", arena.pods.len(), arena.idle * 1e3, their_memory / MIB));
    Ok(())
}

/// Measures a new `serve`, and gives its MiB per further list.
async fn add_row(
    arena: &Arena,
    file: &str,
    protocol: Protocol,
    (name, asked, target): Case,
    report: &mut Report,
) -> Result<f64> {
    let (serve, _server) = arena.serve(protocol, &[file]).await?;
    let kube_apiserver = arena.kube_apiserver(protocol)?;
    let cold = serve.first_list(asked).await?;
    let memory = serve.bytes_per_further_list(asked).await? / MIB;
    let ours = serve.steady_lists(asked).await?;
    let theirs = kube_apiserver.steady_lists(asked).await?;
    let lengths = [serve.plain_length(asked).await?, kube_apiserver.plain_length(asked).await?];
    // The list's own resourceVersion may differ by a digit or two, and a Table's descriptions and ages do.
    let slack = if asked.accept == TABLE { lengths[1] / 100 } else { 2 };
    let is_same = lengths[0].abs_diff(lengths[1]) <= slack;
    ensure!(is_same || asked.accept.contains("omit="), "{name}: the lengths are {lengths:?}");

    report.row(format!(
        "{name} | {} | {} | {:.1} | {memory:.2}",
        protocol.name(),
        ours.beside(&theirs),
        cold.cpu_ms
    ));
    if let Some(target) = target {
        ours.judge(&theirs, &format!("{name} over {}", protocol.name()), target, report);
    }
    if asked.gzip {
        let (wording, share) =
            (format!("{name} in no more bytes"), ours.length as f64 / theirs.length as f64);
        report.target(wording, format!("{:.0}%", share * 100.0), share <= 1.0);
    }
    Ok(memory)
}
