//! The objects that every cluster has, besides its namespaces.

use std::time::Duration;

use kubecodec::Object;
use kubecodec_builtin::{SYSTEM_PRIORITY_CLASSES, SystemPriorityClass};
use serde_json::{Value, json};

use crate::lookup::{Lookup, SERVICES};

/// Of the Service in `default`, and of the first ServiceCIDR.
pub(crate) const NAME: &str = "kubernetes";
pub(crate) const SERVICE_RANGE: &str = "10.96.0.0/16";
const SERVICE_CHECK: Duration = Duration::from_secs(10);

pub(crate) fn objects() -> Vec<Object> {
    let range = json!({
        "apiVersion": "networking.k8s.io/v1", "kind": "ServiceCIDR", "metadata": {"name": NAME},
        "spec": {"cidrs": [SERVICE_RANGE]},
    });
    let mut objects = vec![object(&range), service()];
    for SystemPriorityClass { name, value, description, .. } in SYSTEM_PRIORITY_CLASSES {
        objects.push(object(&json!({
            "apiVersion": "scheduling.k8s.io/v1", "kind": "PriorityClass", "metadata": {"name": name},
            "value": value, "preemptionPolicy": "PreemptLowerPriority", "description": description,
        })));
    }
    objects
}

fn service() -> Object {
    let labels = json!({"component": "apiserver", "provider": "kubernetes"});
    object(&json!({
        "apiVersion": "v1", "kind": "Service", "metadata": {"name": NAME, "labels": labels},
        "spec": {"type": "ClusterIP", "ports": [{"name": "https", "port": 443, "protocol": "TCP", "targetPort": 6443}]},
    }))
}

fn object(manifest: &Value) -> Object {
    Object::from_serde(manifest).expect("these manifests are objects")
}

/// Makes the Service again when it has been deleted, as kube-apiserver does.
pub(crate) async fn keep_service(lookup: Lookup) {
    loop {
        tokio::time::sleep(SERVICE_CHECK).await;
        if let Ok(services) = lookup.objects(SERVICES)
            && let Ok(None) = services.get(Some("default"), NAME).await
            && let Err(cause) = services.create(Some("default"), service()).await
        {
            tracing::debug!(%cause, "the Service {NAME} was not made again");
        }
    }
}
