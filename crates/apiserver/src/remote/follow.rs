//! The task of a mirror: list, then watch, and start again when the watch cannot go on.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use http::{Method, StatusCode};
use http_body_util::BodyExt;
use kube::client::Body;
use serde_json::Value;
use tokio::sync::watch;
use tokio::time::{Instant, sleep, sleep_until};

use super::mirror::{Key, Objects, Published, State};
use super::{Cluster, Failure, Selection, TIMEOUT, in_time, read_json};
use crate::text;

const PAGE_SIZE: &str = "500";
const PAGE_TIMEOUT: Duration = Duration::from_secs(60);
/// Less than the time for which kube's client waits on a quiet connection.
const WATCH_TIMEOUT: Duration = Duration::from_secs(240);
const FIRST_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_PAUSE: Duration = Duration::from_secs(8);
/// Several times what etcd stores.
const MAX_EVENT: usize = 32 << 20;

pub(super) struct Follower<T> {
    pub cluster: Cluster,
    pub selection: Selection,
    pub keep: Box<dyn Fn(Value) -> T + Send + Sync>,
    pub published: watch::Sender<Published<T>>,
}

/// The verb that failed, and how.
struct Interruption(&'static str, Failure);

impl<T> Follower<T> {
    pub(super) async fn run(self: Arc<Self>) {
        let mut pause = FIRST_PAUSE;
        loop {
            let start = Instant::now();
            let Err(interruption) = self.follow().await;
            self.report(interruption);
            if start.elapsed() > PAGE_TIMEOUT {
                pause = FIRST_PAUSE;
            }
            sleep(pause).await;
            pause = LONGEST_PAUSE.min(pause * 2);
        }
    }

    async fn follow(&self) -> Result<Infallible, Interruption> {
        let of_watch = |failure| Interruption("watch", failure);
        let (objects, mut version) = self.list().await.map_err(|failure| Interruption("list", failure))?;
        self.published.send_modify(|published| published.snapshot.replace(objects));
        // A list that cannot be watched would be out of date at once, so it does not make the mirror ready.
        let mut events = self.watch(&version).await.map_err(of_watch)?;
        self.set_state(State::Ready);
        loop {
            let earliest_next = Instant::now() + FIRST_PAUSE;
            in_time(WATCH_TIMEOUT + TIMEOUT, self.read(events, &mut version)).await.map_err(of_watch)?;
            self.set_state(State::Behind);
            sleep_until(earliest_next).await;
            events = self.watch(&version).await.map_err(of_watch)?;
            self.set_state(State::Ready);
        }
    }

    async fn list(&self) -> Result<(Objects<T>, String), Failure> {
        let (mut objects, mut token) = (Objects::new(), String::new());
        loop {
            let mut parameters = vec![("limit", PAGE_SIZE)];
            if !token.is_empty() {
                parameters.push(("continue", &token));
            }
            let url = self.selection.url(&parameters);
            let fetch = async { read_json(self.cluster.open(Method::GET, &url, Vec::new()).await?).await };
            let mut page = in_time(PAGE_TIMEOUT, fetch).await?;
            let items = match page.get_mut("items").map(Value::take) {
                Some(Value::Array(items)) => items,
                Some(Value::Null) => Vec::new(),
                _ => return Err(Failure::new("the answer is no list")),
            };
            let kind = page["kind"].as_str().and_then(|kind| kind.strip_suffix("List"));
            for mut item in items {
                let key = key_of(&item)?;
                // The items of a built-in kind do not state their type.
                if let (Some(kind), None) = (kind, item.get("kind")) {
                    item["apiVersion"] = page["apiVersion"].clone();
                    item["kind"] = kind.into();
                }
                objects.insert(key, self.kept(item));
            }
            token = text(&page["metadata"]["continue"]);
            if token.is_empty() {
                return Ok((objects, text(&page["metadata"]["resourceVersion"])));
            }
        }
    }

    async fn watch(&self, version: &str) -> Result<Body, Failure> {
        let url = self.selection.url(&[
            ("watch", "true"),
            ("allowWatchBookmarks", "true"),
            ("resourceVersion", version),
            ("timeoutSeconds", &WATCH_TIMEOUT.as_secs().to_string()),
        ]);
        in_time(TIMEOUT, self.cluster.open(Method::GET, &url, Vec::new())).await
    }

    /// Applies the events of one watch, each of which is a line.
    async fn read(&self, mut events: Body, version: &mut String) -> Result<(), Failure> {
        let mut line = Vec::new();
        while let Some(frame) = events.frame().await {
            let data = frame.map_err(Failure::new)?.into_data().unwrap_or_default();
            for piece in data.split_inclusive(|byte| *byte == b'\n') {
                line.extend_from_slice(piece);
                if line.len() > MAX_EVENT {
                    return Err(Failure::new(format_args!("an event has more than {MAX_EVENT} bytes")));
                }
                if line.ends_with(b"\n") {
                    let event = serde_json::from_slice(&std::mem::take(&mut line));
                    *version = self.apply(event.map_err(Failure::new)?)?;
                }
            }
        }
        Ok(())
    }

    /// Gives the version that the event has reached.
    fn apply(&self, mut event: Value) -> Result<String, Failure> {
        let object = event.get_mut("object").map(Value::take).unwrap_or_default();
        let version = text(&object["metadata"]["resourceVersion"]);
        match event["type"].as_str() {
            Some("ADDED" | "MODIFIED") => {
                let (key, kept) = (key_of(&object)?, self.kept(object));
                self.published.send_modify(|published| _ = published.snapshot.edit().insert(key, kept));
            }
            Some("DELETED") => {
                let key = key_of(&object)?;
                self.published.send_modify(|published| _ = published.snapshot.edit().remove(&key));
            }
            Some("BOOKMARK") => {}
            Some("ERROR") => {
                let code = (object["code"] == StatusCode::GONE.as_u16()).then_some(StatusCode::GONE);
                return Err(Failure { code, cause: text(&object["message"]) });
            }
            _ => return Err(Failure::new("an event has no known type")),
        }
        Ok(version)
    }

    fn kept(&self, mut object: Value) -> Arc<T> {
        if let Some(metadata) = object["metadata"].as_object_mut() {
            metadata.remove("managedFields");
        }
        Arc::new((self.keep)(object))
    }

    fn report(&self, Interruption(verb, Failure { code, cause }): Interruption) {
        let before = self.published.borrow().state.clone();
        let state = match (code, &before) {
            (Some(StatusCode::FORBIDDEN), _) => State::Forbidden(verb),
            (Some(StatusCode::NOT_FOUND), _) if verb == "list" => State::NotServed,
            (_, State::Ready | State::Behind | State::NotServed) => State::Behind,
            _ => State::Failed(cause.clone()),
        };
        let is_routine = state == State::NotServed || code == Some(StatusCode::GONE);
        if state != before && !is_routine {
            tracing::warn!(cause, "the server cannot {verb} {} of its cluster", self.selection);
        }
        self.published.send_modify(|published| {
            if state != State::Behind {
                published.snapshot.replace(Objects::new());
            }
            published.state = state;
        });
    }

    pub(super) fn set_state(&self, state: State) {
        self.published.send_modify(|published| published.state = state);
    }
}

fn key_of(object: &Value) -> Result<Key, Failure> {
    let metadata = &object["metadata"];
    let name = metadata["name"].as_str().ok_or_else(|| Failure::new("an object has no name"))?;
    Ok((text(&metadata["namespace"]), name.to_owned()))
}
