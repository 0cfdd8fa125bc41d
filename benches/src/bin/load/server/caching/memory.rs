//! The memory of a proxy that caches pods.

use anyhow::{Result, ensure};

use super::informer::list;
use super::stage::Stage;
use crate::connection::{JSON, PODS, drain};
use crate::process::Usage;
use crate::report::{MIB, Report};

pub async fn measure(stage: &mut Stage, report: &mut Report) -> Result<()> {
    report.table(
        "Pods | Their JSON, MiB | The cache's own count | Resident once loaded | After a list in each of protobuf \
         and JSON | Peak",
    );
    report.row(cells(stage).await?);
    stage.grow_to(10 * stage.pods()).await?;
    report.row(cells(stage).await?);
    Ok(())
}

async fn cells(stage: &Stage) -> Result<String> {
    let proxy = stage.proxy().await?;
    let usage = Usage::of(&proxy.server);
    let loaded = usage.resident_bytes()?;

    let mut reader = proxy.endpoint.clone().with_token(&stage.tokens[0]).connect().await?;
    let pods = list(&mut reader, "resourceVersion=0").await?.items().len();
    let json = drain(reader.get(&format!("{PODS}?resourceVersion=0"), JSON).await?.into_body()).await?;
    let metrics = proxy.metrics().await?;
    ensure!(pods == stage.pods() && metrics.sum("hits_total") == 2.0, "the cache does not hold every pod");

    let sizes = [json as f64, metrics.sum("bytes"), loaded, usage.resident_bytes()?, usage.peak_bytes()?];
    Ok(format!("{pods} | {}", sizes.map(|bytes| format!("{:.0}", bytes / MIB)).join(" | ")))
}
