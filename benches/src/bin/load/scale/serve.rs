//! `kubecodec serve` with long lists, a small cache, many kinds and many files.

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use bytes::Bytes;
use http::Request;
use http::header::{ACCEPT, ACCEPT_ENCODING};
use hyper::body::Incoming;
use kubecodec::Format;
use kubecodec_harness::Server;

use super::inputs::{FORMATS, Inputs};
use crate::connection::{Endpoint, JSON, PODS, PROTOBUF, Protocol, YAML, drain};
use crate::process::{Usage, kubecodec};
use crate::report::{MIB, Report, median, percentile};

const FURTHER_READERS: usize = 4;

async fn serve(file: &Path, arguments: &[&str]) -> Result<(Server, Endpoint)> {
    let server = Server::start(kubecodec("serve")?.args(arguments).arg(file)).await;
    let endpoint = Endpoint::new(server.address(), Protocol::Http1);
    Ok((server, endpoint))
}

async fn open_list(endpoint: &Endpoint, format: Format, coding: &str) -> Result<Incoming> {
    let head = Request::builder().header(ACCEPT, format.media_type()).header(ACCEPT_ENCODING, coding);
    Ok(endpoint.connect().await?.send(head, PODS, Bytes::new()).await?.into_body())
}

pub async fn lists(report: &mut Report, inputs: &Inputs) -> Result<()> {
    report.table(
        "100,000 pods as | Two cold lists | Small GET, median | Worst | MiB per further stalled reader",
    );
    let (mut slowest, mut most) = (0.0_f64, 0.0_f64);
    for (name, format) in FORMATS {
        for coding in ["identity", "gzip"] {
            let (server, endpoint) = serve(&inputs.pods(100_000, Format::Json)?, &[]).await?;
            let start = Instant::now();
            let waits = waits_beside_two_lists(&endpoint, format, coding).await?;
            let (seconds, worst) = (start.elapsed().as_secs_f64(), percentile(waits.clone(), 1.0));

            let (mut stalled, mut sizes) = (Vec::new(), Vec::new());
            for count in [1, FURTHER_READERS] {
                for _ in 0..count {
                    stalled.push(open_list(&endpoint, format, coding).await?);
                }
                // For the sockets' buffers to fill.
                tokio::time::sleep(Duration::from_millis(700)).await;
                sizes.push(Usage::of(&server).resident_bytes()?);
            }
            let each = (sizes[1] - sizes[0]) / MIB / FURTHER_READERS as f64;
            let name = if coding == "gzip" { format!("{name}, gzip") } else { name.to_owned() };
            report.row(format!(
                "{name} | {seconds:.1} s | {:.0} ms | {worst:.0} ms | {each:.1}",
                median(waits)
            ));
            (slowest, most) = (slowest.max(worst), most.max(each));
        }
    }
    report.target(
        "Beside two cold lists, a small GET takes under 100 ms",
        format!("at most {slowest:.0} ms"),
        slowest < 100.0,
    );
    report.target(
        "Each further stalled reader adds under 8 MiB",
        format!("at most {most:.1} MiB"),
        most < 8.0,
    );
    Ok(())
}

/// The milliseconds of each small GET, on a new connection.
async fn waits_beside_two_lists(
    endpoint: &Endpoint,
    format: Format,
    coding: &'static str,
) -> Result<Vec<f64>> {
    let lists = [endpoint.clone(), endpoint.clone()].map(|endpoint| {
        tokio::spawn(async move { drain(open_list(&endpoint, format, coding).await?).await })
    });
    let mut waits = Vec::new();
    while !lists.iter().all(|list| list.is_finished()) {
        let start = Instant::now();
        endpoint.fetch("/api/v1/namespaces", JSON).await?;
        waits.push(start.elapsed().as_secs_f64() * 1e3);
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
    for list in lists {
        list.await??;
    }
    Ok(waits)
}

pub async fn cache(report: &mut Report, inputs: &Inputs) -> Result<()> {
    const COUNT: usize = 10_000;
    let file = inputs.pods(COUNT, Format::Json)?;
    let share_of_hits = async |endpoint: &Endpoint, accept| {
        let before = metric(endpoint, "hits_total").await?;
        drain(endpoint.open(PODS, accept).await?).await?;
        anyhow::Ok((metric(endpoint, "hits_total").await? - before) / COUNT as f64 * 100.0)
    };

    let (_server, endpoint) = serve(&file, &["--cache-mib=100"]).await?;
    let mut share = 0.0;
    for accept in [YAML, PROTOBUF, PROTOBUF, PROTOBUF] {
        share = share_of_hits(&endpoint, accept).await?;
    }
    let target = "After YAML has filled the cache, 90% of the third protobuf list are hits";
    report.target(target, format!("{share:.0}%"), share >= 90.0);

    let budget = inputs.pods(COUNT, Format::Protobuf)?.metadata()?.len() as f64 / MIB / 1.1;
    let (_server, endpoint) = serve(&file, &[&format!("--cache-mib={}", budget.floor())]).await?;
    for _ in 0..5 {
        share = share_of_hits(&endpoint, PROTOBUF).await?;
    }
    report.target(
        "A repeated list, a tenth over the budget, hits half of the time",
        format!("{share:.0}%"),
        share >= 50.0,
    );
    Ok(())
}

async fn metric(endpoint: &Endpoint, name: &str) -> Result<f64> {
    let (text, name) = (endpoint.fetch("/metrics", "*/*").await?, format!("kubecodec_cache_{name} "));
    let line = str::from_utf8(&text)?.lines().find_map(|line| line.strip_prefix(&name));
    Ok(line.with_context(|| format!("no metric {name}"))?.parse()?)
}

async fn cpu_to_start(file: &Path) -> Result<f64> {
    let (server, _) = serve(file, &[]).await?;
    Usage::of(&server).cpu_seconds()
}

pub async fn start_up(report: &mut Report, inputs: &Inputs) -> Result<()> {
    let seconds = async |count| cpu_to_start(&inputs.definitions(count)?).await;
    let (few, many) = (seconds(4000).await?, seconds(16_000).await?);
    let target = "`serve` starts with 16,000 CRDs in under 6 times the CPU for 4,000";
    report.target(target, format!("{many:.2} s and {few:.2} s"), many < 6.0 * few);

    let seconds = async |count| cpu_to_start(&inputs.folder(count)?).await;
    let (few, many) = (seconds(20_000).await?, seconds(200_000).await?);
    let target = "`serve` loads 200,000 files in under 15 times the CPU for 20,000";
    report.target(target, format!("{many:.2} s and {few:.2} s"), many < 15.0 * few);
    Ok(())
}
