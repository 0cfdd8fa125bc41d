//! A server that delegates to a fake cluster in the same process.

mod admission;
mod audit;
mod cluster;
mod front_proxy;
mod handlers;
mod in_process;
mod mirrors;
mod own;
mod policies;
mod reviews;
mod watched;
mod webhook;
