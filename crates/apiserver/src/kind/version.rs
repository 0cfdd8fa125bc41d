//! One version of a kind, as it is served.

use std::sync::Arc;

use futures_util::future::BoxFuture;
use http::Response;
use kubecodec::{Body, Resource, ResourceBuilder, Status, Subresource, Warnings};
use tokio::sync::watch;

use super::{Call, Kind};
use crate::hooks::ServerLink;
use crate::store::{Backend, Layout, Store};

pub(crate) type Handler =
    Arc<dyn Fn(Call) -> BoxFuture<'static, Result<Response<Body>, Status>> + Send + Sync>;

pub(crate) struct Version {
    pub resource: Resource,
    pub layout: Layout,
    pub source: Source,
    subresources: Vec<(Subresource, Handler)>,
    pub warnings: Warnings,
    pub server: ServerLink,
    /// Whether a PUT to a handler may create.
    pub creates_on_update: bool,
    /// Set once the server no longer has it.
    pub is_withdrawn: watch::Sender<bool>,
}

pub(crate) enum Source {
    Stored(Arc<Store>),
    Handler(Handler),
}

impl Version {
    pub(crate) fn handler_of(&self, subresource: Option<&str>) -> Option<&Handler> {
        let found = self.subresources.iter().find(|(added, _)| Some(added.name()) == subresource);
        found.map(|(_, handler)| handler)
    }
}

impl Kind {
    /// It need not be served.
    pub(crate) fn storage_version(&self) -> Resource {
        self.versions[0].0.clone().build()
    }

    pub(crate) fn served_versions(self, backend: &Arc<Backend>) -> Vec<Arc<Version>> {
        let resources: Vec<_> =
            self.versions.iter().map(|(builder, _)| self.describe(builder.clone())).collect();
        let layouts = Layout::of_each(resources, self.hooks.clone(), backend);
        let served = layouts.zip(&self.versions).filter(|(_, (_, is_served))| *is_served);
        let version = |(layout, _): (Layout, _)| Version {
            resource: layout.resource().clone(),
            warnings: self.warnings.get(layout.resource().version()).cloned().unwrap_or_default(),
            layout: layout.clone(),
            source: match &self.handler {
                Some(handler) => Source::Handler(handler.clone()),
                None => Source::Stored(Arc::new(Store::new(backend.clone(), layout))),
            },
            server: backend.server.clone(),
            subresources: self.subresources.clone(),
            creates_on_update: self.hooks.creates_on_update.unwrap_or(true),
            is_withdrawn: watch::Sender::new(false),
        };
        served.map(version).map(Arc::new).collect()
    }

    /// Lists only the subresources that something answers.
    fn describe(&self, builder: ResourceBuilder) -> Resource {
        let stated = builder.clone().build();
        let is_answered = |listed: &&Subresource| {
            self.handler.is_some()
                || matches!(listed.name(), "status" | "scale")
                || self.hooks.kept_subresources.iter().any(|kept| kept == listed.name())
        };
        let kept = stated.subresources().iter().filter(is_answered);
        let all = kept.chain(self.subresources.iter().map(|(added, _)| added)).cloned();
        all.fold(builder.without_subresources(), ResourceBuilder::subresource).build()
    }
}
