mod odd_bodies;
mod steps;

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use futures_util::{StreamExt, stream};
use http_body_util::BodyExt;
use proptest::prelude::*;
use proptest::sample::select;

use kubecodec_negotiation::{AllowedFilters, Offer};

use super::testing::{collected, gzip, recorded, run, streamed, whole};
use super::*;
use crate::error::{Error, ErrorKind};
use crate::limits::Limits;
use crate::testing::{any_object_text, seeded};

const JSON: &str = "application/json";
const PROTOBUF: &str = "application/vnd.kubernetes.protobuf";
const OMIT: &str = "application/json;omit=metadata.managedFields";
const ITEM: &str = r#"{"metadata":{"name":"a","managedFields":[{}]}}"#;

fn asking(codec: &Codec, accept: &str, shape: Shape) -> Transformer {
    let choices = Offer::new().with_filters(AllowedFilters::any()).negotiate_accept(accept, shape).unwrap();
    codec.transformer(shape, choices.iter().cloned())
}

fn outcome(
    transformer: Transformer,
    upstream: Response<TransformedBody>,
) -> Result<Response<Bytes>, BoxError> {
    collected(run(transformer.apply(upstream))?)
}

fn gzipped(mut response: Response<TransformedBody>) -> Response<TransformedBody> {
    response.headers_mut().insert(CONTENT_ENCODING, HeaderValue::from_static("gzip"));
    response
}

fn kind_of(error: &BoxError) -> ErrorKind {
    error.downcast_ref::<Error>().unwrap().kind()
}

fn format_of(name: &str) -> Format {
    match name.rsplit('.').next().unwrap() {
        "pb" => Format::Protobuf,
        "cbor" => Format::Cbor,
        "yaml" => Format::Yaml,
        _ => Format::Json,
    }
}

/// The whole-body reader and encoder.
fn oracle(body: Bytes, format: Format, shape: Shape, asked: &Representation) -> Result<Vec<u8>> {
    let codec = Codec::new();
    let encoder = codec.encoder(asked.clone());
    Ok(match shape {
        Shape::Object => encoder.object(&codec.read_object(body, format)?)?.to_vec(),
        Shape::List => encoder.list(&codec.read_list(body, format)?)?.collect::<Result<Vec<_>>>()?.concat(),
        Shape::Watch => {
            let (mut reader, mut writer, mut out) =
                (codec.event_reader(format)?, encoder.events()?, Vec::new());
            reader.push(body);
            while let Some(event) = reader.next_event()? {
                out.extend(writer.encode(&event)?.flatten());
            }
            out
        }
    })
}

fn cut(bytes: &[u8], sizes: &[usize]) -> Vec<Bytes> {
    let mut rest = Bytes::copy_from_slice(bytes);
    let mut next = |&size: &usize| (!rest.is_empty()).then(|| rest.split_to(size.min(rest.len())));
    sizes.iter().cycle().map_while(&mut next).collect()
}

fn chunk_sizes() -> impl Strategy<Value = Vec<usize>> {
    prop::collection::vec(prop_oneof![1..4usize, 1..200usize, 1..20_000usize], 1..6)
}

fn agrees(body: Bytes, format: Format, shape: Shape, accept: &str, sizes: &[usize], member: Option<usize>) {
    let offer = Offer::new().with_filters(AllowedFilters::any());
    let Ok(choices) = offer.negotiate_accept(accept, shape) else { return };
    let sent = member.map_or(body.to_vec(), |size| body.chunks(size).flat_map(gzip).collect());
    let upstream = streamed(format.media_type(), stream::iter(cut(&sent, sizes).into_iter().map(Ok)));
    let upstream = if member.is_some() { gzipped(upstream) } else { upstream };
    let transformer = asking(&Codec::new(), accept, shape).with_conversion(true);
    if transformer.changes_nothing(format) {
        return;
    }
    match (outcome(transformer, upstream), oracle(body, format, shape, choices.best())) {
        (Ok(response), Ok(expected)) => {
            assert_eq!(response.body().escape_ascii().to_string(), expected.escape_ascii().to_string());
            assert!(
                response
                    .headers()
                    .get(CONTENT_LENGTH)
                    .is_none_or(|length| *length == expected.len().to_string())
            );
            assert!(!response.headers().contains_key(CONTENT_ENCODING));
        }
        (Ok(response), Err(_)) if shape == Shape::Watch => {
            assert!(response.body().windows(5).any(|name| name == b"ERROR"));
        }
        (ours, expected) => assert_eq!(ours.is_ok(), expected.is_ok(), "{ours:?} and {:?}", expected.err()),
    }
}

