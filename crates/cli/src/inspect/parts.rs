//! Adds up the bytes of compact JSON that each part of the objects takes.

use std::collections::BTreeMap;

use anyhow::Result;
use kubecodec::Object;
use serde::Serialize;

use super::split::{Member, elements, members};
use crate::LAST_APPLIED;

pub type Sizes = BTreeMap<String, usize>;

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Parts {
    pub managed_fields: usize,
    pub managers: Sizes,
    pub last_applied: usize,
    pub other_annotations: usize,
    pub other_metadata: usize,
    /// `spec`, `status`, `data` and the like.
    pub fields: Sizes,
    /// The object that is nearest to the limit on annotations.
    #[serde(rename = "fullestAnnotations")]
    pub fullest: Annotations,
}

/// Sizes as kube-apiserver counts them towards its limit: keys and values, without JSON's escapes.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Annotations {
    pub owner: String,
    pub last_applied: usize,
    pub others: usize,
}

impl Annotations {
    pub fn total(&self) -> usize {
        self.last_applied + self.others
    }
}

impl Parts {
    pub fn add(&mut self, object: &Object, json: &[u8]) -> Result<()> {
        for member in members(json)? {
            match &*member.key {
                "apiVersion" | "kind" => {}
                "metadata" => self.add_metadata(object, &member)?,
                _ => *self.fields.entry(member.key).or_default() += member.size,
            }
        }
        Ok(())
    }

    pub fn merge(&mut self, other: Self) {
        self.managed_fields += other.managed_fields;
        self.last_applied += other.last_applied;
        self.other_annotations += other.other_annotations;
        self.other_metadata += other.other_metadata;
        for (own, others) in [(&mut self.managers, other.managers), (&mut self.fields, other.fields)] {
            others.into_iter().for_each(|(name, size)| *own.entry(name).or_default() += size);
        }
        if other.fullest.total() > self.fullest.total() {
            self.fullest = other.fullest;
        }
    }

    fn add_metadata(&mut self, object: &Object, metadata: &Member<'_>) -> Result<()> {
        self.other_metadata += metadata.size;
        for member in members(metadata.value)? {
            match &*member.key {
                "managedFields" => self.add_managed_fields(&member)?,
                "annotations" => self.add_annotations(object, &member)?,
                _ => continue,
            }
            self.other_metadata -= member.size;
        }
        Ok(())
    }

    fn add_managed_fields(&mut self, managed_fields: &Member<'_>) -> Result<()> {
        self.managed_fields += managed_fields.size;
        for entry in elements(managed_fields.value)? {
            let manager = members(entry)?.into_iter().rfind(|member| member.key == "manager");
            let name = manager.and_then(|member| serde_json::from_slice(member.value).ok());
            *self.managers.entry(name.unwrap_or_else(|| "(no manager)".into())).or_default() +=
                entry.len() + 1;
        }
        Ok(())
    }

    fn add_annotations(&mut self, object: &Object, annotations: &Member<'_>) -> Result<()> {
        self.other_annotations += annotations.size;
        let mut counted = Annotations::default();
        for member in members(annotations.value)? {
            let value =
                serde_json::from_slice(member.value).map_or(member.value.len(), |text: String| text.len());
            if member.key == LAST_APPLIED {
                self.other_annotations -= member.size;
                self.last_applied += member.size;
                counted.last_applied += member.key.len() + value;
            } else {
                counted.others += member.key.len() + value;
            }
        }
        if counted.total() > self.fullest.total() {
            let names: Vec<_> = [object.namespace(), object.name()].into_iter().flatten().collect();
            let owner = format!("{} {}", object.kind().unwrap_or("object"), names.join("/"));
            self.fullest = Annotations { owner, ..counted };
        }
        Ok(())
    }
}
