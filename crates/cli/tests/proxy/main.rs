//! The proxy's process, between a client and a scripted cluster on loopback.

mod access;
mod faults;
mod support;
mod trimming;
