//! Tells a misspelled built-in kind from a custom one.

use anyhow::{Result, bail};
use kubecodec::schema::BuiltinResource;
use strsim::osa_distance;

/// Refuses a kind that is not built in, if it is no custom one either.
pub fn check(group: &str, version: &str, kind: &str) -> Result<()> {
    let all = BuiltinResource::all();
    let (lower_group, lower_kind) = (group.to_ascii_lowercase(), kind.to_ascii_lowercase());
    let kind_distance = |known: &BuiltinResource| {
        let is_other_name = known.plural() == lower_kind || known.short_names().contains(&&*lower_kind);
        if is_other_name { 1 } else { osa_distance(&known.kind().to_ascii_lowercase(), &lower_kind) }
    };
    let group_distance = |known: &BuiltinResource| osa_distance(known.group(), &lower_group);
    let is_in_near_group = |known: &BuiltinResource| {
        kind_distance(known) == 0 && (group_distance(known) <= 1 || lower_group.ends_with(".k8s.io"))
    };
    // The group of a CRD has a dot.
    if group.contains('.') && !all.iter().any(|known| known.group() == lower_group || is_in_near_group(known))
    {
        return Ok(());
    }
    let near = all.iter().filter(|known| kind_distance(known) <= 2).min_by_key(|known| {
        let is_served = known.is_served_by_default(Default::default());
        (kind_distance(known), group_distance(known), !is_served, osa_distance(known.version(), version))
    });
    let advice = match near {
        Some(known) => {
            format!("did you mean {} in {}?", known.kind(), api_version(known.group(), known.version()))
        }
        None => "if it is a custom one, add --crd".to_owned(),
    };
    bail!("Kubernetes has no kind {kind:?} in {:?}: {advice}", api_version(group, version))
}

fn api_version(group: &str, version: &str) -> String {
    if group.is_empty() { version.to_owned() } else { format!("{group}/{version}") }
}
