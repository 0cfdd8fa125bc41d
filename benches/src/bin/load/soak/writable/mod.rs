//! `serve --writable` under concurrent writers, listers and watchers. Any fault ends the soak with its cause.

mod proxy;
mod readers;
mod writer;

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, bail};
use futures_util::future::try_join_all;
use kubecodec::Format;
use kubecodec_harness::Server;
use proxy::Proxy;
use readers::Reader;
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep};
use writer::Writer;

use super::clients::{Count, STALL};
use super::samples::Series;
use super::{CATCHING_UP, PROTOCOLS};
use crate::connection::{Endpoint, JSON};
use crate::process::{Usage, kubecodec};
use crate::report::Report;

const CONFIG_MAPS: &str = "/api/v1/namespaces/default/configmaps";
const WRITERS: usize = 4;
/// For each writer. They fill the histories of the storage and the watch cache, which grow until then.
const WRITES_TO_WARM_UP: usize = 4000;
const PAUSE_BETWEEN_WRITES: Duration = Duration::from_millis(10);

#[derive(Default)]
struct Tally {
    plain_lists: Count,
    gzip_lists: Count,
    events: Count,
}

/// Whether the readers go through a caching proxy. The writers never do.
pub enum Reads {
    Direct,
    Cached,
}

pub async fn run(report: &mut Report, duration: Duration, reads: Reads) -> Result<()> {
    let server = Server::start(kubecodec("serve")?.args(["--writable", "--cache-mib=4"])).await;
    let (name, proxy) = match reads {
        Reads::Direct => ("`serve --writable`", None),
        Reads::Cached => ("`proxy --cache`", Some(Proxy::start(&server).await?)),
    };
    let subject = proxy.as_ref().map_or(&server, |proxy| &proxy.server);
    let endpoints = PROTOCOLS.map(|protocol| Endpoint::new(server.address(), protocol));
    // A resource has no watch cache until it is read.
    endpoints[0].fetch(CONFIG_MAPS, JSON).await?;
    let writers = endpoints.iter().cycle().take(WRITERS).enumerate().map(async |(id, endpoint)| {
        let mut writer = Writer::new(id, endpoint.connect().await?);
        for _ in 0..WRITES_TO_WARM_UP {
            writer.write().await?;
        }
        anyhow::Ok(writer)
    });
    let writers = try_join_all(writers).await?;

    let (tally, mut readers, mut followers) = (Arc::<Tally>::default(), JoinSet::new(), Vec::new());
    for protocol in PROTOCOLS {
        let endpoint = Endpoint::new(subject.address(), protocol).with_token("reader");
        let reader = Reader { endpoint, tally: tally.clone() };
        for stall in [Duration::ZERO, STALL / 6] {
            let (state, seen) = (reader.list(Format::Json, false).await?, Arc::<Count>::default());
            readers.spawn(reader.clone().follow(state, stall, seen.clone()));
            followers.push(seen);
        }
        for (format, gzip) in
            [Format::Json, Format::Protobuf].into_iter().flat_map(|f| [(f, false), (f, true)])
        {
            readers.spawn(reader.clone().list_and_watch(format, gzip));
        }
        readers.spawn(reader.stall_watches());
    }

    let end = Instant::now() + duration;
    let work = async {
        let writes = try_join_all(writers.into_iter().map(|writer| write_until(writer, end)));
        let (writes, memory) = tokio::try_join!(writes, Series::of_memory(Usage::of(subject), end))?;
        let writes: u64 = writes.iter().sum();
        while followers.iter().any(|seen| seen.get() < writes) && Instant::now() < end + CATCHING_UP {
            sleep(Duration::from_millis(100)).await;
        }
        anyhow::Ok((writes, memory))
    };
    let (writes, memory) = tokio::select! {
        done = work => done?,
        Some(failed) = readers.join_next() => bail!("a reader of {name}: {:#}", failed?.unwrap_err()),
    };

    let [plain, gzip, events] = [&tally.plain_lists, &tally.gzip_lists, &tally.events].map(Count::get);
    report.table("Server | Writes | Plain lists | Gzip lists | Events checked");
    report.row(format!("{name} | {writes} | {plain} | {gzip} | {events}"));
    let complete = followers.iter().filter(|seen| seen.get() == writes).count();
    report.target(
        format!("{name} loses, repeats and reorders no event, and its lists agree with its watches"),
        format!("{complete} of {} watchers saw each of {writes} writes", followers.len()),
        complete == followers.len() && plain > 0 && gzip > 0,
    );
    memory.judge_growth(report, name);
    if let Some(proxy) = proxy {
        proxy.judge_hits(report).await?;
    }
    Ok(())
}

/// Gives the number of writes.
async fn write_until(mut writer: Writer, end: Instant) -> Result<u64> {
    let mut writes = 0;
    while Instant::now() < end {
        writer.write().await?;
        writes += 1;
        sleep(PAUSE_BETWEEN_WRITES).await;
    }
    Ok(writes)
}
