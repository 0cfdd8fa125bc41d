//! How much one poll does, and how much a list may hold.

use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::task::{Context, Poll, Wake, Waker};

use bytes::Bytes;
use futures_util::{StreamExt, stream};
use http_body_util::BodyExt;
use kubecodec_negotiation::{Filter, Format, Representation, Shape};

use crate::codec::Codec;
use crate::error::{Error, ErrorKind};
use crate::limits::Limits;
use crate::object::Cache;
use crate::stream::BoxError;
use crate::stream::testing::{collected, run, streamed, whole};

const KIB: usize = 1 << 10;

fn codec(limits: Limits) -> Codec {
    Codec::new().with_cache(Cache::new(0)).with_limits(limits.with_object_size(64 * KIB))
}

fn trimming(format: Format) -> Representation {
    Representation::new(format).with_filter(Filter::without_managed_fields())
}

fn encode(body: impl Into<Bytes>, from: Format, asked: Representation) -> Bytes {
    let codec = codec(Limits::new());
    let chunks = codec.encoder(asked).list(&codec.read_list(body, from).unwrap()).unwrap();
    chunks.map(Result::unwrap).collect::<Vec<_>>().concat().into()
}

/// Each item takes a little over 4 KiB.
fn list(count: usize, format: Format) -> Bytes {
    let text = "some text ".repeat(410);
    let item = |index| {
        format!(
            r#"{{"metadata":{{"name":"n{index}","managedFields":[{{"manager":"me"}}]}},"data":{{"a":"{text}"}}}}"#
        )
    };
    let items = Vec::from_iter((0..count).map(item)).join(",");
    let json = format!(r#"{{"kind":"ConfigMapList","apiVersion":"v1","metadata":{{}},"items":[{items}]}}"#);
    encode(json, Format::Json, Representation::new(format))
}

#[derive(Default)]
struct Wakes(AtomicUsize);

impl Wake for Wakes {
    fn wake(self: Arc<Self>) {
        self.0.fetch_add(1, Relaxed);
    }
}

/// The bytes that were read and written in one poll, and the memory that it asked for.
#[derive(Debug)]
struct Turn {
    read: usize,
    written: usize,
    allocated: u64,
}

/// Converts a body whose chunks are always ready, for a client that always is.
fn turns(body: Bytes, chunk: usize, from: Format, to: Format) -> (Vec<u8>, Vec<Turn>) {
    let (read, written) = (Arc::new(AtomicUsize::new(0)), AtomicUsize::new(0));
    let chunks = Vec::from_iter(body.chunks(chunk).map(|chunk| body.slice_ref(chunk)));
    let counter = read.clone();
    let chunks = stream::iter(chunks).inspect(move |chunk| _ = counter.fetch_add(chunk.len(), Relaxed));
    let transformer = codec(Limits::new()).transformer(Shape::List, [trimming(to)]).with_conversion(true);
    let mut task = pin!(async {
        let response = transformer.apply(streamed(from.media_type(), chunks.map(Ok))).await.unwrap();
        let (mut body, mut output) = (response.into_body(), Vec::new());
        while let Some(frame) = body.frame().await {
            written.fetch_add(output.push_mut(frame.unwrap().into_data().unwrap()).len(), Relaxed);
        }
        output
    });
    let (wakes, mut turns) = (Arc::<Wakes>::default(), Vec::new());
    let waker = Waker::from(wakes.clone());
    loop {
        let mut poll = Poll::Pending;
        let memory =
            allocation_counter::measure(|| poll = task.as_mut().poll(&mut Context::from_waker(&waker)));
        let (read, written) = (read.swap(0, Relaxed), written.swap(0, Relaxed));
        turns.push(Turn { read, written, allocated: memory.bytes_total });
        match poll {
            Poll::Ready(output) => return (output.concat(), turns),
            Poll::Pending => assert!(wakes.0.swap(0, Relaxed) > 0, "the task would never be polled again"),
        }
    }
}

#[test]
fn no_poll_works_on_much_of_a_list_in_any_pair_of_formats() {
    // It is the longest test, and would otherwise run alone at the end.
    std::thread::scope(|scope| {
        for from in Format::all() {
            scope.spawn(move || check_polls(from));
        }
    });
}

fn check_polls(from: Format) {
    let body = list(1500, from);
    for to in Format::all() {
        let (output, turns) = turns(body.clone(), 16 * KIB, from, to);
        assert!(output == encode(body.clone(), from, trimming(to)), "{from} to {to}");
        // Work on an item allocates, which shows it while nothing is read or written.
        let is_within = |turn: &Turn, most: usize| {
            turn.read <= most && turn.written <= 2 * most && turn.allocated <= 5 * most as u64
        };
        let longest = turns.iter().find(|turn| !is_within(turn, 2560 * KIB));
        assert!(longest.is_none(), "{from} to {to}: {longest:?}");
        // Reading and ending each start with a longer step.
        let long = turns.iter().filter(|turn| !is_within(turn, 640 * KIB)).count();
        assert!(long <= 3 && turns.len() > 10, "{from} to {to}: {long} of {}", turns.len());
    }
}

#[test]
fn one_large_chunk_takes_many_polls() {
    let tiny = format!(r#"{{"kind":"PodList","apiVersion":"v1","items":[{}{{}}]}}"#, "{},".repeat(200_000));
    let aliased =
        format!("items:\n- &a {{a: {}}}\n{}kind: List\n", "x".repeat(4 * KIB), "- *a\n".repeat(1000));
    let in_flow_style = list(500, Format::Json);
    let mut cases =
        vec![(Format::Json, tiny.into()), (Format::Yaml, aliased.into()), (Format::Yaml, in_flow_style)];
    cases.extend(Format::all().map(|format| (format, list(1000, format))));
    for (from, body) in cases {
        let (_, turns) = turns(body, usize::MAX, from, Format::Json);
        assert!(turns.len() >= 10, "{from}: {}", turns.len());
    }
}

#[test]
fn a_list_that_must_be_held_has_a_limit_and_one_that_streams_has_none() {
    let convert = |limit, from: Format, to| -> Result<_, BoxError> {
        let transformer = codec(Limits::new().with_held_list(limit)).transformer(Shape::List, [trimming(to)]);
        collected(run(transformer.with_conversion(true).apply(whole(from.media_type(), list(20, from))))?)
    };
    for from in Format::all() {
        for to in Format::all() {
            convert(100 * KIB, from, to).unwrap();
            let Err(error) = convert(64 * KIB, from, to) else {
                assert_eq!((from, to), (Format::Json, Format::Json));
                continue;
            };
            assert_eq!(error.downcast_ref::<Error>().unwrap().kind(), ErrorKind::Limit);
            assert!(error.to_string().contains("held list limit of 65536 bytes (Limits::with_held_list)"));
        }
    }
}

#[test]
fn a_protobuf_list_of_mixed_kinds_may_be_larger_than_an_object() {
    let items =
        vec![format!(r#"{{"kind":"W","metadata":{{"managedFields":[]}},"a":"{}"}}"#, "x".repeat(KIB)); 100];
    let json = format!(r#"{{"kind":"List","apiVersion":"v1","items":[{}]}}"#, items.join(","));
    let body = encode(json, Format::Json, Representation::new(Format::Protobuf));
    for to in [Format::Protobuf, Format::Json] {
        let (output, _) = turns(body.clone(), 999, Format::Protobuf, to);
        assert!(output == encode(body.clone(), Format::Protobuf, trimming(to)), "{to}");
    }
}
