//! Admission of the requests that an author's handler answers.

use std::sync::Arc;
use std::time::SystemTime;

use http::header::{CONTENT_TYPE, UPGRADE};
use http::{HeaderValue, Method};
use kubecodec::patch::Budget;
use kubecodec::{Format, Object, Resource, Status, Verb, WriteOptions};
use serde_json::Value;

use super::ApiServer;
use super::handlers::{self, Live};
use crate::admission::{
    Admitting, Chain, Context, Endpoint, Operation, Request, Settings, Source, Versioned, options,
};
use crate::kind::{Call, Handler};
use crate::webhook::Client;

/// Go's servers take every method of these for a CONNECT.
const CONNECTIONS: [&str; 4] = ["attach", "exec", "portforward", "proxy"];
const NO_GET: &str = "the kind has no get, so its present object is not known";

/// A request that has passed mutating admission.
pub(super) struct Mutated {
    /// With the mutated object for its body.
    pub call: Call,
    /// One for each object, and none if nothing is about the request.
    pending: Option<(Admitting, Vec<Request>)>,
}

impl Mutated {
    /// Gives the request as its handler is to get it.
    pub(super) async fn validate(self) -> Result<Call, Status> {
        if let Some((admitting, requests)) = &self.pending {
            for request in requests {
                admitting.validate(request).await?;
            }
        }
        Ok(self.call)
    }
}

impl ApiServer {
    pub(super) fn start_admission(&self, settings: &Settings, is_shared: bool) {
        let start = |source, client| {
            self.0
                .backend
                .admission
                .get_or_init(|| Chain::new(source, client, &settings.disabled, is_shared));
        };
        if settings.is_own {
            start(Source::Own(self.downgrade(), Arc::default()), Client::loopback(self.downgrade()));
        }
        #[cfg(feature = "kube5")]
        if let Some((cluster, namespaces)) = self.0.access.cluster().zip(self.0.access.namespaces()) {
            let delegated =
                crate::admission::Delegated::new(self.downgrade(), cluster.clone(), namespaces.clone());
            start(Source::Cluster(delegated.into()), Client::in_cluster());
        }
    }

    pub(super) async fn mutate(&self, handler: &Handler, mut call: Call) -> Result<Mutated, Status> {
        let Some((admitting, operation)) = self.admitting(&call).await? else {
            return Ok(Mutated { call, pending: None });
        };
        let mut requests = Box::pin(self.describe(&admitting, operation, handler, &call)).await?;
        for request in &mut requests {
            let has_changed = admitting.mutate_fully(request).await?;
            if has_changed {
                call = with_object(&call, request)?;
            }
            let object = &request.objects().object;
            let sends_parent =
                request.operation == Operation::Update && object["kind"] == call.resource().kind();
            call.admitted = sends_parent.then(|| object.clone());
        }
        Ok(Mutated { call, pending: Some((admitting, requests)) })
    }

    async fn admitting(&self, call: &Call) -> Result<Option<(Admitting, Operation)>, Status> {
        let (Some(chain), Some(operation)) = (self.0.backend.admission.get(), operation(call)) else {
            return Ok(None);
        };
        let subresource = call.request().path().subresource().unwrap_or_default().to_owned();
        let endpoint = Endpoint { layout: call.received.version.layout.clone(), subresource };
        let may_create = operation == Operation::Update && handlers::may_create(call);
        let operations = [operation, if may_create { Operation::Create } else { operation }];
        let Some(selection) = chain.select(&endpoint, &operations).await? else { return Ok(None) };
        let options = match operation {
            Operation::Connect => Value::Null,
            Operation::Delete => options::of_delete(&call.body().await?.delete_options()?),
            _ => options::of_query(
                call.head().uri.query(),
                WriteOptions::from_request(call.head())?.is_dry_run(),
            ),
        };
        let context = Context {
            endpoint,
            source: chain.source.clone(),
            namespace: call.request().namespace().unwrap_or_default().to_owned(),
            user: call.user().clone(),
            is_dry_run: !options["dryRun"].is_null(),
            options,
            notes: call.notes.clone(),
            first_call: Default::default(),
        };
        Ok(Some((Admitting::new(selection, context), operation)))
    }

