//! `kubecodec conformance`: checks a server's negotiation, encodings, views, watches, pages, writes and OpenAPI.

mod connection;

use std::io::{Write, stdout};
use std::time::Duration;

use anyhow::{Context, Result};
use connection::Connection;
use kubecodec_apiserver::listen::stop_signal;
use kubecodec_conformance::{Checker, Entry, Verdict};

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Output {
    /// A line for each check, as it ends
    Text,
    /// One JSON document at the end
    Json,
}

#[derive(clap::Args)]
#[command(after_help = "Example:
  kubecodec conformance --kubeconfig ~/.kube/config --failures-only")]
pub struct Arguments {
    #[command(flatten)]
    connection: Connection,
    /// Check this resource, as in pods or deployments.apps; may be repeated
    #[arg(long = "resource", short, value_name = "PLURAL[.GROUP]", value_delimiter = ',')]
    resources: Vec<String>,
    /// Look only in this namespace
    #[arg(long, short, value_name = "NAME")]
    namespace: Option<String>,
    /// Without --resource, check this many of the resources that have objects
    #[arg(long, value_name = "COUNT", default_value_t = 8, conflicts_with = "resources")]
    max_resources: usize,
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
    runtime.block_on(check(arguments))
}

async fn check(arguments: &Arguments) -> Result<()> {
    let mut checker = Checker::for_config(arguments.connection.config().await?)?
        .with_resources(&arguments.resources)
        .with_max_resources(arguments.max_resources)
        .with_writes(arguments.allow_writes)
        .with_timeout(Duration::from_secs(arguments.timeout))
        .with_max_body(arguments.max_body);
    if let Some(namespace) = &arguments.namespace {
        checker = checker.with_namespace(namespace);
    }
    let print = |entry: &Entry| {
        let is_shown = !arguments.failures_only || entry.result == Verdict::Fail;
        if arguments.output == Output::Text && is_shown { writeln!(stdout(), "{entry}") } else { Ok(()) }
    };
    let mut report = checker.run_until(stop_signal().context("cannot listen for signals")?, print).await;
    if arguments.failures_only {
        report.retain_failures();
    }
    match arguments.output {
        Output::Text => writeln!(stdout(), "\n{}", report.summary())?,
        Output::Json => writeln!(stdout(), "{}", serde_json::to_string_pretty(&report)?)?,
    }
    Ok(report.conclusion()?)
}
