//! A namespace that is deleted takes its objects with it.

use std::sync::Arc;

use bytes::Bytes;
use http::Method;
use kubecodec::{Object, Status, Subresource, Verb};
use kubecodec_apiserver::{Admission, Kind};
use kubecodec_builtin::NAMESPACE_FINALIZER;
use serde_json::{Value, json};

use super::Definitions;
use super::local::{Place, send};

pub(super) const USUAL: [&str; 4] = ["default", "kube-system", "kube-public", "kube-node-lease"];

pub(super) fn place() -> Place {
    Place::new("", "v1", "namespaces", false)
}

pub(super) fn with_rules(kind: Kind) -> Kind {
    let finalize = Subresource::new("finalize").with_verbs([Verb::Update]);
    let kind = kind
        .admit(keep_finalizers)
        .admit_delete(admit_delete)
        .keep_while(|namespace| !finalizers(namespace).is_empty());
    kind.subresource(finalize, async |call| {
        let sent = call.body().await?.object()?.0;
        let (finalizers, version) = (finalizers(&sent), sent.resource_version().map(String::from));
        let finalized = call.update(move |namespace| {
            namespace["spec"]["finalizers"] = json!(finalizers);
            version.iter().for_each(|version| namespace["metadata"]["resourceVersion"] = json!(version));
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
    if let Some(old) = write.old().filter(|_| write.subresource() != Some("finalize")) {
        namespace["spec"] = old["spec"].clone();
    }
    Ok(())
}

fn admit_delete(namespace: &mut Value, write: &Admission<'_>) -> Result<(), Status> {
    if USUAL[..3].iter().any(|&name| namespace["metadata"]["name"] == name) {
        return Err(write.forbidden("this namespace may not be deleted"));
    }
    namespace["status"]["phase"] = "Terminating".into();
    Ok(())
}

pub(super) async fn follow(definitions: Arc<Definitions>) {
    place().follow(definitions.server(), async || !sweep(&definitions).await.unwrap_or(false)).await
}

/// Tells whether every namespace that is being deleted is empty.
async fn sweep(definitions: &Definitions) -> Result<bool, Status> {
    let (server, mut is_done) = (definitions.server(), true);
    for found in place().list(server, None).await?.iter().filter(|found| found.deletion_timestamp().is_some())
    {
        let mut is_empty = true;
        for resource in definitions.places().await.iter().filter(|resource| resource.is_namespaced) {
            is_empty &= resource.clear(server, found.name().as_deref()).await?;
        }
        is_done &= is_empty;
        let namespace = send(server, Method::GET, &place().of(found), Bytes::new()).await?;
        let mut left = finalizers(&namespace);
        if is_empty && left.extract_if(.., |finalizer| finalizer == NAMESPACE_FINALIZER).count() > 0 {
            let metadata = json!({"name": found.name(), "resourceVersion": namespace.resource_version()});
            let body = json!({"metadata": metadata, "spec": {"finalizers": left}}).to_string();
            send(server, Method::PUT, &(place().of(found) + "/finalize"), body.into()).await?;
        }
    }
    Ok(is_done)
}
