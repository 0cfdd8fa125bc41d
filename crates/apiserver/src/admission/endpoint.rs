//! What a write is addressed to, and the other versions under which the same objects are served.

use kubecodec::{Object, Resource, Status};
use serde_json::{Value, json};

use super::GROUP;
use crate::store::Layout;

/// A resource or a subresource, in the version of the request.
#[derive(Clone)]
pub(crate) struct Endpoint {
    pub layout: Layout,
    /// Empty for the resource itself.
    pub subresource: String,
}

/// The version in which a webhook or a policy sees a write.
#[derive(Clone)]
pub(crate) struct Matched(pub Endpoint);

impl Endpoint {
    pub(crate) fn resource(&self) -> &Resource {
        self.layout.resource()
    }

    /// The group, the version and the kind of the objects that it takes, such as a Scale.
    pub(crate) fn kind(&self) -> [&str; 3] {
        let resource = self.resource();
        self.own_kind().unwrap_or([resource.group(), resource.version(), resource.kind()])
    }

    /// `None` unless it is a subresource that takes another kind than its parent's.
    pub(crate) fn own_kind(&self) -> Option<[&str; 3]> {
        self.resource().subresources().iter().find(|listed| listed.name() == self.subresource)?.kind()
    }

    /// The same in each other version that has it.
    pub(super) fn equivalents(&self) -> impl Iterator<Item = Self> {
        let has_it = |other: &Layout| {
            let mut listed = other.resource().subresources().iter();
            self.subresource.is_empty() || listed.any(|listed| listed.name() == self.subresource)
        };
        let others = self.layout.versions().filter(|other| !self.is_in_version_of(other));
        others.filter(has_it).map(|layout| Self { layout, subresource: self.subresource.clone() })
    }

    pub(super) fn is_in_version_of(&self, layout: &Layout) -> bool {
        self.resource().api_version() == layout.resource().api_version()
    }

    pub(crate) fn is_namespace(&self) -> bool {
        self.resource().group().is_empty() && self.resource().plural() == "namespaces"
    }

    /// So that a bad configuration can always be deleted.
    pub(crate) fn is_exempt_from_webhooks(&self) -> bool {
        self.resource().group() == GROUP
    }

    /// A policy may guard the configurations of webhooks, but not those of policies, nor the reviews.
    pub(crate) fn is_exempt_from_policies(&self) -> bool {
        let plural = self.resource().plural();
        match self.resource().group() {
            GROUP => plural.contains("admissionpolic"),
            "authentication.k8s.io" | "authorization.k8s.io" => plural.ends_with("reviews"),
            _ => false,
        }
    }

    /// An object of this endpoint as `to` takes it.
    pub(super) async fn convert(&self, object: &Value, to: &Self) -> Result<Value, Status> {
        if object["kind"] != self.resource().kind() || self.kind() == to.kind() {
            return Ok(object.clone());
        }
        let converted = to.layout.served(Object::from_serde(object).map_err(Status::internal)?).await?;
        to.layout.with_tree(converted, Layout::tree).await
    }

    pub(super) fn kind_json(&self) -> Value {
        let [group, version, kind] = self.kind();
        json!({"group": group, "version": version, "kind": kind})
    }

    pub(super) fn resource_json(&self) -> Value {
        let resource = self.resource();
        json!({"group": resource.group(), "version": resource.version(), "resource": resource.plural()})
    }
}
