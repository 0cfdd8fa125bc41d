//! An aggregated API server that keeps Gadgets in memory. `docs/aggregated-server.md` walks through it.

mod auth;
mod gadget;
mod handlers;
mod lifecycle;
mod openapi;
mod patch;
mod store;
mod tls;

use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;
use axum::Router;
use clap::Parser;
use tokio::net::TcpListener;
use tokio::signal::unix::{SignalKind, signal};

use crate::auth::FrontProxy;
use crate::handlers::Server;

const BOOKMARK_INTERVAL: Duration = Duration::from_secs(60);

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
}

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    let arguments = Arguments::parse();
    let cluster = kube::Client::try_default().await.context("cannot find the cluster")?;
    let front_proxy = FrontProxy::load(&cluster).await?;
    let tls = tls::acceptor(&arguments.tls_cert_file, &arguments.tls_private_key_file, &front_proxy.ca)?;
    let server = Arc::new(Server::new(cluster, front_proxy));
    let router = Router::new().fallback(handlers::handle).with_state(server.clone());

    let listener = TcpListener::bind(arguments.listen).await;
    let listener = listener.with_context(|| format!("cannot listen on {}", arguments.listen))?;
    println!("https://{}", listener.local_addr()?);
    tokio::spawn(tls::serve(listener, tls, router));

    let mut terminate = signal(SignalKind::terminate())?;
    let mut bookmarks = tokio::time::interval(BOOKMARK_INTERVAL);
    loop {
        tokio::select! {
            _ = bookmarks.tick() => server.store().bookmark(),
            _ = terminate.recv() => return Ok(()),
        }
    }
}
