//! What admission has to tell the client and the audit record, whether or not the write is made.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use kubecodec::Warnings;
use tokio::sync::Notify;

use crate::lock;

/// Those of one request. Clones share them.
#[derive(Clone, Default)]
pub(crate) struct Notes(Arc<Shared>);

#[derive(Default)]
struct Shared {
    noted: Mutex<Noted>,
    first_call: FirstCall,
}

#[derive(Default)]
struct Noted {
    warnings: Warnings,
    annotations: BTreeMap<String, String>,
}

impl Notes {
    pub(super) fn warn(&self, text: &str) {
        if !text.is_empty() {
            lock(&self.0.noted).warnings.push(text);
        }
    }

    pub(super) fn annotate(&self, key: String, value: String) {
        lock(&self.0.noted).annotations.entry(key).or_insert(value);
    }

    pub(crate) fn take_warnings(&self) -> Warnings {
        std::mem::take(&mut lock(&self.0.noted).warnings)
    }

    pub(crate) fn take_annotations(&self) -> BTreeMap<String, String> {
        std::mem::take(&mut lock(&self.0.noted).annotations)
    }

    pub(crate) fn first_call(&self) -> &FirstCall {
        &self.0.first_call
    }
}

/// Tells when a webhook is first called, from when on nothing may be held that other writes need.
#[derive(Default)]
pub(crate) struct FirstCall(Notify);

impl FirstCall {
    pub(super) fn announce(&self) {
        self.0.notify_one();
    }

    /// Drops `held` when the work is done or calls a webhook.
    pub(crate) async fn holding<T>(&self, held: impl Sized, mut work: impl Future<Output = T> + Unpin) -> T {
        tokio::select! {
            biased;
            outcome = &mut work => return outcome,
            () = self.0.notified() => drop(held),
        }
        work.await
    }
}
