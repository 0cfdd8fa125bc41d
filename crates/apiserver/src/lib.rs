//! A Kubernetes API server for your own kinds: every verb, over memory or etcd.
//!
//! You describe each [`Kind`] and write its own rules. The [`ApiServer`] does the rest as kube-apiserver does.
//!
//! ```no_run
//! use kubecodec::Resource;
//! use kubecodec_apiserver::listen::Listener;
//! use kubecodec_apiserver::storage::Memory;
//! use kubecodec_apiserver::{ApiServer, Kind};
//!
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() -> std::io::Result<()> {
//! let server = ApiServer::builder(Memory::new())
//!     .kind(Kind::new(Resource::builder("example.com", "v1", "Gadget")))
//!     .without_authentication()
//!     .build();
//! server.serve(Listener::bind("127.0.0.1:8080").await?.stop_on_signal()?).await;
//! # Ok(())
//! # }
//! ```
//!
//! | Feature | Adds |
//! |---|---|
//! | `ring` (default) | TLS by ring, unless the process has installed another rustls provider |
//! | `etcd` | `storage::Etcd` |
//! | `kube5` | `Builder::delegate_to`, which takes a client of kube 5 |

#![warn(missing_docs)]

mod access;
mod admission;
mod audit;
mod budget;
mod hooks;
mod kind;
pub mod listen;
mod ranked;
#[cfg(feature = "kube5")]
mod remote;
pub mod replica;
mod server;
pub mod storage;
mod store;
mod verbs;
pub mod webhook;

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

#[cfg(feature = "kube5")]
pub use access::AnswerCache;
pub use access::{Attributes, Authenticator, Authorizer, ClientAuthorities, Credentials, Decision, User};
pub use admission::AdmissionPlugin;
pub use hooks::{Admission, Proposal, Review};
pub use kind::{Call, Kind, Typed, TypedKind};
#[cfg(feature = "kube5")]
pub use server::in_process_client;
pub use server::{ApiServer, Builder, Journal, Objects, WeakApiServer};
pub use store::{Note, PendingWrite, Position, Update};

/// Compiles the examples of the manual.
#[cfg(all(doctest, feature = "kube5"))]
#[doc = include_str!("../../../README.md")]
#[doc = include_str!("../../../docs/aggregated-server.md")]
#[doc = include_str!("../../../docs/access.md")]
struct Manual;

/// How every 500 for a panic ends, wherever it was caught. The audit log knows a panic by it.
const PANICKED: &str = "panicked; the server's log tells why";

/// No lock here is held while an author's code runs, so a panic leaves nothing half done.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The elements of an array, and none for anything else.
fn items(array: &serde_json::Value) -> &[serde_json::Value] {
    array.as_array().map_or(&[], Vec::as_slice)
}

/// A string, and an empty one for anything else.
fn text(value: &serde_json::Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

/// Makes a panic in an author's code a 500. `part` is what the author calls that code.
async fn without_panic<T>(
    part: &str,
    work: impl Future<Output = Result<T, kubecodec::Status>>,
) -> Result<T, kubecodec::Status> {
    let outcome = futures_util::FutureExt::catch_unwind(std::panic::AssertUnwindSafe(work)).await;
    outcome.map_err(|_| kubecodec::Status::internal(format!("the {part} {PANICKED}")))?
}

/// 503 for a request that has had no effect. Only with Retry-After does client-go send it again.
fn unavailable(message: impl Into<String>) -> kubecodec::Status {
    kubecodec::Status::service_unavailable(message).with_retry_after(Duration::from_secs(1))
}
