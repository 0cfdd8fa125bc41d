//! Objects and lists: one result for each document of the input, written as the documents are read.

use anyhow::{Context, Error, Result, bail, ensure};
use kubecodec::encode::first_that_encodes;
use kubecodec::{Chunks, Codec, Document, Encoder, ErrorKind, Format, Shape};

use super::wanted::{Subject, Wanted};
use crate::input::Input;
use crate::output::Output;

/// Of several results, so much is held back: a file of the usual size is converted whole or not at all.
const HELD_BACK: usize = 8 << 20;

pub fn convert(codec: &Codec, wanted: &Wanted, input: &Input, output: &mut Output) -> Result<()> {
    let (format, documents) = input.stream(codec)?;
    let mut documents = documents.peekable();
    let mut encoders = Encoders { codec, wanted, format, subject: None, choices: Vec::new() };
    let (mut count, mut first_format, mut separator) = (0, None, "");
    let mut held = Some(Vec::new());
    while let Some(document) = documents.next().transpose()? {
        if let Some(Err(error)) = documents.next_if(Result::is_err) {
            return Err(error);
        }
        count += 1;
        let is_last = documents.peek().is_none();
        let place = || match (count, is_last) {
            (1, true) => input.to_string(),
            _ => format!("{input}: document {count}"),
        };
        let (encoder, chunks) = encoders.encode(&document).with_context(place)?;
        let asked = encoder.representation();
        if first_format.is_none() {
            output.check_format(asked.format())?;
        }
        let first_format = *first_format.get_or_insert(asked.format());
        check_same(first_format, asked.format()).with_context(|| input.to_string())?;
        if first_format == Format::Protobuf && !is_last {
            continue;
        }
        ensure!(
            first_format != Format::Protobuf || count == 1,
            "{input}: there are {count} documents, and a protobuf body holds only one: convert them one at a time"
        );

        let mut write = |bytes: &[u8]| match &mut held {
            Some(held) if !is_last && held.len() < HELD_BACK => {
                held.extend_from_slice(bytes);
                Ok(())
            }
            _ => output.write(&held.take().unwrap_or_default()).and_then(|()| output.write(bytes)),
        };
        write(separator.as_bytes())?;
        for chunk in chunks {
            write(&chunk.map_err(advise).with_context(place)?)?;
        }
        separator = match asked.format() {
            Format::Yaml => "---\n",
            _ if asked.is_pretty() => "\n",
            _ => "",
        };
        if is_last {
            // The process is about to end, which frees a large list faster than dropping each item does.
            std::mem::forget(document);
        }
    }
    Ok(())
}

/// The user's choices for the latest type of document, since types come in runs.
struct Encoders<'a> {
    codec: &'a Codec,
    wanted: &'a Wanted,
    format: Format,
    subject: Option<(Shape, Option<String>, Option<String>)>,
    choices: Vec<Encoder>,
}

impl Encoders<'_> {
    /// The first choice that the document has a form for.
    fn encode(&mut self, document: &Document) -> Result<(&Encoder, Chunks)> {
        let (shape, api_version, kind) = match document {
            Document::Object(object) => (Shape::Object, object.api_version(), object.kind()),
            Document::List(list) => (Shape::List, list.api_version(), list.kind()),
            _ => bail!("expected an object or a list"),
        };
        let subject = Some((shape, api_version.map(str::to_owned), kind.map(str::to_owned)));
        if subject != self.subject {
            let described = Subject { format: self.format, shape, api_version, kind };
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
