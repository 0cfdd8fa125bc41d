//! The proxy's process, between a client and a scripted cluster on loopback.

mod access;
mod faults;
mod newer;
mod support;
mod trimming;
