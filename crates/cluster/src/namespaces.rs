//! A namespace that is deleted takes its objects with it.

use kubecodec::{Object, Status, Subresource, Verb};
use kubecodec_apiserver::{Admission, ApiServer, Kind, Objects};
use kubecodec_builtin::NAMESPACE_FINALIZER;
use serde_json::{Value, json};

use crate::controller;

pub(crate) const USUAL: [&str; 4] = ["default", "kube-system", "kube-public", "kube-node-lease"];
const IMMORTAL: [&str; 3] = ["default", "kube-system", "kube-public"];
const FINALIZE: &str = "finalize";

pub(crate) fn with_rules(kind: Kind) -> Kind {
    let kind = kind
        .admit(keep_finalizers)
        .admit_delete(admit_delete)
        .keep_while(|namespace| !finalizers(namespace).is_empty());
    kind.subresource(Subresource::new(FINALIZE).with_verbs([Verb::Update]), async |call| {
        let sent = call.body().await?.object()?.0;
        let finalized = call.update(move |namespace| {
            namespace["spec"]["finalizers"] = json!(finalizers(&sent));
            if let Some(version) = sent.resource_version() {
                namespace["metadata"]["resourceVersion"] = version.into();
            }
            Ok(())
        });
        Ok(call.reply().object(&finalized.await?))
    })
}

fn finalizers(namespace: &Object) -> Vec<String> {
    namespace.field(&["spec", "finalizers"]).ok().flatten().unwrap_or_default()
}

/// Only `finalize` changes them.
fn keep_finalizers(namespace: &mut Value, write: &Admission<'_>) -> Result<(), Status> {
    if let Some(old) = write.old().filter(|_| write.subresource() != Some(FINALIZE)) {
        namespace["spec"] = old["spec"].clone();
    }
    Ok(())
}

fn admit_delete(namespace: &mut Value, write: &Admission<'_>) -> Result<(), Status> {
    if IMMORTAL.iter().any(|&name| namespace["metadata"]["name"] == name) {
        return Err(write.forbidden("this namespace may not be deleted"));
    }
    namespace["status"]["phase"] = "Terminating".into();
    Ok(())
}

pub(crate) async fn follow(server: ApiServer) {
    let namespaces = server.objects("", "v1", "namespaces").expect("every release has namespaces");
    controller::follow(&namespaces, async || empty_deleted(&server, &namespaces).await.unwrap_or(false))
        .await;
}

/// Tells whether every namespace that is being deleted is empty.
async fn empty_deleted(server: &ApiServer, namespaces: &Objects) -> Result<bool, Status> {
    let mut is_done = true;
    for namespace in namespaces.list(None).await?.iter().filter(|found| controller::is_deleted(found)) {
        let mut is_empty = true;
        for objects in server.all_objects().iter().filter(|objects| objects.resource().is_namespaced()) {
            is_empty &= controller::delete_all(objects, namespace.name().as_deref()).await?;
        }
        if is_empty && finalizers(namespace).iter().any(|finalizer| finalizer == NAMESPACE_FINALIZER) {
            controller::remove_finalizer(namespaces, namespace, Some(FINALIZE), "spec", NAMESPACE_FINALIZER)
                .await?;
        }
        is_done &= is_empty;
    }
    Ok(is_done)
}
