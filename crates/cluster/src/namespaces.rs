//! A namespace that is deleted takes its objects with it.

use std::collections::BTreeSet;

use kubecodec::endpoint::PropagationPolicy;
use kubecodec::object::Reason;
use kubecodec::{DeleteOptions, Object, Status, Subresource, Verb};
use kubecodec_apiserver::{Admission, ApiServer, Kind, Objects};
use kubecodec_builtin::NAMESPACE_FINALIZER;
use serde_json::{Value, json};

use crate::controller::{self, Controller, ignoring};
use crate::lookup::{CLAIMS, Lookup, PODS};
use crate::plugins::protection;
use crate::{body, conditions};

pub(crate) const USUAL: [&str; 4] = ["default", "kube-system", "kube-public", "kube-node-lease"];
const IMMORTAL: [&str; 3] = ["default", "kube-system", "kube-public"];
const FINALIZE: &str = "finalize";

pub(crate) fn with_rules(mut kind: Kind, has_immortals: bool) -> Kind {
    if has_immortals {
        kind = kind.admit_delete(keep_immortals);
    }
    let kind = kind.admit_delete(mark_terminating).keep_while(|namespace| !finalizers(namespace).is_empty());
    kind.subresource(Subresource::new(FINALIZE).with_verbs([Verb::Update]), async |call| {
        let (sent, warnings) = body::read_as(&call, ["", "v1", "Namespace"]).await?;
        let finalized = call.update(move |namespace| {
            for part in ["metadata", "spec"] {
                namespace[part] = sent[part].clone();
            }
            Ok(())
        });
        Ok(warnings.attach(call.reply().object(&finalized.await?)))
    })
}

fn finalizers(namespace: &Object) -> Vec<String> {
    namespace.field(&["spec", "finalizers"]).ok().flatten().unwrap_or_default()
}

fn keep_immortals(namespace: &mut Value, write: &Admission<'_>) -> Result<(), Status> {
    if IMMORTAL.iter().any(|&name| namespace["metadata"]["name"] == name) {
        return Err(write.forbidden("this namespace may not be deleted"));
    }
    Ok(())
}

fn mark_terminating(namespace: &mut Value, _: &Admission<'_>) -> Result<(), Status> {
    namespace["status"]["phase"] = "Terminating".into();
    Ok(())
}

pub(crate) async fn follow(server: ApiServer, lookup: Lookup) {
    let stored = server.objects("", "v1", "namespaces").expect("every release has namespaces");
    controller::follow(&stored.clone(), &Namespaces { server, lookup, stored }).await;
}

struct Namespaces {
    server: ApiServer,
    lookup: Lookup,
    stored: Objects,
}

impl Controller for Namespaces {
    async fn survey(&self) -> Result<Vec<String>, Status> {
        // One that cannot be read must not keep the others from going.
        let all = self.stored.try_list(None).await?;
        let deleted = all.iter().flatten().filter(|namespace| self.is_concerned(namespace));
        Ok(deleted.filter_map(Object::name).map(String::from).collect())
    }

    fn is_concerned(&self, namespace: &Object) -> bool {
        controller::is_deleted(namespace)
    }

    async fn reconcile(&self, name: &str) -> Result<bool, Status> {
        let Some(namespace) = self.stored.get(None, name).await?.filter(controller::is_deleted) else {
            return Ok(true);
        };
        let remains = self.empty(name).await;
        let mut status = controller::status_of(&namespace);
        remains.report(&mut status);
        let namespace = controller::update_status(&self.stored, &namespace, status).await?;
        let is_empty = remains.failures.is_empty() && remains.resources.is_empty();
        if is_empty && finalizers(&namespace).iter().any(|finalizer| finalizer == NAMESPACE_FINALIZER) {
            controller::remove_finalizer(
                &self.stored,
                &namespace,
                Some(FINALIZE),
                "spec",
                NAMESPACE_FINALIZER,
            )
            .await?;
        }
        Ok(is_empty)
    }
}

impl Namespaces {
    async fn empty(&self, namespace: &str) -> Remains {
        let mut remains = Remains::default();
        if let Err(failure) = self.release_pods_and_claims(namespace).await {
            remains.failures.insert(format!("pods and their claims: {}", failure.message()));
        }
        for objects in self.server.all_objects().iter().filter(|objects| objects.resource().is_namespaced()) {
            let resource = format!("{}.{}", objects.resource().plural(), objects.resource().group());
            let resource = resource.trim_end_matches('.');
            match controller::delete_all(objects, Some(namespace), Some(PropagationPolicy::Background)).await
            {
                Ok(held) if held.is_empty() => {}
                Ok(held) => {
                    remains.resources.insert(format!("{resource} ({})", held.len()));
                    remains.finalizers.extend(held.iter().flat_map(Object::finalizers).map(String::from));
                }
                Err(failure) => {
                    remains.failures.insert(format!("{resource}: {}", failure.message()));
                }
            }
        }
        remains
    }

    /// These wait for a kubelet and a controller manager, and the namespace must go without either.
    async fn release_pods_and_claims(&self, namespace: &str) -> Result<(), Status> {
        let pods = self.lookup.objects(PODS)?;
        let at_once =
            DeleteOptions::from_serde(&json!({"gracePeriodSeconds": 0, "propagationPolicy": "Background"}))?;
        for pod in pods.list(Some(namespace)).await? {
            let name = pod.name().unwrap_or_default();
            ignoring(Reason::NotFound, pods.delete_with(Some(namespace), &name, at_once.clone()).await)?;
        }
        if !pods.list(Some(namespace)).await?.is_empty() {
            return Ok(());
        }
        let claims = self.lookup.objects(CLAIMS)?;
        for claim in claims.list(Some(namespace)).await? {
            let name = claim.name().unwrap_or_default();
            let unprotected = claims.amend(Some(namespace), &name, false, |claim| {
                if let Some(Value::Array(finalizers)) = claim.pointer_mut("/metadata/finalizers") {
                    finalizers.retain(|listed| listed != protection::CLAIM);
                }
                Ok(())
            });
            ignoring(Reason::NotFound, unprotected.await)?;
        }
        Ok(())
    }
}

/// What keeps a namespace from going.
#[derive(Default)]
struct Remains {
    failures: BTreeSet<String>,
    resources: BTreeSet<String>,
    finalizers: BTreeSet<String>,
}

impl Remains {
    /// With the types and reasons of kube-controller-manager's conditions.
    fn report(&self, status: &mut Value) {
        const MOST_NAMED: usize = 20;
        let mut report = |name, found: &BTreeSet<String>, what, [present, absent]: [&str; 2]| {
            if !found.is_empty() {
                let named = Vec::from_iter(found.iter().take(MOST_NAMED).map(String::as_str));
                conditions::set(status, name, true, present, &format!("{what}: {}", named.join(", ")));
            } else if conditions::is_true(status, name) {
                conditions::set(status, name, false, absent, &format!("{what}: none"));
            }
        };
        let reasons = ["ContentDeletionFailed", "ContentDeleted"];
        report("NamespaceDeletionContentFailure", &self.failures, "cannot be deleted", reasons);
        let reasons = ["SomeResourcesRemain", "ContentRemoved"];
        report("NamespaceContentRemaining", &self.resources, "objects that remain", reasons);
        let reasons = ["SomeFinalizersRemain", "ContentHasNoFinalizers"];
        report("NamespaceFinalizersRemaining", &self.finalizers, "finalizers of its objects", reasons);
    }
}
