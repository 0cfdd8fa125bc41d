//! What a write needs to know of one version of a kind.

mod decode;
mod strategy;
mod structural_rules;
mod versions;

use std::fmt::Display;
use std::sync::Arc;

pub(super) use decode::Decoding;
use http::StatusCode;
use kubecodec_schema::MessageId;
use serde_json::Value;
pub(super) use strategy::name_fault;
pub(crate) use structural_rules::custom_rules;
pub(super) use versions::Versions;

use super::fields::{Repeats, check};
use crate::codec::Codec;
use crate::fieldset::rules::{Rules, Type};
use crate::object::{Cause, Reason, Status, TypeMeta};
use crate::structural::{ScalePaths, Structural};

#[derive(Clone, Debug)]
pub(crate) struct Kind {
    pub codec: Codec,
    pub type_meta: TypeMeta,
    pub plural: String,
    pub is_namespaced: bool,
    /// Those that take the kind itself, such as `status`.
    pub subresources: Vec<String>,
    pub scale: Option<ScalePaths>,
    pub(super) description: Description,
    rules: Arc<Rules>,
}

#[derive(Clone, Debug)]
pub(super) enum Description {
    /// Objects pass through Go's types.
    Message(MessageId),
    Structural(Arc<Structural>),
    /// Only the metadata is known.
    None,
}

impl Kind {
    /// A namespaced kind without subresources. A structural schema goes before the codec's.
    pub(crate) fn new(
        codec: Codec,
        type_meta: TypeMeta,
        plural: &str,
        structural: Option<Arc<Structural>>,
    ) -> Self {
        let message = codec.find_message(&type_meta).filter(|&id| codec.schema[id].has_object_meta());
        let (rules, description) = match (structural, message) {
            (Some(structural), _) => {
                (custom_rules(Some(&structural), &codec.schema), Description::Structural(structural))
            }
            (None, Some(message)) => {
                (Rules::of_message(&codec.schema, message).clone(), Description::Message(message))
            }
            (None, None) => (custom_rules(None, &codec.schema), Description::None),
        };
        let plural = plural.to_owned();
        Self {
            codec,
            type_meta,
            plural,
            is_namespaced: true,
            subresources: Vec::new(),
            scale: None,
            description,
            rules,
        }
    }

    pub(super) fn api_version(&self) -> &str {
        self.type_meta.api_version()
    }

    pub(super) fn group(&self) -> &str {
        group_of(self.api_version())
    }

    pub(super) fn root(&self) -> Type<'_> {
        self.rules.root()
    }

    pub(super) fn has_subresource(&self, name: &str) -> bool {
        self.subresources.iter().any(|subresource| subresource == name)
    }

    /// `what` names the value for the client.
    pub(super) fn check(&self, value: &Value, repeats: Repeats, what: &str) -> Result<(), Status> {
        check(self.root(), value, repeats).map_err(|misfit| failure(what, misfit))
    }

    pub(super) fn invalid(&self, name: &str, causes: impl IntoIterator<Item = Cause>) -> Status {
        Status::invalid(self.group(), self.type_meta.kind(), name, causes)
    }
}

fn group_of(api_version: &str) -> &str {
    api_version.split_once('/').map_or("", |(group, _)| group)
}

/// kube-apiserver has no better code than 500, with no reason, for a value that it cannot merge.
pub(super) fn failure(what: &str, cause: impl Display) -> Status {
    Status::new(StatusCode::INTERNAL_SERVER_ERROR, Reason::Unknown, format!("{what} cannot be used: {cause}"))
}
