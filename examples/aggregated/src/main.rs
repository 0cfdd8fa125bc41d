//! An aggregated API server for Gadgets. `docs/aggregated-server.md` walks through it.

mod gadget;
mod gauge;
mod log;
mod v1beta1;

use std::net::SocketAddr;
use std::path::PathBuf;

use anyhow::Context;
use clap::Parser;
use kubecodec_apiserver::ApiServer;
use kubecodec_apiserver::listen::{Listener, Logs, Tls};
use kubecodec_apiserver::storage::{Etcd, Memory};
use tower_http::trace::TraceLayer;

/// Serves Gadgets to a cluster's aggregator. It finds the cluster through KUBECONFIG or its pod's service
/// account, and prints its own URL.
#[derive(Parser)]
struct Arguments {
    /// The address to listen on; port 0 picks a free one
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:8443")]
    listen: SocketAddr,
    /// The serving certificate in PEM, for the name SERVICE.NAMESPACE.svc
    #[arg(long, value_name = "FILE")]
    tls_cert_file: PathBuf,
    /// Its private key in PEM
    #[arg(long, value_name = "FILE")]
    tls_private_key_file: PathBuf,
    /// Keep the Gadgets in this etcd, and not in memory
    #[arg(long, value_name = "URL")]
    etcd: Option<String>,
}

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    let arguments = Arguments::parse();
    let filter = std::env::var("RUST_LOG").unwrap_or("info,tower_http=debug".into());
    tracing_subscriber::fmt().with_env_filter(filter).with_writer(Logs::new).init();
    let builder = match arguments.etcd {
        Some(url) => ApiServer::builder(Etcd::connect([url]).await?),
        None => ApiServer::builder(Memory::new()),
    };
    let cluster = kube::Client::try_default().await.context("cannot find the cluster")?;
    let server = builder.kind(gadget::kind()?).kind(gauge::kind()).delegate_to(cluster).build();

    let tls = Tls::from_pem_files(arguments.tls_cert_file, arguments.tls_private_key_file)?;
    let listener = Listener::bind(arguments.listen).await;
    let listener = listener.with_context(|| format!("cannot listen on {}", arguments.listen))?;
    let listener = listener.with_tls(tls).stop_on_signal()?;
    println!("{}", listener.url());
    listener.serve(tower::ServiceBuilder::new().layer(TraceLayer::new_for_http()).service(server)).await;
    Ok(())
}
