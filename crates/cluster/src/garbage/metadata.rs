//! What the collector needs to know of an object.

use kubecodec::endpoint::PropagationPolicy;
use kubecodec::{Codec, Object};
use kubecodec_apiserver::storage::Entry;
use serde_json::Value;

use crate::json::{items, text};

/// An object, as a reference names it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Identity {
    pub group: String,
    /// In lower case, which kube-controller-manager takes too.
    pub kind: String,
    pub name: String,
    pub uid: String,
}

#[derive(Debug)]
pub(super) struct Reference {
    pub owner: Identity,
    pub version: String,
    pub is_blocking: bool,
}

#[derive(Debug)]
pub(super) struct Metadata {
    pub namespace: Option<String>,
    pub name: String,
    pub uid: String,
    pub revision: u64,
    pub references: Vec<Reference>,
    pub is_deleted: bool,
    /// That of its finalizers.
    pub policy: PropagationPolicy,
}

impl Metadata {
    /// `None` if the value cannot be read.
    pub(super) fn of_entry(entry: &Entry, codec: &Codec) -> Option<Self> {
        let object = entry.object(codec).ok()?;
        Some(Self {
            namespace: object.namespace().filter(|namespace| !namespace.is_empty()).map(String::from),
            name: object.name().unwrap_or_default().into(),
            uid: object.uid().unwrap_or_default().into(),
            revision: entry.revision(),
            references: references(&object, codec),
            is_deleted: object.deletion_timestamp().is_some(),
            policy: policy(&object),
        })
    }

    pub(super) fn awaits_dependents(&self) -> bool {
        self.is_deleted && self.policy == PropagationPolicy::Foreground
    }
}

/// As in a cluster, Events are neither owners nor dependents.
pub(super) fn is_event(object: &Object) -> bool {
    object.kind() == Some("Event") && matches!(object.api_version(), Some("v1" | "events.k8s.io/v1"))
}

pub(super) fn references(object: &Object, codec: &Codec) -> Vec<Reference> {
    if is_event(object) {
        return Vec::new();
    }
    let listed: Value =
        codec.field(object, &["metadata", "ownerReferences"]).ok().flatten().unwrap_or_default();
    items(&listed).iter().map(Reference::from_json).collect()
}

pub(super) fn policy(object: &Object) -> PropagationPolicy {
    let finalizers = object.finalizers();
    let is_listed =
        |policy: &PropagationPolicy| finalizers.iter().any(|listed| policy.finalizer() == Some(listed));
    let stated = [PropagationPolicy::Orphan, PropagationPolicy::Foreground].into_iter().find(is_listed);
    stated.unwrap_or(PropagationPolicy::Background)
}

impl Reference {
    pub(super) fn from_json(reference: &Value) -> Self {
        let api_version = text(&reference["apiVersion"]);
        let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
        let owner = Identity {
            group: group.into(),
            kind: text(&reference["kind"]).to_ascii_lowercase(),
            name: text(&reference["name"]).into(),
            uid: text(&reference["uid"]).into(),
        };
        Self { owner, version: version.into(), is_blocking: reference["blockOwnerDeletion"] == true }
    }
}
