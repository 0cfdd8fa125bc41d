//! The public API as a server uses it.

mod bodies;
mod cache;
mod gzip_lists;
mod gzip_watches;
mod manifests;
mod manual;
mod newer;
mod objects;
mod omit;
mod openapi;
mod reading;
mod replies;
mod requests;
mod selectors;
mod status;
mod steps;
mod support;
mod tables;
mod typed;
mod values;
mod watches;
mod write_guard;
