//! Bodies in any format to JSON values.

use bytes::Bytes;
use http::StatusCode;
use kubecodec::negotiation::MetaVersion;
use kubecodec::{Cache, Codec, Format, Limits, Object, Representation, View};
use serde_json::{Value, json};

use crate::client::{Answer, Request};
use crate::outcome::{Checked, NotPassed};

/// The client bounds the size of bodies, and a newer server has fields that the schema lacks.
pub fn codec() -> Codec {
    let limits = Limits::new().with_object_size(256 << 20);
    Codec::new().with_limits(limits).with_drop_unknown_fields(true).with_cache(Cache::new(0))
}

/// Whether the whole of such an object can be read from protobuf, and not only its metadata.
pub fn has_schema(api_version: &str, kind: &str) -> bool {
    codec().schema().kind(api_version, kind).is_some()
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

impl Answer {
    /// Fails unless the status is `expected`, and gives the server's reason.
    pub fn require_status(&self, expected: StatusCode) -> Checked {
        if self.status == expected {
            return Ok(());
        }
        let problem = format!("expected {expected}, got {}", self.status);
        match self.object().unwrap_or_default()["message"].as_str() {
            Some(message) => Err(self.request.fail_quoting(problem, message)),
            None => Err(self.request.fail(problem)),
        }
    }

    pub fn require_format(&self, expected: Format) -> Checked {
        if self.format() == Some(expected) {
            return Ok(());
        }
        let expected = expected.media_type();
        let got = &self.content_type;
        Err(self.request.fail(format!("expected Content-Type {expected}, got {got:?}")))
    }

    /// The body, in the format that its Content-Type names.
    pub fn object(&self) -> Checked<Value> {
        let request = &self.request;
        let unknown =
            || request.fail(format!("the Content-Type {:?} is not a known format", self.content_type));
        match self.format().ok_or_else(unknown)? {
            Format::Json => parse(request, &self.body),
            Format::Cbor if !self.body.starts_with(b"\xd9\xd9\xf7") => {
                Err(request.fail("the body does not start with CBOR's self-describe tag"))
            }
            format => {
                let object = codec().read_object(self.body.clone(), format);
                to_value(request, &object.map_err(|error| unreadable(request, &error))?)
            }
        }
    }

    /// As [`object`](Self::object). Only protobuf needs to be told that it holds a list.
    pub fn list(&self) -> Checked<Value> {
        if self.format() != Some(Format::Protobuf) {
            return self.object();
        }
        let unreadable = |error| unreadable(&self.request, &error);
        let list = codec().read_list(self.body.clone(), Format::Protobuf).map_err(unreadable)?;
        let (api_version, kind) = (list.api_version().unwrap_or_default(), list.kind().unwrap_or_default());
        let whole = has_schema(api_version, kind);
        let view = if whole { View::Full } else { View::MetadataList(MetaVersion::V1) };
        let chunks = codec().encoder(Representation::new(Format::Json).with_view(view)).list(&list);
        let json = chunks.and_then(Iterator::collect::<Result<Vec<Bytes>, _>>).map_err(unreadable)?;
        let value = parse(&self.request, &json.concat())?;
        if whole {
            return Ok(value);
        }
        let items =
            value["items"].as_array().into_iter().flatten().map(|item| json!({"metadata": item["metadata"]}));
        let items: Value = items.collect();
        Ok(json!({"apiVersion": api_version, "kind": kind, "metadata": value["metadata"], "items": items}))
    }
}

pub fn parse(request: &Request, json: &[u8]) -> Checked<Value> {
    match serde_json::from_slice(json) {
        Ok(value @ Value::Object(_)) => Ok(value),
        Ok(_) => Err(request.fail("expected a JSON object")),
        Err(error) if error.to_string().starts_with("recursion limit") => {
            Err(NotPassed::not_offered("an object is nested too deeply to compare"))
        }
        Err(error) => Err(request.fail(format!("the JSON is malformed: {error}"))),
    }
}

/// The object, or only its type and metadata if it is protobuf of an unknown kind.
pub fn to_value(request: &Request, object: &Object) -> Checked<Value> {
    let (api_version, kind) = (object.api_version().unwrap_or_default(), object.kind().unwrap_or_default());
    let whole = object.stored_format() != Format::Protobuf || has_schema(api_version, kind);
    let view = if whole { View::Full } else { View::Metadata(MetaVersion::V1) };
    let json = codec().encoder(Representation::new(Format::Json).with_view(view)).object(object);
    let value = parse(request, &json.map_err(|error| unreadable(request, &error))?)?;
    Ok(if whole {
        value
    } else {
        json!({"apiVersion": api_version, "kind": kind, "metadata": value["metadata"]})
    })
}

pub fn encode(object: &Value, format: Format) -> Result<Bytes, kubecodec::Error> {
    let object = codec().read_object(object.to_string(), Format::Json)?;
    codec().encoder(Representation::new(format)).object(&object)
}

pub fn unreadable(request: &Request, error: &kubecodec::Error) -> NotPassed {
    let place =
        error.offset().map(|offset| format!(" at byte {offset}")).filter(|_| request.is_confidential());
    request.fail_quoting(format!("the body cannot be decoded{}", place.unwrap_or_default()), error)
}
