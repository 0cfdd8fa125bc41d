//! The subresource `scale`: a write to a Scale that stands for the object's replicas.

use std::collections::HashMap;

use serde_json::{Value, json};

use super::Writer;
use super::admission::with_owners;
use super::decode::Request;
use super::live::{Live, unusable};
use super::metadata::{self, at, set_at};
use super::strategy::Attempt;
use crate::decode::{Decoder, Tree};
use crate::fieldset::{Entry, FieldSet, Path};
use crate::object::{Cause, Object, Status, TypeMeta};
use crate::patch::kind::{Kind, failure};
use crate::patch::ownership::{Entries, Id};
use crate::structural::ScalePaths;

pub(super) const NAME: &str = "scale";
const API_VERSION: &str = "autoscaling/v1";
const REPLICAS: [&str; 2] = ["spec", "replicas"];
/// Stands for replicas that a custom resource lacks, so that a patch which leaves them out is noticed.
const UNSET: i64 = i32::MIN as i64;

/// With their managedFields, as admission is shown them.
pub(super) struct Scales {
    pub old: Value,
    pub new: Value,
}

impl Writer {
    /// The Scale of an object, with which a server answers reads and writes of the subresource `scale`.
    ///
    /// # Errors
    /// 404 if the kind has no such subresource, and 500 if the object has no replicas or cannot be read.
    pub fn scale(&self, object: &Object) -> Result<Object, Status> {
        let Some(paths) = &self.kind.scale else {
            let resource = format!("{}/{NAME}", self.kind.plural);
            return Err(Status::not_found(self.kind.group(), &resource, &object.name().unwrap_or_default()));
        };
        let scale = self.scale_of(&self.read_live(object)?.value, paths)?;
        if *at(&scale, &REPLICAS) == UNSET {
            return Err(failure("the object", format_args!("it lacks {}", paths.spec_replicas)));
        }
        let encoded = self.scale_writer().kind.decoder.encode(scale.into(), &[]);
        Ok(encoded.map_err(|error| failure("the Scale", error))?.json)
    }

    pub(super) fn scale_writer(&self) -> Self {
        let decoder = Decoder::new(self.kind.codec().clone(), TypeMeta::new(API_VERSION, "Scale"));
        Self::new(Kind::new(decoder, &self.kind.plural))
    }

    fn scale_of(&self, object: &Value, paths: &ScalePaths) -> Result<Value, Status> {
        let replicas = match at(object, &split(&paths.spec_replicas)) {
            // Go's default, which is otherwise left to the author.
            Value::Null if self.kind.has_go_type() => &1.into(),
            Value::Null => &UNSET.into(),
            replicas => replicas,
        };
        let selector = paths.label_selector.as_ref().map(|path| selector_text(at(object, &split(path))));
        let status = json!({"replicas": at(object, &split(&paths.status_replicas)), "selector": selector});
        let mut scale = json!({"spec": {"replicas": replicas}, "status": status});
        for name in ["name", "namespace", "uid", "resourceVersion", "creationTimestamp"] {
            metadata::set(&mut scale, name, object["metadata"][name].clone());
        }
        let decoded = self.scale_writer().kind.decoder.decode(scale, &mut Vec::new());
        Ok(decoded.map_err(|error| failure("the Scale", error))?.value)
    }

    /// Where an entry's version has the replicas. `None` if the version is obsolete.
    fn replicas_in(&self, entry: &Entry, translated: &HashMap<String, FieldSet>) -> Option<FieldSet> {
        let kind = self.versions.find(&self.kind, &entry.api_version).ok()??;
        Some(match &kind.scale {
            Some(paths) => FieldSet::from_iter([Path::from_iter(split(&paths.spec_replicas))]),
            None => translated.get(&entry.api_version).cloned().unwrap_or_default(),
        })
    }
}

