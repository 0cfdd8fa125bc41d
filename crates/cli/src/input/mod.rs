//! A file, or standard input.

mod whole;

use std::fmt;
use std::fs::File;
use std::io::{self, IsTerminal, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use kubecodec::{Codec, Document, Format, Object};

/// Displays as the name that errors give it.
pub struct Input(Option<PathBuf>);

impl Input {
    /// No path and `-` both mean standard input.
    pub fn new(path: Option<&Path>) -> Self {
        Self(path.filter(|&path| path != "-").map(Path::to_owned))
    }

    pub fn open(&self) -> io::Result<Box<dyn Read>> {
        if let Some(path) = &self.0 {
            return Ok(Box::new(File::open(path)?));
        }
        if io::stdin().is_terminal() {
            eprintln!("kubecodec: reading standard input, since no file is named");
        }
        Ok(Box::new(io::stdin().lock()))
    }

    /// The format and the documents, of which there is at least one.
    pub fn documents(&self, codec: &Codec) -> Result<(Format, Vec<Document>)> {
        let read = || {
            let bytes = whole::read(self.open()?)?;
            let (format, documents) =
                codec.read_file(bytes.clone()).map_err(|error| with_line(error, &bytes))?;
            ensure!(!documents.is_empty(), "the input is empty: it holds no object or list");
            Ok((format, documents))
        };
        read().with_context(|| self.to_string())
    }
}

/// People find their way in indented JSON by line, not by offset.
fn with_line(error: kubecodec::Error, bytes: &[u8]) -> anyhow::Error {
    let before = error.offset().and_then(|offset| bytes.get(..offset)).unwrap_or_default();
    let line = 1 + before.iter().filter(|&&byte| byte == b'\n').count();
    let is_utf8_json = before.trim_ascii_start().starts_with(b"{") && !before.contains(&0);
    if is_utf8_json && line > 1 { anyhow!("{error} (line {line})") } else { error.into() }
}

impl fmt::Display for Input {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Some(path) => path.display().fmt(f),
            None => f.write_str("standard input"),
        }
    }
}

/// The object itself, or the items of a list.
pub fn objects(document: &Document) -> &[Object] {
    match document {
        Document::Object(object) => std::slice::from_ref(object),
        Document::List(list) => list.items(),
        _ => &[],
    }
}
