//! The crate as an author uses it, over memory. `e2e/` has the tests that need etcd or a cluster.

mod answers;
mod budget;
mod cache;
mod deletes;
mod kinds;
mod layout;
mod listener;
mod lists;
mod suite;
mod support;
mod watches;
mod writes;