const SAMPLES: &[(&str, Shape)] = &[
    ("pod.json", Shape::Object),
    ("pod.pb", Shape::Object),
    ("deployment.cbor", Shape::Object),
    ("deployment.table-object.json", Shape::Object),
    ("secrets.json", Shape::List),
    ("secrets.pretty.json", Shape::List),
    ("secrets.pb", Shape::List),
    ("secrets.yaml", Shape::List),
    ("secrets.cbor", Shape::List),
    ("secrets.table.json", Shape::List),
    ("secrets.meta-v1.json", Shape::List),
    ("secrets.meta-v1beta1.pb", Shape::List),
    ("secrets-page.json", Shape::List),
    ("statefulsets.json", Shape::List),
    ("statefulsets.pb", Shape::List),
    ("custom-bags.json", Shape::List),
    ("custom-empty.json", Shape::List),
    ("custom-empty.table.json", Shape::List),
    ("empty.json", Shape::List),
    ("empty.pb", Shape::List),
    ("empty.meta-v1.json", Shape::List),
    ("pods.watch.json", Shape::Watch),
    ("pods.watch.pb", Shape::Watch),
    ("pods.watch.cbor", Shape::Watch),
    ("pods.watch.table.json", Shape::Watch),
    ("expired.watch.json", Shape::Watch),
];

fn any_accept() -> impl Strategy<Value = String> {
    let format = select(
        &[JSON, JSON, "application/json;pretty=1", PROTOBUF, "application/yaml", "application/cbor"][..],
    );
    let view = select(&["", "", "", "PartialObjectMetadata", "PartialObjectMetadataList"][..]);
    let filter = select(
        &[
            "",
            ";omit=metadata.managedFields",
            ";drop=metadata.managedFields;omit=status+data",
            ";keep=type",
            ";manager=kubectl",
        ][..],
    );
    (format, view, filter).prop_map(|(format, view, filter)| match view {
        "" => format!("{format}{filter}"),
        _ => format!("{format};as={view};g=meta.k8s.io;v=v1{filter}"),
    })
}

