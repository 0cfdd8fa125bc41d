//! From a request to the store and back.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use axum::Extension;
use axum::body::Body;
use axum::extract::State;
use axum::http::header::USER_AGENT;
use axum::http::request::Parts;
use axum::http::{self, StatusCode};
use axum::response::{IntoResponse, Response};
use k8s_openapi::api::core::v1::Namespace;
use kube::{Api, Client};
use kubecodec::endpoint::OpenApi;
use kubecodec::{Discovery, Reason, ResourcePath, Status, Verb, WriteOptions};

use crate::auth::{FrontProxy, authorize};
use crate::gadget::{GADGETS, GROUP, PLURAL, VERSION, is_dns_subdomain};
use crate::lifecycle::{self, Writer};
use crate::store::{Key, Store};
use crate::tls::Peer;
use crate::{openapi, patch};

type Answer = Result<http::Response<kubecodec::Body>, Status>;

pub struct Server {
    cluster: Client,
    front_proxy: FrontProxy,
    discovery: Discovery,
    openapi: OpenApi,
    store: Mutex<Store>,
}

/// Every request comes here, so that it is routed by the same reading of its path as it is authorized.
pub async fn handle(
    State(server): State<Arc<Server>>,
    Extension(peer): Extension<Peer>,
    head: Parts,
    body: Body,
) -> Result<Response, Status> {
    server.respond(&peer, &head, body).await.map_err(|status| status.for_request(&head))
}

impl Server {
    pub fn new(cluster: Client, front_proxy: FrontProxy) -> Self {
        Self {
            cluster,
            front_proxy,
            discovery: Discovery::new([GADGETS.clone()]),
            openapi: openapi::documents(),
            store: Store::new().into(),
        }
    }

    pub fn store(&self) -> MutexGuard<'_, Store> {
        self.store.lock().unwrap_or_else(PoisonError::into_inner)
    }

    async fn respond(&self, peer: &Peer, head: &Parts, body: Body) -> Result<Response, Status> {
        if head.uri.path() == "/healthz" {
            return Ok("ok".into_response());
        }
        authorize(&self.cluster, self.front_proxy.authenticate(peer, &head.headers)?, head).await?;
        if let Some(response) = self.discovery.respond(head) {
            return Ok(response.into_response());
        }
        if let Some(response) = self.openapi.respond(head).await {
            return Ok(response.into_response());
        }
        let path = ResourcePath::parse(head.uri.path()).filter(|path| {
            (path.group(), path.version(), path.resource(), path.subresource())
                == (GROUP, VERSION, PLURAL, None)
        });
        let path =
            path.ok_or_else(|| Status::new(StatusCode::NOT_FOUND, Reason::NotFound, "no such path"))?;
        Ok(self.gadgets(&path, head, body).await?.into_response())
    }

    async fn gadgets(&self, path: &ResourcePath, head: &Parts, body: Body) -> Answer {
        let request = GADGETS.negotiate_request(head)?;
        let (reply, namespace) = (request.reply(), request.namespace());
        let body = GADGETS.receive(head, body).await?;
        let key: Option<Key> =
            namespace.zip(path.name()).map(|(namespace, name)| (namespace.into(), name.into()));

        match (request.verb(), namespace, key) {
            (Verb::Get, _, Some(key)) => Ok(reply.object(&self.store().get(&key)?)),
            (Verb::List, ..) => {
                let (meta, objects) = self.store().list(&request)?;
                Ok(request.list_matching(meta, objects).await)
            }
            (Verb::Watch, ..) => Ok(reply.watch(self.store().watch(&request)?)),
            (Verb::Create, Some(namespace), None) => {
                let (gadget, warnings) = body.value()?;
                self.check_namespace(namespace).await?;
                let created = writer(head)?.create(&mut self.store(), namespace, gadget)?;
                Ok(warnings.attach(reply.created(&created)))
            }
            (Verb::Update, _, Some(key)) => {
                let (gadget, warnings) = body.value()?;
                let updated = writer(head)?.update(&mut self.store(), &key, gadget)?;
                Ok(warnings.attach(reply.object(&updated)))
            }
            (Verb::Patch, _, Some(key)) => {
                let (patch, mut store) = (body.patch(&patch::ACCEPTED)?, self.store());
                let (gadget, warnings) = patch.applied(patch::apply(&patch, &store.get(&key)?)?).value()?;
                Ok(warnings.attach(reply.object(&writer(head)?.update(&mut store, &key, gadget)?)))
            }
            (Verb::Delete, _, Some(key)) => {
                let deleted = lifecycle::delete(&mut self.store(), &key, &body.delete_options()?)?;
                Ok(reply.object(&deleted))
            }
            (Verb::DeleteCollection, Some(namespace), None) => {
                let (meta, deleted) = {
                    let (options, mut store) = (body.delete_options()?, self.store());
                    let mut objects = store.list(&request)?.1;
                    objects.retain(|object| request.matches(object));
                    for name in objects.iter().filter_map(|object| object.name()) {
                        lifecycle::delete(&mut store, &(namespace.into(), name.into()), &options)?;
                    }
                    (store.list_meta(), objects)
                };
                Ok(reply.list_async(meta, deleted).await)
            }
            _ => Err(GADGETS.method_not_allowed(format!("{} {}", head.method, head.uri.path()))),
        }
    }

    /// kube-apiserver's admission does not run for an aggregated server, so this stands in for its
    /// NamespaceLifecycle plugin. Nothing would ever clean up an object in a namespace that is gone.
    async fn check_namespace(&self, name: &str) -> Result<(), Status> {
        let not_found = || Status::not_found("", "namespaces", name);
        if !is_dns_subdomain(name) {
            return Err(not_found());
        }
        let namespace = Api::<Namespace>::all(self.cluster.clone()).get_opt(name).await;
        match namespace.map_err(Status::internal)?.ok_or_else(not_found)?.metadata.deletion_timestamp {
            Some(_) => Err(GADGETS.forbidden("", format!("namespace {name} is being deleted"))),
            None => Ok(()),
        }
    }
}

/// Like kube-apiserver, names the manager after the client if the query does not.
fn writer(head: &Parts) -> Result<Writer, Status> {
    let options = WriteOptions::from_request(head)?;
    let client = head.headers.get(USER_AGENT).and_then(|agent| agent.to_str().ok()?.split('/').next());
    let manager = options.field_manager().or(client).unwrap_or("unknown").to_owned();
    Ok(Writer { manager, is_dry_run: options.is_dry_run() })
}
