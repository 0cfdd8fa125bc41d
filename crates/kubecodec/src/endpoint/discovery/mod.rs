//! The documents from which clients learn what a server serves.

mod catalog;
mod documents;
#[cfg(test)]
mod tests;

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use catalog::Group;
use http::header::{CACHE_CONTROL, CONTENT_TYPE, ETAG, VARY};
use http::{HeaderValue, Method, Response, StatusCode};
use kubecodec_negotiation::{Offer, Representation, RequestHead, Shape, negotiate_aggregated_discovery};
use serde::Serialize;

use crate::codec::Codec;
use crate::endpoint::etag::{self, Hash};
use crate::endpoint::registry::{self, Registry, Snapshot};
use crate::endpoint::reply::{Body, response};
use crate::endpoint::resource::Resource;
use crate::format::json::own_to_vec;
use crate::object::Object;
use crate::object::status::{Reason, Status};

/// Answers `/api`, `/api/VERSION`, `/apis`, `/apis/GROUP` and `/apis/GROUP/VERSION`, in all four formats.
/// `/api` and `/apis` also have the aggregated form (`v2` and `v2beta1`), with an ETag. Clones are cheap,
/// and share what is [inserted](Self::insert) and [removed](Self::remove).
///
/// ```
/// use kubecodec::{Discovery, Resource};
///
/// let widgets = Resource::builder("example.com", "v1", "Widget").short_names(["wg"]).build();
/// let discovery = Discovery::new([widgets]);
///
/// let request = http::Request::get("/apis/example.com/v1").body(())?;
/// assert_eq!(discovery.respond(&request).unwrap().status(), 200);
/// let request = http::Request::get("/apis/example.com/v1/widgets").body(())?;
/// assert!(discovery.respond(&request).is_none());
/// # Ok::<(), http::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Discovery {
    /// `/apis`, and the documents of each group.
    registry: Arc<Registry<OnceLock<Documents>, OnceLock<ByPath>>>,
}

type ByPath = HashMap<String, Documents>;

/// The forms of what is at one path.
#[derive(Debug)]
struct Documents {
    classic: Object,
    aggregated: Vec<Aggregated>,
}

#[derive(Debug)]
struct Aggregated {
    version: &'static str,
    document: Object,
    etag: HeaderValue,
}

impl Discovery {
    /// Lists `resources`: groups in the order given, and versions from the most stable and recent, which is
    /// the preferred one. Of two with the same path, the later counts. `/api` exists only with a resource
    /// of the core group.
    pub fn new(resources: impl IntoIterator<Item = Resource>) -> Self {
        let registry = Arc::new(Registry::new(resources));
        // The one document that grows with the number of groups is not left to the first client.
        group_list(&registry.whole());
        Self { registry }
    }

    /// Lists one more resource, or replaces the one with its path, as when a CRD is created or changed.
    /// As in kube-apiserver, new groups come after those given to [`new`](Self::new), in the order of their names.
    ///
    /// ```
    /// use kubecodec::{Discovery, Resource};
    ///
    /// let discovery = Discovery::new([]);
    /// let request = http::Request::get("/apis/example.com").body(())?;
    /// discovery.insert(Resource::builder("example.com", "v1", "Widget").build());
    /// assert!(discovery.respond(&request).is_some());
    /// discovery.remove("example.com", "v1", "widgets");
    /// assert!(discovery.respond(&request).is_none());
    /// # Ok::<(), http::Error>(())
    /// ```
    pub fn insert(&self, resource: Resource) {
        self.registry.insert(resource);
    }

    /// Stops listing a resource, and gives it if it was listed. A version or a group goes with its last one.
    pub fn remove(&self, group: &str, version: &str, plural: &str) -> Option<Resource> {
        self.registry.remove(group, version, plural)
    }

