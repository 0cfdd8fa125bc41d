//! Memory and the cache, read all through the soak.

use std::time::Duration;

use anyhow::{Context, Result};
use tokio::time::{Instant, sleep};

use crate::connection::Endpoint;
use crate::process::Usage;
use crate::report::{MIB, Report, median, percentile};

const INTERVAL: Duration = Duration::from_millis(200);

/// In MiB.
#[derive(Default)]
pub struct Series(Vec<f64>);

impl Series {
    pub async fn of_memory(process: Usage, end: Instant) -> Result<Self> {
        let mut series = Self::default();
        while Instant::now() < end {
            series.0.push(process.resident_bytes()? / MIB);
            sleep(INTERVAL).await;
        }
        Ok(series)
    }

    pub fn judge_growth(&self, report: &mut Report, name: &str) {
        let (early, late) = (self.early(), self.late());
        report.target(
            format!("The memory of {name} grows by at most 10% from the second quarter to the last"),
            format!("{early:.0} to {late:.0} MiB, at most {:.0}", self.most()),
            late <= early * 1.1,
        );
    }

    /// The median of the second quarter. The first is for warming up.
    fn early(&self) -> f64 {
        median(self.0[self.0.len() / 4..self.0.len() / 2].iter().copied())
    }

    /// The median of the last quarter.
    fn late(&self) -> f64 {
        median(self.0[self.0.len() * 3 / 4..].iter().copied())
    }

    pub fn most(&self) -> f64 {
        percentile(self.0.iter().copied(), 1.0)
    }
}

#[derive(Default)]
pub struct Samples {
    pub serve: Series,
    pub proxy: Series,
    pub cache: Series,
}

pub async fn take(serve: Usage, proxy: Usage, metrics: Endpoint, end: Instant) -> Result<Samples> {
    let mut samples = Samples::default();
    while Instant::now() < end {
        samples.serve.0.push(serve.resident_bytes()? / MIB);
        samples.proxy.0.push(proxy.resident_bytes()? / MIB);
        let text = metrics.fetch("/metrics", "text/plain").await?;
        let bytes =
            str::from_utf8(&text)?.lines().find_map(|line| line.strip_prefix("kubecodec_cache_bytes "));
        samples.cache.0.push(bytes.context("serve has no cache metrics")?.parse::<f64>()? / MIB);
        sleep(INTERVAL).await;
    }
    Ok(samples)
}
