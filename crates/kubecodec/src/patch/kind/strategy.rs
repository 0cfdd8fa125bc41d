//! Which of kube-apiserver's strategies a kind has.

use kubecodec_schema::{BuiltinResource, Schema, Strategy};

use crate::decode::Decoder;

pub(super) fn of(decoder: &Decoder) -> &'static Strategy {
    let (api_version, kind) = (decoder.type_meta.api_version(), decoder.type_meta.kind());
    if Schema::builtin().kind(api_version, kind).is_none() || decoder.go_type().is_none() {
        return &Strategy::CUSTOM;
    }
    let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
    BuiltinResource::of_kind(group, version, kind).map_or(&Strategy::BUILTIN, BuiltinResource::strategy)
}
