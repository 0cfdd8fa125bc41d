//! The documents of a JSON file that arrives in chunks.

use bytes::Bytes;

use super::json::{self, Parts};
use crate::error::{Error, ErrorKind, Result};
use crate::format::json::{Indexed, ListEvent, ListScanner, skip_space};
use crate::format::window::Window;
use crate::limits::Limits;
use crate::object::{Document, List, Object, TypeMeta};

/// The rest of the input, through a window that pulls chunks as it needs them.
pub(super) struct JsonFile<'a, F> {
    pub window: &'a mut Window,
    pub next_chunk: F,
    pub limits: &'a Limits,
}

pub(super) enum Next {
    Document(Document),
    End,
    /// What is left in the window is to be read as YAML, perhaps because of this error.
    Yaml(Option<Error>),
}

impl<F: FnMut() -> Result<Option<Bytes>>> JsonFile<'_, F> {
    /// `index` is the number of documents so far.
    pub(super) fn next(&mut self, index: usize) -> Result<Next> {
        match self.peek()? {
            None => Ok(Next::End),
            // A separator or a comment.
            Some(b'-' | b'#' | b'.') if index > 0 => Ok(Next::Yaml(None)),
            Some(b'[') => Ok(Next::Document(Document::List(self.array()?))),
            Some(b'{') if index < 2 => self.object_or_yaml(),
            Some(_) => self.object().map(Next::Document),
        }
    }

    /// kubectl's `YAMLOrJSONDecoder` is sure of JSON only after two documents. So it takes a trailing comma.
    fn object_or_yaml(&mut self) -> Result<Next> {
        let start = self.window.offset();
        match self.object() {
            Ok(document) => Ok(Next::Document(document)),
            // The start of a long list is gone by now.
            Err(error) if error.kind() == ErrorKind::Syntax && self.window.offset() == start => {
                Ok(Next::Yaml(Some(error)))
            }
            Err(error) => Err(error),
        }
    }

    fn object(&mut self) -> Result<Document> {
        self.item_by_item()?.map_or_else(|| self.whole(json::document), Ok)
    }

    /// The next byte that is no space.
    fn peek(&mut self) -> Result<Option<u8>> {
        loop {
            self.window.advance(skip_space(self.window.bytes(), 0));
            match self.window.bytes().first().copied() {
                Some(b' ' | b'\t' | b'\r' | b'\n') => {}
                None if self.grow()? => {}
                next => return Ok(next),
            }
        }
    }

    /// The items alone, as support bundles have them.
    fn array(&mut self) -> Result<List> {
        let mut items = Vec::new();
        self.window.advance(1);
        while self.peek()? != Some(b']') {
            match (items.is_empty(), self.peek()?) {
                (true, _) => {}
                (_, Some(b',')) => self.window.advance(1),
                (_, Some(_)) => {
                    return Err(Error::syntax("invalid JSON: expected , or ]").at_byte(self.window.offset()));
                }
                (_, None) => {
                    return Err(Error::truncated("the JSON ends early").at_byte(self.window.offset()));
                }
            }
            let item =
                self.whole(Indexed::read).and_then(|json| Object::from_indexed(json, &TypeMeta::default()));
            items.push(item.map_err(|error| error.in_element(items.len()))?);
            self.limits.check_gzip_items(items.len())?;
        }
        self.window.advance(1);
        let empty = json::list(&r#"{"apiVersion":"v1","items":[],"kind":"List"}"#.into(), self.limits)?;
        Ok(List { entries: items.into(), ..empty })
    }

    /// Reads the usual objects and lists, and lets go of a long list's text as it goes.
    /// For anything else, gives `None` and leaves the window where it was.
    fn item_by_item(&mut self) -> Result<Option<Document>> {
        let mut scanner = ListScanner::new("items", *self.limits);
        let mut items = Vec::<Indexed>::new();
        let (start, first) = (self.window.offset(), self.window.bytes().clone());
        // The text is kept for as long as this could be one object.
        let mut passed = Some(Vec::new());
        let mut size = 0;
        let outcome = loop {
            let offset = self.window.offset();
            let mut at = 0;
            let step = scanner.next(self.window.bytes(), &mut at);
            if let Some(passed) = &mut passed {
                passed.push(self.window.bytes().slice(..at));
            }
            self.window.advance(at);
            // A step that ends in a bridge moves the window on by itself.
            let has_moved = at > 0;
            match step {
                Ok(ListEvent::Opened) => {}
                Ok(ListEvent::Item(item)) => size += items.push_mut(item).bytes.len(),
                Ok(ListEvent::Closed) => break Parts::scanned(&scanner, items),
                Err(error) if error.kind() == ErrorKind::Truncated && (has_moved || self.grow()?) => {}
                Err(error) => break Err(error.shifted(offset)),
            }
            self.limits.check_gzip_items(items.len())?;
            passed.take_if(|_| size > self.limits.object_size());
        };
        let refusal = match outcome {
            Ok(parts) if parts.is_list_of_items() => return Ok(Some(Document::List(parts.into_list()?))),
            Ok(parts) => match parts.into_plain_object(self.limits) {
                Some(object) => return Ok(Some(Document::Object(object))),
                None => self.limits.object_too_large().at_byte(start),
            },
            Err(error) => error,
        };
        self.window.put_back(first, passed.ok_or(refusal)?);
        Ok(None)
    }

    /// Reads a value in one piece: an item, a Table, an object that has `items`, or the exact error.
    fn whole<T>(&mut self, read: impl Fn(&Bytes, usize, &Limits) -> Result<(T, usize)>) -> Result<T> {
        loop {
            match read(self.window.bytes(), 0, self.limits) {
                Ok((document, end)) => {
                    self.window.advance(end);
                    return Ok(document);
                }
                // Of a document that is cut short, only an error of syntax is final.
                Err(error) if error.kind() != ErrorKind::Syntax && self.grow()? => {}
                Err(error) => return Err(error.shifted(self.window.offset())),
            }
        }
    }

    /// False at the end of the input.
    fn grow(&mut self) -> Result<bool, Error> {
        while !self.window.is_last() {
            if self.window.grow(usize::MAX) {
                return Ok(true);
            }
            match (self.next_chunk)()? {
                Some(chunk) => self.window.push(chunk),
                None => self.window.end(),
            }
        }
        Ok(false)
    }
}