    /// The answer to `request`, or `None` if its path is not that of a discovery document here.
    /// As in kube-apiserver, `/apis` and `/apis/GROUP` take HEAD as well as GET. Any other method gets a 405,
    /// and an unusable Accept a 406.
    pub fn respond(&self, request: &impl RequestHead) -> Option<Response<Body>> {
        let path = request.uri().path();
        let path = path.strip_suffix('/').unwrap_or(path);
        let answer = if path == "/apis" {
            group_list(&self.registry.whole()).respond(request)
        } else {
            let group = self.registry.group(registry::group_of(path.strip_prefix('/')?)?)?;
            group.made.get_or_init(|| of_group(&group.resources)).get(path)?.respond(request)
        };
        Some(answer.unwrap_or_else(|status| status.for_request(request).into()))
    }
}

fn group_list(all: &Snapshot<OnceLock<Documents>>) -> &Documents {
    all.made.get_or_init(|| {
        let mut named = catalog::groups(&all.resources);
        named.retain(|group| !group.name.is_empty());
        Documents::root(documents::group_list(&named), &named)
    })
}

fn of_group(resources: &[Resource]) -> HashMap<String, Documents> {
    let mut by_path = HashMap::new();
    for group in &catalog::groups(resources) {
        let (path, found) = match group.name {
            "" => {
                ("/api".into(), Documents::root(documents::api_versions(group), std::slice::from_ref(group)))
            }
            name => (format!("/apis/{name}"), Documents::classic(documents::group(group, true))),
        };
        for version in &group.versions {
            let found = Documents::classic(documents::resource_list(group, version));
            by_path.insert(format!("{path}/{}", version.name), found);
        }
        by_path.insert(path, found);
    }
    by_path
}

impl Documents {
    fn classic(document: impl Serialize) -> Self {
        Self { classic: Object::from_own_json(own_to_vec(&document)), aggregated: Vec::new() }
    }

    fn root(classic: impl Serialize, groups: &[Group<'_>]) -> Self {
        let aggregated = ["v2", "v2beta1"].map(|version| {
            let json = own_to_vec(&documents::aggregated(groups, version));
            Aggregated { version, etag: Hash::of(&json).etag(), document: Object::from_own_json(json) }
        });
        Self { aggregated: aggregated.into(), ..Self::classic(classic) }
    }

    fn respond(&self, request: &impl RequestHead) -> Result<Response<Body>, Status> {
        let path = request.uri().path().trim_end_matches('/');
        let takes_head = path.starts_with("/apis") && path.matches('/').count() <= 2;
        if request.method() != Method::GET && !(takes_head && request.method() == Method::HEAD) {
            let message = format!("discovery takes GET, not {}", request.method());
            return Err(Status::new(StatusCode::METHOD_NOT_ALLOWED, Reason::MethodNotAllowed, message));
        }
        if let Some((version, asked)) = negotiate_aggregated_discovery(request)
            && let Some(aggregated) = self.aggregated.iter().find(|form| form.version == version)
        {
            return aggregated.respond(request, asked);
        }
        let choices =
            Offer::new().with_metadata(false).with_table(false).negotiate(request, Shape::Object)?;
        let asked = choices.best();
        Ok(response(StatusCode::OK, asked.format().media_type(), encode(&self.classic, asked.clone())?))
    }
}

impl Aggregated {
    fn respond(&self, request: &impl RequestHead, asked: Representation) -> Result<Response<Body>, Status> {
        let mut response = Response::new(Body::default());
        let fixed = [(CACHE_CONTROL, "public"), (VARY, "Accept")];
        response.headers_mut().extend(fixed.map(|(name, value)| (name, HeaderValue::from_static(value))));
        response.headers_mut().insert(ETAG, self.etag.clone());
        if etag::is_held(request.headers(), &self.etag) {
            *response.status_mut() = StatusCode::NOT_MODIFIED;
        } else {
            // Clients take the body for a classic one unless the parameters are echoed.
            let (media_type, version) = (asked.format().media_type(), self.version);
            let echo = format!("{media_type};g=apidiscovery.k8s.io;v={version};as=APIGroupDiscoveryList");
            response.headers_mut().insert(CONTENT_TYPE, echo.try_into().map_err(Status::internal)?);
            *response.body_mut() = encode(&self.document, asked)?;
        }
        Ok(response)
    }
}

fn encode(document: &Object, asked: Representation) -> Result<Body, Status> {
    Codec::new().encoder(asked).object(document).map(Body::from).map_err(Status::internal)
}
