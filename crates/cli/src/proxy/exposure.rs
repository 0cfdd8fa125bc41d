//! Who could reach the proxy, checked before it listens.

use std::net::{IpAddr, ToSocketAddrs};

use anyhow::{Context, Result};
use clap::{ArgMatches, Command};

use crate::BadUsage;

/// A second reading of the listener's arguments.
pub struct Exposure {
    address: String,
    has_tls: bool,
}

impl Exposure {
    pub fn check(&self, lends_identity: bool) -> Result<()> {
        let Self { address, has_tls } = self;
        let mut resolved =
            address.to_socket_addrs().with_context(|| format!("cannot listen on {address}"))?;
        let why = if resolved.all(|address| address.ip().to_canonical().is_loopback()) {
            return Ok(());
        } else if lends_identity {
            "--kubeconfig lends its identity to every caller; use --upstream to serve other machines"
        } else if !has_tls {
            "callers' tokens would travel in clear; add --tls-cert and --tls-key"
        } else {
            return Ok(());
        };
        Err(BadUsage(format!("{address} is not a loopback address, and {why}")).into())
    }
}

/// Whether the host of a URL is this machine, whatever DNS says.
pub fn is_loopback(host: &str) -> bool {
    let address = host.strip_prefix('[').and_then(|host| host.strip_suffix(']')).unwrap_or(host);
    host.eq_ignore_ascii_case("localhost")
        || address.parse::<IpAddr>().is_ok_and(|address| address.to_canonical().is_loopback())
}

impl clap::FromArgMatches for Exposure {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let address = matches.get_one::<String>("listen").cloned().unwrap_or_default();
        Ok(Self { address, has_tls: matches.contains_id("tls_cert") })
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|read| *self = read)
    }
}

impl clap::Args for Exposure {
    fn augment_args(command: Command) -> Command {
        command
    }

    fn augment_args_for_update(command: Command) -> Command {
        command
    }
}
