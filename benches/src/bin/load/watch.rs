//! Many watchers, each with a connection of its own.

use std::time::Duration;

use anyhow::Result;
use futures_util::{StreamExt, TryStreamExt, stream};
use kubecodec_harness::Server;
use tokio::time::{Instant, sleep_until, timeout_at};

use crate::connection::{Endpoint, JSON, Protocol};
use crate::events::{MODIFIER_SETS, Watcher};
use crate::feed;
use crate::process::{Usage, this_program};
use crate::report::{Report, percentile};

const WATCHERS: usize = 5000;
const EVENTS: u32 = 60;
/// A new feed is at change 1.
const FIRST: u64 = 2;
const INTERVAL: Duration = Duration::from_millis(250);
const PATIENCE: Duration = Duration::from_secs(30);

pub async fn run() -> Result<Report> {
    let server = Server::start(this_program("feed")?.arg("--count-buffers")).await;
    let (endpoint, usage) = (Endpoint::new(server.address(), Protocol::Http1), Usage::of(&server));
    let mut control = endpoint.connect().await?;
    let memory_before = usage.resident_bytes()?;

    let opening =
        MODIFIER_SETS.iter().cycle().take(WATCHERS).map(|accept| Watcher::open(&endpoint, accept, 0));
    let watchers: Vec<_> = stream::iter(opening).buffered(50).try_collect().await?;
    let start = Instant::now() + 2 * INTERVAL;
    let deadline = start + INTERVAL * EVENTS + PATIENCE;
    let readers: Vec<_> = watchers.into_iter().map(|watcher| tokio::spawn(read(watcher, deadline))).collect();

    let cpu_before = usage.cpu_seconds()?;
    let mut sent = Vec::new();
    for index in 0..EVENTS {
        sleep_until(start + INTERVAL * index).await;
        // From when it was due, so that a server that falls behind cannot hide it.
        sent.push(start + INTERVAL * index);
        feed::publish(&mut control, FIRST + u64::from(index)).await?;
    }
    let finished = futures_util::future::try_join_all(readers).await?;
    let cpu = (usage.cpu_seconds()? - cpu_before) / f64::from(EVENTS);
    let memory = (usage.peak_bytes()? - memory_before) / WATCHERS as f64;
    let buffers: u32 = str::from_utf8(&endpoint.fetch(feed::BUFFERS, JSON).await?)?.parse()?;

    let arrivals = || finished.iter().flat_map(|(_, arrivals)| arrivals.iter().zip(&sent));
    let latency = |share| percentile(arrivals().map(|(&got, &sent)| (got - sent).as_secs_f64() * 1e3), share);
    let mut report = Report::default();
    report.table(
        "Watchers | Median latency | 99th percentile | Worst | Server CPU per delivery | Memory per watcher",
    );
    report.row(format!(
        "{WATCHERS} | {:.1} ms | {:.1} ms | {:.1} ms | {:.1} µs | {:.1} KiB",
        latency(0.5),
        latency(0.99),
        latency(1.0),
        cpu * 1e6 / WATCHERS as f64,
        memory / 1024.0
    ));
    let (delivered, due) = (arrivals().count(), WATCHERS * EVENTS as usize);
    report.target(
        "Every watcher gets every event, in order",
        format!("{delivered} of {due}"),
        delivered == due,
    );
    report.target(
        "Each event is encoded once for each of the four modifier sets",
        format!("{buffers} encodings of {EVENTS} events"),
        buffers == EVENTS * MODIFIER_SETS.len() as u32,
    );
    Ok(report)
}

/// When each event came, up to the first that is wrong. The watcher stays open, as closing it takes time.
async fn read(mut watcher: Watcher, deadline: Instant) -> (Watcher, Vec<Instant>) {
    let mut arrivals = Vec::with_capacity(EVENTS as usize);
    let all = async {
        for number in (FIRST..).take(EVENTS as usize) {
            match watcher.next().await {
                Some(Ok(seen)) if seen == watcher.expects(number) => arrivals.push(Instant::now()),
                _ => break,
            }
        }
    };
    _ = timeout_at(deadline, all).await;
    (watcher, arrivals)
}
