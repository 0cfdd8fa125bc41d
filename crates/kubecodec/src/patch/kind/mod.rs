//! What a write needs to know of one version of a kind.

mod defaults;
mod strategy;
mod structural_rules;
mod versions;

use std::fmt::Display;
use std::sync::{Arc, OnceLock};

use http::StatusCode;
use kubecodec_schema::Strategy;
use serde_json::Value;
pub(crate) use structural_rules::custom_rules;
pub(super) use versions::Versions;

use super::fields::{Repeats, check, has_keys_in_lists};
use crate::codec::Codec;
use crate::decode::Decoder;
use crate::fieldset::rules::{Rules, Type};
use crate::object::{Cause, Reason, Status, TypeMeta};
use crate::structural::{ScalePaths, Structural};

#[derive(Debug)]
pub(crate) struct Kind {
    pub decoder: Decoder,
    pub plural: String,
    pub is_namespaced: bool,
    /// Those that take the kind itself, such as `status`.
    pub subresources: Vec<String>,
    pub scale: Option<ScalePaths>,
    pub strategy: &'static Strategy,
    rules: Arc<Rules>,
    empty: OnceLock<Result<Value, Status>>,
}

impl Kind {
    /// A namespaced kind without subresources.
    pub(crate) fn new(decoder: Decoder, plural: &str) -> Self {
        let rules = match decoder.go_type() {
            Some(message) => Rules::of_message(&decoder.codec.schema, message).clone(),
            None => custom_rules(decoder.structural.as_deref(), &decoder.codec.schema),
        };
        Self {
            strategy: strategy::of(&decoder),
            decoder,
            plural: plural.to_owned(),
            is_namespaced: true,
            subresources: Vec::new(),
            scale: None,
            rules,
            empty: OnceLock::new(),
        }
    }

    pub(super) fn codec(&self) -> &Codec {
        &self.decoder.codec
    }

    pub(super) fn type_meta(&self) -> &TypeMeta {
        &self.decoder.type_meta
    }

    pub(super) fn api_version(&self) -> &str {
        self.type_meta().api_version()
    }

    pub(super) fn group(&self) -> &str {
        self.type_meta().group()
    }

    pub(super) fn has_go_type(&self) -> bool {
        self.decoder.go_type().is_some()
    }

    pub(super) fn structural(&self) -> Option<&Structural> {
        self.decoder.structural.as_deref()
    }

    /// What a create starts from.
    pub(super) fn empty(&self) -> Result<&Value, Status> {
        let make = || self.decoder.empty().map_err(|error| failure("the empty object", error));
        self.empty.get_or_init(make).as_ref().map_err(Status::clone)
    }

    pub(super) fn root(&self) -> Type<'_> {
        self.rules.root()
    }

    /// What a write to this subresource, or to the object itself, cannot change.
    pub(super) fn ignored_fields(&self, subresource: &str) -> &'static [&'static [&'static str]] {
        match subresource {
            "status" => self.strategy.status_ignores,
            "approval" if self.has_go_type() => &[&["spec"], &["status", "certificate"]],
            _ if self.has_subresource("status") => &[&["status"]],
            _ => &[],
        }
    }

    pub(super) fn has_subresource(&self, name: &str) -> bool {
        self.subresources.iter().any(|subresource| subresource == name)
    }

    /// `what` is kube-apiserver's name for the value, such as `patch object`.
    pub(super) fn check(&self, value: &Value, repeats: Repeats, what: &str) -> Result<(), Status> {
        check(self.root(), value, repeats).map_err(|misfit| {
            let text = |field| value["metadata"][field].as_str().unwrap_or_default();
            let (namespace, name, kind) = (text("namespace"), text("name"), self.type_meta().kind());
            let core = if self.group().is_empty() { "/" } else { "" };
            let object = format!("{namespace}/{name}; {core}{}, Kind={kind}", self.api_version());
            unexplained(format!("failed to create typed {what} ({object}): {misfit}"))
        })
    }

    /// The same for an object that has been decoded, and so may repeat the keys of its lists.
    pub(super) fn check_decoded(&self, value: &Value, what: &str) -> Result<(), Status> {
        if self.has_go_type() && has_keys_in_lists(self.root(), value) {
            return Ok(());
        }
        self.check(value, Repeats::Allowed, what)
    }

    pub(super) fn invalid(&self, name: &str, causes: impl IntoIterator<Item = Cause>) -> Status {
        Status::invalid(self.group(), self.type_meta().kind(), name, causes)
    }
}

/// For a value that cannot be merged.
pub(super) fn failure(what: &str, cause: impl Display) -> Status {
    unexplained(format!("{what} cannot be used: {cause}"))
}

/// The 500 with no reason that kube-apiserver gives where it has no better code.
pub(super) fn unexplained(message: impl Into<String>) -> Status {
    Status::new(StatusCode::INTERNAL_SERVER_ERROR, Reason::Unknown, message)
}
