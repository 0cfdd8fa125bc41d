//! The public API as a server uses it.

mod cache;
mod manual;
mod objects;
mod omit;
mod reading;
mod replies;
mod support;
mod typed;
mod watches;
mod write_guard;
