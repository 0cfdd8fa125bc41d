//! The cases over the whole list of pods, always without managedFields.

use std::hint::black_box;
use std::rc::Rc;

use anyhow::{Context, Result};
use bytes::Bytes;
use k8s_openapi::api::core::v1::Pod;
use k8s_pb::api::core::v1::PodList as ProstPodList;
use kubecodec::{AllowedFilters, Body, Format, ListMeta, Offer, Shape, WithoutManagedFields};
use prost::Message;
use serde_json::Value;

use super::{Case, Work, drain, negotiate};
use crate::pods::{Pods, resource, uncached};

type PodList = k8s_openapi::List<Pod>;

pub(super) const JSON: &str = "application/json;omit=metadata.managedFields";
pub(super) const PROTOBUF: &str = "application/vnd.kubernetes.protobuf;omit=metadata.managedFields";
const YAML: &str = "application/yaml;omit=metadata.managedFields";
const KEEP: &str = "application/json;keep=spec.nodeName+status.phase";

/// `runtime.Unknown`, which follows the four magic bytes.
#[derive(Clone, PartialEq, Message)]
pub(super) struct Envelope {
    #[prost(bytes = "bytes", tag = "1")]
    pub type_meta: Bytes,
    #[prost(bytes = "bytes", tag = "2")]
    pub message: Bytes,
}

pub(super) fn cases(pods: &Pods) -> Result<Vec<Case>> {
    let typed: Rc<PodList> = Rc::new(serde_json::from_slice(&pods.json)?);
    let cleared = Rc::new(parse_and_clear(&pods.json)?);
    let (type_meta, prost_cleared) = decode_and_clear(&pods.protobuf)?;
    let mut trimmed = Vec::new();
    held(pods, JSON, &cleared, false)?(&mut trimmed)?;
    let tree: Value = serde_json::from_slice(&trimmed)?;

    let write_cleared = || -> Work {
        let cleared = cleared.clone();
        Box::new(move |out| Ok(serde_json::to_writer(out, &*cleared)?))
    };
    let sonic = |rule| -> Work {
        let json = pods.json.clone();
        Box::new(move |out| Ok(sonic_peer::apply(rule, &json, out)?))
    };
    let copy: Work = Box::new(move |out| {
        out.extend_from_slice(&trimmed);
        Ok(())
    });
    let protobuf = pods.protobuf.clone();
    let recode: Work = Box::new(move |out| {
        let (type_meta, list) = decode_and_clear(&protobuf)?;
        encode(&type_meta, &list, out)
    });
    // No crate converts between the two sets of structs, so the peers get that step for free.
    let json = pods.json.clone();
    let parse_and_encode: Work = Box::new(move |out| {
        black_box(parse_and_clear(&json)?);
        encode(&type_meta, &prost_cleared, out)
    });
    let (protobuf, mut write) = (pods.protobuf.clone(), write_cleared());
    let decode_and_write: Work = Box::new(move |out| {
        black_box(decode_and_clear(&protobuf)?);
        write(out)
    });
    let write_yaml: Work = Box::new(move |out| Ok(serde_yaml::to_writer(out, &tree)?));
    let wrapped: Work =
        Box::new(move |out| Ok(serde_json::to_writer(out, &WithoutManagedFields::list(&*typed))?));

    let from_json = |accept| convert(&pods.json, Format::Json, accept);
    let from_protobuf = |accept| convert(&pods.protobuf, Format::Protobuf, accept);
    let held_vectored = held(pods, JSON, &cleared, true)?;
    let held = |accept| held(pods, accept, &cleared, false);
    Ok(vec![
        Case {
            name: "held-json",
            label: "Write stored objects as a JSON list",
            ours: held(JSON)?,
            peer_name: "serde_json",
            peer: write_cleared(),
            same_value: same_pods,
        },
        Case {
            name: "held-json-limit",
            label: "Write stored objects, against one plain copy",
            ours: held_vectored,
            peer_name: "memcpy",
            peer: copy,
            same_value: same_json,
        },
        Case {
            name: "cut-json",
            label: "Remove managedFields from a JSON list",
            ours: from_json(JSON)?,
            peer_name: "sonic-rs",
            peer: sonic(sonic_peer::CUT),
            same_value: same_json,
        },
        Case {
            name: "cut-protobuf",
            label: "Remove managedFields from a protobuf list",
            ours: from_protobuf(PROTOBUF)?,
            peer_name: "prost",
            peer: recode,
            same_value: same_messages,
        },
        Case {
            name: "json-to-protobuf",
            label: "Convert a list from JSON to protobuf",
            ours: from_json(PROTOBUF)?,
            peer_name: "k8s-openapi + prost",
            peer: parse_and_encode,
            same_value: same_messages,
        },
        Case {
            name: "protobuf-to-json",
            label: "Convert a list from protobuf to JSON",
            ours: from_protobuf(JSON)?,
            peer_name: "prost + k8s-openapi",
            peer: decode_and_write,
            same_value: same_pods,
        },
        Case {
            name: "yaml",
            label: "Write stored objects as a YAML list",
            ours: held(YAML)?,
            peer_name: "serde_yaml",
            peer: write_yaml,
            same_value: same_yaml,
        },
        Case {
            name: "typed-json",
            label: "Write Rust structs without managedFields",
            ours: wrapped,
            peer_name: "serde_json",
            peer: write_cleared(),
            same_value: same_json,
        },
        Case {
            name: "keep-json",
            label: "Keep two fields of each pod in a JSON list",
            ours: from_json(KEEP)?,
            peer_name: "sonic-rs",
            peer: sonic(sonic_peer::KEEP),
            same_value: same_json,
        },
    ])
}

