//! The commands as users run them: a real process, and real sockets on loopback.

mod cleaning;
mod convert;
mod dumps;
#[cfg(unix)]
mod envtest;
mod help;
mod inspect;
mod limits;
mod listen;
mod patch;
mod releases;
mod serve;
mod serve_discovery;
mod support;
mod watch;
mod writable;
