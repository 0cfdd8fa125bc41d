//! Objects and lists: one result for each document of the input, written as the documents are read.

use std::mem::ManuallyDrop;

use anyhow::{Context, Error, Result, bail, ensure};
use kubecodec::encode::{Chunks, first_that_encodes};
use kubecodec::object::Document;
use kubecodec::{Codec, Encoder, ErrorKind, Format, Shape};

use super::wanted::{Subject, Wanted};
use crate::input::Located;
use crate::output::Output;

/// Of several results, so much is held back: a file of the usual size is converted whole or not at all.
const HELD_BACK: usize = 8 << 20;

pub struct Results<'a> {
    encoders: Encoders<'a>,
    output: &'a mut Output,
    /// It waits until it is known whether it is the last.
    latest: Option<Located>,
    count: usize,
    format: Option<Format>,
    separator: &'static str,
    held: Option<Vec<u8>>,
}

impl<'a> Results<'a> {
    pub fn new(codec: &'a Codec, wanted: &'a Wanted, output: &'a mut Output) -> Self {
        let encoders = Encoders { codec, wanted, format: None, subject: None, choices: Vec::new() };
        Self { encoders, output, latest: None, count: 0, format: None, separator: "", held: Some(Vec::new()) }
    }

    pub fn add(&mut self, next: Located) -> Result<()> {
        let Some(located) = self.latest.replace(next) else { return Ok(()) };
        self.write(&located, false)
    }

    pub fn finish(mut self) -> Result<()> {
        let Some(located) = self.latest.take() else { return Ok(()) };
        // The process is about to end, which frees a large list faster than dropping each item does.
        self.write(&ManuallyDrop::new(located), true)
    }

    fn write(&mut self, located: &Located, is_last: bool) -> Result<()> {
        let Self { encoders, output, held, count, .. } = self;
        let place = || located.place.clone();
        *count += 1;
        let (encoder, chunks) = encoders.encode(located).with_context(place)?;
        let asked = encoder.representation();
        if self.format.is_none() {
            output.check_format(asked.format())?;
        }
        check_same(*self.format.get_or_insert(asked.format()), asked.format()).with_context(place)?;
        if asked.format() == Format::Protobuf && !is_last {
            return Ok(());
        }
        ensure!(
            asked.format() != Format::Protobuf || *count == 1,
            "there are {count} documents, and a protobuf body holds only one: convert them one at a time, or add -o yaml"
        );

        let mut write = |bytes: &[u8]| match held {
            Some(held) if !is_last && held.len() < HELD_BACK => {
                held.extend_from_slice(bytes);
                Ok(())
            }
            _ => output.write(&held.take().unwrap_or_default()).and_then(|()| output.write(bytes)),
        };
        write(self.separator.as_bytes())?;
        for chunk in chunks {
            write(&chunk.map_err(advise).with_context(place)?)?;
        }
        self.separator = match asked.format() {
            Format::Yaml => "---\n",
            _ if asked.is_pretty() => "\n",
            _ => "",
        };
        Ok(())
    }
}

/// The user's choices for the latest type of document, since types come in runs.
struct Encoders<'a> {
    codec: &'a Codec,
    wanted: &'a Wanted,
    /// That of the first file.
    format: Option<Format>,
    subject: Option<(Shape, Option<String>, Option<String>)>,
    choices: Vec<Encoder>,
}

impl Encoders<'_> {
    /// The first choice that the document has a form for.
    fn encode(&mut self, Located { document, format, .. }: &Located) -> Result<(&Encoder, Chunks)> {
        let (shape, api_version, kind) = match document {
            Document::Object(object) => (Shape::Object, object.api_version(), object.kind()),
            Document::List(list) => (Shape::List, list.api_version(), list.kind()),
            _ => bail!("expected an object or a list"),
        };
        let subject = Some((shape, api_version.map(str::to_owned), kind.map(str::to_owned)));
        if subject != self.subject {
            let described = Subject { format: *self.format.get_or_insert(*format), shape, api_version, kind };
            let choices = self.wanted.choices(&described, self.codec.schema())?;
            self.choices = choices.into_iter().map(|asked| self.codec.encoder(asked)).collect();
            self.subject = subject;
        }
        let mut encoders = self.choices.iter();
        let encoded = first_that_encodes(self.choices.iter().map(Encoder::representation), |_| {
            let encoder = encoders.next().expect("there is one for each choice");
            match encoder.document(document) {
                Err(error) if error.kind() == ErrorKind::Unsupported => Err(error),
                // Any other failure is for the user to mend, and ends the search.
                other => Ok(other.map(|chunks| (encoder, chunks)).map_err(advise)),
            }
        });
        encoded.or_else(|refusal| bail!("406 Not Acceptable: {refusal}"))?
    }
}

/// A reader could not tell where a result in one format ends and one in another begins.
fn check_same(first: Format, other: Format) -> Result<()> {
    let (first, other) = (first.media_type(), other.media_type());
    ensure!(
        first == other,
        "some documents would be {first} and some {other}: ask for a format that they all have"
    );
    Ok(())
}

/// Names the flag that gets past the error, if there is one.
pub fn advise(error: kubecodec::Error) -> Error {
    match error.kind() {
        ErrorKind::UnknownField => Error::msg(format!("{error} (--drop-unknown-fields leaves it out)")),
        _ => error.into(),
    }
}