impl Attempt {
    /// The parent object after a write to its Scale, as in apimachinery's `ScaleHandler`.
    pub(super) fn scale(
        &mut self,
        request: &Request,
        live: &Live,
        paths: &ScalePaths,
    ) -> Result<(Tree, Entries), Status> {
        let writer = self.writer.clone();
        let mut entries = Entries::read(&live.managed_fields).map_err(unusable)?;
        let in_scale = FieldSet::from_iter([Path::from_iter(REPLICAS)]);
        let replicas_path = Path::from_iter(split(&paths.spec_replicas));
        let translated = self.tracker(&writer, Some(live)).translate(&live.value, &replicas_path, &entries);
        let owns_replicas = |entry: &&Entry| {
            writer.replicas_in(entry, &translated).is_some_and(|replicas| entry.fields.intersects(&replicas))
        };
        let to_scale = |entry: &Entry| Entry {
            api_version: API_VERSION.into(),
            fields: in_scale.clone().into(),
            ..entry.clone()
        };
        let owners: Entries = entries.0.values().filter(owns_replicas).map(to_scale).collect();
        let old = Live {
            stored: live.stored.clone(),
            value: writer.scale_of(&live.value, paths)?,
            managed_fields: owners.to_json().into(),
            base: None,
            unknown: Vec::new(),
        };

        let old_scale = with_owners(old.value.clone(), &owners);

        let scale_writer = writer.scale_writer();
        let (Tree { value: scale, .. }, mut owners) = self.merge(&scale_writer, request, Some(&old))?;
        let replicas = at(&scale, &REPLICAS).as_i64().unwrap_or(0);
        if replicas == UNSET {
            return Err(Status::bad_request(format!(
                "the object lacks {}, so the Scale must set it",
                paths.spec_replicas
            )));
        }
        // A structural schema has a check of its own.
        if replicas < 0 && writer.kind.structural().is_none() {
            let cause =
                Cause::invalid_value("spec.replicas", &replicas.into(), "must be greater than or equal to 0");
            return Err(scale_writer.kind.invalid(metadata::text(&scale, "name"), [cause]));
        }
        let mut new = live.value.clone();
        write_back(&scale, &mut new, paths);
        self.scales = Some(Box::new(Scales { old: old_scale, new: with_owners(scale, &owners) }));

        entries.0.retain(|id, entry| {
            let Some(replicas) = writer.replicas_in(entry, &translated) else { return false };
            if entry.fields.intersects(&replicas) && owners.0.remove(id).is_none() {
                entry.fields.subtract(&replicas);
            }
            !entry.fields.is_empty()
        });
        let replicas = FieldSet::from_iter([replicas_path]);
        for owner in owners.0.into_values().filter(|owner| owner.fields.intersects(&in_scale)) {
            let api_version = writer.kind.api_version().to_owned();
            let owner = Entry { api_version, fields: FieldSet::new().into(), time: None, ..owner };
            entries.0.entry(Id::of(&owner)).or_insert(owner).fields.add(replicas.clone());
        }
        Ok((Live::successor(Some(live), new), entries))
    }
}

/// Gives the parent the Scale's replicas, and the identity that it states.
pub(super) fn write_back(scale: &Value, parent: &mut Value, paths: &ScalePaths) {
    set_at(parent, &split(&paths.spec_replicas), at(scale, &REPLICAS).as_i64().unwrap_or(0).into());
    metadata::set(parent, "name", scale["metadata"]["name"].clone());
    for name in ["namespace", "uid", "resourceVersion"] {
        if !metadata::text(scale, name).is_empty() {
            metadata::set(parent, name, scale["metadata"][name].clone());
        }
    }
}

fn split(path: &str) -> Vec<&str> {
    path.trim_start_matches('.').split('.').collect()
}

/// A custom resource has the text itself, a ReplicationController its labels, and others a LabelSelector.
fn selector_text(selector: &Value) -> String {
    let Value::Object(members) = selector else { return selector.as_str().unwrap_or_default().to_owned() };
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let labels =
        selector["matchLabels"].as_object().unwrap_or(members).iter().filter(|(_, value)| value.is_string());
    let mut terms: Vec<_> =
        labels.map(|(key, value)| (key.clone(), format!("{key}={}", text(value)))).collect();
    for expression in selector["matchExpressions"].as_array().into_iter().flatten() {
        let mut values: Vec<_> = expression["values"].as_array().into_iter().flatten().map(text).collect();
        values.sort();
        let (key, values) = (text(&expression["key"]), values.join(","));
        let term = match &*text(&expression["operator"]) {
            "In" => format!("{key} in ({values})"),
            "NotIn" => format!("{key} notin ({values})"),
            "DoesNotExist" => format!("!{key}"),
            _ => key.clone(),
        };
        terms.push((key, term));
    }
    terms.sort_by(|left, right| left.0.cmp(&right.0));
    terms.into_iter().map(|(_, term)| term).collect::<Vec<_>>().join(",")
}
