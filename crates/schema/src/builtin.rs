//! The tables that `build.rs` makes from `builtin.txt`: messages sorted by name, and kinds sorted by
//! apiVersion and kind. They are the default schema.

use std::borrow::Cow::{self, Borrowed};

use crate::message::{Field, Form, Layout, Message, MessageId, ValueType};
use crate::release::{Release, Releases};
use crate::rules::SharedRules::Static;
use crate::rules::{ListType, MapType, PatchStrategy, Rules};

/// A message as some releases have it, where that is not as in the default schema.
struct Variant {
    message: MessageId,
    releases: Releases,
    map_type: Option<MapType>,
    fields: Cow<'static, [Field]>,
}

include!(concat!(env!("OUT_DIR"), "/builtin.rs"));

const META: &str = "meta.k8s.io/v1";
/// In Go most of its kinds are aliases of those in meta/v1.
const META_BETA: &str = "meta.k8s.io/v1beta1";

/// Clients send these under the apiVersion of the resource that they address.
const OPTIONS: [&str; 6] =
    ["CreateOptions", "DeleteOptions", "GetOptions", "ListOptions", "PatchOptions", "UpdateOptions"];

/// These belong to no group, but their names are fair ones for a custom resource.
const UNVERSIONED: [&str; 6] =
    ["APIGroup", "APIGroupList", "APIResourceList", "APIVersions", "Status", "WatchEvent"];

impl Message {
    /// Whether field 1 is an ObjectMeta. It is not in lists, Status and the options kinds.
    pub fn has_object_meta(&self) -> bool {
        let object_meta = message("meta.v1.ObjectMeta").map(ValueType::Message);
        self.field(1)
            .is_some_and(|field| Some(field.value_type) == object_meta && field.layout == Layout::Plain)
    }
}

/// The messages of a release, or of the default schema. Those that a release lacks stay, so that ids hold.
pub(crate) fn messages(release: Option<Release>) -> Vec<Message> {
    let mut messages = MESSAGES.to_vec();
    for variant in
        VARIANTS.iter().filter(|variant| release.is_some_and(|release| variant.releases.has(release)))
    {
        let message = &mut messages[variant.message.index()];
        (message.map_type, message.fields) = (variant.map_type, variant.fields.clone());
    }
    messages
}

pub(crate) fn message(name: &str) -> Option<MessageId> {
    MESSAGES.binary_search_by_key(&name, Message::name).ok().map(MessageId::at)
}

pub(crate) fn kind(api_version: &str, kind: &str) -> Option<MessageId> {
    let found =
        KINDS.binary_search_by_key(&(api_version, kind), |&(api_version, kind, _)| (api_version, kind));
    found.ok().map(|index| KINDS[index].2)
}

/// The meta/v1 kind that stands in where `api_version` has none of that name.
pub(crate) fn shared_kind(api_version: &str, name: &str) -> Option<MessageId> {
    let is_builtin =
        || api_version.is_empty() || KINDS.binary_search_by_key(&api_version, |kind| kind.0).is_ok();
    if api_version == META_BETA || OPTIONS.contains(&name) || (UNVERSIONED.contains(&name) && is_builtin()) {
        kind(META, name)
    } else {
        None
    }
}
