//! What the clients were told, and the cluster's own list at every version to check it by.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::RangeInclusive;

use futures_util::{StreamExt, stream};
use kubecodec_e2e::Cluster;
use serde_json::Value;

/// Its ConfigMaps are in the caches and in no answer, which keeps the history small.
pub const UNREAD_NAMESPACE: &str = "kube-system";

/// How a client selects ConfigMaps. The first takes all that the others do.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scope {
    Field,
    Namespace,
    Label,
}

impl Scope {
    pub const ALL: [Self; 3] = [Self::Field, Self::Namespace, Self::Label];

    pub fn url(self, query: &str) -> String {
        match self {
            Self::Field => {
                format!("/api/v1/configmaps?fieldSelector=metadata.namespace!%3D{UNREAD_NAMESPACE}&{query}")
            }
            Self::Namespace => format!("/api/v1/namespaces/default/configmaps?{query}"),
            Self::Label => format!("/api/v1/configmaps?labelSelector=hue%3Dteal&{query}"),
        }
    }

    fn has(self, object: &Value) -> bool {
        match self {
            Self::Field => true,
            Self::Namespace => object["metadata"]["namespace"] == "default",
            Self::Label => object["metadata"]["labels"]["hue"] == "teal",
        }
    }
}

/// An acknowledged write. The answer to a delete has no version.
#[derive(Debug)]
pub enum Write {
    Stored { version: u64 },
    Deleted { uid: String },
}

impl Write {
    pub fn version(&self) -> Option<u64> {
        match self {
            Self::Stored { version } => Some(*version),
            Self::Deleted { .. } => None,
        }
    }
}

pub struct Listed {
    pub scope: Scope,
    /// How many writes had been acknowledged when it began.
    pub acknowledged: usize,
    pub version: u64,
    pub items: Vec<Value>,
}

impl Listed {
    /// Initial events come in any order.
    pub fn from_events(scope: Scope, acknowledged: usize, version: u64, objects: Vec<Value>) -> Self {
        let mut items = Vec::from_iter(objects.into_iter().map(as_item));
        items.sort_by_key(key);
        Self { scope, acknowledged, version, items }
    }
}

#[derive(Debug, PartialEq)]
pub struct Change {
    event_type: &'static str,
    item: Value,
}

impl Change {
    pub fn new(event_type: &'static str, object: Value) -> Self {
        Self { event_type, item: as_item(object) }
    }
}

/// All that one watcher saw after one list, over any number of connections.
pub struct Watched {
    pub scope: Scope,
    after: u64,
    pub until: u64,
    pub changes: Vec<Change>,
}

#[derive(Default)]
pub struct Record {
    pub writes: Vec<Write>,
    pub lists: Vec<Listed>,
    pub watches: Vec<Watched>,
}

impl Record {
    /// Gives its index in `watches`.
    pub fn begin_watch(&mut self, list: Listed) -> usize {
        let (scope, version) = (list.scope, list.version);
        self.lists.push(list);
        self.watches.push(Watched { scope, after: version, until: version, changes: Vec::new() });
        self.watches.len() - 1
    }

    pub fn versions(&self) -> RangeInclusive<u64> {
        let (listed, watched) =
            (self.lists.iter().map(|list| list.version), self.watches.iter().map(|watch| watch.until));
        let versions = listed.chain(watched);
        versions.clone().min().unwrap()..=versions.max().unwrap()
    }
}

impl fmt::Display for Record {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (writes, lists, watches) = (self.writes.len(), self.lists.len(), self.watches.len());
        let changes: usize = self.watches.iter().map(|watch| watch.changes.len()).sum();
        write!(formatter, "{writes} writes, {lists} lists, and {changes} events after {watches} of those")
    }
}

/// The items at each version.
pub struct History(BTreeMap<u64, Vec<Value>>);

impl History {
    pub async fn read(cluster: &Cluster, versions: RangeInclusive<u64>) -> Self {
        let raw = cluster.raw();
        let list_at = async |version: u64| {
            let url = Scope::Field.url(&format!("resourceVersionMatch=Exact&resourceVersion={version}"));
            let mut list: Value =
                serde_json::from_slice(raw.get(&url, "application/json").await.body()).unwrap();
            let Value::Array(items) = list["items"].take() else { panic!("at version {version}: {list}") };
            (version, items)
        };
        Self(stream::iter(versions).map(list_at).buffer_unordered(8).collect().await)
    }

    pub fn check(&self, record: &Record) {
        for list in &record.lists {
            let what = format!("a list of {:?} at version {}", list.scope, list.version);
            assert_eq!(Vec::from_iter(&list.items), self.items(list.scope, list.version), "{what}");
            for write in &record.writes[..list.acknowledged] {
                assert!(self.has_happened(write, list.version), "{what} lacks {write:?}");
            }
        }
        for Watched { scope, after, until, changes } in &record.watches {
            let expected =
                Vec::from_iter((after + 1..=*until).flat_map(|version| self.changes(*scope, version)));
            for index in 0..changes.len().max(expected.len()) {
                assert_eq!(
                    changes.get(index),
                    expected.get(index),
                    "event {index} of {scope:?} after {after}"
                );
            }
        }
    }

    fn has_happened(&self, write: &Write, by: u64) -> bool {
        match write {
            Write::Stored { version } => *version <= by,
            Write::Deleted { uid } => self.0[&by].iter().all(|item| item["metadata"]["uid"] != *uid),
        }
    }

    fn items(&self, scope: Scope, version: u64) -> Vec<&Value> {
        self.0[&version].iter().filter(|item| scope.has(item)).collect()
    }

    /// How the list at `version` differs from the one before.
    fn changes(&self, scope: Scope, version: u64) -> Vec<Change> {
        let [before, after] = [version - 1, version].map(|version| self.items(scope, version));
        let is_in = |items: &[&Value], item: &Value| items.iter().any(|other| key(other) == key(item));
        let mut changes = Vec::new();
        for &item in after.iter().filter(|item| !before.contains(item)) {
            changes.push(Change::new(if is_in(&before, item) { "MODIFIED" } else { "ADDED" }, item.clone()));
        }
        for &item in before.iter().filter(|item| !is_in(&after, item)) {
            let mut last = item.clone();
            last["metadata"]["resourceVersion"] = version.to_string().into();
            changes.push(Change::new("DELETED", last));
        }
        changes
    }
}

/// The items of a built-in kind's list do not state their type.
fn as_item(mut object: Value) -> Value {
    object.as_object_mut().unwrap().retain(|field, _| field != "kind" && field != "apiVersion");
    object
}

fn key(item: &Value) -> String {
    let [namespace, name] = ["namespace", "name"].map(|field| item["metadata"][field].as_str().unwrap());
    format!("{namespace}/{name}")
}
