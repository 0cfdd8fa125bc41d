//! OpenAPI documents, made from the facts that the resources already hold.

mod answer;
#[cfg(feature = "patch")]
mod custom;
mod definitions;
mod descriptions;
mod dialect;
mod document;
mod gnostic;
mod hashes;
mod keywords;
mod messages;
mod operations;
mod settings;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, OnceLock};

use answer::{DocumentRequest, JSON, V2_PROTOBUF};
use bytes::Bytes;
use document::{Document, Form};
use http::Response;
use kubecodec_negotiation::RequestHead;
use serde_json::json;
pub use settings::OpenApiBuilder;
use settings::Settings;

use crate::endpoint::etag::Hash;
use crate::endpoint::registry::{self, Registry};
use crate::endpoint::reply::Body;
use crate::endpoint::resource::Resource;
use crate::format::json::own_to_vec;
use crate::object::status::Status;
use crate::steps::{Pace, SELECTING};

/// Answers `/openapi/v3`, `/openapi/v3/api/VERSION`, `/openapi/v3/apis/GROUP/VERSION` and `/openapi/v2`, which
/// kubectl needs for `apply`, `create -f` and `explain`.
///
/// A kind is described by its CRD, or else by its codec's schema, or else as an object with any fields. Each
/// document is made when it is first asked for, and kept until one of its resources changes. Clones are cheap,
/// and share what is [inserted](Self::insert) and [removed](Self::remove).
///
/// ```
/// use kubecodec::Resource;
/// use kubecodec::endpoint::OpenApi;
///
/// # #[tokio::main(flavor = "current_thread")]
/// # async fn main() -> Result<(), http::Error> {
/// let openapi = OpenApi::new([Resource::builtin("apps", "v1", "deployments").unwrap().build()]);
///
/// let request = http::Request::get("/openapi/v3/apis/apps/v1").body(())?;
/// assert_eq!(openapi.respond(&request).await.unwrap().status(), 200);
/// let request = http::Request::get("/apis/apps/v1").body(())?;
/// assert!(openapi.respond(&request).await.is_none());
/// # Ok(())
/// # }
/// ```
#[derive(Clone, Debug)]
pub struct OpenApi(Arc<Inner>);

#[derive(Debug)]
struct Inner {
    settings: Settings,
    registry: Registry<OfAll, OfGroup>,
}

#[derive(Debug, Default)]
struct OfAll {
    index: OnceLock<(Bytes, Hash)>,
    v2: Document,
    v2_protobuf: Document,
}

/// The hash and the v3 document of each version, by its path.
type OfGroup = OnceLock<HashMap<String, (Hash, Document)>>;

impl OpenApi {
    /// Describes `resources`. Of two with the same path, the later counts.
    pub fn new(resources: impl IntoIterator<Item = Resource>) -> Self {
        Self::builder().build(resources)
    }

    /// Starts one with descriptions, another title, fewer patch types or one release's fields.
    pub fn builder() -> OpenApiBuilder {
        OpenApiBuilder::default()
    }

    /// Describes one more resource, or replaces the one with its path, as when a CRD is created or changed.
    pub fn insert(&self, resource: Resource) {
        self.0.registry.insert(resource);
    }

    /// Stops describing a resource, and gives it if it was described.
    pub fn remove(&self, group: &str, version: &str, plural: &str) -> Option<Resource> {
        self.0.registry.remove(group, version, plural)
    }

    /// The answer to `request`, or `None` if its path is not that of a document here. A method other than GET
    /// and HEAD gets a 405, and an unusable Accept a 406. While it makes a large document, it lets other
    /// tasks run.
    pub fn respond<R: RequestHead>(
        &self,
        request: &R,
    ) -> impl Future<Output = Option<Response<Body>>> + Send + use<R> {
        let found = DocumentRequest::of(request).map(|request| (self.0.clone(), request));
        async move {
            let (inner, request) = found?;
            let answer = match request.path() {
                "v2" => inner.v2(&request).await,
                "v3" => inner.v3_index(&request).await,
                path => inner.v3(path.strip_prefix("v3/")?, &request).await?,
            };
            Some(answer.unwrap_or_else(|status| request.refuse(status)))
        }
    }
}

impl Inner {
    async fn v2(&self, request: &DocumentRequest) -> Result<Response<Body>, Status> {
        let media_type = request.choose(&[JSON, V2_PROTOBUF])?;
        let all = self.registry.whole();
        let (document, form) = match media_type {
            JSON => (&all.made.v2, Form::V2),
            _ => (&all.made.v2_protobuf, Form::V2Protobuf),
        };
        let hash = self.index(&all).await.1.and(media_type);
        Ok(request.answer(media_type, hash, document.bytes(form, &all.resources, &self.settings)).await)
    }

    async fn v3_index(&self, request: &DocumentRequest) -> Result<Response<Body>, Status> {
        let media_type = request.choose(&[JSON])?;
        let (json, hash) = self.index(&self.registry.whole()).await;
        Ok(request.answer(media_type, hash, async { json }).await)
    }

    async fn v3(&self, path: &str, request: &DocumentRequest) -> Option<Result<Response<Body>, Status>> {
        let group = self.registry.group(registry::group_of(path)?)?;
        if group.made.get().is_none() {
            let hashes = hashes::by_path(&group.resources, &self.settings).await;
            let versions = hashes.into_iter().map(|(path, hash)| (path, (hash, Document::default())));
            group.made.get_or_init(|| versions.collect());
        }
        let (hash, document) = group.made.get()?.get(path)?;
        let version = path.rsplit('/').next()?;
        let first = group.resources.partition_point(|resource| resource.version() < version);
        let end = group.resources.partition_point(|resource| resource.version() <= version);
        let bytes = document.bytes(Form::V3, &group.resources[first..end], &self.settings);
        Some(match request.choose(&[JSON]) {
            Ok(media_type) => request.answer_by_hash(media_type, *hash, bytes).await,
            Err(status) => Err(status),
        })
    }

    async fn index(&self, all: &registry::Snapshot<OfAll>) -> (Bytes, Hash) {
        if let Some(index) = all.made.index.get() {
            return index.clone();
        }
        let mut paths = BTreeMap::new();
        let mut of_all = self.settings.hash;
        let mut pace = Pace::default();
        for (path, hash) in hashes::by_path(&all.resources, &self.settings).await {
            pace.before(SELECTING).await;
            let url = format!("/openapi/v3/{path}?hash={hash}");
            of_all = of_all.and(&url);
            paths.insert(path, json!({"serverRelativeURL": url}));
        }
        let json = own_to_vec(&BTreeMap::from([("paths", paths)]));
        all.made.index.get_or_init(|| (json.into(), of_all)).clone()
    }
}

/// Where the resource's group and version are, such as `api/v1` or `apis/apps/v1`.
fn path_of(resource: &Resource) -> String {
    format!("{}/{}", if resource.group().is_empty() { "api" } else { "apis" }, resource.api_version())
}
