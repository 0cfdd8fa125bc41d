//! Finding the containers of a pod's spec.

use std::collections::HashSet;

use crate::form::At;

pub(super) const CONTAINER_LISTS: [&str; 3] = ["containers", "initContainers", "ephemeralContainers"];
/// Those that a pod has from its creation.
pub(super) const LASTING_LISTS: [&str; 2] = ["containers", "initContainers"];

pub(super) fn all_containers(spec: At<'_>) -> impl Iterator<Item = At<'_>> {
    CONTAINER_LISTS.into_iter().flat_map(move |list| spec.get(list).items())
}

/// For an init container.
pub(super) fn is_sidecar(container: &serde_json::Value) -> bool {
    container["restartPolicy"] == "Always"
}

/// The values that the elements have in one field.
pub(super) fn texts<'a>(elements: impl Iterator<Item = At<'a>>, name: &'a str) -> HashSet<&'a str> {
    elements.map(|element| element.get(name).text()).collect()
}
