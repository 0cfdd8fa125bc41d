//! DefaultStorageClass, DefaultIngressClass and PersistentVolumeClaimResize.

use std::cmp::Reverse;

use kubecodec::Status;
use kubecodec::patch::syntax::quantity_in_nanos;
use kubecodec_apiserver::Proposal;
use serde_json::Value;

use crate::json::text;
use crate::lookup::{INGRESS_CLASSES, Lookup, Path, STORAGE_CLASSES};

pub(super) async fn default_storage_class(write: &mut Proposal, lookup: &Lookup) -> Result<(), Status> {
    const MARKS: [&str; 2] =
        ["storageclass.kubernetes.io/is-default-class", "storageclass.beta.kubernetes.io/is-default-class"];
    if storage_class(write.object()).is_none()
        && let Some(class) = default_class(lookup, STORAGE_CLASSES, &MARKS).await?
    {
        write.object_mut()["spec"]["storageClassName"] = class;
    }
    Ok(())
}

pub(super) async fn default_ingress_class(write: &mut Proposal, lookup: Lookup) -> Result<(), Status> {
    const MARK: &str = "ingressclass.kubernetes.io/is-default-class";
    let ingress = write.object();
    if write.old().is_none()
        && ingress["spec"]["ingressClassName"].is_null()
        && ingress["metadata"]["annotations"]["kubernetes.io/ingress.class"].is_null()
        && let Some(class) = default_class(&lookup, INGRESS_CLASSES, &[MARK]).await?
    {
        write.object_mut()["spec"]["ingressClassName"] = class;
    }
    Ok(())
}

/// The name of the newest class with one of these annotations, and of equally new ones the first.
async fn default_class(lookup: &Lookup, kind: Path, marks: &[&str]) -> Result<Option<Value>, Status> {
    let classes = lookup.list(kind, None).await?;
    let newest = (classes.iter().map(|class| &class["metadata"]))
        .filter(|metadata| marks.iter().any(|&mark| metadata["annotations"][mark] == "true"))
        .min_by_key(|metadata| Reverse(text(&metadata["creationTimestamp"])));
    Ok(newest.map(|metadata| metadata["name"].clone()))
}

fn storage_class(claim: &Value) -> Option<&str> {
    let annotated = &claim["metadata"]["annotations"]["volume.beta.kubernetes.io/storage-class"];
    annotated.as_str().or(claim["spec"]["storageClassName"].as_str())
}

/// A claim grows only if it is bound, and its class allows that.
pub(super) async fn check_expansion(write: &mut Proposal, lookup: &Lookup) -> Result<(), Status> {
    let size = |claim: &Value| quantity_in_nanos(text(&claim["spec"]["resources"]["requests"]["storage"]));
    let Some(old) = write.old().filter(|old| size(write.object()) > size(old)) else { return Ok(()) };
    let class = match storage_class(old) {
        Some(name) if storage_class(write.object()) == Some(name) => {
            lookup.get(STORAGE_CLASSES, None, name).await?
        }
        _ => None,
    };
    if old["status"]["phase"] != "Bound" {
        write.refuse_if_valid(write.forbidden("only a bound claim can be expanded"));
    } else if !class.is_some_and(|class| class["allowVolumeExpansion"] == true) {
        write.refuse_if_valid(
            write.forbidden("only a claim whose StorageClass has allowVolumeExpansion can grow"),
        );
    }
    Ok(())
}
