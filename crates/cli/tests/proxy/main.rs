//! The proxy's process, between a client and a scripted cluster on loopback.

#[cfg(unix)]
mod absence;
mod access;
mod caching;
mod credentials;
mod faults;
mod host;
mod newer;
mod resuming;
mod rights;
mod support;
mod trimming;
