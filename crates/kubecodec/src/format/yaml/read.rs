//! YAML documents to compact JSON, as sigs.k8s.io/yaml's `YAMLToJSON` converts them.

use granit_parser::{Marker, Options, Parser, ScanError};

use super::build::{Builder, max_depth};
use super::fast;
use super::mask::mask;
use crate::error::{Error, Result};
use crate::format::pieces::Piece;
use crate::limits::Limits;

pub(crate) fn as_text(bytes: &[u8]) -> Result<&str> {
    simdutf8::compat::from_utf8(bytes)
        .map_err(|error| Error::syntax("invalid UTF-8 in YAML").at_byte(error.valid_up_to()))
}

/// The JSON of each document that is not blank, with sorted keys. Of repeated keys the last wins.
pub(crate) fn read(text: &str, limits: &Limits) -> Result<Vec<Vec<u8>>> {
    read_reporting(text, limits, &mut Vec::new())
}

/// The same as [`read`], and adds the paths of repeated keys to `duplicates`, up to 100 in all.
///
/// The paths hold the input's own text, unescaped. A key that overrides a merged one is no repeat.
pub(crate) fn read_reporting(
    text: &str,
    limits: &Limits,
    duplicates: &mut Vec<String>,
) -> Result<Vec<Vec<u8>>> {
    fast::read_whole(text.as_bytes(), limits).map_or_else(|| read_any(text, limits, duplicates), Ok)
}

/// The general reader, for what the fast one declines.
pub(super) fn read_any(text: &str, limits: &Limits, duplicates: &mut Vec<String>) -> Result<Vec<Vec<u8>>> {
    let masked = mask(text);
    let mut builder = Builder::whole(*limits);
    let mut documents = Vec::new();
    builder.add_input(text.len());
    builder.duplicates = std::mem::take(duplicates);
    for event in Parser::new_from_str_with_options(masked.as_deref().unwrap_or(text), options(limits)) {
        let (event, span) = event.map_err(|error| syntax_error(&error, limits))?;
        let piece = builder.event(event).map_err(|error| at(error, &span.start))?;
        if let Some(Piece::Document { outline, .. }) = piece {
            documents.push(outline);
        }
    }
    *duplicates = builder.duplicates;
    Ok(documents)
}

pub(super) fn options(limits: &Limits) -> Options {
    granit_parser::options! {
        emit_comments: false,
        flow_nesting_limit: max_depth(limits),
        block_nesting_limit: max_depth(limits),
        // As libyaml, from which go-yaml was translated.
        bom_inside_document_as_content: true,
        block_scalar_eof_without_line_feed: true,
        block_scalar_indent_at_least_one: true,
    }
}

pub(super) fn syntax_error(error: &ScanError, limits: &Limits) -> Error {
    let cause = match error.kind() {
        granit_parser::ErrorKind::RecursionLimitExceeded => limits.too_deep(),
        // The message may quote a character of the input.
        _ => Error::syntax(format!("invalid YAML: {}", error.info().replace(char::is_control, "\u{fffd}"))),
    };
    at(cause, error.marker())
}

pub(super) fn at(error: Error, marker: &Marker) -> Error {
    error.at_line(marker.line(), marker.col() + 1)
}
