//! Clients that check each event against the list and the events before it. They end only on a fault.

use std::collections::HashMap;
use std::convert::Infallible;
use std::io::Read;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use bytes::Bytes;
use flate2::read::GzDecoder;
use http::Request;
use http::header::{ACCEPT, ACCEPT_ENCODING, CONTENT_ENCODING};
use http_body_util::BodyExt;
use kube::core::{ObjectMeta, PartialObjectMeta};
use kubecodec::{Codec, Format};
use serde::Deserialize;
use tokio::time::sleep;

use super::writer::{CYCLE, STEP};
use super::{CONFIG_MAPS, Tally};
use crate::connection::{Endpoint, JSON, PROTOBUF};
use crate::events::Watcher;
use crate::soak::clients::{Count, STALL};

/// Enough to touch most objects, and so to find one that a list had wrong.
const EVENTS_AFTER_A_LIST: usize = 200;
const EVENTS_BETWEEN_STALLS: u64 = 1500;

/// What a reader knows as of one resourceVersion.
pub struct State {
    version: u64,
    /// The last step of each object.
    steps: HashMap<String, usize>,
}

#[derive(Deserialize)]
struct Event {
    r#type: String,
    object: PartialObjectMeta,
}

impl State {
    fn advance(&mut self, frame: &[u8]) -> Result<()> {
        let Event { r#type, object } = serde_json::from_slice(frame)?;
        let ObjectMeta { name: Some(name), resource_version: Some(version), labels: Some(labels), .. } =
            object.metadata
        else {
            anyhow::bail!("a strange event: {}", String::from_utf8_lossy(frame));
        };
        let version = version.parse()?;
        ensure!(version > self.version, "{name}: version {version} came after {}", self.version);
        // A deleted object has the label of the step before.
        let step = labels.get(STEP).context("no step")?.parse::<usize>()? + usize::from(r#type == "DELETED");
        let last = self.steps.get(&name);
        let is_next = last.map_or(r#type == "ADDED", |last| step == last + 1);
        ensure!(
            is_next && r#type == CYCLE[step % CYCLE.len()],
            "{name}: {type} at step {step} came after {last:?}"
        );
        self.version = version;
        self.steps.insert(name, step);
        Ok(())
    }
}

#[derive(Clone)]
pub struct Reader {
    pub endpoint: Endpoint,
    pub tally: Arc<Tally>,
}

impl Reader {
    pub async fn list(&self, format: Format, gzip: bool) -> Result<State> {
        let head = Request::builder()
            .header(ACCEPT, if format == Format::Json { JSON } else { PROTOBUF })
            .header(ACCEPT_ENCODING, if gzip { "gzip" } else { "identity" });
        let response = self.endpoint.connect().await?.send(head, CONFIG_MAPS, Bytes::new()).await?;
        let is_gzip = response.headers().contains_key(CONTENT_ENCODING);
        let mut body = response.collect().await?.to_bytes();
        if is_gzip {
            let mut inflated = Vec::new();
            GzDecoder::new(&body[..]).read_to_end(&mut inflated)?;
            body = inflated.into();
        }
        let list = Codec::new().read_list(body, format)?;
        let version = list.resource_version().context("the list has no version")?.parse()?;
        let mut steps = HashMap::new();
        for object in list.items() {
            let (name, step) = object.name().zip(object.label(STEP)).context("a strange item")?;
            ensure!(steps.insert(name.to_string(), step.parse()?).is_none(), "{name} is listed twice");
        }
        if is_gzip { &self.tally.gzip_lists } else { &self.tally.plain_lists }.add();
        Ok(State { version, steps })
    }

    /// Checks each list by the events that follow it.
    pub async fn list_and_watch(self, format: Format, gzip: bool) -> Result<Infallible> {
        loop {
            let mut state = self.list(format, gzip).await?;
            let mut watcher = self.watch(state.version).await?;
            for _ in 0..EVENTS_AFTER_A_LIST {
                let Some(frame) = watcher.next_frame().await else { break };
                state.advance(&frame).with_context(|| format!("after a list in {format:?}, gzip {gzip}"))?;
                self.tally.events.add();
            }
        }
    }

    /// Counts every event in `seen`, and resumes as a reflector does.
    pub async fn follow(self, mut state: State, stall: Duration, seen: Arc<Count>) -> Result<Infallible> {
        loop {
            let mut watcher = self.watch(state.version).await?;
            while let Some(frame) = watcher.next_frame().await {
                state.advance(&frame)?;
                self.tally.events.add();
                seen.add();
                if seen.get().is_multiple_of(EVENTS_BETWEEN_STALLS) {
                    sleep(stall).await;
                }
            }
        }
    }

    /// Never reads its watches.
    pub async fn stall_watches(self) -> Result<Infallible> {
        loop {
            let _unread = self.watch(0).await?;
            sleep(STALL).await;
        }
    }

    async fn watch(&self, after: u64) -> Result<Watcher> {
        Watcher::open_at(&self.endpoint, CONFIG_MAPS, JSON, after).await
    }
}
