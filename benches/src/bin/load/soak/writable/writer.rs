//! Takes ConfigMaps of its own through numbered steps: create, apply, update, delete, and again.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use anyhow::{Context, Result};
use http::Method;
use kubecodec::Object;
use serde_json::json;

use super::CONFIG_MAPS;
use crate::connection::{Connection, JSON};

/// The label that has the number of the step that wrote an object.
pub const STEP: &str = "step";
/// The event that each step of a cycle causes.
pub const CYCLE: [&str; 4] = ["ADDED", "MODIFIED", "MODIFIED", "DELETED"];
const OBJECTS: usize = 25;
const DATA_BYTES: usize = 8 << 10;

pub struct Writer {
    id: usize,
    connection: Connection,
    writes: u64,
    /// For each object, its next step and its resourceVersion.
    objects: [(usize, String); OBJECTS],
}

impl Writer {
    pub fn new(id: usize, connection: Connection) -> Self {
        Self { id, connection, writes: 0, objects: Default::default() }
    }

    /// Takes one object a step further. They are picked at random, but alike in each run.
    pub async fn write(&mut self) -> Result<()> {
        self.writes += 1;
        let random = BuildHasherDefault::<DefaultHasher>::new().hash_one((self.id, self.writes));
        let index = random as usize % OBJECTS;
        let ((step, version), name) = (&mut self.objects[index], format!("soak-{}-{index}", self.id));
        let mut object = json!({
            "apiVersion": "v1",
            "kind": "ConfigMap",
            "metadata": {"name": name, "labels": {STEP: step.to_string()}},
            "data": {"text": format!("{random:016x}").repeat(DATA_BYTES / 16)},
        });
        let path = format!("{CONFIG_MAPS}/{name}");
        let (method, path, content_type) = match *step % CYCLE.len() {
            0 => (Method::POST, CONFIG_MAPS.to_owned(), JSON),
            1 => (Method::PATCH, path + "?fieldManager=soak&force=true", "application/apply-patch+yaml"),
            2 => {
                object["metadata"]["resourceVersion"] = json!(version);
                (Method::PUT, path, JSON)
            }
            _ => {
                object = json!({"preconditions": {"resourceVersion": version}});
                (Method::DELETE, path, JSON)
            }
        };
        let answer = self.connection.write(method.clone(), &path, content_type, &object).await;
        let answer = Object::from_json(answer.context(method)?)?;
        (*step, *version) = (*step + 1, answer.resource_version().unwrap_or_default().into_owned());
        Ok(())
    }
}
