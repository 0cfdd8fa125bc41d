//! Remembers the cluster's answers for a moment.

use std::fmt;
use std::time::Duration;

use quick_cache::sync::Cache;
use ring::digest::{SHA256, digest};
use tokio::time::Instant;

/// As in Go's servers. A right that is taken away, or an authority that is replaced, lasts this much longer.
const LIFETIME: Duration = Duration::from_secs(10);
const CAPACITY: usize = 10_000;

/// The answers to the latest 10,000 questions, each for ten seconds from before it was asked. It keeps only the
/// SHA-256 digests of the questions, which may be long or secret.
pub struct AnswerCache<T> {
    answers: Cache<Vec<u8>, (Instant, T)>,
    lifetime: Duration,
}

impl<T: Clone> Default for AnswerCache<T> {
    fn default() -> Self {
        Self { answers: Cache::new(CAPACITY), lifetime: LIFETIME }
    }
}

impl<T: Clone> AnswerCache<T> {
    /// Sets how long an answer is kept.
    #[must_use]
    pub fn with_lifetime(self, lifetime: Duration) -> Self {
        Self { lifetime, ..self }
    }

    /// The remembered answer, or else that of `ask`. Those who ask at the same time share one answer.
    ///
    /// # Errors
    /// That of `ask`, which is not remembered.
    pub async fn get<E>(&self, question: &[u8], ask: impl Future<Output = Result<T, E>>) -> Result<T, E> {
        let key = digest(&SHA256, question).as_ref().to_vec();
        self.answers.remove_if(&key, |(asked, _)| asked.elapsed() >= self.lifetime);
        let ask_now = async { Ok::<_, E>((Instant::now(), ask.await?)) };
        let (_, answer) = self.answers.get_or_insert_async(&key, ask_now).await?;
        Ok(answer)
    }
}

impl<T> fmt::Debug for AnswerCache<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("AnswerCache").field("lifetime", &self.lifetime).finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests {
    use kubecodec::Status;

    use super::*;

    async fn slowly(answer: u8) -> Result<u8, Status> {
        tokio::time::sleep(LIFETIME / 2).await;
        Ok(answer)
    }

    #[tokio::test(start_paused = true)]
    async fn an_answer_is_shared_until_its_question_is_too_old() {
        let cache = AnswerCache::default();
        assert!(cache.get(b"a", async { Err(Status::internal("down")) }).await.is_err());
        let (first, second) = tokio::join!(cache.get(b"a", slowly(1)), cache.get(b"a", slowly(2)));
        assert_eq!(first.unwrap(), second.unwrap());
        tokio::time::advance(LIFETIME / 2).await;
        assert_eq!(cache.get(b"a", slowly(3)).await.unwrap(), 3);
        assert_eq!(cache.get(b"a", slowly(4)).await.unwrap(), 3);
    }
}
