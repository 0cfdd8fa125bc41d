//! What must hold before an object is created.

use kubecodec::{Cause, Resource, Status, Verb};

use super::ApiServer;
use crate::kind::{Call, Source};

impl ApiServer {
    pub(super) async fn allow_creation(&self, call: &Call, name: String) -> Result<(), Status> {
        if call.request().verb() != Verb::Create {
            self.0.access.authorize(call.user(), call.head(), Some(Verb::Create.as_str())).await?;
        }
        self.check_namespace(call.resource(), call.request().namespace(), name).await
    }

    pub(super) async fn check_namespace(
        &self,
        resource: &Resource,
        namespace: Option<&str>,
        name: String,
    ) -> Result<(), Status> {
        let Some(namespace) = namespace.filter(|_| self.0.checks_namespaces) else { return Ok(()) };
        let own = self.version(["", "v1", "namespaces"]);
        let is_terminating = match own.as_ref().map(|version| &version.source) {
            Some(Source::Stored(store)) => {
                store.get(None, namespace).await?.map(|found| found.deletion_timestamp().is_some())
            }
            _ => self.0.access.is_terminating(namespace).await?,
        };
        if is_terminating.ok_or_else(|| Status::not_found("", "namespaces", namespace))? {
            // Controllers look for this cause or these words, and give up quietly.
            let state = format!("namespace {namespace} is being terminated");
            let cause = Cause::new("NamespaceTerminating", "metadata.namespace", state);
            let why = format!(
                "unable to create new content in namespace {namespace} because it is being terminated"
            );
            return Err(resource.forbidden(&name, why).with_causes([cause]));
        }
        Ok(())
    }
}
