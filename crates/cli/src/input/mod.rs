//! A file, or standard input.

mod blocks;
mod lines;

use std::cell::RefCell;
use std::fmt;
use std::fs::File;
use std::io::{self, IsTerminal, Read};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use anyhow::{Context, Result, anyhow};
use kubecodec::{Codec, Document, Format, Object};
use lines::Lines;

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
        let (format, documents) = self.stream(codec)?;
        Ok((format, documents.collect::<Result<_>>()?))
    }

    /// The same, but each document is read when it is asked for.
    pub fn stream(&self, codec: &Codec) -> Result<(Format, impl Iterator<Item = Result<Document>>)> {
        let lines = Rc::new(RefCell::new(Lines::default()));
        let counted = lines.clone();
        let blocks = blocks::read(self.open().with_context(|| self.to_string())?)
            .inspect(move |block| block.iter().for_each(|block| counted.borrow_mut().add(block)));
        let mut reader = codec.file_reader(blocks).with_context(|| self.to_string())?;
        let placed = move |error: kubecodec::Error| match error.offset().and_then(|at| lines.borrow().at(at))
        {
            Some(line) => anyhow!("{error} (line {line})").context(self.to_string()),
            None => anyhow!(error).context(self.to_string()),
        };
        let first = reader
            .next()
            .with_context(|| format!("{self}: the input is empty: it holds no object or list"))?;
        Ok((
            reader.format(),
            [first].into_iter().chain(reader).map(move |document| document.map_err(&placed)),
        ))
    }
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
