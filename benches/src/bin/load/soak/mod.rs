//! `serve`, and `proxy` in front of a feed that restarts, under good and bad clients. Then the writable server,
//! the caching proxy in front of that, and test clusters.

mod clients;
pub mod clusters;
mod samples;
mod upstream;
mod writable;

use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use anyhow::Result;
use clients::{Client, STALL, Tally};
use kubecodec_benches::pods::Pods;
use kubecodec_harness::Server;
use samples::Samples;
use tempfile::NamedTempFile;
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep};
use upstream::Upstream;
use writable::Reads;

use crate::connection::{CBOR, Endpoint, JSON, JSON_OMIT, PODS, PROTOBUF, PROTOBUF_OMIT, Protocol, YAML};
use crate::events::MODIFIER_SETS;
use crate::process::{Usage, kubecodec};
use crate::report::Report;

/// Less than the formats need together.
const CACHE_MIB: f64 = 16.0;
/// How many lives the upstream has. A multiple of four, so that all quarters of the soak are alike.
const LIVES: u32 = 8;
const CATCHING_UP: Duration = Duration::from_secs(10);
const PROTOCOLS: [Protocol; 2] = [Protocol::Http1, Protocol::Http2];

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Part {
    ServeAndProxy,
    Writable,
    CachingProxy,
    Clusters,
}

/// Each part takes `duration`. With no `parts`, runs all.
pub async fn run(parts: &[Part], duration: Duration) -> Result<Report> {
    let mut report = Report::default();
    for part in if parts.is_empty() { clap::ValueEnum::value_variants() } else { parts } {
        match part {
            Part::ServeAndProxy => serve_and_proxy(&mut report, duration).await?,
            Part::Writable => writable::run(&mut report, duration, Reads::Direct).await?,
            Part::CachingProxy => writable::run(&mut report, duration, Reads::Cached).await?,
            Part::Clusters => clusters::run(&mut report, duration).await?,
        }
    }
    Ok(report)
}

async fn serve_and_proxy(report: &mut Report, duration: Duration) -> Result<()> {
    let pods = NamedTempFile::new()?;
    std::fs::write(&pods, Pods::generate(1000)?.json)?;
    let serve =
        Server::start(kubecodec("serve")?.arg(format!("--cache-mib={CACHE_MIB}")).arg(pods.path())).await;
    let mut upstream = Upstream::start().await?;
    let to_upstream = format!("--upstream=http://{}", upstream.address());
    let proxy = Server::start(kubecodec("proxy")?.arg(to_upstream).env("RUST_LOG", "error")).await;

    let mut clients = JoinSet::new();
    let served = add_readers(&mut clients, serve.address(), &[JSON_OMIT, PROTOBUF, YAML, CBOR]).await?;
    let proxied = add_readers(&mut clients, proxy.address(), &[JSON, JSON_OMIT, PROTOBUF_OMIT]).await?;
    let positions = add_followers(&mut clients, proxy.address(), &proxied, Duration::ZERO);
    add_followers(&mut clients, proxy.address(), &proxied, STALL);

    let start = Instant::now();
    let metrics = Endpoint::new(serve.address(), Protocol::Http1);
    let samples =
        tokio::spawn(samples::take(Usage::of(&serve), Usage::of(&proxy), metrics, start + duration));
    for life in 1..=LIVES {
        if life > 1 {
            upstream = upstream.restart().await?;
        }
        upstream.change_until(start + duration * life / LIVES).await?;
    }
    let samples = samples.await??;
    let behind = || positions.iter().filter(|last| last.load(Relaxed) != upstream.latest).count();
    let deadline = Instant::now() + CATCHING_UP;
    while behind() > 0 && Instant::now() < deadline {
        sleep(Duration::from_millis(100)).await;
    }
    clients.shutdown().await;

    let (all, behind, wrong) = (positions.len(), behind(), proxied.wrong_events.get());
    report.target(
        format!("No event is lost, repeated or reordered in {duration:?} with {} restarts", LIVES - 1),
        format!("{} right, {wrong} wrong; {behind} of {all} prompt watchers behind", proxied.events.get()),
        wrong == 0 && behind == 0,
    );
    judge_lists(report, &served, &proxied);
    judge_memory(report, &samples);
    Ok(())
}

/// Over each protocol and for each format: one that reads, two that stall and one that hangs up.
async fn add_readers(
    clients: &mut JoinSet<()>,
    address: SocketAddr,
    accepts: &[&'static str],
) -> Result<Arc<Tally>> {
    let tally = Arc::<Tally>::default();
    for &accept in accepts {
        let expected = Endpoint::new(address, Protocol::Http1).fetch(PODS, accept).await?;
        for protocol in PROTOCOLS {
            let client = Client { endpoint: Endpoint::new(address, protocol), accept, tally: tally.clone() };
            clients.spawn(client.clone().list(expected.clone(), Duration::ZERO));
            clients.spawn(client.clone().list(expected.clone(), STALL));
            // YAML has no watch form.
            if accept != YAML {
                clients.spawn(client.clone().stall_watches());
                clients.spawn(client.hang_up());
            }
        }
    }
    Ok(tally)
}

/// Gives the number of the last event that each has seen.
fn add_followers(
    clients: &mut JoinSet<()>,
    address: SocketAddr,
    tally: &Arc<Tally>,
    stall: Duration,
) -> Vec<Arc<AtomicU64>> {
    let follow = |(protocol, accept)| {
        let client = Client { endpoint: Endpoint::new(address, protocol), accept, tally: tally.clone() };
        let last = Arc::new(AtomicU64::new(1));
        clients.spawn(client.follow(last.clone(), stall));
        last
    };
    PROTOCOLS
        .into_iter()
        .flat_map(|protocol| MODIFIER_SETS.map(|accept| (protocol, accept)))
        .map(follow)
        .collect()
}

fn judge_lists(report: &mut Report, served: &Tally, proxied: &Tally) {
    report.table("Server | Whole lists | Aborted lists | Refused requests | Stalls | Dropped connections");
    for (name, tally) in [("serve", served), ("proxy", proxied)] {
        let counts =
            [&tally.whole_lists, &tally.aborted_lists, &tally.refused, &tally.stalled, &tally.dropped];
        report.row(format!("`{name}` | {}", counts.map(|count| count.get().to_string()).join(" | ")));
    }
    let (false_lists, aborted) =
        (served.false_lists.get() + proxied.false_lists.get(), proxied.aborted_lists.get());
    report.target(
        "No truncated list looks whole",
        format!("{false_lists} did; {aborted} ended in an error"),
        false_lists == 0 && aborted > 0 && proxied.whole_lists.get() > 0,
    );
    let failed = served.aborted_lists.get() + served.refused.get();
    report.target(
        "`serve` fails no request",
        format!("{failed} failed"),
        failed == 0 && served.whole_lists.get() > 0,
    );
}

fn judge_memory(report: &mut Report, samples: &Samples) {
    samples.serve.judge_growth(report, "`serve`");
    samples.proxy.judge_growth(report, "`proxy`");
    let most = samples.cache.most();
    let target = format!("The cache stays within {CACHE_MIB} MiB");
    report.target(target, format!("at most {most:.3} MiB"), most > 0.0 && most <= CACHE_MIB);
}
