//! What readers cost kube-apiserver with and without `kubecodec proxy --cache`, and what the cache costs.

mod cpu;
mod informer;
mod latency;
mod memory;
mod stage;

use std::time::Duration;

use anyhow::{Result, ensure};
use stage::Stage;

use crate::report::Report;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Part {
    /// Clients with and without `--trim-lists`
    Trim,
    /// The CPU that informers cost, with and without `--cache`
    Informers,
    /// The time of a consistent list
    Latency,
    /// The cache's memory, with these pods and with ten times as many
    Memory,
}

#[derive(clap::Args)]
pub struct Arguments {
    /// [default: all]
    parts: Vec<Part>,
    /// How many pods the cache holds
    #[arg(long, default_value_t = 2000, value_parser = clap::value_parser!(u32).range(10..))]
    pods: u32,
    /// How long the informers run each time
    #[arg(long, default_value_t = 20, value_parser = clap::value_parser!(u64).range(1..=240))]
    seconds: u64,
}

pub async fn run(Arguments { parts, pods, seconds }: Arguments) -> Result<Report> {
    let is_wanted = |part| parts.is_empty() || parts.contains(&part);
    let has_etcd = std::env::var_os("ETCD").is_some_and(|path| !path.is_empty());
    ensure!(
        has_etcd || !is_wanted(Part::Informers),
        "for the informers, ETCD must name etcd 3.5.13 or later"
    );
    let mut report = if is_wanted(Part::Trim) { super::proxied::run().await? } else { Report::default() };
    if ![Part::Informers, Part::Latency, Part::Memory].into_iter().any(is_wanted) {
        return Ok(report);
    }
    let mut stage = Stage::start(pods as usize).await?;
    if is_wanted(Part::Informers) {
        cpu::compare(&stage, Duration::from_secs(seconds), &mut report).await?;
    }
    if is_wanted(Part::Latency) {
        latency::compare(&stage, &mut report).await?;
    }
    // Last, since it adds pods.
    if is_wanted(Part::Memory) {
        memory::measure(&mut stage, &mut report).await?;
    }
    Ok(report)
}
