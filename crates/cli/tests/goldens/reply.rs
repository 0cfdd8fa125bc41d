//! A case as a server would answer it: lists are made anew from their items, and a Status from its parts.

use std::path::Path;

use anyhow::{Context, Result, bail};
use futures_util::{FutureExt, stream};
use http::{Request, Response};
use http_body_util::BodyExt;
use kubecodec::object::Document;
use kubecodec::{Body, Codec, Format, List, ListMeta, Representation, Resource, Shape, Status};
use serde_json::Value;

pub fn write(input: &Path, is_watch: bool, accept: &str) -> Result<Vec<u8>> {
    let request = Request::get("/?allowWatchBookmarks=true").header("accept", accept).body(())?;
    let respond = if is_watch { watch } else { document };
    let body = respond(std::fs::read(input)?, &request)?.into_body();
    Ok(body.collect().now_or_never().context("the body waits")??.to_bytes().into())
}

fn watch(input: Vec<u8>, request: &Request<()>) -> Result<Response<Body>> {
    let mut reader = Codec::new().read_watch_file(input)?;
    let events: Vec<_> = std::iter::from_fn(|| reader.next_event().transpose()).collect::<Result<_, _>>()?;
    let first = events.first().context("no events")?.object();
    let reply = resource(first.api_version(), first.kind())?.negotiate(request, Shape::Watch)?;
    Ok(reply.watch(stream::iter(events)))
}

fn document(input: Vec<u8>, request: &Request<()>) -> Result<Response<Body>> {
    let pods = Resource::builder("", "v1", "Pod").build();
    Ok(match &Codec::new().read_file(input)?.1[..] {
        [Document::Object(object)] if object.kind() == Some("Status") => {
            pods.negotiate(request, Shape::Object)?.status(Status::from_object(object)?)
        }
        [Document::Object(object)] => {
            resource(object.api_version(), object.kind())?.negotiate(request, Shape::Object)?.object(object)
        }
        [table @ Document::List(list)] if list.kind() == Some("Table") => {
            let reply = pods.negotiate(request, Shape::List)?;
            reply.document_async(table).now_or_never().context("the Table waits")?
        }
        [Document::List(list)] => {
            let resource =
                resource(list.api_version(), list.kind().and_then(|kind| kind.strip_suffix("List")))?;
            resource.negotiate(request, Shape::List)?.list(list_meta(list)?, list.items().to_vec())
        }
        _ => bail!("expected one document"),
    })
}

fn resource(api_version: Option<&str>, kind: Option<&str>) -> Result<Resource> {
    let (api_version, kind) = api_version.zip(kind).context("the input states no type")?;
    let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
    Ok(Resource::builder(group, version, kind).build())
}

fn list_meta(list: &List) -> Result<ListMeta> {
    let json = Codec::new().encoder(Representation::new(Format::Json)).list(list)?;
    let json: Value = serde_json::from_slice(&json.collect::<Result<Vec<_>, _>>()?.concat())?;
    let meta = ListMeta::new(list.resource_version().unwrap_or_default())
        .with_continue(list.continue_token().unwrap_or_default());
    Ok(json["metadata"]["remainingItemCount"]
        .as_i64()
        .into_iter()
        .fold(meta, ListMeta::with_remaining_item_count))
}
