//! What is known of the kind that is written.

use std::path::Path;

use anyhow::{Context, Result, bail};
use kubecodec::endpoint::CustomResourceDefinition;
use kubecodec::fieldset::{Entry, ManagedFields};
use kubecodec::patch::Writer;
use kubecodec::schema::BuiltinResource;
use kubecodec::{Codec, Object, Resource, Subresource};
use serde_json::Value;

use super::{Arguments, guesses, near_miss};
use crate::input::{self, Input};
use crate::output::warn;

pub struct Kind {
    pub resource: Resource,
    pub writer: Writer,
    pub has_schema: bool,
}

pub fn describe(
    arguments: &Arguments,
    codec: &Codec,
    api_version: &str,
    kind: &str,
    live: Option<&Object>,
) -> Result<Kind> {
    let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
    let managed = live.and_then(|live| ManagedFields::of(live).ok());
    let entries = managed.as_ref().map_or(&[][..], ManagedFields::entries);
    if let Some(path) = &arguments.crd {
        let crd = definition(path, codec, group, kind)?;
        let resource = |version| anyhow::Ok(crd.builder(version)?.codec(codec.clone()).build());
        let writers: Result<Vec<_>> = crd.versions().map(|version| Ok(resource(version)?.writer())).collect();
        let resource = resource(version).with_context(|| Input::new(Some(path)).to_string())?;
        if !crd.has_conversion_webhook() {
            return Ok(Kind {
                writer: resource.writer().with_versions(writers?),
                resource,
                has_schema: true,
            });
        }
        if let Some(other) = live.and_then(Object::api_version).filter(|&other| other != api_version) {
            bail!(
                "only the kind's webhook can convert the live object from {other}; get it as {api_version}"
            );
        }
        check_versions(live)?;
        return Ok(Kind { writer: resource.writer(), resource, has_schema: true });
    }

    let listed = BuiltinResource::of_kind(group, version, kind);
    let is_in_schema = codec.schema().kind(api_version, kind).is_some();
    if let (Some(_), Some(release), false) = (listed, arguments.kubernetes.release, is_in_schema) {
        bail!("Kubernetes {} has no kind {kind:?} in {api_version:?}", release.as_str());
    }
    let has_schema = is_in_schema || listed.is_some();
    if !has_schema {
        near_miss::check(group, version, kind)?;
        check_versions(live)?;
        warn(format_args!(
            "without --crd, every list in a {kind} counts as atomic, and nothing is pruned or defaulted"
        ));
    }
    let builder =
        listed.and_then(|listed| Resource::builtin(group, version, listed.plural())).unwrap_or_else(|| {
            // Only its use tells that the kind has the subresource.
            let mut used =
                entries.iter().filter_map(Entry::subresource).chain(arguments.subresource.as_deref());
            let builder = Resource::builder(group, version, kind);
            if used.any(|name| name == "status") {
                builder.subresource(Subresource::new("status"))
            } else {
                builder
            }
        });
    let resource = builder.codec(codec.clone()).build();
    Ok(Kind { writer: kubecodec_builtin::writer(&resource), resource, has_schema })
}

/// Conflicts with fields that another version has in other places would go unnoticed.
fn check_versions(live: Option<&Object>) -> Result<()> {
    if let Some(live) = live
        && let Some(other) = guesses::differing_version(live)?
    {
        bail!(
            "a manager owns fields of {other} that this version lacks, and only a cluster, or --crd for a kind with no conversion webhook, can convert them"
        );
    }
    Ok(())
}

/// The file may hold other objects too.
fn definition(path: &Path, codec: &Codec, group: &str, kind: &str) -> Result<CustomResourceDefinition> {
    let input = Input::new(Some(path));
    let (_, documents) = input.documents(codec)?;
    let has = |object: &Object, path: &[&str], text| {
        object.field::<Value>(path).is_ok_and(|found| found.unwrap_or_default() == text)
    };
    let mut objects = documents.iter().flat_map(input::objects);
    let found = objects.find(|object| {
        has(object, &["spec", "group"], group) && has(object, &["spec", "names", "kind"], kind)
    });
    let found = found.with_context(|| {
        format!("{input}: no CustomResourceDefinition has the kind {kind:?} of group {group:?}")
    })?;
    CustomResourceDefinition::from_object(found).with_context(|| input.to_string())
}
