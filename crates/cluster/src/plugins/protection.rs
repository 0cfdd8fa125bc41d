//! StorageObjectInUseProtection: the finalizers that keep storage for as long as it is used.

use kubecodec::Status;
use kubecodec_apiserver::Admission;
use serde_json::Value;

use crate::json::{items, push};

pub(crate) const CLAIM: &str = "kubernetes.io/pvc-protection";
pub(super) const VOLUME: &str = "kubernetes.io/pv-protection";
pub(super) const CLASS: &str = "kubernetes.io/vac-protection";

pub(super) fn add(finalizer: &'static str) -> impl Fn(&mut Value, &Admission<'_>) -> Result<(), Status> {
    move |object, write| {
        if write.old().is_none() && !items(&object["metadata"]["finalizers"]).contains(&finalizer.into()) {
            push(&mut object["metadata"]["finalizers"], finalizer.into());
        }
        Ok(())
    }
}
