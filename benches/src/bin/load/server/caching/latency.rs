//! How long a list with no version takes, for which the cache must first show that it is up to date.

use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};
use http::Method;
use serde_json::json;
use tokio::time::sleep;

use super::informer::list;
use super::stage::{CHANGES_PER_SECOND, Stage};
use crate::connection::{Endpoint, JSON, Protocol};
use crate::report::{Report, median, percentile};

const LISTS: u32 = 15;
const LONGER_THAN_ALL_LISTS: Duration = Duration::from_secs(3600);

pub async fn compare(stage: &Stage, report: &mut Report) -> Result<()> {
    report.table(&format!(
        "A consistent list of {} pods | Directly, median ms | Slowest | Through the proxy, median ms | Slowest \
         | From the cache",
        stage.pods()
    ));
    let busy = tokio::select! {
        cells = cells(stage) => cells?,
        Err(error) = stage.change_for(LONGER_THAN_ALL_LISTS) => bail!(error),
    };
    report.row(format!("{CHANGES_PER_SECOND} pods change each second | {busy}"));
    report.row(format!("No pod changes | {}", cells(stage).await?));
    Ok(())
}

async fn cells(stage: &Stage) -> Result<String> {
    let direct = time_lists(stage, stage.cluster.endpoint(Protocol::Http2)?).await?;
    let proxy = stage.proxy().await?;
    let proxied = time_lists(stage, proxy.endpoint.clone()).await?;
    Ok(format!("{direct} | {proxied} | {} of {LISTS}", proxy.metrics().await?.sum("hits_total")))
}

/// The cells for the median and the slowest, each until the client has read the list.
async fn time_lists(stage: &Stage, endpoint: Endpoint) -> Result<String> {
    let (mut admin, mut reader) =
        (stage.admin().await?, endpoint.with_token(&stage.tokens[0]).connect().await?);
    let mut milliseconds = Vec::new();
    for number in 0..LISTS {
        // Uneven, so that the lists meet the changes and the servers' timers at any point.
        sleep(Duration::from_millis(37) * number).await;
        // In a real cluster something else has always been written since the last pod.
        let other = json!({"metadata": {"generateName": "other-"}});
        admin.write(Method::POST, "/api/v1/namespaces/default/configmaps", JSON, &other).await?;
        let start = Instant::now();
        let pods = list(&mut reader, "").await?.items().len();
        milliseconds.push(start.elapsed().as_secs_f64() * 1e3);
        ensure!(pods == stage.pods(), "a list has {pods} pods");
    }
    Ok(format!("{:.0} | {:.0}", median(milliseconds.clone()), percentile(milliseconds, 1.0)))
}
