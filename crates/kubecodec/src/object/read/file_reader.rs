//! The documents of a file, one at a time.

use std::iter::FusedIterator;
use std::{fmt, io};

use bytes::Bytes;
use kubecodec_negotiation::Format;

use super::gathered::{Gathered, Gatherer};
use super::json_file::{JsonFile, Next};
use super::lines::Lines;
use super::source::Source;
use super::{hint, protobuf};
use crate::codec::Codec;
use crate::error::{Error, ErrorKind, Result};
use crate::format::pieces::ReadPieces;
use crate::format::text::count_line_ends;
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
    /// Why JSON was given up for YAML. It is the error to give if that fails too, in the same document.
    json_error: Option<Error>,
}

enum State {
    Json(Window, LineEnds),
    Protobuf,
    Pieces(Pieces),
    Ended,
}

/// Counts the line ends of the chunks so far. Few files need the count, so the latest chunk, which may be the
/// whole file, waits until it is asked for.
#[derive(Default)]
struct LineEnds {
    earlier: usize,
    latest: Bytes,
}

impl LineEnds {
    fn push(&mut self, chunk: Bytes) {
        *self = Self { earlier: self.count(), latest: chunk };
    }

    fn count(&self) -> usize {
        self.earlier + count_line_ends(&self.latest)
    }
}

struct Pieces {
    reader: Box<dyn ReadPieces>,
    /// The first chunk, in which to look for the cause of an error.
    start: Option<Bytes>,
    /// For YAML.
    lines: Option<Lines>,
    /// It is reported once all that came before it has been read.
    failure: Option<Error>,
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
            Known::Json => State::Json(Window::default(), LineEnds::default()),
            Known::Protobuf => State::Protobuf,
            Known::Yaml => State::Pieces(Pieces::yaml(limits)),
            Known::Cbor => State::Pieces(Pieces::new(cbor::PieceReader::new(limits))),
        };
        Ok(FileReader {
            codec: self.clone().with_limits(limits),
            source,
            format,
            state,
            documents: 0,
            objects: 0,
            json_error: None,
        })
    }
}

impl<I: Iterator<Item = io::Result<Bytes>>> FileReader<I> {
    /// The format of the file.
    pub fn format(&self) -> Format {
        self.format
    }

    fn cause_of(&mut self, error: Error) -> Error {
        let error = match self.json_error.take() {
            Some(json_error) if error.kind() != ErrorKind::Source => json_error,
            _ => error,
        };
        self.source.cause_of(error)
    }

    fn read(&mut self) -> Result<Option<Document>> {
        let Codec { limits, schema, .. } = &self.codec;
        let document = match &mut self.state {
            State::Json(window, line_ends) => {
                let next_chunk = || {
                    let chunk = self.source.next()?;
                    if let Some(chunk) = &chunk {
                        line_ends.push(chunk.clone());
                    }
                    Ok(chunk)
                };
                let mut file = JsonFile { window, next_chunk, limits };
                match file.next(self.documents)? {
                    Next::Document(document) => Some(document),
                    Next::End => None,
                    Next::Yaml(json_error) => {
                        let rest = std::mem::take(window).into_chunks();
                        // Blank lines in place of the JSON keep the numbers of the others.
                        let passed = line_ends.count()
                            - rest.iter().map(|chunk| count_line_ends(chunk)).sum::<usize>();
                        let mut pieces = Pieces::yaml(*limits);
                        [vec![b'\n'; passed].into()]
                            .into_iter()
                            .chain(rest)
                            .for_each(|chunk| pieces.push(chunk));
                        self.state = State::Pieces(pieces);
                        self.json_error = json_error;
                        return self.read();
                    }
                }
            }
            State::Protobuf => {
                self.state = State::Ended;
                let body = self.source.take(usize::MAX)?;
                // etcdctl ends a value with a newline.
                let without_newline =
                    || protobuf::document(&body.slice_ref(body.strip_suffix(b"\n")?), schema, limits).ok();
                Some(
                    protobuf::document(&body, schema, limits)
                        .or_else(|error| without_newline().ok_or(error))?,
                )
            }
            State::Pieces(pieces) => pieces.next_document(&mut self.source, self.documents, limits)?,
            State::Ended => None,
        };
        self.documents += 1;
        self.json_error = None;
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
        Self { reader: Box::new(reader), start: None, lines: None, failure: None, has_ended: false }
    }

    fn yaml(limits: Limits) -> Self {
        Self { lines: Some(Lines::new()), ..Self::new(yaml::PieceReader::new(limits)) }
    }

    fn push(&mut self, chunk: Bytes) {
        let Some(lines) = &mut self.lines else { return self.reader.push(chunk) };
        if self.start.as_ref().is_none_or(Bytes::is_empty) {
            self.start = Some(chunk.clone());
        }
        if self.failure.is_none() {
            self.failure = lines.push(chunk, |part| self.reader.push(part)).err();
        }
    }

    /// A YAML document that is `null`, or in CBOR the newline with which etcdctl ends a value.
    fn is_blank(&self, gathered: &Gathered, index: usize) -> bool {
        if self.lines.is_some() { gathered.is(b"null") } else { index > 0 && gathered.is(b"10") }
    }

    fn next_document(
        &mut self,
        source: &mut Source<impl Iterator<Item = io::Result<Bytes>>>,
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
                if let Some(gathered) = gatherer.add(piece).filter(|gathered| !self.is_blank(gathered, index))
                {
                    return gathered
                        .into_document(limits)
                        .map(Some)
                        .map_err(|error| error.in_document(index));
                }
                limits.check_gzip_items(gatherer.count())?;
            } else if self.has_ended {
                return self.failure.take().map_or(Ok(None), Err);
            } else if self.failure.is_none()
                && let Some(chunk) = source.next()?
            {
                self.push(chunk);
            } else {
                self.lines.iter().for_each(|lines| self.reader.push(lines.end()));
                self.reader.end();
                self.has_ended = true;
            }
        }
    }
}

impl<I: Iterator<Item = io::Result<Bytes>>> Iterator for FileReader<I> {
    type Item = Result<Document>;

    fn next(&mut self) -> Option<Self::Item> {
        let document = self.read().map_err(|error| self.cause_of(error)).transpose();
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
