//! How the cluster serves a resource, so that the cache can answer alike and leave the rest to it.

use std::time::Duration;

use http::header::{ACCEPT, WARNING};
use http::{HeaderValue, Request, StatusCode};
use http_body_util::BodyExt;
use kubecodec::endpoint::CustomResourceDefinition;
use kubecodec::object::{EventType, Layout};
use kubecodec::schema::{BuiltinResource, Release, Schema};
use kubecodec::{
    AllowedFilters, Codec, Format, ListMeta, Object, Offer, Resource, ResourceBuilder, Shape, Status,
};
use serde_json::Value;

use super::Resolved;
use super::client::{Client, format_of};
use super::fault::Fault;

const JSON: &str = "application/json";
const TABLE: &str = "application/json;as=Table;g=meta.k8s.io;v=v1";
const METADATA: &str = "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1,application/json";
/// A query that costs the cluster little. It ends in its field selector.
const NO_OBJECTS: &str = "resourceVersion=0&fieldSelector=metadata.name%3Dkubecodec-no-such-object";
const INITIAL_EVENTS_WAIT: Duration = Duration::from_secs(5);

pub struct Kind {
    pub resource: Resource,
    /// That in which the cache is filled.
    pub format: Format,
    /// The formats of whole objects.
    pub formats: Vec<Format>,
    pub has_columns: bool,
    pub facts: Facts,
}

/// What may change when the cluster is upgraded, or the resource's definition is edited.
#[derive(PartialEq)]
pub struct Facts {
    /// `None` if there is no schema for it.
    release: Option<Release>,
    list_kind: String,
    pub layout: Layout,
    has_cbor: bool,
    /// Whether it takes `sendInitialEvents`.
    pub has_watch_list: bool,
    /// Such as that the version is deprecated.
    pub warnings: Vec<HeaderValue>,
    /// `None` unless it has a CRD that the cache may read.
    pub definition: Option<Edition>,
}

/// The UID and the generation of a CRD.
#[derive(PartialEq)]
pub struct Edition(Option<String>, Option<i64>);

impl Kind {
    /// `may_use_protobuf` is false once that has been seen to lose fields.
    pub async fn read(
        client: &Client,
        resolved: &Resolved,
        codec: &Codec,
        may_use_protobuf: bool,
    ) -> Result<Self, Fault> {
        let facts = Facts::read(client, resolved, codec).await?;
        let codec = codec.clone().with_schema(facts.release.map_or_else(Schema::builtin, Schema::release));
        let Resolved { group, version, plural, kind, is_namespaced } = resolved;
        let is_in_schema =
            codec.schema().kind(format!("{group}/{version}").trim_start_matches('/'), kind).is_some();
        let has_protobuf = may_use_protobuf && is_in_schema && facts.layout == Layout::BuiltIn;
        let optional = [has_protobuf.then_some(Format::Protobuf), facts.has_cbor.then_some(Format::Cbor)];
        let formats =
            Vec::from_iter([Format::Json, Format::Yaml].into_iter().chain(optional.into_iter().flatten()));

        let defined = if facts.definition.is_some() { defined(client, resolved).await? } else { None };
        let knows_cells = defined.is_some() || (is_in_schema && facts.release.is_some());
        let builder = match defined {
            Some(builder) => builder,
            None if facts.release.is_some() => Resource::builder(group, version, kind),
            None => {
                Resource::builder(group, version, kind).selectable_fields(selectable(client, resolved).await?)
            }
        };
        let resource = builder
            .plural(plural)
            .namespaced(*is_namespaced)
            .list_kind(&facts.list_kind)
            .layout(facts.layout)
            .offer(Offer::new().with_formats(formats.clone()))
            // The proxy's settings have decided on the filters before the resource sees a request.
            .filters(AllowedFilters::any())
            .codec(codec)
            .build();
        let has_columns = knows_cells && has_same_columns(client, &resource).await?;
        let format = if has_protobuf { Format::Protobuf } else { Format::Json };
        Ok(Self { resource, format, formats, has_columns, facts })
    }

    /// Protobuf keeps a field that the schema lacks, but no other format could be made of it.
    pub fn check_is_whole(&self, object: &Object) -> Result<(), Fault> {
        if object.stored_format() == Format::Protobuf {
            self.resource.codec().to_json(object).map_err(Fault::Newer)?;
        }
        Ok(())
    }
}

