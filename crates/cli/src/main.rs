//! The `kubecodec` command.

mod completions;
mod conformance;
mod convert;
mod envtest;
mod input;
mod inspect;
mod kubeconfig;
mod limits;
mod listen;
mod output;
mod patch;
mod proxy;
mod release;
mod serve;

use std::fmt;
use std::io::{self, IsTerminal, Write};
use std::path::Path;
use std::process::ExitCode;
use std::time::Duration;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};
use kubecodec_apiserver::listen::Logs;
use tracing_subscriber::EnvFilter;

/// A write makes and frees thousands of small strings, for which glibc takes a quarter of its time.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

/// Opens Kubernetes manifests and cluster dumps, and trims what a cluster sends.
#[derive(Parser)]
#[command(name = "kubecodec", version)]
#[command(after_help = "Examples:
  kubecodec serve dump.tar.gz                                    Browse a dump with kubectl or k9s
  kubecodec inspect dump.tar.gz                                  See what fills the cluster
  kubectl get deploy web -o yaml | kubecodec convert --export    Copy an object elsewhere")]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Cleans up manifests, picks fields, or changes between JSON, YAML, protobuf and CBOR
    Convert(convert::Arguments),
    /// Shows which kinds, namespaces, objects and fields fill a file or a dump
    Inspect(inspect::Arguments),
    /// Shows what a write would store, and whom it would conflict with, without a cluster
    Patch(patch::Arguments),
    /// Lets kubectl browse manifests or a dump, or runs a writable API server for tests
    Serve(serve::Arguments),
    /// Makes a folder for KUBEBUILDER_ASSETS, so that Go's envtest suites run on this program
    Envtest(envtest::assets::Arguments),
    /// Stands in front of a cluster, and leaves out the fields that clients do not need
    Proxy(proxy::Arguments),
    /// Writes the script that completes this command in a shell
    Completions(completions::Arguments),
    /// Checks that an API server answers as clients expect
    Conformance(conformance::Arguments),
}

/// An error in the command line that clap cannot see. It exits with 2, where any other error exits with 1.
#[derive(Debug)]
struct BadUsage(String);

impl fmt::Display for BadUsage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for BadUsage {}

/// Runs a command that needs the network, and logs to standard error as `RUST_LOG` says.
/// The commands for files do without, and start faster.
fn block_on(command: impl Future<Output = anyhow::Result<()>>) -> anyhow::Result<()> {
    let filter = EnvFilter::try_from_default_env().unwrap_or_else(|_| EnvFilter::new("info"));
    let logs = tracing_subscriber::fmt().with_env_filter(filter).with_writer(Logs::new);
    _ = logs.with_ansi(io::stderr().is_terminal()).try_init();
    // While long lists keep every thread busy, sockets are only looked at after this many of their steps.
    let runtime = tokio::runtime::Builder::new_multi_thread().enable_all().event_interval(8).build()?;
    let result = runtime.block_on(command);
    runtime.shutdown_background();
    Logs::drain(Duration::from_secs(1));
    result
}

/// As a kubectl plugin, the program is installed as `kubectl-codec` and run as `kubectl codec`.
fn parse_arguments() -> Arguments {
    let program = std::env::args_os().next().unwrap_or_default();
    let mut command = Arguments::command();
    if Path::new(&program).file_stem().is_some_and(|name| name == "kubectl-codec") {
        command = command.bin_name("kubectl codec");
    }
    Arguments::from_arg_matches(&command.get_matches_from(convert::join_flag_values(std::env::args_os())))
        .unwrap_or_else(|error| error.exit())
}

fn run_command() -> anyhow::Result<()> {
    match parse_arguments().command {
        Command::Convert(arguments) => convert::run(&arguments),
        Command::Inspect(arguments) => inspect::run(&arguments),
        Command::Patch(arguments) => patch::run(&arguments),
        Command::Serve(arguments) => serve::run(&arguments),
        Command::Envtest(arguments) => envtest::assets::run(&arguments),
        Command::Proxy(arguments) => proxy::run(arguments),
        Command::Completions(arguments) => completions::run(&arguments, Arguments::command()),
        Command::Conformance(arguments) => conformance::run(&arguments),
    }
}

fn main() -> ExitCode {
    // It fails only if there is a provider already.
    _ = rustls::crypto::aws_lc_rs::default_provider().install_default();
    match envtest::stand_in(std::env::args_os()).unwrap_or_else(run_command) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) if error.is::<output::ClosedPipe>() => ExitCode::SUCCESS,
        Err(error) => {
            _ = writeln!(io::stderr(), "kubecodec: {error:#}");
            let is_bad_usage = error.is::<BadUsage>()
                || error.downcast_ref().is_some_and(kubecodec_proxy::Error::is_bad_usage);
            ExitCode::from(if is_bad_usage { 2 } else { 1 })
        }
    }
}
