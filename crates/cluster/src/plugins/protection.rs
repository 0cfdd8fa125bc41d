//! StorageObjectInUseProtection: the finalizers that keep storage for as long as it is used.

use std::collections::HashSet;

use kubecodec::{Object, Status};
use kubecodec_apiserver::Admission;
use serde_json::Value;

use crate::json::{items, push, text};
use crate::lookup::{CLAIMS, Lookup, PODS, VOLUMES, field};

pub(crate) const CLAIM: &str = "kubernetes.io/pvc-protection";
pub(crate) const VOLUME: &str = "kubernetes.io/pv-protection";
pub(crate) const CLASS: &str = "kubernetes.io/vac-protection";

pub(super) fn add(finalizer: &'static str) -> impl Fn(&mut Value, &Admission<'_>) -> Result<(), Status> {
    move |object, write| {
        if write.old().is_none() && !items(&object["metadata"]["finalizers"]).contains(&finalizer.into()) {
            push(&mut object["metadata"]["finalizers"], finalizer.into());
        }
        Ok(())
    }
}

/// The names of the claims that the bound pods of a namespace have.
pub(crate) async fn used_claims(lookup: &Lookup, namespace: &str) -> Result<HashSet<String>, Status> {
    let mut used = HashSet::new();
    for pod in lookup.objects(PODS)?.list(Some(namespace)).await? {
        tokio::task::consume_budget().await;
        if field(&pod, &["spec", "nodeName"])?.is_null() {
            continue;
        }
        for volume in items(&field(&pod, &["spec", "volumes"])?) {
            used.extend(volume["persistentVolumeClaim"]["claimName"].as_str().map(str::to_owned));
            // The pod owns this claim, so a foreground delete of it waits for the claim.
            if !volume["ephemeral"].is_null()
                && field(&pod, &["metadata", "deletionGracePeriodSeconds"])? != 0
            {
                used.insert(format!("{}-{}", pod.name().unwrap_or_default(), text(&volume["name"])));
            }
        }
    }
    Ok(used)
}

/// The phase alone would not do: without a controller manager, it stays `Bound` when the claim has gone.
pub(crate) async fn is_bound(lookup: &Lookup, volume: &Object) -> Result<bool, Status> {
    if field(volume, &["status", "phase"])? != "Bound" {
        return Ok(false);
    }
    let wanted = field(volume, &["spec", "claimRef"])?;
    let claim = lookup.get(CLAIMS, Some(text(&wanted["namespace"])), text(&wanted["name"])).await?;
    Ok(claim.is_some_and(|claim| wanted["uid"].is_null() || wanted["uid"] == claim["metadata"]["uid"]))
}

/// The names of the VolumeAttributesClasses that volumes and claims have.
pub(crate) async fn used_classes(lookup: &Lookup) -> Result<HashSet<String>, Status> {
    const PLACES: [&[&str]; 3] = [
        &["spec", "volumeAttributesClassName"],
        &["status", "currentVolumeAttributesClassName"],
        &["status", "modifyVolumeStatus", "targetVolumeAttributesClassName"],
    ];
    let mut used = HashSet::new();
    for kind in [VOLUMES, CLAIMS] {
        for user in lookup.objects(kind)?.list(None).await? {
            tokio::task::consume_budget().await;
            for place in PLACES {
                used.extend(field(&user, place)?.as_str().map(str::to_owned));
            }
        }
    }
    Ok(used)
}
