//! Writers, listers and watchers that go on through any failure, and record what they are told.

use std::cell::{Cell, RefCell};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use futures_util::future::join_all;
use futures_util::stream::LocalBoxStream;
use futures_util::{StreamExt, TryStreamExt};
use http::Request;
use kube::Client;
use kube::api::WatchEvent;
use kubecodec_e2e::eventually;
use serde_json::{Value, json};
use tokio::time::sleep;

use super::history::{Change, Listed, Record, Scope, Watched, Write};
use crate::caching::{INITIAL_EVENTS, version};
use crate::random::Random;

pub const LISTERS_PER_PROXY: usize = 3;
const WRITERS: usize = 2;
const WATCHERS: usize = 6;
const NAMESPACES: [&str; 2] = ["default", "kube-public"];
const PAUSE: Duration = Duration::from_millis(60);

pub struct Traffic {
    cluster: Client,
    /// `None` while a proxy is down, since anybody may get its port.
    proxies: [RefCell<Option<Client>>; 2],
    /// Stops the writers.
    pub is_paused: Cell<bool>,
    other_lists: [Cell<u64>; 2],
    /// The version that each watcher has reached.
    positions: [Cell<u64>; WATCHERS],
    relists: Cell<u64>,
    record: RefCell<Record>,
}

impl Traffic {
    pub fn new(cluster: Client) -> Self {
        let (proxies, is_paused, other_lists, positions, relists, record) = Default::default();
        Self { cluster, proxies, is_paused, other_lists, positions, relists, record }
    }

    pub fn connect(&self, proxy: usize, client: Option<Client>) {
        self.proxies[proxy].replace(client);
    }

    pub async fn run(&self, seed: u64) {
        let random = |role: u64, index: usize| Random(seed << 16 | role << 8 | index as u64);
        tokio::join!(
            join_all((0..WRITERS).map(|index| self.keep_writing(random(0, index)))),
            join_all((0..2 * LISTERS_PER_PROXY).map(|index| self.keep_listing(index % 2, random(1, index)))),
            join_all((0..WATCHERS).map(|index| self.keep_watching(index, random(2, index)))),
        );
    }

    pub fn into_record(self) -> Record {
        self.record.into_inner()
    }

    /// The highest version that a writer has been told.
    pub fn latest(&self) -> u64 {
        self.record.borrow().writes.iter().filter_map(Write::version).max().unwrap_or(0)
    }

    /// How many lists a proxy was sent, besides the consistent ones of its listers.
    pub fn other_lists(&self, proxy: usize) -> u64 {
        self.other_lists[proxy].get()
    }

    /// How often a watcher was told that its version had expired.
    pub fn relists(&self) -> u64 {
        self.relists.get()
    }

    pub async fn await_writes(&self) {
        let wanted = self.acknowledged() + 10;
        eventually("writes", async || (self.acknowledged() >= wanted).then_some(()).ok_or(wanted)).await;
    }

    pub async fn await_watchers(&self) {
        let latest = self.latest();
        let have_caught_up = || self.positions.iter().all(|position| position.get() >= latest);
        eventually("the watchers", async || have_caught_up().then_some(()).ok_or((latest, &self.positions)))
            .await;
    }

    fn acknowledged(&self) -> usize {
        self.record.borrow().writes.len()
    }

    fn proxy(&self, index: usize) -> Result<Client> {
        self.proxies[index].borrow().clone().context("the proxy is down")
    }

    async fn keep_writing(&self, mut random: Random) {
        loop {
            if !self.is_paused.get()
                && let Ok(write) = self.write(&mut random).await
            {
                self.record.borrow_mut().writes.push(write);
            }
            sleep(PAUSE).await;
        }
    }

    async fn write(&self, random: &mut Random) -> Result<Write> {
        let name = format!("paint-{}", random.below(4));
        let path = format!("/api/v1/namespaces/{}/configmaps/{name}", random.pick(&NAMESPACES));
        if random.one_in(4) {
            let status: Value = self.cluster.request(Request::delete(path).body(Vec::new())?).await?;
            return Ok(Write::Deleted { uid: status["details"]["uid"].as_str().unwrap().to_owned() });
        }
        let object = json!({
            "apiVersion": "v1", "kind": "ConfigMap",
            "metadata": {"name": name, "labels": {"hue": random.pick(&["teal", "plum"])}},
            "data": {"batch": random.below(1 << 30).to_string()},
        });
        let apply = Request::patch(path + "?fieldManager=writer")
            .header("content-type", "application/apply-patch+yaml")
            .body(object.to_string().into_bytes())?;
        Ok(Write::Stored { version: version(&self.cluster.request(apply).await?) })
    }

