//! Compact JSON to block-style YAML, in the layout of go-yaml's emitter.

use super::number::write_number;
use super::order::Natural;
use super::string::{Position, count_characters, write_indent, write_key, write_value};
use super::style::{Style, is_line_break, style, word_style};
use crate::error::{Error, Result};
use crate::format::json::reorder::{Kind, Node, Span, Tape};
use crate::format::output::OutputLimit;
use crate::limits::Limits;

/// A longer key is written as `? key`.
const SIMPLE_KEY_MAX: usize = 128;

/// Appends `json` as a whole document.
pub(crate) fn write_document(json: &[u8], limits: &Limits, out: &mut Vec<u8>) -> Result<()> {
    Writer::new(&Tape::parse::<Natural>(json, limits)?, limits, out).write(Lead::Nothing)
}

/// Appends `json` as one element of a sequence that is the value of a top-level key.
pub(crate) fn write_item(json: &[u8], limits: &Limits, out: &mut Vec<u8>) -> Result<()> {
    let tape = Tape::parse::<Natural>(json, limits)?;
    let mut writer = Writer::new(&tape, limits, out);
    writer.out.extend_from_slice(b"- ");
    writer.write(Lead::Indicator)
}

/// The document `json` before and after the elements of its member `key`, of which there must be
/// at least one. The member's value in `json` is ignored.
pub(crate) fn write_around(json: &[u8], key: &str, limits: &Limits) -> Result<(Vec<u8>, Vec<u8>)> {
    let mut tape = Tape::parse::<Natural>(json, limits)?;
    tape.open_gap(key)?;
    let mut head = Vec::new();
    let mut writer = Writer::new(&tape, limits, &mut head);
    writer.write(Lead::Nothing)?;
    let gap = writer.gap;
    let tail = head.split_off(gap);
    Ok((head, tail))
}

/// What the line holds before a value.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Lead {
    Nothing,
    /// `key: `, after which a collection starts a new line.
    Key,
    /// `- `, or `: ` under a `? key`, after which a collection goes on in the same line.
    Indicator,
}

/// An open collection.
#[derive(Clone, Copy)]
struct Level<'a> {
    next: Option<&'a Node>,
    indent: usize,
    is_map: bool,
}

struct Writer<'a> {
    tape: &'a Tape,
    out: &'a mut Vec<u8>,
    limit: OutputLimit,
    line_start: usize,
    gap: usize,
}

impl<'a> Writer<'a> {
    fn new(tape: &'a Tape, limits: &Limits, out: &'a mut Vec<u8>) -> Self {
        Self { tape, limit: OutputLimit::after(out, limits), line_start: out.len(), out, gap: 0 }
    }

    fn write(&mut self, mut lead: Lead) -> Result<()> {
        let mut node = self.tape.root();
        let mut level = Level { next: None, indent: 0, is_map: false };
        let mut parents = Vec::with_capacity(16);
        loop {
            node = if let Some(first) = self.value(node, level.indent)? {
                let is_map = node.kind == Kind::Map;
                let indent = match lead {
                    Lead::Nothing => 0,
                    Lead::Key if !is_map => level.indent,
                    _ => level.indent + 2,
                };
                if lead == Lead::Key {
                    self.break_after_key();
                    self.start_line(indent);
                }
                if level.next.is_some() {
                    parents.push(level);
                }
                level = Level { next: None, indent, is_map };
                first
            } else {
                if level.next.is_none() {
                    level = parents.pop().unwrap_or(level);
                }
                let Some(next) = level.next else { return Ok(()) };
                self.start_line(level.indent);
                next
            };
            self.limit.check(self.out)?;
            level.next = self.tape.next(node);
            lead = if level.is_map {
                self.key(node, level.indent)?
            } else {
                self.out.extend_from_slice(b"- ");
                Lead::Indicator
            };
        }
    }

    /// Writes a value and ends its line, unless it has children: then the first is returned.
    #[inline(always)]
    fn value(&mut self, node: &Node, indent: usize) -> Result<Option<&'a Node>> {
        let tape = self.tape;
        match node.kind {
            Kind::Array | Kind::Map if node.value.len() > 0 => return Ok(tape.first(node)),
            Kind::Array => self.out.extend_from_slice(b"[]"),
            Kind::Map => self.out.extend_from_slice(b"{}"),
            Kind::Literal => tape.copy(node.value, self.out),
            Kind::Number => write_number(tape.bytes(node.value), self.out),
            Kind::Word if self.word(node.value) => {}
            Kind::Word | Kind::Text => {
                self.text(utf8(tape.bytes(node.value))?, indent)?;
                return Ok(None);
            }
            Kind::Gap => {
                self.break_after_key();
                self.gap = self.out.len();
                return Ok(None);
            }
        }
        self.out.push(b'\n');
        Ok(None)
    }

    #[inline(always)]
    fn key(&mut self, node: &Node, indent: usize) -> Result<Lead> {
        let is_usual =
            node.key_is_word && node.key.len() <= SIMPLE_KEY_MAX && self.tape.bytes(node.key) != b"<<";
        let lead =
            if is_usual && self.word(node.key) { Lead::Key } else { self.unusual_key(node.key, indent)? };
        self.out.extend_from_slice(b": ");
        Ok(lead)
    }

    #[inline(never)]
    fn unusual_key(&mut self, key: Span, indent: usize) -> Result<Lead> {
        let key = utf8(self.tape.bytes(key))?;
        if key.len() > SIMPLE_KEY_MAX || key.contains(is_line_break) {
            self.out.extend_from_slice(b"? ");
            self.text(key, indent)?;
            self.start_line(indent);
            return Ok(Lead::Indicator);
        }
        // go-yaml leaves `<<` bare, and it then reads back as a merge.
        write_key(key, if key == "<<" { Style::DoubleQuoted } else { style(key) }, &self.limit, self.out)?;
        Ok(Lead::Key)
    }

    /// Writes a word, which cannot be folded, unless it might need escapes.
    #[inline(always)]
    fn word(&mut self, word: Span) -> bool {
        match word_style(self.tape.bytes(word)) {
            Style::Plain => self.tape.copy(word, self.out),
            Style::DoubleQuoted => {
                self.out.push(b'"');
                self.tape.copy(word, self.out);
                self.out.push(b'"');
            }
            Style::SingleQuoted | Style::Literal => return false,
        }
        true
    }

    #[inline(never)]
    fn text(&mut self, text: &str, indent: usize) -> Result<()> {
        let position =
            Position { column: count_characters(&self.out[self.line_start..]), indent: indent + 2 };
        write_value(text, style(text), position, &self.limit, self.out)
    }

    /// Turns the space of `key: ` into a line break.
    #[inline(always)]
    fn break_after_key(&mut self) {
        if let Some(space) = self.out.last_mut() {
            *space = b'\n';
        }
    }

    #[inline(always)]
    fn start_line(&mut self, indent: usize) {
        self.line_start = self.out.len();
        write_indent(indent, self.out);
    }
}

fn utf8(bytes: &[u8]) -> Result<&str> {
    str::from_utf8(bytes).map_err(|_| Error::syntax("invalid UTF-8"))
}
