//! The socket of a stand-in.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::time::Duration;

use anyhow::{Context, Result};
use kubecodec_apiserver::listen::Listener;

/// envtest waits for the end of the process, whose data goes with it anyway, and suites leave connections open.
const DRAIN_TIMEOUT: Duration = Duration::from_millis(100);

pub fn loopback_address(host: &str) -> Result<IpAddr, &'static str> {
    if host == "localhost" {
        return Ok(Ipv4Addr::LOCALHOST.into());
    }
    let address = host.trim_matches(['[', ']']).parse::<IpAddr>().ok();
    address
        .filter(|address| address.to_canonical().is_loopback())
        .ok_or("the stand-in listens on loopback only, such as 127.0.0.1")
}

pub async fn bind(address: SocketAddr) -> Result<Listener> {
    let listener = Listener::bind(address).await.with_context(|| format!("cannot listen on {address}"))?;
    listener.with_drain_timeout(DRAIN_TIMEOUT).stop_on_signal().context("cannot handle signals")
}
