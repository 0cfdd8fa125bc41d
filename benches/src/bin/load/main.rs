//! Load tests over real sockets, for Linux. Each prints a table and writes it under `target/bench/`.

mod client;
mod connection;
mod events;
mod feed;
mod listen;
mod metrics;
mod process;
mod report;
mod scale;
mod server;
mod soak;
mod start;
mod watch;

use std::time::Duration;

use anyhow::{Result, bail};
use clap::Parser;
use tokio::signal::unix::{SignalKind, signal};

#[derive(Parser)]
enum Command {
    /// Sends the same lists and writes to `kubecodec serve` and to kube-apiserver
    Server {
        /// The cases to run, such as Table, Changes or Writes [default: all]
        cases: Vec<String>,
    },
    /// Measures the start and the idle memory of a test cluster, beside kube-apiserver and etcd
    Cluster,
    /// Reads pods from kube-apiserver, directly and through `kubecodec proxy`, with and without its cache
    Proxy(server::caching::Arguments),
    /// Sends events to 5,000 watchers
    Watch,
    /// Syncs a kube-rs reflector with `.modify`, the client layer and `Packed`
    Client,
    /// Measures the time and memory of very long lists and of files that swell
    Scale {
        /// [default: all]
        parts: Vec<scale::Part>,
    },
    /// Runs `serve` and `proxy` with bad clients and an upstream that restarts, `serve --writable`, the
    /// caching proxy and test clusters
    Soak {
        /// [default: all]
        parts: Vec<soak::Part>,
        #[arg(long, default_value_t = 60, value_parser = clap::value_parser!(u64).range(20..=86_400))]
        seconds: u64,
    },
    #[command(hide = true)]
    Feed(feed::Arguments),
    #[command(hide = true)]
    Reflect(client::reflector::Arguments),
    #[command(hide = true)]
    StartInProcess,
    #[command(hide = true)]
    SoakClusters(soak::clusters::Arguments),
}

#[tokio::main]
async fn main() -> Result<()> {
    let (mut interrupt, mut terminate) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    // Dropping the test stops the programs that it has started.
    tokio::select! {
        result = run(Command::parse()) => result,
        _ = interrupt.recv() => bail!("interrupted"),
        _ = terminate.recv() => bail!("terminated"),
    }
}

async fn run(command: Command) -> Result<()> {
    match command {
        Command::Server { cases } => server::run(&cases).await?.publish("server"),
        Command::Cluster => start::run().await?.publish("cluster"),
        Command::Proxy(arguments) => server::caching::run(arguments).await?.publish("proxy"),
        Command::Watch => watch::run().await?.publish("watch"),
        Command::Client => client::run().await?.publish("client"),
        Command::Scale { parts } => scale::run(&parts).await?.publish("scale"),
        Command::Soak { parts, seconds } => {
            soak::run(&parts, Duration::from_secs(seconds)).await?.publish("soak")
        }
        Command::Feed(arguments) => feed::run(arguments).await,
        Command::Reflect(arguments) => client::reflector::run(arguments).await,
        Command::StartInProcess => start::in_process().await,
        Command::SoakClusters(arguments) => soak::clusters::work(arguments).await,
    }
}
