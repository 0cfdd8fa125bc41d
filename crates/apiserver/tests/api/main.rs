//! The crate as an author uses it, over memory. `e2e/` has the tests that need etcd or a cluster.

mod answers;
mod budget;
mod cache;
#[cfg(feature = "kube5")]
mod client;
mod computed;
mod conversions;
mod deletes;
mod kinds;
mod layout;
mod listener;
mod lists;
mod panics;
mod reviews;
mod streams;
mod suite;
mod support;
#[cfg(feature = "kube5")]
mod typed;
mod uncached;
mod watches;
mod writes;
