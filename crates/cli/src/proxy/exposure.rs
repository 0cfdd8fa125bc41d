//! Who could reach the proxy, checked before it listens.

use anyhow::Result;

use crate::{BadUsage, listen};

pub fn check(listener: &listen::Arguments, lends_identity: bool) -> Result<()> {
    let address = listener.address();
    let why = if listener.is_loopback()? {
        return Ok(());
    } else if lends_identity {
        "the proxy lends its identity to every caller; use --upstream to serve other machines"
    } else if !listener.has_tls() {
        "callers' tokens would travel in clear; add --tls-cert and --tls-key"
    } else {
        return Ok(());
    };
    Err(BadUsage(format!("{address} is not a loopback address, and {why}")).into())
}
