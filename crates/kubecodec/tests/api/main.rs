//! The public API as a server uses it.

mod cache;
mod omit;
mod reading;
mod replies;
mod support;
mod typed;
mod watches;
