//! The graph and the records as of one revision, and which tasks need a turn.

use std::collections::{BTreeSet, HashMap, HashSet};

use futures_util::{StreamExt, stream};
use kubecodec::Codec;
use kubecodec_apiserver::Journal;
use kubecodec_apiserver::storage::{DeleteOptions, Entry, ErrorKind};
use tokio::time::Instant;

use super::graph::{Graph, Name, Sets};
use super::kinds::Kinds;
use super::metadata::Metadata;
use super::record::{Change, Record};
use super::rules::Rules;
use super::task::{Next, Task};

const CONCURRENT_TASKS: usize = 8;

/// Tasks are known by the keys of their records.
pub(super) struct Agenda {
    journal: Journal,
    journal_prefix: String,
    codec: Codec,
    graph: Graph,
    tasks: HashMap<Name, Task>,
    /// Tasks, by the key that their record is about.
    by_key: Sets,
    /// The tasks of deletions, by the owner's uid.
    by_owner: Sets,
    due: HashSet<Name>,
    alarms: Alarms,
}

/// At most one for each task.
#[derive(Default)]
struct Alarms {
    by_time: BTreeSet<(Instant, Name)>,
    by_task: HashMap<Name, Instant>,
}

impl Alarms {
    /// An earlier one stays.
    fn set(&mut self, task: Name, time: Instant) {
        let time = self.clear(&task).map_or(time, |other| other.min(time));
        self.by_task.insert(task.clone(), time);
        self.by_time.insert((time, task));
    }

    fn clear(&mut self, task: &str) -> Option<Instant> {
        let (task, time) = self.by_task.remove_entry(task)?;
        self.by_time.remove(&(time, task));
        Some(time)
    }
}

impl Agenda {
    pub(super) fn new(journal: Journal, codec: Codec) -> Self {
        Self {
            journal_prefix: journal.prefix(),
            journal,
            codec,
            graph: Graph::default(),
            tasks: HashMap::new(),
            by_key: Sets::default(),
            by_owner: Sets::default(),
            due: HashSet::new(),
            alarms: Alarms::default(),
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.tasks.is_empty()
    }

    /// When a task needs a turn even if nothing changes.
    pub(super) fn next_turn(&self) -> Option<Instant> {
        if !self.due.is_empty() {
            return Some(Instant::now());
        }
        self.alarms.by_time.first().map(|(time, _)| *time)
    }

    /// Takes the next entry of a list of all keys. Records come first, so their objects are absent until they are listed.
    pub(super) fn load(&mut self, entry: &Entry) {
        if entry.key().starts_with(&self.journal_prefix) {
            self.add_task(entry, |record| record.is_decided_by(None));
        } else {
            self.set_object(entry.key(), Some(entry), false);
        }
    }

    /// Takes the next change of a watch of all keys.
    pub(super) fn apply(&mut self, key: &str, present: Option<&Entry>) {
        if !key.starts_with(&self.journal_prefix) {
            return self.set_object(key, present, true);
        }
        self.remove_task(key);
        if let Some(entry) = present {
            self.add_task(entry, |record| record.replaces.is_none());
        }
    }

    pub(super) fn resume_all(&mut self) {
        for (name, task) in &mut self.tasks {
            task.resume_postponed();
            self.due.insert(name.clone());
        }
    }

    /// Gives a turn to each task that needs one, and removes the records of those that are finished.
    pub(super) async fn work(&mut self, kinds: &Kinds, revision: u64) {
        self.ring_alarms();
        let due = std::mem::take(&mut self.due);
        let due = Vec::from_iter(due.iter().filter_map(|name| self.tasks.remove_entry(name)));
        let rules = &Rules {
            storage: self.journal.storage(),
            codec: &self.codec,
            kinds,
            graph: &self.graph,
            revision,
        };
        let turn = |(name, task)| take_turn(rules, name, task);
        let turns: Vec<_> = stream::iter(due).map(turn).buffer_unordered(CONCURRENT_TASKS).collect().await;
        for (name, task, next) in turns {
            if task.has_more_to_visit() {
                self.due.insert(name.clone());
            }
            self.tasks.insert(name.clone(), task);
            match next {
                Next::Finished => self.remove_task(&name),
                Next::At(time) => self.alarms.set(name, time),
                Next::OnChange => {}
            }
        }
    }

    fn ring_alarms(&mut self) {
        let now = Instant::now();
        while let Some((_, name)) = self.alarms.by_time.first().filter(|(time, _)| *time <= now).cloned() {
            self.alarms.clear(&name);
            if let Some(task) = self.tasks.get_mut(&name) {
                task.resume_postponed();
            }
            self.due.insert(name);
        }
    }

    fn add_task(&mut self, entry: &Entry, is_decided: impl Fn(&Record) -> bool) {
        let Some(record) = Record::of_entry(entry) else { return };
        let name = Name::from(entry.key());
        self.by_key.insert(&record.key, name.clone());
        if matches!(record.change, Change::Deletion { .. }) {
            self.by_owner.insert(&record.uid, name.clone());
        }
        let is_decided = is_decided(&record);
        self.tasks.insert(name.clone(), Task::new(record, entry.revision(), is_decided));
        self.due.insert(name);
    }

    fn remove_task(&mut self, name: &str) {
        let Some(Task { record, .. }) = self.tasks.remove(name) else { return };
        self.by_key.remove(&record.key, name);
        self.by_owner.remove(&record.uid, name);
        self.due.remove(name);
        self.alarms.clear(name);
    }

    fn set_object(&mut self, key: &str, entry: Option<&Entry>, is_change: bool) {
        let object = entry.and_then(|entry| Metadata::of_entry(entry, &self.codec));
        let uid = object.as_ref().map_or("", |object| &object.uid);
        for name in self.by_key.get(key) {
            let Some(task) = self.tasks.get_mut(name) else { continue };
            let is_decided = task.record.is_decided_by(entry.map(|entry| (entry.revision(), uid)));
            task.is_decided = is_decided || (is_change && task.is_decided);
            if matches!(task.record.change, Change::NewOwners(_)) {
                task.revisit(key);
            }
            self.due.insert(name.clone());
        }
        for owner in self.graph.set(key, object.as_ref()) {
            for name in self.by_owner.get(&owner) {
                let Some(task) = self.tasks.get_mut(name) else { continue };
                task.revisit(key);
                self.due.insert(name.clone());
            }
        }
    }
}

async fn take_turn(rules: &Rules<'_>, name: Name, mut task: Task) -> (Name, Task, Next) {
    let mut next = task.take_turn(rules).await;
    // After a conflict, another replica has removed the record.
    if matches!(next, Next::Finished)
        && let Err(error) = rules.storage.delete(&name, DeleteOptions::if_revision(task.revision)).await
        && error.kind() != ErrorKind::Conflict
    {
        next = task.retry_after(&error.into());
    }
    (name, task, next)
}