/// A whole list request over objects that a server holds.
fn held(pods: &Pods, accept: &'static str, list: &PodList, vectored: bool) -> Result<Work> {
    let (objects, resource) = (pods.objects()?, resource());
    let meta = ListMeta::new(list.metadata.resource_version.clone().unwrap_or_default());
    Ok(Box::new(move |out| {
        let response = negotiate(&resource, accept, Shape::List)?.list(meta.clone(), objects.iter().cloned());
        if vectored {
            drain(&mut response.into_body().vectored(), out)
        } else {
            drain(&mut response.into_body(), out)
        }
    }))
}

/// Bytes to bytes, validation and the write guard included.
pub(super) fn convert(input: &Bytes, format: Format, accept: &str) -> Result<Work> {
    let choices = Offer::new().with_filters(AllowedFilters::any()).negotiate_accept(accept, Shape::List)?;
    let (input, codec) = (input.clone(), uncached().with_write_guard(true));
    Ok(Box::new(move |out| {
        let list = codec.read_list(input.clone(), format)?;
        drain(&mut Body::from(codec.encoder(choices.best().clone()).list(&list)?).vectored(), out)
    }))
}

fn parse_and_clear(json: &[u8]) -> Result<PodList> {
    let mut list: PodList = serde_json::from_slice(json)?;
    list.items.iter_mut().for_each(|pod| pod.metadata.managed_fields = None);
    Ok(list)
}

pub(super) fn open(body: &Bytes) -> Result<Envelope> {
    Ok(Envelope::decode(body.slice_ref(body.strip_prefix(b"k8s\0").context("not Kubernetes protobuf")?))?)
}

fn decode_and_clear(body: &Bytes) -> Result<(Bytes, ProstPodList)> {
    let envelope = open(body)?;
    let mut list = ProstPodList::decode(envelope.message)?;
    list.items
        .iter_mut()
        .flat_map(|pod| &mut pod.metadata)
        .for_each(|metadata| metadata.managed_fields.clear());
    Ok((envelope.type_meta, list))
}

pub(super) fn encode(type_meta: &Bytes, message: &impl Message, out: &mut Vec<u8>) -> Result<()> {
    out.extend_from_slice(b"k8s\0");
    prost::encoding::bytes::encode(1, type_meta, out);
    prost::encoding::message::encode(2, message, out);
    out.extend_from_slice(b"\x1a\x00\x22\x00");
    Ok(())
}

pub(super) fn same_json(ours: &[u8], theirs: &[u8]) -> Result<bool> {
    Ok(serde_json::from_slice::<Value>(ours)? == serde_json::from_slice::<Value>(theirs)?)
}

/// k8s-openapi writes type fields on items and leaves out nulls, so the values are compared as pods.
fn same_pods(ours: &[u8], theirs: &[u8]) -> Result<bool> {
    Ok(serde_json::from_slice::<PodList>(ours)?.items == serde_json::from_slice::<PodList>(theirs)?.items)
}

fn same_yaml(ours: &[u8], theirs: &[u8]) -> Result<bool> {
    Ok(serde_yaml::from_slice::<Value>(ours)? == serde_yaml::from_slice::<Value>(theirs)?)
}

/// The two input files may have been listed at different resourceVersions, so only items are compared.
fn same_messages(ours: &[u8], theirs: &[u8]) -> Result<bool> {
    let decode = |body| anyhow::Ok(ProstPodList::decode(open(&Bytes::copy_from_slice(body))?.message)?.items);
    Ok(decode(ours)? == decode(theirs)?)
}
