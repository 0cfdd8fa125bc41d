//! A typed value as a response.

use bytes::Bytes;
use http::{Response, StatusCode};
use kubecodec_negotiation::{Format, Shape};
use serde::Serialize;

use super::{Body, Reply};
use crate::encode::{Chunks, WithoutManagedFields};
use crate::error::Result;
use crate::format::json::compact::Value;
use crate::format::{json, scratch};
use crate::object::{Document, Head, List, ListMeta};

impl Reply {
    /// 200 with a typed object or list that is encoded only this once, within the resource's limits.
    /// An omitted managedFields is not even serialized.
    pub fn value(&self, value: &(impl Serialize + ?Sized)) -> Response<Body> {
        self.respond(StatusCode::OK, |encoder| {
            let trimmed = match self.shape {
                Shape::List => WithoutManagedFields::list(value),
                _ => WithoutManagedFields::object(value),
            };
            let json = if encoder.never_reads_managed_fields() {
                // The wrapper cannot look into a `RawValue`, but the encoder can.
                serialize(&trimmed).or_else(|_| serialize(value))
            } else {
                serialize(value)
            };
            match self.read(json?)? {
                Document::Object(object) => encoder.object_once(&object).map(Chunks::whole),
                Document::List(list) => encoder.list(&list),
            }
        })
    }

    /// An object may have `items` of its own, so a list must also have been asked for, or say that it is one.
    fn read(&self, json: Bytes) -> Result<Document> {
        let codec = self.resource.codec();
        let object = codec.read_object(json.clone(), Format::Json);
        let is_list = match &object {
            Ok(object) if object.type_meta() == self.resource.list_type() => true,
            Ok(object) => self.shape == Shape::List && Value::new(object.bytes()).get("items").is_some(),
            // A list may be over the limit of one object.
            Err(_) => self.shape == Shape::List,
        };
        if !is_list {
            return object.map(Document::Object);
        }
        let list = codec.read_list(json, Format::Json)?;
        if list.type_meta.is_complete() {
            return Ok(Document::List(list));
        }
        Ok(Document::List(self.resource.list(list_meta(&list), list.items().iter().cloned())))
    }
}

fn list_meta(list: &List) -> ListMeta {
    let meta = ListMeta::new(list.resource_version().unwrap_or_default())
        .with_continue(list.continue_token().unwrap_or_default());
    let Head::Json(outline) = &*list.head else { return meta };
    let metadata = Value::new(&outline.json).get("metadata");
    let remaining = metadata.and_then(|metadata| metadata.get("remainingItemCount")?.as_i64());
    remaining.into_iter().fold(meta, ListMeta::with_remaining_item_count)
}

fn serialize(value: &(impl Serialize + ?Sized)) -> Result<Bytes> {
    scratch::collect(|out| json::serialize(value, out))
}
