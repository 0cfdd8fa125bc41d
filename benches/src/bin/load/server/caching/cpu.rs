//! The CPU that informers cost, when they read from kube-apiserver and when they read from the cache.

use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};
use futures_util::future::try_join_all;
use kubecodec_harness::TIMEOUT;
use tokio::time::sleep;

use super::informer::{Informer, Start, list, store_of};
use super::stage::{CHANGES_PER_SECOND, INFORMERS, Stage};
use crate::connection::{Endpoint, Protocol};
use crate::process::Usage;
use crate::report::{Report, median};

const ROUNDS: usize = 3;
/// For kube-apiserver to finish with the run before.
const SETTLE: Duration = Duration::from_secs(1);

/// Seconds of CPU, and of the clock until the last informer had every pod.
#[derive(Clone, Copy, Default)]
struct Cost {
    cluster: f64,
    proxy: f64,
    sync: f64,
}

impl Cost {
    fn median(runs: &[Self]) -> Self {
        let of = |field: fn(&Self) -> f64| median(runs.iter().map(field));
        Self { cluster: of(|run| run.cluster), proxy: of(|run| run.proxy), sync: of(|run| run.sync) }
    }
}

pub async fn compare(stage: &Stage, duration: Duration, report: &mut Report) -> Result<()> {
    let (cluster, endpoint) = (stage.cluster.usage()?, stage.cluster.endpoint(Protocol::Http2)?);
    let [mut unread, mut direct, mut filling, mut cached] = <[Vec<Cost>; 4]>::default();
    let mut passed = 0.0;
    for _ in 0..ROUNDS {
        unread.push(run(stage, duration, &[], None).await?);
        direct.push(run(stage, duration, &vec![endpoint.clone(); INFORMERS], None).await?);

        // A new proxy each time has encoded nothing, and remembers no review.
        let (before, start) = (cluster.cpu_seconds()?, Instant::now());
        let proxy = stage.proxy().await?;
        let (usage, sync) = (Usage::of(&proxy.server), start.elapsed().as_secs_f64());
        filling.push(Cost { cluster: cluster.cpu_seconds()? - before, proxy: usage.cpu_seconds()?, sync });
        cached.push(run(stage, duration, &vec![proxy.endpoint.clone(); INFORMERS], Some(usage)).await?);
        passed += proxy.metrics().await?.sum("passed_total");
    }

    let [unread, direct, filling, cached] = [unread, direct, filling, cached].map(|runs| Cost::median(&runs));
    report.table(&format!(
        "{} pods, {CHANGES_PER_SECOND} changes a second, {duration:?} | kube-apiserver's CPU, s \
         | The proxy's CPU, s | Until all have every pod, s",
        stage.pods()
    ));
    report.row(format!("No reader | {:.2} | | ", unread.cluster));
    report.row(format!("{INFORMERS} informers, directly | {:.2} | | {:.1}", direct.cluster, direct.sync));
    for (name, cost) in [("The same through the cache", cached), ("Filling the cache, once before", filling)]
    {
        report.row(format!("{name} | {:.2} | {:.2} | {:.1}", cost.cluster, cost.proxy, cost.sync));
    }

    report
        .table("Through the cache, as a share of reading directly | kube-apiserver's CPU | With the proxy's");
    let shares = |less: f64| {
        [cached.cluster, cached.cluster + cached.proxy].map(|cost| (cost - less) / (direct.cluster - less))
    };
    let (of_readers, of_all) = (shares(unread.cluster), shares(0.0));
    for (name, shares) in [("What the readers add", of_readers), ("With the writes and idling", of_all)] {
        report.row(format!("{name} | {}", shares.map(percent).join(" | ")));
    }
    let targets = [("kube-apiserver", 20.0), ("kube-apiserver and the proxy", 10.0)];
    for ((whose, part), share) in targets.into_iter().zip(of_readers) {
        let target = format!("Through the cache, readers cost {whose} at most 1/{part} of the CPU");
        report.target(
            target,
            format!("{}, with {passed} requests passed on", percent(share)),
            share <= 1.0 / part,
        );
    }
    Ok(())
}

fn percent(share: f64) -> String {
    format!("{:.1}%", 100.0 * share)
}

/// Starts an informer at each endpoint as the pods begin to change, and ends when all have the last change.
async fn run(
    stage: &Stage,
    duration: Duration,
    endpoints: &[Endpoint],
    proxy: Option<Usage>,
) -> Result<Cost> {
    sleep(SETTLE).await;
    let cluster = stage.cluster.usage()?;
    let used = || anyhow::Ok((cluster.cpu_seconds()?, proxy.map_or(Ok(0.0), Usage::cpu_seconds)?));
    let informers = Vec::from_iter(endpoints.iter().map(|_| Informer::default()));
    let (before, start) = (used()?, Instant::now());

    let reading = try_join_all(informers.iter().enumerate().map(|(index, informer)| {
        let endpoint = endpoints[index].clone().with_token(&stage.tokens[index]);
        informer.run(endpoint, [Start::List, Start::InitialEvents][index % 2])
    }));
    let changing = async {
        let last = stage.change_for(duration).await?;
        while informers
            .iter()
            .any(|informer| informer.synced.get().is_none() || informer.version.get() < last)
        {
            ensure!(start.elapsed() < duration + TIMEOUT, "an informer did not catch up");
            sleep(Duration::from_millis(10)).await;
        }
        used()
    };
    let after = tokio::select! {
        after = changing => after?,
        Err(error) = reading => bail!(error),
    };

    let expected = store_of(&list(&mut stage.admin().await?, "").await?)?;
    ensure!(
        informers.iter().all(|informer| *informer.store.borrow() == expected),
        "an informer has other pods"
    );
    let synced = informers.iter().filter_map(|informer| informer.synced.get()).max().unwrap_or(start);
    Ok(Cost { cluster: after.0 - before.0, proxy: after.1 - before.1, sync: (synced - start).as_secs_f64() })
}
