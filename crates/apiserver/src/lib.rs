//! A Kubernetes API server for your own kinds: every verb, over memory or etcd.

#![warn(missing_docs)]

pub mod storage;
