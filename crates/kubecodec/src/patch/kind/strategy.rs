//! Which of kube-apiserver's strategies a kind has.

use kubecodec_schema::{BuiltinResource, NameRule, Schema, Strategy};

use super::{Description, Kind};
use crate::format::go::names::{is_dns_label, is_dns_subdomain, is_letter_label};

impl Kind {
    pub(crate) fn strategy(&self) -> &'static Strategy {
        let (api_version, name) = (self.api_version(), self.type_meta.kind());
        let is_builtin = Schema::builtin().kind(api_version, name).is_some();
        if !is_builtin || !matches!(self.description, Description::Message(_)) {
            return &Strategy::CUSTOM;
        }
        let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
        BuiltinResource::of_kind(group, version, name).map_or(&Strategy::BUILTIN, BuiltinResource::strategy)
    }
}

/// The rule in words, if `name` breaks it.
pub(crate) fn name_fault(rule: NameRule, name: &str) -> Option<&'static str> {
    match rule {
        NameRule::Subdomain if !is_dns_subdomain(name) => Some("must be a DNS subdomain in lower case"),
        NameRule::Label if !is_dns_label(name) => Some("must be a DNS label in lower case"),
        NameRule::LetterLabel if !is_letter_label(name) => {
            Some("must be a DNS label in lower case that starts with a letter")
        }
        NameRule::PathSegment if matches!(name, "." | "..") || name.contains(['/', '%']) => {
            Some("may not be . or .., nor contain / or %")
        }
        _ => None,
    }
}
