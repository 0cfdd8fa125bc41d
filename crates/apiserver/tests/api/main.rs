//! The crate as an author uses it, over memory. `e2e/` has the tests that need etcd or a cluster.

mod answers;
mod budget;
mod cache;
mod conversions;
mod deletes;
mod kinds;
mod layout;
mod listener;
mod lists;
mod suite;
mod support;
mod uncached;
mod watches;
mod writes;
