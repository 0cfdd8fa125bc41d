//! Objects and lists: one result for each document of the input.

use anyhow::{Context, Error, Result, bail, ensure};
use kubecodec::encode::first_that_encodes;
use kubecodec::{Chunks, Codec, Document, ErrorKind, Format, Representation, Shape};

use super::wanted::{Subject, Wanted};
use crate::input::Input;
use crate::output::Output;

pub fn convert(codec: &Codec, wanted: &Wanted, input: &Input, output: &mut Output) -> Result<()> {
    let (format, documents) = input.documents(codec)?;
    let place = |index: usize| match documents.len() {
        1 => input.to_string(),
        _ => format!("{input}: document {}", index + 1),
    };
    // Nothing is written until every document has a form. The items of text lists are encoded later.
    let mut results = Vec::with_capacity(documents.len());
    for (index, document) in documents.iter().enumerate() {
        results.push(encode(codec, wanted, format, document).with_context(|| place(index))?);
    }
    check_separable(&results).with_context(|| input.to_string())?;
    output.check_format(results[0].0.format())?;

    let mut separator = "";
    for (index, (asked, chunks)) in results.into_iter().enumerate() {
        output.write(separator.as_bytes())?;
        for chunk in chunks {
            output.write(&chunk.map_err(advise).with_context(|| place(index))?)?;
        }
        separator = match asked.format() {
            Format::Yaml => "---\n",
            _ if asked.is_pretty() => "\n",
            _ => "",
        };
    }
    // The process is about to end, which frees a large list faster than dropping each item does.
    std::mem::forget(documents);
    Ok(())
}

/// The first of the user's choices that the document has a form for.
fn encode(
    codec: &Codec,
    wanted: &Wanted,
    format: Format,
    document: &Document,
) -> Result<(Representation, Chunks)> {
    let (shape, api_version, kind) = match document {
        Document::Object(object) => (Shape::Object, object.api_version(), object.kind()),
        Document::List(list) => (Shape::List, list.api_version(), list.kind()),
        _ => bail!("expected an object or a list"),
    };
    let choices = wanted.choices(&Subject { format, shape, api_version, kind }, codec.schema())?;
    let encoded =
        first_that_encodes(&choices, |asked| match codec.encoder(asked.clone()).document(document) {
            Err(error) if error.kind() == ErrorKind::Unsupported => Err(error),
            // Any other failure is for the user to mend, and ends the search.
            other => Ok(other.map(|chunks| (asked.clone(), chunks)).map_err(advise)),
        });
    encoded.or_else(|refusal| bail!("406 Not Acceptable: {refusal}"))?
}

/// Whether a reader could tell where one result ends and the next begins.
fn check_separable(results: &[(Representation, Chunks)]) -> Result<()> {
    let [(first, _), rest @ ..] = results else { return Ok(()) };
    let first = first.format();
    if let Some((other, _)) = rest.iter().find(|(asked, _)| asked.format() != first) {
        let (first, other) = (first.media_type(), other.format().media_type());
        bail!("some documents would be {first} and some {other}: ask for a format that they all have");
    }
    ensure!(
        rest.is_empty() || first != Format::Protobuf,
        "there are {} documents, and a protobuf body holds only one: convert them one at a time",
        results.len()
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
