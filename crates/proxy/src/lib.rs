//! The parts of `kubecodec proxy`.

#![allow(missing_debug_implementations)]

pub mod access;
pub mod credentials;
pub mod faults;
pub mod forward;
pub mod headers;
pub mod meter;
pub mod metrics;
pub mod negotiate;
pub mod pages;
pub mod protobuf;
pub mod upgrade;
pub mod upstream;
pub mod watch;
pub mod writes;

use std::fmt;

/// An error in the command line that clap cannot see. It exits with 2, where any other error exits with 1.
#[derive(Debug)]
pub struct BadUsage(pub String);

impl fmt::Display for BadUsage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for BadUsage {}
