//! Reads a file of a folder or an archive, and tells a broken manifest from a file that is none.

use std::io::Read;

use anyhow::{Context, Error, Result, anyhow};
use kubecodec::Codec;
use kubecodec::object::Document;
use serde::de::IgnoredAny;

use super::file::{Located, read_documents};
use super::folder::{Content, Member};
use super::progress::Progress;

const EXTENSIONS: [&str; 7] = [".json", ".yaml", ".yml", ".jsonl", ".ndjson", ".pb", ".cbor"];

/// Why a file cannot be used.
pub struct Unusable {
    pub error: Error,
    /// Whether objects are lost with it. If not, it is something like a README or a chart's values.
    pub is_manifest: bool,
}

/// Gives each document to `prepare`.
pub fn read<R>(
    Member { name, content, .. }: Member,
    codec: &Codec,
    progress: &Progress,
    prepare: impl Fn(Located) -> Result<R>,
) -> Result<Vec<R>, Unusable> {
    let lower_case = name.to_ascii_lowercase();
    let has_extension = EXTENSIONS.iter().any(|end| lower_case.trim_end_matches(".gz").ends_with(end));
    let content = content.with_context(|| name.clone());
    let content = content.map_err(|error| Unusable { error, is_manifest: has_extension })?;

    let mut has_manifest = false;
    let mut without_kind = None;
    let mut read_all = || {
        let source = content.open().with_context(|| name.clone())?;
        let mut results = Vec::new();
        for located in read_documents(codec, progress.counting(source), name.clone())? {
            let located = Located { is_named: false, ..located? };
            match &located.document {
                Document::Object(object) if object.kind().is_none() => {
                    let has_metadata = matches!(object.field::<IgnoredAny>(&["metadata"]), Ok(Some(_)));
                    has_manifest |= has_metadata && object.api_version().is_some();
                    without_kind.get_or_insert(located.place);
                }
                _ => {
                    has_manifest = true;
                    results.push(prepare(located)?);
                }
            }
        }
        Ok(results)
    };
    match (read_all(), without_kind) {
        (Ok(results), None) => Ok(results),
        (Ok(_), Some(place)) => Err(Unusable {
            error: anyhow!("{place}: it has no kind, so it is no Kubernetes object"),
            is_manifest: has_manifest,
        }),
        (Err(error), _) => Err(Unusable {
            error,
            is_manifest: has_manifest || (has_extension && !is_array(&content, codec)),
        }),
    }
}

/// A well-formed one, such as a JSON patch or a playbook.
fn is_array(content: &Content, codec: &Codec) -> bool {
    let mut bytes = Vec::new();
    let most = codec.limits().object_size() as u64;
    content.open().and_then(|source| source.take(most).read_to_end(&mut bytes)).is_ok()
        && codec.read_patch_file(bytes).is_ok_and(|(_, json)| json.starts_with(b"["))
}
