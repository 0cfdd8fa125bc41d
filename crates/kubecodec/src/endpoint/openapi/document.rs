//! Putting a document together, one resource at a time, so that it is never a whole tree in memory.

use std::collections::HashSet;
use std::fmt;
use std::sync::{Mutex, OnceLock, PoisonError};

use bytes::Bytes;
use serde_json::{Value, json};

use super::definitions::Definitions;
use super::dialect::Dialect;
use super::settings::Settings;
use super::{gnostic, operations};
use crate::endpoint::resource::Resource;
use crate::format::json::tree;
use crate::steps::Pace;

/// Making a byte of a document is about this many times the work of converting one.
const WORK_PER_BYTE: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Form {
    V3,
    V2,
    V2Protobuf,
}

/// Requests that come while it is being made share the work, and one that gives up loses none of it.
#[derive(Default)]
pub(super) struct Document {
    draft: Mutex<Draft>,
    done: OnceLock<Bytes>,
}

#[derive(Default)]
struct Draft {
    /// How many resources are in it.
    count: usize,
    paths: Vec<u8>,
    definitions: Vec<u8>,
    defined: HashSet<String>,
    operation_ids: HashSet<String>,
}

impl Document {
    /// Every call must have the same arguments.
    pub(super) async fn bytes(&self, form: Form, resources: &[Resource], settings: &Settings) -> Bytes {
        let mut pace = Pace::default();
        loop {
            if let Some(bytes) = self.done.get() {
                return bytes.clone();
            }
            pace.spend(WORK_PER_BYTE * self.step(form, resources, settings));
            pace.before(0).await;
        }
    }

    /// Adds a resource, or finishes. It gives the number of bytes that it added.
    fn step(&self, form: Form, resources: &[Resource], settings: &Settings) -> usize {
        let mut draft = self.draft.lock().unwrap_or_else(PoisonError::into_inner);
        match resources.get(draft.count).filter(|_| self.done.get().is_none()) {
            Some(resource) => draft.add(form, resource, settings),
            None => {
                self.done.get_or_init(|| std::mem::take(&mut *draft).finish(form, settings).into());
                0
            }
        }
    }
}

impl fmt::Debug for Document {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Document").field("length", &self.done.get().map(Bytes::len)).finish_non_exhaustive()
    }
}

impl Draft {
    fn add(&mut self, form: Form, resource: &Resource, settings: &Settings) -> usize {
        let before = self.paths.len() + self.definitions.len();
        let dialect = if form == Form::V3 { Dialect::V3 } else { Dialect::V2 };
        let mut definitions = Definitions::new(resource, dialect, settings, &mut self.defined);
        for (path, item) in operations::paths(&mut definitions, &mut self.operation_ids) {
            match form {
                Form::V2Protobuf => gnostic::write_path(&mut self.paths, &path, &item),
                Form::V2 | Form::V3 => write_member(&mut self.paths, path, &item),
            }
        }
        for (name, definition) in definitions.finish() {
            match form {
                Form::V2Protobuf => gnostic::write_named_schema(&mut self.definitions, &name, &definition),
                Form::V2 | Form::V3 => write_member(&mut self.definitions, name, &definition),
            }
        }
        self.count += 1;
        self.paths.len() + self.definitions.len() - before
    }

    fn finish(self, form: Form, settings: &Settings) -> Vec<u8> {
        let [start, middle, end] = match form {
            Form::V3 => [r#"{"openapi":"3.0.0","info":"#, r#"},"components":{"schemas":{"#, "}}}"],
            Form::V2 => [r#"{"swagger":"2.0","info":"#, r#"},"definitions":{"#, "}}"],
            Form::V2Protobuf => return gnostic::document(settings, &self.paths, &self.definitions),
        }
        .map(str::as_bytes);
        let info = tree::to_vec(&json!({"title": settings.title, "version": settings.version}));
        [start, &info, br#","paths":{"#, &self.paths, middle, &self.definitions, end].concat()
    }
}

fn write_member(members: &mut Vec<u8>, name: String, value: &Value) {
    if !members.is_empty() {
        members.push(b',');
    }
    tree::write(&name.into(), members);
    members.push(b':');
    tree::write(value, members);
}
