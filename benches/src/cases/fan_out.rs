//! One change to 5,000 watchers over four modifier sets.

use anyhow::{Context, Result};
use bytes::Bytes;
use k8s_openapi::api::core::v1::Pod;
use k8s_pb::api::core::v1::Pod as ProstPod;
use kubecodec::{Broadcaster, Change, Format, Object, Representation, Shape};
use prost::Message;
use prost::encoding::{WireType, encode_key, encode_varint, encoded_len_varint};

use super::lists::{JSON, PROTOBUF, encode, open};
use super::{Case, Work, drain_ready, negotiate};
use crate::pods::{Pods, resource, uncached};

const WATCHERS: usize = 5000;
const ACCEPTS: [&str; 4] = ["application/json", JSON, "application/vnd.kubernetes.protobuf", PROTOBUF];

pub(super) fn case(pods: &Pods) -> Result<Case> {
    let mut objects = pods.objects()?;
    objects.sort_by_cached_key(|pod| {
        uncached().encoder(Representation::new(Format::Json)).object(pod).map(|json| json.len()).ok()
    });
    let pod = objects.get(objects.len() / 2).context("the list has no pods")?.clone();
    let peer = encode_for_each(&pod)?;
    Ok(Case {
        name: "fan-out",
        peer_name: "serde_json and prost",
        target: 100.0,
        ours: broadcast(pod)?,
        peer,
        same_value,
    })
}

/// Each watcher's frame overwrites the one before, but the last four stay, to be compared.
fn reuse(out: &mut Vec<u8>, watcher: usize) {
    if watcher <= WATCHERS - ACCEPTS.len() {
        out.clear();
    }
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
            reuse(out, watcher);
            _ = drain_ready(body, out)?;
        }
        Ok(())
    }))
}

/// The peer holds the pod in both sets of structs, whole and cleared beforehand.
fn encode_for_each(pod: &Object) -> Result<Work> {
    let envelope = open(&uncached().encoder(Representation::new(Format::Protobuf)).object(pod)?)?;
    let (typed, message) = (pod.to_serde::<Pod>()?, ProstPod::decode(envelope.message)?);
    let (mut typed, mut messages) = ([typed.clone(), typed], [message.clone(), message]);
    typed[1].metadata.managed_fields = None;
    messages[1].metadata.iter_mut().for_each(|metadata| metadata.managed_fields.clear());
    let mut body = Vec::new();
    Ok(Box::new(move |out| {
        for watcher in 0..WATCHERS {
            reuse(out, watcher);
            if let Some(pod) = typed.get(watcher % ACCEPTS.len()) {
                out.extend_from_slice(br#"{"type":"MODIFIED","object":"#);
                serde_json::to_writer(&mut *out, pod)?;
                out.extend_from_slice(b"}\n");
            } else {
                body.clear();
                encode(&envelope.type_meta, &messages[watcher % messages.len()], &mut body)?;
                write_protobuf_event(&body, out);
            }
        }
        Ok(())
    }))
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
