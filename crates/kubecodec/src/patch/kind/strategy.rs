//! Which of kube-apiserver's strategies a kind has.

use kubecodec_schema::{BuiltinResource, NameRule, Schema, Strategy};

use crate::decode::Decoder;
use crate::format::go::names::{is_dns_label, is_dns_subdomain, is_letter_label};

pub(super) fn of(decoder: &Decoder) -> &'static Strategy {
    let (api_version, kind) = (decoder.type_meta.api_version(), decoder.type_meta.kind());
    if Schema::builtin().kind(api_version, kind).is_none() || decoder.go_type().is_none() {
        return &Strategy::CUSTOM;
    }
    let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
    BuiltinResource::of_kind(group, version, kind).map_or(&Strategy::BUILTIN, BuiltinResource::strategy)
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
