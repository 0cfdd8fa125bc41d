//! What admission has to tell the client and the audit record, whether or not the write is made.

use std::collections::BTreeMap;
use std::pin::pin;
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
    webhook_called: Notify,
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

    pub(super) fn begin_call(&self) {
        self.0.webhook_called.notify_one();
    }

    /// Answers a request, and gives its place among those in flight to another as soon as it calls a webhook.
    pub(crate) async fn holding<T>(&self, place: impl Sized, answer: impl Future<Output = T>) -> T {
        let mut answer = pin!(answer);
        tokio::select! {
            biased;
            answer = &mut answer => return answer,
            () = self.0.webhook_called.notified() => drop(place),
        }
        answer.await
    }
}
