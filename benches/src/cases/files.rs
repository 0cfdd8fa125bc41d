//! The list of pods in files as people have them, read and written as compact JSON.

use anyhow::{Context, Result, bail};
use bytes::Bytes;
use granit_parser::{Event, Parser, ScalarStyle};
use kubecodec::{Body, Format, Representation};
use minicbor::Decoder;
use minicbor::data::Type;
use sonic_peer::close;

use super::lists::same_json;
use super::{Case, Work, drain};
use crate::pods::{Pods, uncached};

pub(super) fn cases(pods: &Pods) -> Result<Vec<Case>> {
    let list = uncached().read_list(pods.json.clone(), Format::Json)?;
    let saved = |format| -> Result<Bytes> {
        let chunks = uncached().encoder(Representation::new(format)).list(&list)?;
        Ok(chunks.collect::<Result<Vec<_>, _>>()?.concat().into())
    };
    let case = |name, label, file: Bytes, peer_name, peer: fn(&[u8], &mut Vec<u8>) -> Result<()>| Case {
        name,
        label,
        ours: read(file.clone()),
        peer_name,
        peer: Box::new(move |out| peer(&file, out)),
        same_value: same_json,
    };
    let indented = sonic_peer::indent(&pods.json)?.into();
    Ok(vec![
        case("read-indented-json", "Read a list in indented JSON", indented, "sonic-rs", |json, out| {
            Ok(sonic_peer::compact(json, out)?)
        }),
        case("read-cbor", "Read a list in CBOR", saved(Format::Cbor)?, "minicbor", |cbor, out| {
            from_cbor(&mut Decoder::new(cbor), out)
        }),
        case("read-yaml", "Read a list in YAML", saved(Format::Yaml)?, "granit-parser", from_yaml),
    ])
}

fn read(file: Bytes) -> Work {
    let codec = uncached();
    let encoder = codec.encoder(Representation::new(Format::Json));
    Box::new(move |out| {
        let (_, documents) = codec.read_file(file.clone())?;
        let chunks = encoder.document(documents.first().context("the file is empty")?)?;
        drain(&mut Body::from(chunks).vectored(), out)
    })
}

/// One pass with no tree. Unlike ours, it neither sorts keys nor looks for repeated ones.
fn from_cbor(decoder: &mut Decoder<'_>, out: &mut Vec<u8>) -> Result<()> {
    match decoder.datatype()? {
        Type::Bytes => serde_json::to_writer(out, str::from_utf8(decoder.bytes()?)?)?,
        Type::Map => {
            out.push(b'{');
            for _ in 0..decoder.map()?.context("a map has no length")? {
                for after in *b":," {
                    from_cbor(decoder, out)?;
                    out.push(after);
                }
            }
            close(out, b'}');
        }
        Type::Array => {
            out.push(b'[');
            for _ in 0..decoder.array()?.context("an array has no length")? {
                from_cbor(decoder, out)?;
                out.push(b',');
            }
            close(out, b']');
        }
        Type::Tag => {
            decoder.tag()?;
            from_cbor(decoder, out)?;
        }
        Type::Null => serde_json::to_writer(out, &decoder.null()?)?,
        Type::Bool => serde_json::to_writer(out, &decoder.bool()?)?,
        _ => serde_json::to_writer(out, &decoder.i64()?)?,
    }
    Ok(())
}

/// The same over the events of the parser under serde-saphyr, with only the types that pods have.
fn from_yaml(yaml: &[u8], out: &mut Vec<u8>) -> Result<()> {
    // For each open collection, what follows its next child and the one after that.
    let mut open: Vec<[u8; 2]> = Vec::new();
    for event in Parser::new_from_str(str::from_utf8(yaml)?) {
        match event?.0 {
            Event::MappingStart { .. } => {
                out.push(b'{');
                open.push(*b":,");
                continue;
            }
            Event::SequenceStart { .. } => {
                out.push(b'[');
                open.push(*b",,");
                continue;
            }
            Event::MappingEnd { .. } => open.pop().into_iter().for_each(|_| close(out, b'}')),
            Event::SequenceEnd { .. } => open.pop().into_iter().for_each(|_| close(out, b']')),
            Event::Scalar { value, style: ScalarStyle::Plain { .. }, .. }
                if matches!(&*value, "true" | "false" | "null") || value.parse::<i64>().is_ok() =>
            {
                out.extend_from_slice(value.as_bytes());
            }
            Event::Scalar { value, .. } => serde_json::to_writer(&mut *out, &*value)?,
            Event::Alias { .. } => bail!("the list has an alias"),
            _ => continue,
        }
        if let Some(separators) = open.last_mut() {
            out.push(separators[0]);
            separators.reverse();
        }
    }
    Ok(())
}
