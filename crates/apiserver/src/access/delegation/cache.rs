//! Remembers the cluster's answers for a moment.

use std::time::Duration;

use kubecodec::Status;
use quick_cache::sync::Cache;
use ring::digest::{SHA256, digest};
use tokio::time::Instant;

/// As in Go's servers. A right that is taken away, or an authority that is replaced, lasts this much longer.
const LIFETIME: Duration = Duration::from_secs(10);
const CAPACITY: usize = 10_000;

/// Keeps only digests of the questions, which may be long or secret, and when each was asked.
pub(super) struct AnswerCache<T>(Cache<Vec<u8>, (Instant, T)>);

impl<T: Clone> AnswerCache<T> {
    pub(super) fn new() -> Self {
        Self(Cache::new(CAPACITY))
    }

    /// Those who ask at the same time share one answer. A failure is not remembered.
    pub(super) async fn get(
        &self,
        question: &[u8],
        ask: impl Future<Output = Result<T, Status>>,
    ) -> Result<T, Status> {
        let key = digest(&SHA256, question).as_ref().to_vec();
        self.0.remove_if(&key, |(asked, _)| asked.elapsed() >= LIFETIME);
        let ask_now = async { Ok::<_, Status>((Instant::now(), ask.await?)) };
        let (_, answer) = self.0.get_or_insert_async(&key, ask_now).await?;
        Ok(answer)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    async fn slowly(answer: u8) -> Result<u8, Status> {
        tokio::time::sleep(LIFETIME / 2).await;
        Ok(answer)
    }

    #[tokio::test(start_paused = true)]
    async fn an_answer_is_shared_until_its_question_is_too_old() {
        let cache = AnswerCache::new();
        assert!(cache.get(b"a", async { Err(Status::internal("down")) }).await.is_err());
        let (first, second) = tokio::join!(cache.get(b"a", slowly(1)), cache.get(b"a", slowly(2)));
        assert_eq!(first.unwrap(), second.unwrap());
        tokio::time::advance(LIFETIME / 2).await;
        assert_eq!(cache.get(b"a", slowly(3)).await.unwrap(), 3);
        assert_eq!(cache.get(b"a", slowly(4)).await.unwrap(), 3);
    }
}
