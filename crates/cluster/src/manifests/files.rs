//! The objects in a file or below a folder, each with its place.

use std::path::Path;
use std::{fs, io};

use bytes::Bytes;
use kubecodec::Codec;
use kubecodec::object::Document;
use walkdir::{DirEntry, WalkDir};

use super::unusable;
use crate::error::Error;
use crate::seed::Seed;

const EXTENSIONS: [&str; 3] = ["json", "yaml", "yml"];

/// In the order of the files' names. Links are followed, since build tools make a test's files of them.
pub(super) fn read(path: &Path, codec: &Codec) -> Result<Vec<Seed>, Error> {
    let metadata = fs::metadata(path).map_err(|error| unusable(path.display(), error))?;
    if !metadata.is_dir() {
        return read_file(path, codec);
    }
    let entries = WalkDir::new(path).min_depth(1).follow_links(true).sort_by_file_name();
    let mut seeds = Vec::new();
    for entry in entries.into_iter().filter_entry(|entry| !is_hidden(entry.path())) {
        match entry {
            Ok(entry) if is_manifest(&entry) => seeds.extend(read_file(entry.path(), codec)?),
            Ok(_) => {}
            // An editor's lock is a hidden link that leads nowhere.
            Err(error) if error.path().is_some_and(|failed| failed != path && is_hidden(failed)) => {}
            Err(error) => return Err(unusable(path.display(), io::Error::from(error))),
        }
    }
    Ok(seeds)
}

fn is_hidden(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
}

fn is_manifest(entry: &DirEntry) -> bool {
    let extension = entry.path().extension().unwrap_or_default();
    entry.file_type().is_file() && EXTENSIONS.iter().any(|known| extension.eq_ignore_ascii_case(known))
}

fn read_file(path: &Path, codec: &Codec) -> Result<Vec<Seed>, Error> {
    let name = path.display().to_string();
    let bytes = Bytes::from(fs::read(path).map_err(|error| unusable(&name, error))?);
    let (_, documents) = codec.read_file(bytes.clone()).map_err(|error| match json_line(&bytes, &error) {
        Some(line) => unusable(&name, format_args!("{error} (line {line})")),
        None => unusable(&name, error),
    })?;
    let mut seeds = Vec::new();
    let mut add = |object, origin| seeds.push(Seed { object, origin, is_optional: false });
    let is_alone = documents.len() == 1;
    for (document, number) in documents.into_iter().zip(1..) {
        let place = if is_alone { name.clone() } else { format!("{name}: document {number}") };
        match document {
            Document::Object(object) => add(object, place),
            Document::List(list) => {
                for (item, number) in list.items().iter().zip(1..) {
                    add(item.clone(), format!("{place}: item {number}"));
                }
            }
            _ => return Err(unusable(place, "it is neither an object nor a list")),
        }
    }
    Ok(seeds)
}

/// An error in YAML tells its line, but one in JSON only its offset.
fn json_line(bytes: &[u8], error: &kubecodec::Error) -> Option<usize> {
    let is_json = matches!(bytes.trim_ascii_start(), [b'{' | b'[', ..]);
    let before = bytes.get(..error.offset()?).filter(|_| is_json)?;
    Some(before.split(|&byte| byte == b'\n').count())
}
