//! Who could reach the proxy, checked before it listens.

use std::net::{IpAddr, ToSocketAddrs};

use anyhow::{Context, Result};

use crate::{BadUsage, listen};

pub fn check(listener: &listen::Arguments, lends_identity: bool) -> Result<()> {
    let address = listener.address();
    let mut resolved = address.to_socket_addrs().with_context(|| format!("cannot listen on {address}"))?;
    let why = if resolved.all(|address| address.ip().to_canonical().is_loopback()) {
        return Ok(());
    } else if lends_identity {
        "--kubeconfig lends its identity to every caller; use --upstream to serve other machines"
    } else if !listener.has_tls() {
        "callers' tokens would travel in clear; add --tls-cert and --tls-key"
    } else {
        return Ok(());
    };
    Err(BadUsage(format!("{address} is not a loopback address, and {why}")).into())
}

/// Whether the host of a URL is this machine, whatever DNS says.
pub fn is_loopback(host: &str) -> bool {
    let address = host.strip_prefix('[').and_then(|host| host.strip_suffix(']')).unwrap_or(host);
    host.eq_ignore_ascii_case("localhost")
        || address.parse::<IpAddr>().is_ok_and(|address| address.to_canonical().is_loopback())
}
