//! Another server's response: any chunking gives the same result, which is that of reading it whole.

use bytes::Bytes;
use http_body_util::BodyExt;
use kubecodec::object::Document;
use kubecodec::{Filter, Format, Representation, Shape};
use serde_json::Value;

use crate::body::{in_chunks, run};
use crate::encode::{self, codec};
use crate::tree;

pub fn check(input: &[u8]) {
    let sent = match input {
        [b'k', b'8', b's', 0, ..] | [0, 0, ..] => Format::Protobuf,
        [0xa0..=0xff, ..] => Format::Cbor,
        [b'a'..=b'z' | b'-', ..] => Format::Yaml,
        _ => Format::Json,
    };
    let omitting = Representation::new(Format::Json).with_filter(Filter::without_managed_fields());
    let keeping = Representation::new(Format::all().nth(input.len() % Format::all().len()).unwrap())
        .with_filter(Filter::new().keep("spec".parse().unwrap()));
    for shape in [Shape::Object, Shape::List, Shape::Watch] {
        let [omitted, _] = [&omitting, &keeping].map(|asked| {
            let at_once = rewritten(input, usize::MAX, sent, shape, asked);
            assert_eq!(
                rewritten(input, 1 + input.len() % 67, sent, shape, asked),
                at_once,
                "{shape:?} {asked}"
            );
            at_once
        });
        let document = match shape {
            Shape::Object => codec().read_object(input.to_vec(), sent).map(Document::Object),
            Shape::List => codec().read_list(input.to_vec(), sent).map(Document::List),
            _ => continue,
        };
        let expected =
            document.and_then(|document| encode::whole(&codec().encoder(omitting.clone()), &document));
        match (omitted, expected) {
            (Some(found), Ok(expected)) => {
                let tells_kind_late = shape == Shape::List && !found.starts_with(br#"{"kind":"#);
                let (found, mut expected) = (tree::parse(&found), tree::parse(&expected));
                if tells_kind_late && let (Some(found), Some(expected)) = (&found, &mut expected) {
                    leave_items_untyped(found, expected);
                }
                assert_eq!(found, expected, "{shape:?}");
            }
            // A list that tells its kind too late cannot be streamed.
            (None, Ok(_)) => assert_eq!(shape, Shape::List),
            (_, Err(_)) => {}
        }
    }
}

/// An item that goes out before its list has told its kind cannot get the kind that it lacks.
fn leave_items_untyped(found: &Value, expected: &mut Value) {
    let items = expected.get_mut("items").and_then(Value::as_array_mut).into_iter().flatten();
    for (index, item) in items.enumerate().filter_map(|(index, item)| Some((index, item.as_object_mut()?))) {
        if found["items"][index]["kind"].as_str().is_none_or(str::is_empty) {
            match found["items"][index].get("kind") {
                Some(kind) => item.insert("kind".into(), kind.clone()),
                None => item.remove("kind"),
            };
        }
    }
}

/// The whole body, or `None` for any error.
fn rewritten(input: &[u8], size: usize, sent: Format, shape: Shape, asked: &Representation) -> Option<Bytes> {
    let coding = if input.starts_with(&[0x1f, 0x8b]) { "gzip" } else { "identity" };
    let upstream = http::Response::builder()
        .header("content-type", sent.media_type())
        .header("content-encoding", coding);
    let transformer =
        codec().with_write_guard(true).transformer(shape, [asked.clone()]).with_conversion(true);
    let (head, body) =
        run(transformer.apply(upstream.body(in_chunks(input, size)).unwrap())).ok()?.into_parts();
    let body = run(body.collect()).ok()?.to_bytes();
    assert!(head.headers.get("content-length").is_none_or(|length| *length == body.len().to_string()));
    Some(body)
}
