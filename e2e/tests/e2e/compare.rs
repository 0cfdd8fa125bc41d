//! Our bytes beside kube-apiserver's.

use bytes::Bytes;
use http::Response;
use http_body_util::BodyExt;
use kubecodec::{Body, Codec, Event, Format};
use serde_json::Value;

pub async fn collect(response: Response<Body>) -> Response<Bytes> {
    let (head, body) = response.into_parts();
    Response::from_parts(head, body.collect().await.unwrap().to_bytes())
}

pub fn request(path: &str, accept: &str) -> http::Request<()> {
    http::Request::get(path).header("accept", accept).body(()).unwrap()
}

pub fn events(body: &Bytes, format: Format) -> Vec<Event> {
    let mut reader = Codec::new().event_reader(format).unwrap();
    reader.push(body.clone());
    let events = std::iter::from_fn(|| reader.next_event().unwrap()).collect();
    reader.finish().unwrap();
    events
}

/// An object or a list in any format but protobuf.
pub fn value(body: &Bytes, format: Format) -> Value {
    Codec::new().read_object(body.clone(), format).unwrap().to_serde().unwrap()
}

/// Where two bodies part, if they do. kube-apiserver shuffles the keys of CBOR maps, so there the
/// values and the bytes must be the same, in any order.
pub fn difference(ours: &Bytes, theirs: &Bytes, format: Format) -> Option<String> {
    if format != Format::Cbor {
        return byte_difference(ours, theirs);
    }
    let values = |body: &Bytes| {
        let values: Value = match Codec::new().read_object(body.clone(), format) {
            Ok(object) => object.to_serde().unwrap(),
            Err(_) => {
                events(body, format).iter().map(|event| event.object().to_serde::<Value>().unwrap()).collect()
            }
        };
        values.to_string()
    };
    let sorted = |body: &Bytes| {
        let mut bytes = body.to_vec();
        bytes.sort_unstable();
        bytes
    };
    byte_difference(values(ours).as_bytes(), values(theirs).as_bytes()).or_else(|| {
        (sorted(ours) != sorted(theirs))
            .then(|| format!("equal values in other bytes: {} for {}", ours.len(), theirs.len()))
    })
}

pub fn byte_difference(ours: &[u8], theirs: &[u8]) -> Option<String> {
    let at = ours.iter().zip(theirs).take_while(|(one, other)| one == other).count();
    let near =
        |bytes: &[u8]| bytes[at.saturating_sub(60)..bytes.len().min(at + 60)].escape_ascii().to_string();
    (ours != theirs).then(|| format!("at byte {at}\n  ours:   {}\n  theirs: {}", near(ours), near(theirs)))
}

/// Asserts the same code, Content-Type and body.
pub fn assert_same(ours: &Response<Bytes>, theirs: &Response<Bytes>, what: &str) {
    if let Some(difference) = answer_difference(ours, theirs) {
        panic!("{what}: {difference}");
    }
}

/// Where the code, the Content-Type or the body differs, if one does.
pub fn answer_difference(ours: &Response<Bytes>, theirs: &Response<Bytes>) -> Option<String> {
    let head = |response: &Response<Bytes>| (response.status(), response.headers()["content-type"].clone());
    if head(ours) != head(theirs) {
        return Some(format!("{:?} for {:?}: {:?}", head(ours), head(theirs), theirs.body()));
    }
    let format = Format::from_media_type(theirs.headers()["content-type"].to_str().unwrap()).unwrap();
    let [ours, theirs] = [ours, theirs].map(|response| without_descriptions(response.body(), format));
    difference(&ours, &theirs, format)
}

/// The descriptions of a Table's columns are in our own words.
fn without_descriptions(body: &Bytes, format: Format) -> Bytes {
    let (start, end) = match format {
        Format::Json => ("\"description\":", "\"priority\":"),
        Format::Yaml => ("- description:", "\n  format:"),
        _ => return body.clone(),
    };
    let text = str::from_utf8(body).unwrap();
    if !text.contains("columnDefinitions") {
        return body.clone();
    }
    let mut pieces = text.split(start);
    let first = pieces.next().unwrap().to_owned();
    pieces.fold(first, |text, piece| text + start + &piece[piece.find(end).unwrap_or(0)..]).into()
}

/// Adds a line for each innermost place where two values differ. An absent member counts as null.
pub fn note_differences(theirs: &Value, ours: &Value, place: &str, found: &mut Vec<String>) {
    match (theirs, ours) {
        (Value::Object(their_members), Value::Object(our_members)) => {
            let only_ours = our_members.keys().filter(|name| !their_members.contains_key(*name));
            for name in their_members.keys().chain(only_ours) {
                note_differences(&theirs[name], &ours[name], &format!("{place}.{name}"), found);
            }
        }
        (Value::Array(theirs), Value::Array(ours)) if theirs.len() == ours.len() => {
            for (index, (theirs, ours)) in theirs.iter().zip(ours).enumerate() {
                note_differences(theirs, ours, &format!("{place}[{index}]"), found);
            }
        }
        _ if theirs != ours => {
            found.push(format!(
                "{place}\n  theirs {:.400}\n    ours {:.400}",
                theirs.to_string(),
                ours.to_string()
            ));
        }
        _ => {}
    }
}
