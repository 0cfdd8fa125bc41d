//! Remembers the cluster's answers for a moment.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use aws_lc_rs::digest::{SHA256, digest};
use kubecodec::Status;
use tokio::sync::OnceCell;
use tokio::time::Instant;

use crate::lock;

/// As in Go's servers. A right that is taken away, or an authority that is replaced, lasts this much longer.
const LIFETIME: Duration = Duration::from_secs(10);
const CAPACITY: usize = 10_000;

/// Keeps only digests of the questions, which may be long or secret.
pub(super) struct Memo<T>(Mutex<HashMap<Vec<u8>, Answer<T>>>);

type Answer<T> = (Instant, Arc<OnceCell<T>>);

impl<T: Clone> Memo<T> {
    pub(super) fn new() -> Self {
        Self(Mutex::default())
    }

    /// Those who ask at the same time share one answer. A failure is not remembered.
    pub(super) async fn get(
        &self,
        question: &[u8],
        ask: impl Future<Output = Result<T, Status>>,
    ) -> Result<T, Status> {
        self.cell(digest(&SHA256, question).as_ref().to_vec()).get_or_try_init(|| ask).await.cloned()
    }

    fn cell(&self, key: Vec<u8>) -> Arc<OnceCell<T>> {
        let (mut cells, now) = (lock(&self.0), Instant::now());
        if let Some((_, cell)) = cells.get(&key).filter(|(asked, _)| now - *asked < LIFETIME) {
            return cell.clone();
        }
        if cells.len() >= CAPACITY {
            cells.clear();
        }
        cells.entry(key).insert_entry((now, Arc::default())).get().1.clone()
    }
}