    /// Finds out from the body and from the handler which objects the request is about.
    async fn describe(
        &self,
        admitting: &Admitting,
        mut operation: Operation,
        handler: &Handler,
        call: &Call,
    ) -> Result<Vec<Request>, Status> {
        let (verb, path) = (call.request().verb(), call.request().path());
        let endpoint = &admitting.context.endpoint;
        let request = |operation, object: Value, old_object: Value, unknown| {
            let name = path.name().or(object["metadata"]["name"].as_str()).unwrap_or_default().to_owned();
            let objects = Versioned { object: object.into(), old_object: old_object.into() };
            let mut request = Request::new(admitting.context.clone(), operation, &name, objects);
            request.unknown = unknown;
            request
        };
        if operation == Operation::Connect {
            return Ok(vec![request(operation, Value::Null, Value::Null, None)]);
        }
        if verb == Verb::DeleteCollection {
            let Some(objects) = handlers::listed(handler, call).await? else {
                let why = "the kind has no list, so the objects that would be deleted are not known";
                return Ok(vec![request(operation, Value::Null, Value::Null, Some(why))]);
            };
            return Ok(objects.into_iter().map(|old| request(operation, Value::Null, old, None)).collect());
        }

        let live = match call.object().filter(|_| verb != Verb::Create && endpoint.own_kind().is_none()) {
            Some(parent) => Live::Found(parent.clone()),
            None => handlers::live(handler, call).await?,
        };
        let (live, mut unknown) = match live {
            Live::Found(object) => (Some(object), None),
            Live::Unknown => (None, Some(NO_GET)),
            Live::Missing
                if verb == Verb::Create || (operation == Operation::Update && handlers::may_create(call)) =>
            {
                operation = Operation::Create;
                (None, None)
            }
            Live::Missing => return Err(call.resource().not_found(path.name().unwrap_or_default())),
        };
        let old_object = live.as_ref().map(tree).transpose()?.unwrap_or_default();
        let object = match verb {
            Verb::Create | Verb::Update => sent_object(call).await,
            Verb::Patch if unknown.is_none() => {
                let (bytes, call, endpoint) = (call.received.body.len(), call.clone(), endpoint.clone());
                let patch = move |budget| patched(&call, &endpoint, live.as_ref(), budget);
                self.0.backend.workers.check(bytes, patch).await
            }
            _ => Ok(Value::Null),
        };
        let object = match object {
            // An author's subresource may take anything.
            Err(_) if path.subresource().is_some() && endpoint.own_kind().is_none() => {
                unknown = Some("the request's body gives no object");
                Value::Null
            }
            object => object?,
        };
        let mut requests = vec![request(operation, object.clone(), old_object, unknown)];
        // Only the handler knows whether this creates, so it has to pass as both.
        if unknown == Some(NO_GET) && operation == Operation::Update && handlers::may_create(call) {
            requests.push(request(
                Operation::Create,
                object,
                Value::Null,
                unknown.filter(|_| verb == Verb::Patch),
            ));
        }
        Ok(requests)
    }
}

/// `None` for a read.
fn operation(call: &Call) -> Option<Operation> {
    let subresource = call.request().path().subresource();
    let upgrades = call.head().headers.contains_key(UPGRADE);
    match call.request().verb() {
        _ if subresource.is_some_and(|name| CONNECTIONS.contains(&name)) => Some(Operation::Connect),
        // Any client can add an `Upgrade` header, so that must not take a write out of its rules.
        Verb::Get if upgrades && subresource.is_some_and(|name| name != "log") => Some(Operation::Connect),
        Verb::Create => Some(Operation::Create),
        Verb::Update | Verb::Patch => Some(Operation::Update),
        Verb::Delete | Verb::DeleteCollection => Some(Operation::Delete),
        _ => None,
    }
}

async fn sent_object(call: &Call) -> Result<Value, Status> {
    let is_subresource = call.request().path().subresource().is_some();
    if is_subresource && call.received.body.is_empty() {
        return Ok(Value::Null);
    }
    let mut object = tree(&call.body().await?.object()?.0)?;
    if let Some(namespace) = call.request().namespace()
        && let Some(metadata) = object.get_mut("metadata").and_then(Value::as_object_mut)
    {
        metadata.entry("namespace").or_insert(namespace.into());
    }
    Ok(object)
}

fn patched(call: &Call, endpoint: &Endpoint, live: Option<&Object>, budget: Budget) -> Result<Value, Status> {
    let (writer, write) = match endpoint.own_kind() {
        Some([group, version, kind]) => {
            let own = Resource::builder(group, version, kind).codec(call.resource().codec().clone()).build();
            (own.writer(), call.body_of_resource().write()?.with_subresource(""))
        }
        None => (call.resource().writer(), call.body_of_resource().write()?),
    };
    let decoded = writer.decode(&write.with_budget(budget))?;
    Ok(writer.propose(live, &decoded, SystemTime::now())?.object_for_admission())
}

/// No patch of the client's type need give the mutated object, so a patch becomes a create or an update.
fn with_object(call: &Call, request: &Request) -> Result<Call, Status> {
    let mut head = call.head().clone();
    if call.request().verb() == Verb::Patch {
        let verbs = handlers::verbs(call);
        let is_new = request.operation == Operation::Create;
        if is_new && verbs.contains(&Verb::Create) {
            let collection = head.uri.path().trim_end_matches('/').rsplit_once('/').unwrap_or_default().0;
            let uri = format!("{collection}?{}", head.uri.query().unwrap_or_default());
            (head.method, head.uri) = (Method::POST, uri.parse().map_err(Status::internal)?);
        } else if verbs.contains(&Verb::Update) {
            head.method = Method::PUT;
        } else {
            return Err(Status::internal(
                "admission has changed the result of the patch, and the kind has no update",
            ));
        }
    }
    head.headers.insert(CONTENT_TYPE, HeaderValue::from_static(Format::Json.media_type()));
    let body = serde_json::to_vec(&*request.objects().object).map_err(Status::internal)?;
    let received = Arc::new(handlers::received_as(call, head, body.into())?);
    Ok(Call { received, ..call.clone() })
}

fn tree(object: &Object) -> Result<Value, Status> {
    object.to_serde().map_err(Status::internal)
}
