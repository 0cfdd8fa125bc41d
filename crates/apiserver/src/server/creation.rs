//! What must hold before an object is created.

use kubecodec::{Cause, Status, Verb};

use super::ApiServer;
use crate::kind::{Call, Source};

impl ApiServer {
    pub(crate) async fn allow_creation(&self, call: &Call, name: &str) -> Result<(), Status> {
        if call.request().verb() != Verb::Create {
            self.0.access.authorize(call.user(), call.head(), Some(Verb::Create)).await?;
        }
        let Some(namespace) = call.request().namespace() else { return Ok(()) };
        let own = self.version(["", "v1", "namespaces"]);
        let is_terminating = match own.as_ref().map(|version| &version.source) {
            Some(Source::Stored(store)) => {
                store.get(None, namespace).await?.map(|found| found.deletion_timestamp().is_some())
            }
            _ => self.0.access.is_terminating(namespace).await?,
        };
        if is_terminating.ok_or_else(|| Status::not_found("", "namespaces", namespace))? {
            let why = format!("the namespace {namespace} is being deleted");
            // Controllers look for this cause, and give up quietly.
            let cause = Cause::new("NamespaceTerminating", "metadata.namespace", &why);
            return Err(call.resource().forbidden(name, why).with_causes([cause]));
        }
        Ok(())
    }
}
