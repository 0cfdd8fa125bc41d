//! From a request's path to its answer.

use std::collections::HashMap;

use bytes::Bytes;
use http::header::{ALLOW, CONTENT_TYPE};
use http::request::Parts;
use http::{HeaderValue, Method, Response, StatusCode};
use kubecodec::endpoint::OpenApi;
use kubecodec::schema::Release;
use kubecodec::{Body, Cache, Discovery, Reason, ResourcePath, Status, Verb};

use super::collection::Collection;
use super::metrics;
use crate::listen::Shutdown;

pub struct Server {
    discovery: Discovery,
    openapi: OpenApi,
    release: Release,
    /// By group, version and plural.
    collections: HashMap<[String; 3], Collection>,
    shutdown: Shutdown,
}

impl Server {
    pub fn new(collections: Vec<Collection>, release: Release, shutdown: Shutdown) -> Self {
        let resources = collections.iter().map(|collection| collection.resource().clone());
        let discovery = Discovery::new(resources.clone());
        let openapi =
            OpenApi::builder().info("Kubernetes", release.as_str()).release(release).build(resources);
        let keyed = |collection: Collection| {
            let resource = collection.resource();
            ([resource.group(), resource.version(), resource.plural()].map(str::to_owned), collection)
        };
        Self {
            discovery,
            openapi,
            release,
            collections: collections.into_iter().map(keyed).collect(),
            shutdown,
        }
    }

    pub async fn respond(&self, request: &Parts) -> Response<Body> {
        let result = match ResourcePath::parse(request.uri.path()) {
            Some(path) => self.resource(request, &path).await,
            None => (self.openapi.respond(request).await.or_else(|| self.discovery.respond(request)))
                .map_or_else(|| about_the_server(request, self.release), Ok),
        };
        let mut response = result.unwrap_or_else(|status| status.for_request(request).into());
        if response.status() == StatusCode::METHOD_NOT_ALLOWED {
            response.headers_mut().insert(ALLOW, HeaderValue::from_static("GET"));
        }
        tracing::debug!(method = %request.method, uri = %request.uri, status = response.status().as_u16());
        response
    }

    async fn resource(&self, request: &Parts, path: &ResourcePath) -> Result<Response<Body>, Status> {
        let (collection, namespace) = self.find(path).ok_or_else(no_such_path)?;
        let request = collection.resource().negotiate_request(request)?;
        let (reply, options) = (request.reply(), request.options());
        match (request.verb(), path.name()) {
            (Verb::Create, _) => Err(collection.resource().method_not_allowed(Verb::Create)),
            (Verb::Watch, _) => Ok(collection.watch(reply, namespace, options, self.shutdown.clone())),
            (_, Some(name)) => collection.get(reply, namespace, name),
            (_, None) => collection.list(reply, namespace, options).await,
        }
    }

    /// The collection, and the namespace to look in, if the path fits the resource's scope.
    fn find<'a>(&self, path: &'a ResourcePath) -> Option<(&Collection, Option<&'a str>)> {
        let collection =
            self.collections.get(&[path.group(), path.version(), path.resource()].map(str::to_owned))?;
        let is_namespaced = collection.resource().is_namespaced();
        // The path of a Namespace gives its name as the namespace too.
        let namespace = path.namespace().filter(|_| is_namespaced || path.resource() != "namespaces");
        let fits =
            if is_namespaced { namespace.is_some() || path.name().is_none() } else { namespace.is_none() };
        (fits && path.subresource().is_none()).then_some((collection, namespace))
    }
}

fn about_the_server(request: &Parts, release: Release) -> Result<Response<Body>, Status> {
    let (content_type, text) = match request.uri.path().trim_end_matches('/') {
        "/healthz" | "/livez" | "/readyz" => ("text/plain; charset=utf-8", "ok".into()),
        "/version" => ("application/json", version(release)),
        "/metrics" => ("text/plain; version=0.0.4; charset=utf-8", metrics::of(&Cache::global())),
        _ => return Err(no_such_path()),
    };
    if !matches!(request.method, Method::GET | Method::HEAD) {
        return Err(Status::new(
            StatusCode::METHOD_NOT_ALLOWED,
            Reason::MethodNotAllowed,
            "this path takes GET",
        ));
    }
    let mut response = Response::new(Body::from(Bytes::from(text)));
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static(content_type));
    Ok(response)
}

fn version(release: Release) -> String {
    let (major, minor) = release.as_str().split_once('.').unwrap_or_default();
    // The wire format was recorded from 1.34.3.
    let patch = if release.as_str() == "1.34" { 3 } else { 0 };
    let git_version = format!("v{major}.{minor}.{patch}+kubecodec-{}", env!("CARGO_PKG_VERSION"));
    let build =
        r#""gitCommit":"","gitTreeState":"","buildDate":"","goVersion":"","compiler":"rustc","platform":"""#;
    format!(r#"{{"major":"{major}","minor":"{minor}","gitVersion":"{git_version}",{build}}}"#) + "\n"
}

fn no_such_path() -> Status {
    Status::new(
        StatusCode::NOT_FOUND,
        Reason::NotFound,
        "nothing is served at this path; /api and /apis list what is",
    )
}
