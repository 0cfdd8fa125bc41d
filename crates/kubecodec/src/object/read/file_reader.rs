//! The documents of a file, one at a time.

use std::iter::FusedIterator;
use std::{fmt, io};

use bytes::Bytes;
use kubecodec_negotiation::Format;

use super::gathered::Gatherer;
use super::json_file::JsonFile;
use super::source::Source;
use super::{hint, protobuf};
use crate::codec::Codec;
use crate::error::Result;
use crate::format::pieces::ReadPieces;
use crate::format::window::Window;
use crate::format::{Known, cbor, yaml};
use crate::limits::Limits;
use crate::object::Document;

/// Reads a file one document at a time, and keeps neither earlier documents nor the text of a list.
/// Made by [`Codec::file_reader`]. After an error there is nothing more.
///
/// ```
/// use kubecodec::{Codec, Format};
///
/// let chunks = ["kind: Widget\n---\nki", "nd: Gadget\n"].map(|text| Ok(text.into()));
/// let reader = Codec::new().file_reader(chunks)?;
/// assert_eq!(reader.format(), Format::Yaml);
/// assert_eq!(reader.collect::<Result<Vec<_>, _>>()?.len(), 2);
/// # Ok::<(), kubecodec::Error>(())
/// ```
pub struct FileReader<I> {
    codec: Codec,
    source: Source<I>,
    format: Format,
    state: State,
    documents: usize,
    /// The documents and the entries of their lists.
    objects: usize,
}

enum State {
    Json(Window),
    Protobuf,
    Pieces(Pieces),
    Ended,
}

struct Pieces {
    reader: Box<dyn ReadPieces>,
    /// The first chunk, in which to look for the cause of an error.
    start: Option<Bytes>,
    has_ended: bool,
}

impl Codec {
    /// A reader for the files that [`read_file`](Self::read_file) takes, in chunks of any size.
    /// Compact JSON is not copied, so an object keeps its chunk alive. Protobuf, UTF-16 and the compressed
    /// bytes of gzip are joined first.
    ///
    /// # Errors
    /// If the start of the file, which tells its format, cannot be read.
    pub fn file_reader<I>(&self, chunks: I) -> Result<FileReader<I::IntoIter>>
    where
        I: IntoIterator<Item = io::Result<Bytes>>,
    {
        let (source, format) = Source::open(chunks.into_iter(), self.limits)?;
        let limits = if source.is_gzip() { self.limits } else { self.limits.uncompressed() };
        let state = match Known::from(format) {
            Known::Json => State::Json(Window::default()),
            Known::Protobuf => State::Protobuf,
            Known::Yaml => State::Pieces(Pieces::new(yaml::PieceReader::new(limits))),
            Known::Cbor => State::Pieces(Pieces::new(cbor::PieceReader::new(limits))),
        };
        Ok(FileReader {
            codec: self.clone().with_limits(limits),
            source,
            format,
            state,
            documents: 0,
            objects: 0,
        })
    }
}

impl<I: Iterator<Item = io::Result<Bytes>>> FileReader<I> {
    /// The format of the file.
    pub fn format(&self) -> Format {
        self.format
    }

    fn read(&mut self) -> Result<Option<Document>> {
        let Codec { limits, schema, .. } = &self.codec;
        let document = match &mut self.state {
            State::Json(window) => {
                JsonFile { window, next_chunk: || self.source.next(), limits }.next_document()?
            }
            State::Protobuf => {
                self.state = State::Ended;
                Some(protobuf::document(&self.source.take(usize::MAX)?, schema, limits)?)
            }
            State::Pieces(pieces) => {
                pieces.next_document(&mut self.source, self.format, self.documents, limits)?
            }
            State::Ended => None,
        };
        self.documents += 1;
        self.objects += match &document {
            Some(Document::List(list)) => 1 + list.entries.len(),
            Some(Document::Object(_)) => 1,
            None => 0,
        };
        limits.check_gzip_items(self.objects).map(|()| document)
    }
}

impl Pieces {
    fn new(reader: impl ReadPieces + 'static) -> Self {
        Self { reader: Box::new(reader), start: None, has_ended: false }
    }

    fn next_document(
        &mut self,
        source: &mut Source<impl Iterator<Item = io::Result<Bytes>>>,
        format: Format,
        index: usize,
        limits: &Limits,
    ) -> Result<Option<Document>> {
        let mut gatherer = Gatherer::default();
        loop {
            let piece = self.reader.next().map_err(|error| match &self.start {
                Some(start) => hint::explain(error, start),
                None => error,
            })?;
            if let Some(piece) = piece {
                if let Some(gathered) = gatherer.add(piece) {
                    return gathered
                        .into_document(limits)
                        .map(Some)
                        .map_err(|error| error.in_document(index));
                }
                limits.check_gzip_items(gatherer.count())?;
            } else if self.has_ended {
                return Ok(None);
            } else if let Some(chunk) = source.next()? {
                if format == Format::Yaml && self.start.as_ref().is_none_or(Bytes::is_empty) {
                    self.start = Some(chunk.clone());
                }
                self.reader.push(chunk);
            } else {
                self.reader.end();
                self.has_ended = true;
            }
        }
    }
}

impl<I: Iterator<Item = io::Result<Bytes>>> Iterator for FileReader<I> {
    type Item = Result<Document>;

    fn next(&mut self) -> Option<Self::Item> {
        let document = self.read().map_err(|error| self.source.cause_of(error)).transpose();
        if !matches!(document, Some(Ok(_))) {
            (self.state, self.objects) = (State::Ended, 0);
        }
        document
    }
}

impl<I: Iterator<Item = io::Result<Bytes>>> FusedIterator for FileReader<I> {}

impl<I> fmt::Debug for FileReader<I> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("FileReader").field("format", &self.format).finish_non_exhaustive()
    }
}
