//! StorageObjectInUseProtection: the finalizers that keep storage for as long as it is used.

use kubecodec_apiserver::Proposal;

use crate::json::{items, push};

pub(crate) const CLAIM: &str = "kubernetes.io/pvc-protection";
pub(super) const VOLUME: &str = "kubernetes.io/pv-protection";
pub(super) const CLASS: &str = "kubernetes.io/vac-protection";

pub(super) fn add(write: &mut Proposal, finalizer: &str) {
    if write.old().is_none() && !items(&write.object()["metadata"]["finalizers"]).contains(&finalizer.into())
    {
        push(&mut write.object_mut()["metadata"]["finalizers"], finalizer.into());
    }
}
