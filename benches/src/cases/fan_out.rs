//! One change to 5,000 watchers. Each side publishes it, and every watcher takes its frame as a server
//! would: by polling until nothing is ready, and without a copy.

use std::hint::black_box;
use std::task::{self, Poll, Waker};

use anyhow::{Context, Result, ensure};
use bytes::Bytes;
use k8s_openapi::api::core::v1::Pod;
use k8s_pb::api::core::v1::Pod as ProstPod;
use kubecodec::{Broadcaster, Change, Format, Object, Representation, Resource, Shape};
use prost::Message;
use prost::encoding::{WireType, encode_key, encode_varint, encoded_len_varint};
use tokio::sync::mpsc;

use super::lists::{JSON, PROTOBUF, encode, open};
use super::{Case, Work, negotiate, take_ready};
use crate::pods::{Pods, resource, uncached};

const WATCHERS: usize = 5000;
const FEW_WATCHERS: usize = 50;
const ACCEPTS: [&str; 4] = ["application/json", JSON, "application/vnd.kubernetes.protobuf", PROTOBUF];
/// As a `Broadcaster` has it.
const QUEUE_LIMIT: usize = 1000;

pub(super) fn cases(pods: &Pods) -> Result<[Case; 2]> {
    let mut objects = pods.objects()?;
    objects.sort_by_cached_key(|pod| {
        uncached().encoder(Representation::new(Format::Json)).object(pod).map(|json| json.len()).ok()
    });
    let pod = objects.get(objects.len() / 2).context("the list has no pods")?;
    Ok([
        Case {
            name: "fan-out",
            label: "Send one change to 5,000 watchers",
            ours: broadcast(pod.clone())?,
            peer_name: "tokio channels",
            peer: send_to_channels(pod)?,
            same_value,
        },
        Case {
            name: "fan-out-selected",
            label: "Send one change to the one of 5,000 watchers who selects it",
            ours: broadcast_by_node(pod.clone(), WATCHERS)?,
            peer_name: "50 watchers",
            peer: broadcast_by_node(pod.clone(), FEW_WATCHERS)?,
            same_value: |ours, theirs| Ok(!ours.is_empty() && ours == theirs),
        },
    ])
}

/// Only the last four watchers' frames are copied, to be compared.
fn take(watcher: usize, frame: Bytes, out: &mut Vec<u8>) {
    if watcher >= WATCHERS - ACCEPTS.len() {
        out.extend_from_slice(&frame);
    }
    black_box(frame);
}

fn broadcast(pod: Object) -> Result<Work> {
    let broadcaster = Broadcaster::new();
    let watch = |accept: &&str| {
        Ok(negotiate(&resource(), accept, Shape::Watch)?.watch(broadcaster.subscribe()).into_body())
    };
    let mut bodies = ACCEPTS.iter().cycle().take(WATCHERS).map(watch).collect::<Result<Vec<_>>>()?;
    Ok(Box::new(move |out| {
        broadcaster.publish(&Change::modified(pod.clone(), pod.clone()));
        for (watcher, body) in bodies.iter_mut().enumerate() {
            _ = take_ready(body, |frame| take(watcher, frame, out))?;
        }
        Ok(())
    }))
}

/// Each watcher selects a node of its own, as kubelets do. Only the one with the pod's node is woken.
fn broadcast_by_node(pod: Object, watchers: usize) -> Result<Work> {
    let pods =
        Resource::builder("", "v1", "Pod").codec(uncached()).selectable_fields(["spec.nodeName"]).build();
    let broadcaster = Broadcaster::new();
    let watch = |node: &str| {
        let path = format!("/api/v1/pods?watch&fieldSelector=spec.nodeName={node}");
        let request = pods.negotiate_request(&http::Request::get(path).body(())?)?;
        let events = request.subscribe("1", [], &broadcaster);
        anyhow::Ok(request.reply().clone().watch(events).into_body())
    };
    let node = pod.to_serde::<Pod>()?.spec.and_then(|spec| spec.node_name).context("the pod has no node")?;
    let mut selecting = watch(&node)?;
    let mut others =
        (1..watchers).map(|index| watch(&format!("{node}-other-{index}"))).collect::<Result<Vec<_>>>()?;
    let change = Change::modified(pod.clone(), pod);

    broadcaster.publish(&change);
    _ = take_ready(&mut selecting, drop)?;
    let mut strays = 0;
    others.iter_mut().try_for_each(|body| take_ready(body, |_| strays += 1).map(drop))?;
    ensure!(strays == 0, "watchers of other nodes got the change");

    Ok(Box::new(move |out| {
        black_box(&others);
        broadcaster.publish(&change);
        take_ready(&mut selecting, |frame| out.extend_from_slice(&frame)).map(drop)
    }))
}