impl Facts {
    pub async fn read(client: &Client, resolved: &Resolved, codec: &Codec) -> Result<Self, Fault> {
        let version = unless_refused(client.get("/version", JSON).await)?.unwrap_or_default();
        let response = client.get(&client.list_uri(NO_OBJECTS), JSON).await?;
        let list = json(response.body());
        // What comes with every answer is about the identity that fills the cache.
        let is_of_resource =
            |warning: &&HeaderValue| !version.headers().get_all(WARNING).iter().any(|w| w == *warning);
        // Only the list of a custom resource states an empty token.
        let layout = if list["metadata"]["continue"] == "" { Layout::Custom } else { Layout::BuiltIn };
        let cbor = client
            .get(&client.list_uri(NO_OBJECTS), &format!("{},{JSON}", Format::Cbor.media_type()))
            .await?;
        Ok(Self {
            release: json(version.body())["gitVersion"].as_str().and_then(|version| version.parse().ok()),
            list_kind: list["kind"].as_str().ok_or_else(|| Fault::unanswered("its list has no kind"))?.into(),
            layout,
            has_cbor: format_of(cbor.headers())? == Format::Cbor,
            has_watch_list: has_watch_list(client, codec).await?,
            warnings: response.headers().get_all(WARNING).iter().filter(is_of_resource).cloned().collect(),
            definition: if layout == Layout::Custom { Edition::read(client, resolved).await? } else { None },
        })
    }
}

impl Edition {
    pub async fn read(client: &Client, resolved: &Resolved) -> Result<Option<Self>, Fault> {
        let definition = read_definition(client, resolved, METADATA).await?;
        Ok(definition.map(|found| Self(found.uid().map(Into::into), found.generation())))
    }
}

async fn read_definition(
    client: &Client,
    resolved: &Resolved,
    accept: &str,
) -> Result<Option<Object>, Fault> {
    let uri = format!("/apis/apiextensions.k8s.io/v1/customresourcedefinitions/{resolved}");
    let Some(response) = unless_refused(client.get(&uri, accept).await)? else { return Ok(None) };
    Object::from_json(response.into_body()).map(Some).map_err(Fault::unanswered)
}

/// With the columns and the selectable fields of its CRD.
async fn defined(client: &Client, resolved: &Resolved) -> Result<Option<ResourceBuilder>, Fault> {
    let Some(definition) = read_definition(client, resolved, JSON).await? else { return Ok(None) };
    let builder =
        CustomResourceDefinition::from_stored(&definition).and_then(|crd| crd.builder(&resolved.version));
    if let Err(error) = &builder {
        tracing::warn!(resource = %resolved, %error, "cannot read the CRD, so Tables and its field selectors pass on");
    }
    Ok(builder.ok())
}

/// Those of a built-in kind's selectable fields that a cluster of an unknown release takes.
async fn selectable(client: &Client, resolved: &Resolved) -> Result<Vec<&'static str>, Fault> {
    let builtin = BuiltinResource::find(&resolved.group, &resolved.version, &resolved.plural);
    let mut names = Vec::new();
    for name in
        builtin.map(BuiltinResource::selectable_fields).unwrap_or_default().iter().map(|field| field.name())
    {
        let answer = client.get(&client.list_uri(&format!("{NO_OBJECTS},{name}%3D")), JSON).await;
        names.extend(unless_refused(answer)?.map(|_| name));
    }
    Ok(names)
}

/// A cluster may refuse the parameter, or take it and then find that its etcd is too old.
async fn has_watch_list(client: &Client, codec: &Codec) -> Result<bool, Fault> {
    let query = format!("sendInitialEvents=true&resourceVersionMatch=NotOlderThan&{NO_OBJECTS}");
    let events = client.watch(codec, Format::Json, &query, INITIAL_EVENTS_WAIT).await;
    let Some(mut events) = unless_refused(events)? else { return Ok(false) };
    while let Some(event) = events.next_of_any_type().await? {
        match event.event_type() {
            EventType::Bookmark => {
                return Ok(event.object().annotation("k8s.io/initial-events-end").is_some());
            }
            EventType::Error => {
                let status = Status::from_event(&event).map_err(Fault::unanswered)?;
                return if status.code() == StatusCode::INTERNAL_SERVER_ERROR {
                    Ok(false)
                } else {
                    Err(status.into())
                };
            }
            _ => {}
        }
    }
    Ok(false)
}

/// Feature gates add columns, so the release does not tell.
async fn has_same_columns(client: &Client, resource: &Resource) -> Result<bool, Fault> {
    let Some(theirs) = unless_refused(client.get(&client.list_uri(NO_OBJECTS), TABLE).await)? else {
        return Ok(false);
    };
    let request = Request::builder().header(ACCEPT, TABLE).body(()).map_err(Fault::unanswered)?;
    let ours = resource.negotiate(&request, Shape::List)?.list(ListMeta::new("0"), []);
    let ours = ours.into_body().collect().await.map_err(Fault::unanswered)?.to_bytes();
    Ok(columns(&ours) == columns(theirs.body()))
}

fn columns(table: &[u8]) -> Vec<[Value; 4]> {
    let table = json(table);
    let columns = table["columnDefinitions"].as_array().into_iter().flatten();
    columns.map(|column| ["name", "type", "format", "priority"].map(|key| column[key].clone())).collect()
}

fn json(bytes: &[u8]) -> Value {
    serde_json::from_slice(bytes).unwrap_or_default()
}

fn unless_refused<T>(answer: Result<T, Fault>) -> Result<Option<T>, Fault> {
    match answer {
        Ok(answer) => Ok(Some(answer)),
        Err(Fault::Refused(_)) => Ok(None),
        Err(fault) => Err(fault),
    }
}
