//! The admission plugins that kube-apiserver has by default, and that change or refuse objects.

mod classes;
mod limit_ranges;
mod priority;
pub(crate) mod protection;
mod runtime_class;
mod taints;

use futures_util::FutureExt;
use kubecodec::Status;
use kubecodec_apiserver::{Kind, Proposal};

use crate::lookup::Lookup;

/// Adds the plugins of the built-in kind `name`, in kube-apiserver's order.
pub(crate) fn add(kind: Kind, name: &str, lookup: &Lookup) -> Kind {
    let lookup = lookup.clone();
    match name {
        "Pod" => kind.mutate(move |write| admit_pod(write, lookup.clone()).boxed()),
        "PersistentVolumeClaim" => kind
            .mutate(move |write| admit_claim(write, lookup.clone()).boxed())
            .admit(protection::add(protection::CLAIM)),
        "PersistentVolume" => kind.admit(protection::add(protection::VOLUME)),
        "VolumeAttributesClass" => kind.admit(protection::add(protection::CLASS)),
        "Ingress" => kind.mutate(move |write| classes::default_ingress_class(write, lookup.clone()).boxed()),
        "Node" => kind.admit(taints::taint_new_node),
        "PriorityClass" => kind
            .mutate(move |write| priority::allow_one_default(write, lookup.clone()).boxed())
            .admit_delete(priority::keep_system_classes),
        _ => kind,
    }
}

async fn admit_pod(write: &mut Proposal, lookup: Lookup) -> Result<(), Status> {
    if write.old().is_none() {
        limit_ranges::admit_pod(write, &lookup).await?;
        priority::resolve(write, &lookup).await?;
        taints::tolerate_by_default(write);
        runtime_class::apply(write, &lookup).await?;
    } else if write.subresource().is_none() {
        priority::carry_over(write);
        taints::tolerate_by_default(write);
    } else if write.subresource() == Some("resize") {
        limit_ranges::admit_pod(write, &lookup).await?;
    }
    Ok(())
}

async fn admit_claim(write: &mut Proposal, lookup: Lookup) -> Result<(), Status> {
    limit_ranges::admit_claim(write, &lookup).await?;
    if write.old().is_some() {
        return classes::check_expansion(write, &lookup).await;
    }
    classes::default_storage_class(write, &lookup).await
}