proptest! {
    #![proptest_config(seeded(1200))]

    #[test]
    fn recorded_bodies_come_out_as_if_read_whole(
        (name, shape) in select(SAMPLES),
        accept in any_accept(),
        sizes in chunk_sizes(),
        member in prop::option::weighted(0.2, 2000..50_000usize),
    ) {
        agrees(recorded(name), format_of(name), shape, &accept, &sizes, member);
    }
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn odd_lists_come_out_as_if_read_whole(
        items in prop::collection::vec(any_object_text(), 0..4),
        space in select(&["", " \n"][..]),
        accept in select(&[OMIT, "application/json;pretty=1;omit=spec", "application/cbor"][..]),
        sizes in chunk_sizes(),
    ) {
        let items = items.join(&format!("{space},{space}"));
        let list = format!(r#"{{"kind":"AList","apiVersion":"a/v1","items":{space}[{items}{space}],"n":12}}{space}"#);
        agrees(list.into(), Format::Json, Shape::List, accept, &sizes, None);
    }

    #[test]
    fn a_body_that_is_cut_short_never_passes_for_whole(
        name in select(&["secrets.json", "secrets.table.json", "custom-bags.json", "secrets.pb", "secrets.cbor"][..]),
        end in any::<prop::sample::Index>(),
        compressed in any::<bool>(),
    ) {
        let body = if compressed { gzip(&recorded(name)).into() } else { recorded(name) };
        // The last bytes are a newline or two empty fields.
        let upstream = whole(format_of(name).media_type(), body.slice(..end.index(body.len() - 4)));
        let transformer = asking(&Codec::new(), "*/*;omit=metadata.managedFields", Shape::List);
        let upstream = if compressed { gzipped(upstream) } else { upstream };
        prop_assert!(outcome(transformer, upstream).is_err());
    }
}

#[test]
fn tables_are_made_whether_the_metadata_comes_first_or_last() {
    let accept = "application/json;as=Table;g=meta.k8s.io;v=v1;keep=type";
    agrees(recorded("secrets.json"), Format::Json, Shape::List, accept, &[100], None);
    let sorted = serde_json::from_slice::<serde_json::Value>(&recorded("secrets.json")).unwrap().to_string();
    for accept in [accept, PROTOBUF] {
        agrees(sorted.clone().into(), Format::Json, Shape::List, accept, &[100], None);
    }
}

#[test]
fn the_filter_is_that_of_the_clause_that_upstream_served() {
    let accept = "application/json;as=Table;g=meta.k8s.io;v=v1;omit=metadata.managedFields,application/json";
    for (sent, expected) in
        [("secrets.table.json", "secrets.table.omit.json"), ("secrets.json", "secrets.json")]
    {
        let response = outcome(asking(&Codec::new(), accept, Shape::List), whole(JSON, recorded(sent)));
        assert_eq!(response.unwrap().body(), &recorded(expected));
    }
}

#[test]
fn a_status_under_200_passes_in_every_format() {
    for name in ["status-deleted.json", "status-deleted.pb", "status-deleted.yaml"] {
        for shape in [Shape::Object, Shape::List] {
            let transformer = asking(&Codec::new(), "*/*;keep=spec", shape);
            let response = outcome(transformer, whole(format_of(name).media_type(), recorded(name))).unwrap();
            assert_eq!(response.body(), &recorded(name));
        }
    }
}

#[test]
fn upstream_is_read_only_as_far_as_the_body_is() {
    let reads = Arc::new(AtomicUsize::new(0));
    let counter = reads.clone();
    let chunks = stream::iter([format!(r#"{{"items":[{ITEM}"#)]).chain(stream::repeat(format!(",{ITEM}")));
    let chunks = chunks.map(move |chunk| {
        counter.fetch_add(1, Ordering::Relaxed);
        Ok(chunk.into())
    });
    let mut response = run(asking(&Codec::new(), OMIT, Shape::List).apply(streamed(JSON, chunks))).unwrap();
    for expected in 1..10 {
        let chunk = run(response.body_mut().frame()).unwrap().unwrap().into_data().unwrap();
        assert!(chunk.ends_with(br#"{"metadata":{"name":"a"}}"#));
        assert_eq!(reads.load(Ordering::Relaxed), expected);
    }
}

#[test]
fn upstreams_own_error_reaches_the_reader() {
    let lost = std::io::Error::from(std::io::ErrorKind::UnexpectedEof);
    let chunks = [Ok(format!(r#"{{"items":[{ITEM}"#).into()), Err(lost.into())];
    let response = run(asking(&Codec::new(), OMIT, Shape::List).apply(streamed(JSON, stream::iter(chunks))));
    assert!(collected(response.unwrap()).unwrap_err().is::<std::io::Error>());
}

#[test]
fn nothing_endless_is_buffered() {
    let codec = Codec::new().with_limits(Limits::new().with_object_size(100_000));
    for (shape, start, filler) in [
        (Shape::Object, r#"{"a":""#, "x"),
        (Shape::List, r#"{"a":""#, "x"),
        (Shape::List, r#"{"items":[{"a":""#, "x"),
        (Shape::List, r#"{"items":[""#, "x"),
        (Shape::List, r#"{"items":[{}"#, " "),
        (Shape::List, r#"{"items":[],"a":""#, "x"),
        (Shape::Watch, r#"{"type":""#, "x"),
    ] {
        let members = stream::iter([gzip(start.as_bytes())])
            .chain(stream::repeat(gzip(filler.repeat(1 << 17).as_bytes())));
        let upstream = gzipped(streamed(JSON, members.map(|member| Ok(member.into()))));
        let error = outcome(asking(&codec, OMIT, shape), upstream).unwrap_err();
        assert_eq!(kind_of(&error), ErrorKind::Limit, "{start}: {error}");
    }
}

#[test]
fn a_held_list_stops_at_the_gzip_ratio() {
    let codec = Codec::new().with_limits(Limits::new().with_object_size(100_000));
    let members = stream::iter([gzip(br#"{"items":["#)]).chain(stream::repeat(gzip(&b"{},".repeat(100_000))));
    let upstream = gzipped(streamed(JSON, members.map(|member| Ok(member.into()))));
    let error =
        outcome(asking(&codec, "application/yaml", Shape::List).with_conversion(true), upstream).unwrap_err();
    assert!(error.to_string().contains("gzip ratio"), "{error}");
}

#[test]
fn only_long_bodies_are_compressed() {
    for (count, compressed) in [(10, false), (10_000, true)] {
        let list = |item: &str| format!("{{\"items\":[{}]}}\n", vec![item; count].join(","));
        let transformer = asking(&Codec::new(), OMIT, Shape::List).with_gzip(true);
        let (head, body) = outcome(transformer, whole(JSON, list(ITEM))).unwrap().into_parts();
        assert_eq!(head.headers.contains_key(CONTENT_ENCODING), compressed);
        assert_eq!(head.headers.get(CONTENT_LENGTH).cloned(), (!compressed).then(|| body.len().into()));
        let plain = if compressed {
            crate::format::gzip::gunzip(body, usize::MAX).unwrap().unwrap()
        } else {
            body.into()
        };
        assert!(plain == list(r#"{"metadata":{"name":"a"}}"#).as_bytes());
    }
}
