//! Small input that would expand to gigabytes.

use bytes::Bytes;
use futures_util::FutureExt;
use http::Response;
use http_body_util::{BodyExt, Full};
use kubecodec::{Filter, Format, Limits, Representation, Shape};

use crate::support::*;

/// Each level repeats the one before ten times, between `open` and `close`.
fn aliases(levels: usize, open: &str, close: &str) -> String {
    let level =
        |n: usize| format!("l{n}: &l{n} {open}{}{close}", vec![format!("*l{}", n - 1); 10].join(", "));
    let levels: Vec<_> = (1..=levels).map(level).collect();
    revision(&format!("{{l0: &l0 {{a: lol}}, {}}}", levels.join(", ")))
}

#[test]
fn yaml_aliases_stop_at_the_object_limit() {
    let codec = codec(Limits::new().with_object_size(MIB));
    for place in [Place::Object, Place::Item, Place::Request] {
        let expand = |levels| {
            let object = aliases(levels, "[", "]");
            let yaml = if place == Place::Item { format!("items: [{object}]") } else { object };
            read(&codec, &yaml.into(), Format::Yaml, place)
        };
        within(8 * MIB, || expand(4)).unwrap();
        for levels in [5, 30] {
            assert_names(within(MIB, || expand(levels)), "object size limit", (place, levels));
        }
    }
}

#[test]
fn yaml_merges_of_the_same_keys_do_not_multiply() {
    let yaml = aliases(30, "{<<: [", "]}").into();
    let json = within(MIB, || read(&codec(Limits::new()), &yaml, Format::Yaml, Place::Object)).unwrap();
    assert_eq!(str::from_utf8(&json).unwrap().matches("lol").count(), 31);
}

#[test]
fn many_small_yaml_bombs_share_one_budget() {
    let file = vec![format!("---\n{}\n", aliases(4, "[", "]")); 1000].concat();
    let codec = codec(Limits::new().with_object_size(MIB));
    assert_names(within(32 * MIB, || codec.read_file(file)), "object size limit", ());
}

/// `head` and then a gigabyte of `x`, in gzip members.
fn gzip_bomb(head: &[u8]) -> Bytes {
    [gzip(head), gzip(&vec![b'x'; MIB]).repeat(1024)].concat().into()
}

#[test]
fn gzip_in_a_request_stops_at_the_body_limit() {
    let (codec, bomb) = (codec(Limits::new()), gzip_bomb(b""));
    for format in Format::all() {
        let refused =
            within(12 * MIB, || receive(&codec, format, &[("content-encoding", "gzip")], bomb.clone()));
        assert_names(refused, "request body limit", format);
    }
}

#[test]
fn gzip_in_a_file_stops_at_the_ratio_once_past_the_object_limit() {
    let limits = Limits::new().with_object_size(MIB);
    let padded = |size: usize| gzip(&[b"{}", &vec![b' '; size - 2][..]].concat());
    codec(limits).read_file(padded(MIB)).unwrap();
    assert_names(codec(limits).read_file(padded(MIB + 1)), "gzip ratio limit of 200 to 1", ());
    codec(limits.with_gzip_ratio(2000)).read_file(padded(MIB + 1)).unwrap();

    let (codec, bomb) = (codec(limits.with_gzip_ratio(2)), gzip_bomb(b""));
    assert_names(within(8 * MIB, || codec.read_file(bomb.clone())), "gzip ratio limit", ());
    assert_names(within(8 * MIB, || codec.read_watch_file(bomb)), "gzip ratio limit", ());
}

#[test]
fn gzip_in_a_proxied_response_stops_at_a_limit() {
    let codec = codec(Limits::new().with_object_size(MIB).with_gzip_ratio(2));
    for (format, place) in every_place() {
        let shape = match place {
            Place::Object => Shape::Object,
            Place::Item => Shape::List,
            Place::Event => Shape::Watch,
            Place::Request => continue,
        };
        let large = body(&revision(&format!(r#"{{"a":"{}"}}"#, "x".repeat(6 * MIB))), format, place);
        let response = Response::builder().header("content-type", format.media_type());
        let response =
            response.header("content-encoding", "gzip").body(Full::new(gzip_bomb(&large[..KIB]))).unwrap();
        let asked = Representation::new(format).with_filter(Filter::without_managed_fields());
        let mut transform = Box::pin(async {
            let response =
                codec.transformer(shape, [asked]).apply(response).await.map_err(|error| error.to_string())?;
            response.into_body().collect().await.map_err(|error| error.to_string())
        });
        // The transformer yields between steps.
        let outcome =
            within(8 * MIB, || (0..100_000).find_map(|_| transform.as_mut().now_or_never()).unwrap());
        assert_names(outcome, "limit", (format, place));
    }
}