    async fn keep_listing(&self, proxy: usize, mut random: Random) {
        loop {
            let scope = random.pick(&Scope::ALL);
            let listed = match random.below(6) {
                0 => self.list_not_older(proxy, scope).await,
                1 => self.stream(proxy, scope).await,
                _ => self.list(proxy, scope, "", self.acknowledged()).await,
            };
            self.record.borrow_mut().lists.extend(listed.ok());
            sleep(PAUSE * (1 + random.below(4) as u32)).await;
        }
    }

    async fn list(&self, proxy: usize, scope: Scope, query: &str, acknowledged: usize) -> Result<Listed> {
        let list: Value =
            self.proxy(proxy)?.request(Request::get(scope.url(query)).body(Vec::new())?).await?;
        let items = list["items"].as_array().unwrap().clone();
        Ok(Listed { scope, acknowledged, version: version(&list), items })
    }

    /// Of the acknowledged writes, this owes only those up to the version that it names.
    async fn list_not_older(&self, proxy: usize, scope: Scope) -> Result<Listed> {
        let wanted = self.latest();
        self.other_lists[proxy].update(|count| count + 1);
        let query = format!("resourceVersionMatch=NotOlderThan&resourceVersion={wanted}");
        let listed = self.list(proxy, scope, &query, 0).await?;
        assert!(listed.version >= wanted, "proxy {proxy} gave version {} for {wanted}", listed.version);
        Ok(listed)
    }

    /// A list as the initial events of a watch. With etcd 3.4 it is refused.
    async fn stream(&self, proxy: usize, scope: Scope) -> Result<Listed> {
        let (acknowledged, mut items) = (self.acknowledged(), Vec::new());
        let mut events = watch(&self.proxy(proxy)?, scope, INITIAL_EVENTS).await?;
        loop {
            match events.try_next().await?.context("the watch ended")? {
                WatchEvent::Added(object) => items.push(object),
                WatchEvent::Bookmark(bookmark) => {
                    assert_eq!(bookmark.metadata.annotations["k8s.io/initial-events-end"], "true");
                    let version = bookmark.metadata.resource_version.parse().unwrap();
                    return Ok(Listed::from_events(scope, acknowledged, version, items));
                }
                WatchEvent::Error(status) => bail!("{status:?}"),
                other => panic!("{other:?} among the initial events of proxy {proxy}"),
            }
        }
    }

    /// Lists, and then watches from there until it is told that its version has expired, as an informer does.
    async fn keep_watching(&self, index: usize, mut random: Random) {
        let (scope, position) = (Scope::ALL[index % Scope::ALL.len()], &self.positions[index]);
        loop {
            sleep(PAUSE).await;
            let proxy = random.below(2);
            self.other_lists[proxy].update(|count| count + 1);
            let Ok(listed) = self.list(proxy, scope, "", self.acknowledged()).await else { continue };
            position.set(listed.version);
            let watched = self.record.borrow_mut().begin_watch(listed);
            while !self.follow(watched, position, &mut random).await.is_ok_and(|end| end == End::Expired) {
                sleep(PAUSE).await;
            }
            self.relists.update(|count| count + 1);
        }
    }

    /// Takes a few events from either proxy, or now and then from the cluster.
    async fn follow(&self, watched: usize, position: &Cell<u64>, random: &mut Random) -> Result<End> {
        let client = if random.one_in(8) { self.cluster.clone() } else { self.proxy(random.below(2))? };
        let scope = self.record.borrow().watches[watched].scope;
        let mut events = watch(&client, scope, &format!("resourceVersion={}", position.get())).await?;
        for _ in 0..=random.below(20) {
            let (reached, change) = match events.try_next().await?.context("the watch ended")? {
                WatchEvent::Added(object) => (version(&object), Some(Change::new("ADDED", object))),
                WatchEvent::Modified(object) => (version(&object), Some(Change::new("MODIFIED", object))),
                WatchEvent::Deleted(object) => (version(&object), Some(Change::new("DELETED", object))),
                WatchEvent::Bookmark(bookmark) => (bookmark.metadata.resource_version.parse().unwrap(), None),
                WatchEvent::Error(status) if status.code == 410 => return Ok(End::Expired),
                WatchEvent::Error(status) => bail!("{status:?}"),
            };
            assert!(reached >= position.get(), "version {reached} came after {position:?}: {change:?}");
            position.set(reached);
            let Watched { until, changes, .. } = &mut self.record.borrow_mut().watches[watched];
            *until = reached;
            changes.extend(change);
        }
        Ok(End::Left)
    }
}

#[derive(PartialEq)]
enum End {
    Left,
    Expired,
}

async fn watch<'a>(
    client: &Client,
    scope: Scope,
    query: &str,
) -> Result<LocalBoxStream<'a, kube::Result<WatchEvent<Value>>>> {
    let request = Request::get(scope.url(&format!("watch=true&allowWatchBookmarks=true&{query}")));
    Ok(client.request_events(request.body(Vec::new())?).await?.boxed_local())
}
