//! Clients, good and bad, that go on until they are dropped.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use bytes::Bytes;
use http_body_util::BodyExt;
use hyper::body::Incoming;
use tokio::time::sleep;

use crate::connection::{Endpoint, PODS};
use crate::events::Watcher;

pub const STALL: Duration = Duration::from_secs(6);
const PAUSE: Duration = Duration::from_millis(50);

#[derive(Default)]
pub struct Count(AtomicU64);

impl Count {
    pub fn add(&self) {
        self.0.fetch_add(1, Relaxed);
    }

    pub fn get(&self) -> u64 {
        self.0.load(Relaxed)
    }
}

/// What the clients of one server saw.
#[derive(Default)]
pub struct Tally {
    pub whole_lists: Count,
    /// Ended in an error that the client could see.
    pub aborted_lists: Count,
    /// Ended well, but with the wrong bytes.
    pub false_lists: Count,
    pub refused: Count,
    pub stalled: Count,
    pub dropped: Count,
    pub events: Count,
    pub wrong_events: Count,
}

#[derive(Clone)]
pub struct Client {
    pub endpoint: Endpoint,
    pub accept: &'static str,
    pub tally: Arc<Tally>,
}

impl Client {
    /// Reads lists and compares them with `expected`. A `stall` comes before each is read.
    pub async fn list(self, expected: Bytes, stall: Duration) {
        loop {
            let body = self.open(PODS).await;
            if !stall.is_zero() {
                self.tally.stalled.add();
                sleep(stall).await;
            }
            match equals(body, &expected).await {
                Ok(true) => self.tally.whole_lists.add(),
                Ok(false) => self.tally.false_lists.add(),
                Err(_) => self.tally.aborted_lists.add(),
            }
            sleep(PAUSE).await;
        }
    }

    /// Hangs up on lists and watches, after more or less of them.
    pub async fn hang_up(self) {
        let watch = format!("{PODS}?watch=true&resourceVersion=0");
        for (path, frames) in [PODS, &watch].into_iter().cycle().zip((0..5).cycle()) {
            let mut body = self.open(path).await;
            for _ in 0..frames {
                body.frame().await;
            }
            drop(body);
            self.tally.dropped.add();
            sleep(4 * PAUSE).await;
        }
    }

    /// Never reads its watches.
    pub async fn stall_watches(self) {
        loop {
            let _unread = self.open(&format!("{PODS}?watch=true&resourceVersion=0")).await;
            self.tally.stalled.add();
            sleep(STALL).await;
        }
    }

    /// Follows the feed as a reflector does, resuming after `last`. A `stall` comes every 500 events.
    pub async fn follow(self, last: Arc<AtomicU64>, stall: Duration) {
        loop {
            let Ok(mut watcher) = Watcher::open(&self.endpoint, self.accept, last.load(Relaxed)).await else {
                self.tally.refused.add();
                sleep(PAUSE).await;
                continue;
            };
            while let Some(seen) = watcher.next().await {
                let Ok(seen) = seen.inspect_err(|error| eprintln!("{error}")) else {
                    self.tally.wrong_events.add();
                    continue;
                };
                let is_right = seen == watcher.expects(last.swap(seen.number, Relaxed) + 1);
                if is_right { &self.tally.events } else { &self.tally.wrong_events }.add();
                if !stall.is_zero() && seen.number % 500 == 0 {
                    self.tally.stalled.add();
                    sleep(stall).await;
                }
            }
        }
    }

    async fn open(&self, path: &str) -> Incoming {
        loop {
            match self.endpoint.open(path, self.accept).await {
                Ok(body) => return body,
                Err(_) => self.tally.refused.add(),
            }
            sleep(PAUSE).await;
        }
    }
}

async fn equals(mut body: Incoming, expected: &[u8]) -> hyper::Result<bool> {
    let mut rest = Some(expected);
    while let Some(frame) = body.frame().await {
        if let Some(data) = frame?.data_ref() {
            rest = rest.and_then(|rest| rest.strip_prefix(&data[..]));
        }
    }
    Ok(rest.is_some_and(<[u8]>::is_empty))
}
