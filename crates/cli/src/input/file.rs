//! One file, or standard input.

use std::cell::RefCell;
use std::fmt;
use std::fs::File;
use std::io::{self, IsTerminal, Read};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use anyhow::{Context, Result, anyhow};
use kubecodec::object::Document;
use kubecodec::{Codec, Format, Object};

use super::blocks;
use super::lines::Lines;

/// A document, and where it was read.
pub struct Located {
    pub document: Document,
    pub format: Format,
    /// The file, and which of its documents.
    pub place: String,
    /// Whether the user named its file.
    pub is_named: bool,
}

/// Displays as the name that errors give it.
pub struct Input(Option<PathBuf>);

impl Input {
    /// No path and `-` both mean standard input.
    pub fn new(path: Option<&Path>) -> Self {
        Self(path.filter(|&path| path != "-").map(Path::to_owned))
    }

    /// `None` for standard input.
    pub fn path(&self) -> Option<&Path> {
        self.0.as_deref()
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
        let source = self.open().with_context(|| self.to_string())?;
        let all: Vec<_> = read_documents(codec, source, self.to_string())?.collect::<Result<_>>()?;
        let first =
            all.first().with_context(|| format!("{self}: the input is empty: it holds no object or list"))?;
        Ok((first.format, all.into_iter().map(|located| located.document).collect()))
    }
}

/// Each is read just before it is needed, to know whether there is another.
pub(super) fn read_documents(
    codec: &Codec,
    source: impl Read,
    name: String,
) -> Result<impl Iterator<Item = Result<Located>>> {
    let lines = Rc::new(RefCell::new(Lines::default()));
    let counted = lines.clone();
    let blocks = blocks::read(source)
        .inspect(move |block| block.iter().for_each(|block| counted.borrow_mut().add(block)));
    let reader = codec.file_reader(blocks).with_context(|| name.clone())?;
    let format = reader.format();
    let mut documents = reader.zip(1..).peekable();
    Ok(std::iter::from_fn(move || {
        let (document, number) = documents.next()?;
        let place = if number == 1 && documents.peek().is_none() {
            name.clone()
        } else {
            format!("{name}: document {number}")
        };
        let explain = |error: kubecodec::Error| match error.offset().and_then(|at| lines.borrow().at(at)) {
            Some(line) => anyhow!("{error} (line {line})").context(name.clone()),
            None => anyhow!(error).context(name.clone()),
        };
        Some(document.map(|document| Located { document, format, place, is_named: true }).map_err(explain))
    }))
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