/// Encodes each form once, and sends a clone of its `Bytes` into each watcher's channel.
fn send_to_channels(pod: &Object) -> Result<Work> {
    let mut encode_frames = frame_encoder(pod)?;
    let (senders, mut receivers): (Vec<_>, Vec<_>) =
        (0..WATCHERS).map(|_| mpsc::channel::<Bytes>(QUEUE_LIMIT)).unzip();
    Ok(Box::new(move |out| {
        let frames = encode_frames()?;
        for (sender, frame) in senders.iter().zip(frames.iter().cycle()) {
            sender.try_send(frame.clone())?;
        }
        let mut context = task::Context::from_waker(Waker::noop());
        for (watcher, receiver) in receivers.iter_mut().enumerate() {
            while let Poll::Ready(Some(frame)) = receiver.poll_recv(&mut context) {
                take(watcher, frame, out);
            }
        }
        Ok(())
    }))
}

/// A frame for each of `ACCEPTS`. The peer holds the pod in both sets of structs, whole and cleared beforehand.
fn frame_encoder(pod: &Object) -> Result<impl FnMut() -> Result<[Bytes; 4]> + use<>> {
    let envelope = open(&uncached().encoder(Representation::new(Format::Protobuf)).object(pod)?)?;
    let (typed, message) = (pod.to_serde::<Pod>()?, ProstPod::decode(envelope.message)?);
    let (mut typed, mut messages) = ([typed.clone(), typed], [message.clone(), message]);
    typed[1].metadata.managed_fields = None;
    messages[1].metadata.iter_mut().for_each(|metadata| metadata.managed_fields.clear());
    let mut body = Vec::new();
    Ok(move || {
        let mut frames: [Vec<u8>; 4] = Default::default();
        let (json_frames, protobuf_frames) = frames.split_at_mut(2);
        for (pod, frame) in typed.iter().zip(json_frames) {
            frame.extend_from_slice(br#"{"type":"MODIFIED","object":"#);
            serde_json::to_writer(&mut *frame, pod)?;
            frame.extend_from_slice(b"}\n");
        }
        for (message, frame) in messages.iter().zip(protobuf_frames) {
            body.clear();
            encode(&envelope.type_meta, message, &mut body)?;
            write_protobuf_event(&body, frame);
        }
        Ok(frames.map(Bytes::from))
    })
}

fn write_protobuf_event(body: &[u8], out: &mut Vec<u8>) {
    const TYPE: &[u8] = b"\x0a\x08MODIFIED";
    let field = |length: usize| 1 + encoded_len_varint(length as u64) + length;
    out.extend_from_slice(&((TYPE.len() + field(field(body.len()))) as u32).to_be_bytes());
    out.extend_from_slice(TYPE);
    for (number, length) in [(2, field(body.len())), (1, body.len())] {
        encode_key(number, WireType::LengthDelimited, out);
        encode_varint(length as u64, out);
    }
    out.extend_from_slice(body);
}

/// Two lines of JSON, compared as pods, and then two protobuf frames, compared as bytes.
fn same_value(ours: &[u8], theirs: &[u8]) -> Result<bool> {
    let split = |frames: &[u8]| {
        let mut parts = frames.splitn(3, |&byte| byte == b'\n');
        let pod = |line| {
            anyhow::Ok(serde_json::from_value::<Pod>(
                serde_json::from_slice::<serde_json::Value>(line)?["object"].take(),
            )?)
        };
        let pods = parts.by_ref().take(2).map(pod).collect::<Result<Vec<_>>>()?;
        anyhow::Ok((pods, Bytes::copy_from_slice(parts.next().context("no protobuf frames")?)))
    };
    Ok(split(ours)? == split(theirs)?)
}
