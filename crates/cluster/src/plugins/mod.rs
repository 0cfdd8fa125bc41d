//! The admission plugins that kube-apiserver has by default, and that change or refuse objects.

mod classes;
mod disabled;
mod limit_ranges;
pub(crate) mod owner_rights;
mod priority;
pub(crate) mod protection;
mod runtime_class;
pub(crate) mod service_account;
mod taints;

use std::future::ready;
use std::sync::Arc;

pub(crate) use disabled::Disabled;
use futures_util::FutureExt;
use kubecodec::Status;
use kubecodec_apiserver::{Kind, Proposal};

use crate::settings::Settings;

/// Adds the plugins of the built-in kind `name`, in kube-apiserver's order.
pub(crate) fn add(kind: Kind, name: &str, settings: &Settings) -> Kind {
    let runs = |plugin| settings.disabled.runs(plugin);
    let protects = runs("StorageObjectInUseProtection");
    let protect = |kind: Kind, finalizer| {
        kind.mutate(move |write| {
            protection::add(write, finalizer);
            ready(Ok(())).boxed()
        })
    };
    let (lookup, shared) = (settings.lookup.clone(), Arc::new(settings.clone()));
    match name {
        "Pod" => kind.mutate(move |write| admit_pod(write, shared.clone()).boxed()),
        "PersistentVolumeClaim" => kind.mutate(move |write| admit_claim(write, shared.clone()).boxed()),
        "PersistentVolume" if protects => protect(kind, protection::VOLUME),
        "VolumeAttributesClass" if protects => protect(kind, protection::CLASS),
        "Ingress" if runs("DefaultIngressClass") => {
            kind.mutate(move |write| classes::default_ingress_class(write, lookup.clone()).boxed())
        }
        "Node" if runs("TaintNodesByCondition") => kind.mutate(|write| {
            taints::taint_new_node(write);
            ready(Ok(())).boxed()
        }),
        "PriorityClass" if runs("Priority") => kind
            .mutate(move |write| priority::allow_one_default(write, lookup.clone()).boxed())
            .admit_delete(priority::keep_system_classes),
        // That is the kind's own rule, and no plugin's.
        "PriorityClass" => kind.admit_delete(priority::keep_system_classes),
        _ => kind,
    }
}

async fn admit_pod(write: &mut Proposal, settings: Arc<Settings>) -> Result<(), Status> {
    let Settings { lookup, disabled, .. } = &*settings;
    let (is_new, is_whole) = (write.old().is_none(), write.subresource().is_none());
    if disabled.runs("LimitRanger") && (is_new || write.subresource() == Some("resize")) {
        limit_ranges::admit_pod(write, lookup).await?;
    }
    if disabled.runs("ServiceAccount") && is_new {
        service_account::admit_pod(write, lookup, settings.makes_default_accounts()).await?;
    }
    if disabled.runs("Priority") && is_new {
        priority::resolve(write, lookup).await?;
    } else if disabled.runs("Priority") && is_whole {
        priority::carry_over(write);
    }
    if disabled.runs("DefaultTolerationSeconds") && is_whole {
        taints::tolerate_by_default(write);
    }
    if disabled.runs("RuntimeClass") && is_new {
        runtime_class::apply(write, lookup).await?;
    }
    Ok(())
}

async fn admit_claim(write: &mut Proposal, settings: Arc<Settings>) -> Result<(), Status> {
    let Settings { lookup, disabled, .. } = &*settings;
    let is_new = write.old().is_none();
    if disabled.runs("LimitRanger") {
        limit_ranges::admit_claim(write, lookup).await?;
    }
    if disabled.runs("DefaultStorageClass") && is_new {
        classes::default_storage_class(write, lookup).await?;
    }
    if disabled.runs("StorageObjectInUseProtection") {
        protection::add(write, protection::CLAIM);
    }
    if disabled.runs("PersistentVolumeClaimResize") && !is_new {
        classes::check_expansion(write, lookup).await?;
    }
    Ok(())
}
