//! One list of running pods, in JSON and in protobuf.

use std::io::Read;

use anyhow::{Context, Result};
use bytes::Bytes;
use kubecodec::{Cache, Codec, Format, ListMeta, Object, Representation, Resource};

const RECORDED: &[u8] = include_bytes!("../../conformance/bench/pods.json");

#[derive(Debug)]
pub struct Pods {
    pub json: Bytes,
    pub protobuf: Bytes,
}

impl Pods {
    /// The files that `PODS_JSON` and `PODS_PROTOBUF` name, which may be gzip, or else 1,000 pods of our own.
    pub fn from_environment() -> Result<Self> {
        let Some(json) = file_named_by("PODS_JSON")? else { return Self::generate(1000) };
        match file_named_by("PODS_PROTOBUF")? {
            Some(protobuf) => Ok(Self { json, protobuf }),
            None => Self::of(uncached().read_list(json, Format::Json)?.items()),
        }
    }

    pub fn generate(count: usize) -> Result<Self> {
        Self::of(&copies(count)?)
    }

    pub fn of(objects: &[Object]) -> Result<Self> {
        let list = resource().list(ListMeta::new("1"), objects.iter().cloned());
        let body = |format| -> Result<Bytes> {
            let chunks = resource().encoder(Representation::new(format)).list(&list)?;
            Ok(chunks.collect::<Result<Vec<_>, _>>()?.concat().into())
        };
        Ok(Self { json: body(Format::Json)?, protobuf: body(Format::Protobuf)? })
    }

    pub fn objects(&self) -> Result<Vec<Object>> {
        Ok(uncached().read_list(self.json.clone(), Format::Json)?.items().to_vec())
    }
}

/// Copies of the pods that were recorded from kube-apiserver, each under a name of its own.
pub fn copies(count: usize) -> Result<Vec<Object>> {
    let recorded = uncached().read_list(RECORDED, Format::Json)?;
    let encoder = uncached().encoder(Representation::new(Format::Json));
    let copy = |(index, pod): (usize, &Object)| {
        let (name, uid) = pod.name().zip(pod.uid()).context("a recorded pod has no name or uid")?;
        let json = String::from_utf8(encoder.object(pod)?.into())?
            .replacen(&*name, &format!("{name}-{index}"), 1)
            .replacen(&*uid, &format!("{index:08x}{}", &uid[8..]), 1);
        Ok(Object::from_json(json)?)
    };
    recorded.items().iter().cycle().take(count).enumerate().map(copy).collect()
}

/// With no budget, so that every run does all of the work.
pub fn uncached() -> Codec {
    Codec::new().with_cache(Cache::new(0)).with_write_guard(false)
}

pub fn resource() -> Resource {
    Resource::builder("", "v1", "Pod").codec(uncached()).build()
}

fn file_named_by(variable: &str) -> Result<Option<Bytes>> {
    let Some(path) = std::env::var_os(variable).filter(|path| !path.is_empty()) else { return Ok(None) };
    let file = std::fs::read(&path).with_context(|| format!("{variable}: cannot read {}", path.display()))?;
    if !file.starts_with(&[0x1f, 0x8b]) {
        return Ok(Some(file.into()));
    }
    let mut inflated = Vec::new();
    flate2::read::MultiGzDecoder::new(&file[..]).read_to_end(&mut inflated)?;
    Ok(Some(inflated.into()))
}
