//! `kubecodec conformance`: checks a server's negotiation, encodings, views, watches, pages, writes and OpenAPI.

use std::time::Duration;

use anyhow::{Context, Result, bail};
use futures_util::{StreamExt, stream::iter};

use kubecodec_conformance::checks;
use kubecodec_conformance::client::Client;
use kubecodec_conformance::connection::Connection;
use kubecodec_conformance::report::{Output, Report};
use kubecodec_conformance::selection::Selection;

const RESOURCES_AT_ONCE: usize = 4;

#[derive(clap::Args)]
#[command(after_help = "Example:
  kubecodec conformance --kubeconfig ~/.kube/config --failures-only")]
pub struct Arguments {
    #[command(flatten)]
    connection: Connection,
    #[command(flatten)]
    selection: Selection,
    /// Also check writes, on new ConfigMaps or on copies of objects of each --resource, and delete them
    #[arg(long)]
    allow_writes: bool,
    /// The form of the report
    #[arg(long, short, value_enum, default_value = "text")]
    output: Output,
    /// Leave the checks that did not fail out of the report; the summary still counts them
    #[arg(long)]
    failures_only: bool,
    /// The time that one request may take
    #[arg(long, value_name = "SECONDS", default_value_t = 20, value_parser = clap::value_parser!(u64).range(2..=3600))]
    timeout: u64,
    /// The most that one answer may hold
    #[arg(long, value_name = "BYTES", default_value_t = 32 << 20)]
    max_body: usize,
}

/// Installs no logger, because the HTTP client's logs would bypass the report's filter for credentials.
pub fn run(arguments: &Arguments) -> Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    runtime.block_on(check_and_clean_up(arguments))
}

async fn check_and_clean_up(arguments: &Arguments) -> Result<()> {
    let (transport, secrets) = arguments.connection.open().await?;
    let client = Client::new(transport, Duration::from_secs(arguments.timeout), arguments.max_body);
    let mut report = Report::new(arguments.output, arguments.failures_only, secrets);
    let checked = tokio::select! {
        biased;
        interrupted = interruption() => interrupted,
        checked = check(&client, arguments, &mut report) => checked,
    };
    let cleaned = report.add(checks::clean_up(&client).await);
    let concluded = report.conclude();
    checked.and(cleaned).and(concluded)
}

async fn check(client: &Client, arguments: &Arguments, report: &mut Report) -> Result<()> {
    let (probes, lines) = arguments.selection.probes(client).await;
    report.add(lines)?;
    let has_resources = !probes.is_empty();
    let mut results = iter(probes)
        .map(|probe| {
            let may_write = arguments.selection.is_explicit() || probe.resource.is_core("configmaps");
            checks::run(probe, arguments.allow_writes && may_write)
        })
        .buffered(RESOURCES_AT_ONCE);
    while let Some(lines) = results.next().await {
        report.add(lines)?;
    }
    if client.is_unresponsive() {
        bail!("stopped early, because too many requests went unanswered");
    }
    if has_resources {
        report.add([checks::openapi_v2(client).await])?;
    }
    Ok(())
}

async fn interruption() -> Result<()> {
    #[cfg(unix)]
    {
        use tokio::signal::unix::{SignalKind, signal};
        let mut terminate = signal(SignalKind::terminate()).context("cannot listen for signals")?;
        tokio::select! {
            interrupt = tokio::signal::ctrl_c() => interrupt?,
            _ = terminate.recv() => {}
        }
    }
    #[cfg(not(unix))]
    tokio::signal::ctrl_c().await.context("cannot listen for signals")?;
    bail!("interrupted")
}
