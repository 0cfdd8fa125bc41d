//! YAML documents to compact JSON, as sigs.k8s.io/yaml's `YAMLToJSON` converts them.

use std::collections::HashMap;

use granit_parser::{Event, Marker, Parser, ScalarStyle, ScanError};

use super::mask::{mask, unmask};
use super::scalar::Scalar;
use crate::error::{Error, Result};
use crate::format::json::reorder::{Draft, Part};
use crate::limits::Limits;

/// A list puts a map and an array around its items.
const LIST_LEVELS: usize = 2;
/// Upstream stops at as many. Each path can be nearly as long as the input.
const DUPLICATES_MAX: usize = 100;
/// Beyond one object's worth, aliases may add this multiple of the input over all documents.
const STREAM_EXPANSION: usize = 16;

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
    let max_depth = limits.nesting().saturating_add(LIST_LEVELS);
    let options = granit_parser::options! {
        emit_comments: false,
        flow_nesting_limit: max_depth,
        block_nesting_limit: max_depth,
        // As libyaml, from which go-yaml was translated.
        bom_inside_document_as_content: true,
        block_scalar_eof_without_line_feed: true,
        block_scalar_indent_at_least_one: true,
    };
    let masked = mask(text);
    let mut reader = Reader {
        is_masked: masked.is_some(),
        limits,
        max_depth,
        stream_budget: limits.object_size().saturating_add(text.len().saturating_mul(STREAM_EXPANSION)),
        duplicates,
        document: Document::default(),
        finished: Vec::new(),
    };
    for event in Parser::new_from_str_with_options(masked.as_deref().unwrap_or(text), options) {
        let (event, span) = event.map_err(|error| syntax_error(&error, limits))?;
        reader.event(event).map_err(|error| at(error, &span.start))?;
    }
    Ok(reader.finished)
}

fn syntax_error(error: &ScanError, limits: &Limits) -> Error {
    let cause = match error.kind() {
        granit_parser::ErrorKind::RecursionLimitExceeded => limits.too_deep(),
        // The message may quote a character of the input.
        _ => Error::syntax(format!("invalid YAML: {}", error.info().replace(char::is_control, "\u{fffd}"))),
    };
    at(cause, error.marker())
}

fn at(error: Error, marker: &Marker) -> Error {
    error.at_line(marker.line(), marker.col() + 1)
}

struct Reader<'a> {
    is_masked: bool,
    limits: &'a Limits,
    max_depth: usize,
    /// What aliases may still add, so that many small documents cannot each claim the object limit.
    stream_budget: usize,
    duplicates: &'a mut Vec<String>,
    document: Document<'a>,
    finished: Vec<Vec<u8>>,
}

#[derive(Default)]
struct Document<'a> {
    draft: Draft,
    open: Vec<Open>,
    anchors: HashMap<usize, Anchored<'a>>,
    /// The bytes that aliases have added.
    aliased: usize,
    /// The bytes that merges have moved. Nested merges move the same members again at each level.
    merged: usize,
}

struct Open {
    /// 0 for none.
    anchor: usize,
    expects: Expects,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Expects {
    Element,
    Key,
    Value,
    /// The value of `<<`.
    Merge,
}

#[derive(Clone)]
enum Anchored<'a> {
    Scalar(Scalar<'a>),
    Collection(Part),
}

impl<'a> Reader<'a> {
    fn event(&mut self, event: Event<'a>) -> Result<()> {
        match event {
            Event::DocumentEnd { .. } => self.document = Document::default(),
            Event::Scalar { mut value, style, anchor_id, tag, .. } => {
                if self.expects().is_none() && matches!(style, ScalarStyle::Plain { implicit: true, .. }) {
                    return Ok(());
                }
                if self.is_masked {
                    value = unmask(value, matches!(style, ScalarStyle::DoubleQuoted { .. }));
                }
                let scalar = Scalar::new(value, style, tag.as_deref())?;
                self.scalar(&scalar)?;
                if anchor_id != 0 {
                    self.document.anchors.insert(anchor_id, Anchored::Scalar(scalar));
                }
            }
            Event::Alias { anchor_id, .. } => self.alias(anchor_id)?,
            Event::SequenceStart { anchor_id, .. } => self.open(anchor_id, Expects::Element)?,
            Event::MappingStart { anchor_id, .. } => self.open(anchor_id, Expects::Key)?,
            Event::SequenceEnd { .. } | Event::MappingEnd { .. } => self.close()?,
            _ => {}
        }
        Ok(())
    }

