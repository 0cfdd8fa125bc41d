//! The documents from which clients learn what a server serves.

mod catalog;
mod documents;
#[cfg(test)]
mod tests;

use std::collections::HashMap;
use std::sync::Arc;

use catalog::Group;
use http::header::{CACHE_CONTROL, CONTENT_TYPE, ETAG, IF_NONE_MATCH, VARY};
use http::{HeaderValue, Method, Response, StatusCode};
use kubecodec_negotiation::{Offer, Representation, RequestHead, Shape, negotiate_aggregated_discovery};
use serde::Serialize;

use crate::codec::Codec;
use crate::endpoint::reply::{Body, response};
use crate::endpoint::resource::Resource;
use crate::format::json::own_to_vec;
use crate::object::Object;
use crate::object::status::{Reason, Status};

/// Answers `/api`, `/api/VERSION`, `/apis`, `/apis/GROUP` and `/apis/GROUP/VERSION`, in all four formats.
/// `/api` and `/apis` also have the aggregated form (`v2` and `v2beta1`), with an ETag. Clones are cheap.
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
    by_path: Arc<HashMap<String, Documents>>,
}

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
        let resources = Vec::from_iter(resources);
        let (core, named): (Vec<_>, Vec<_>) =
            catalog::groups(&resources).into_iter().partition(|group| group.name.is_empty());
        let mut by_path = HashMap::new();
        by_path.insert("/apis".to_owned(), Documents::root(documents::group_list(&named), &named));
        if let Some(group) = core.first() {
            by_path.insert("/api".to_owned(), Documents::root(documents::api_versions(group), &core));
        }
        for group in &named {
            by_path
                .insert(format!("/apis/{}", group.name), Documents::classic(documents::group(group, true)));
        }
        for (root, groups) in [("api", &core), ("apis", &named)] {
            for (group, version) in groups.iter().flat_map(|g| g.versions.iter().map(move |v| (g, v))) {
                let found = Documents::classic(documents::resource_list(group, version));
                by_path.insert(format!("/{root}/{}", version.api_version), found);
            }
        }
        Self { by_path: Arc::new(by_path) }
    }

    /// The answer to `request`, or `None` if its path is not that of a discovery document here.
    /// As in kube-apiserver, `/apis` and `/apis/GROUP` take HEAD as well as GET. Any other method gets a 405,
    /// and an unusable Accept a 406.
    pub fn respond(&self, request: &impl RequestHead) -> Option<Response<Body>> {
        let path = request.uri().path();
        let found = self.by_path.get(path.strip_suffix('/').unwrap_or(path))?;
        Some(found.respond(request).unwrap_or_else(|status| status.for_request(request).into()))
    }
}

impl Documents {
    fn classic(document: impl Serialize) -> Self {
        Self { classic: Object::from_own_json(own_to_vec(&document)), aggregated: Vec::new() }
    }

    fn root(classic: impl Serialize, groups: &[Group<'_>]) -> Self {
        let aggregated = ["v2", "v2beta1"].map(|version| {
            let json = own_to_vec(&documents::aggregated(groups, version));
            Aggregated { version, etag: etag(&json), document: Object::from_own_json(json) }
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
        if self.is_held_by(request) {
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

    fn is_held_by(&self, request: &impl RequestHead) -> bool {
        let lines = request.headers().get_all(IF_NONE_MATCH).iter().filter_map(|line| line.to_str().ok());
        let mut tags = lines.flat_map(|line| line.split(',')).map(|tag| tag.trim().trim_start_matches("W/"));
        tags.any(|tag| tag == "*" || tag == self.etag)
    }
}

fn encode(document: &Object, asked: Representation) -> Result<Body, Status> {
    Codec::new().encoder(asked).object(document).map(Body::from).map_err(Status::internal)
}

/// 128-bit FNV-1a, which unlike std's hashers is the same in every replica and release.
fn etag(json: &[u8]) -> HeaderValue {
    const BASIS: u128 = 0x6c62_272e_07bb_0142_62b8_2175_6295_c58d;
    const PRIME: u128 = 0x0100_0000_0000_0000_0000_013b;
    let hash = json.iter().fold(BASIS, |hash, &byte| (hash ^ u128::from(byte)).wrapping_mul(PRIME));
    format!("\"{hash:032X}\"").try_into().expect("quoted hex digits are a header value")
}