    fn expects(&self) -> Option<Expects> {
        self.document.open.last().map(|open| open.expects)
    }

    fn expect(&mut self, next: Expects) {
        if let Some(open) = self.document.open.last_mut() {
            open.expects = next;
        }
    }

    /// Adds a key or a value, and returns its size.
    fn scalar(&mut self, scalar: &Scalar<'_>) -> Result<usize> {
        if self.expects() != Some(Expects::Key) {
            let part = scalar.to_value(&mut self.document.draft)?;
            self.add(part)?;
            return Ok(part.size());
        }
        let key = scalar.to_key()?;
        if matches!(scalar, Scalar::Merge) {
            self.expect(Expects::Merge);
        } else {
            self.document.draft.key(&key, 0);
            self.expect(Expects::Value);
        }
        Ok(key.len())
    }

    fn alias(&mut self, anchor: usize) -> Result<()> {
        let size = match self.document.anchors.get(&anchor).cloned() {
            // The parser refuses unknown anchors, so this one is still open.
            None => return Err(Error::invalid("an alias refers to a value that contains it")),
            Some(Anchored::Scalar(Scalar::Merge)) => self.scalar(&Scalar::String("<<".into()))?,
            Some(Anchored::Scalar(scalar)) => self.scalar(&scalar)?,
            Some(Anchored::Collection(part)) => {
                let is_merge = self.expects() == Some(Expects::Merge);
                if is_merge && !part.is_map() {
                    return Err(not_mergeable());
                }
                self.check_collection(part.depth() - usize::from(is_merge))?;
                self.add(part)?;
                part.size()
            }
        };
        self.document.aliased = self.document.aliased.saturating_add(size);
        self.limits.check_object_size(self.document.aliased)?;
        self.stream_budget =
            self.stream_budget.checked_sub(size).ok_or_else(|| self.limits.object_too_large())?;
        Ok(())
    }

    /// Whether a collection of so many levels may come next.
    fn check_collection(&self, levels: usize) -> Result<()> {
        if self.expects() == Some(Expects::Key) {
            Err(Error::invalid("a key cannot be a map or a sequence"))
        } else if self.document.open.len() + levels > self.max_depth {
            Err(self.limits.too_deep())
        } else {
            Ok(())
        }
    }

    fn open(&mut self, anchor: usize, expects: Expects) -> Result<()> {
        self.check_collection(1)?;
        let Document { draft, open, .. } = &mut self.document;
        if expects == Expects::Key {
            draft.open_map()
        } else {
            draft.open_array()
        }
        open.push(Open { anchor, expects });
        Ok(())
    }

    fn close(&mut self) -> Result<()> {
        let Document { draft, open, anchors, .. } = &mut self.document;
        let mut repeated = Vec::new();
        let (Some(part), Some(closed)) = (draft.close(|name, _| repeated.push(name.to_owned())), open.pop())
        else {
            return Ok(());
        };
        for name in repeated.into_iter().take(DUPLICATES_MAX.saturating_sub(self.duplicates.len())) {
            let path = draft.path();
            self.duplicates.push(if path.is_empty() { name } else { format!("{path}.{name}") });
        }
        if closed.anchor != 0 {
            anchors.insert(closed.anchor, Anchored::Collection(part));
        }
        self.add(part)
    }

    fn add(&mut self, part: Part) -> Result<()> {
        match self.expects() {
            None => {
                let mut json = Vec::new();
                self.document.draft.write(part, &mut json);
                self.finished.push(json);
            }
            Some(Expects::Element) => self.document.draft.add(part),
            Some(Expects::Key | Expects::Value) => {
                self.document.draft.add(part);
                self.expect(Expects::Key);
            }
            Some(Expects::Merge) => {
                self.merge(part)?;
                self.expect(Expects::Key);
            }
        }
        Ok(())
    }

    /// As in go-yaml v2, merged members also replace those that stand before the `<<`.
    fn merge(&mut self, source: Part) -> Result<()> {
        let Document { draft, merged, .. } = &mut self.document;
        *merged = merged.saturating_add(source.size());
        self.limits.check_object_size(*merged)?;
        // The first map of a sequence wins, so it goes in last.
        for map in draft.elements(source).unwrap_or_else(|| vec![source]).into_iter().rev() {
            if !map.is_map() {
                return Err(not_mergeable());
            }
            draft.merge(map);
        }
        Ok(())
    }
}

fn not_mergeable() -> Error {
    Error::invalid("`<<` needs a map or a sequence of maps")
}
