//! Collects a value piece by piece, and writes it as compact JSON with sorted keys.

use crate::format::json::compact;

/// Storage for [`Part`]s, and the collections that are still open.
#[derive(Default)]
pub(crate) struct Draft {
    /// The JSON of scalars, and keys.
    text: Vec<u8>,
    /// The children of closed collections.
    closed: Vec<Child>,
    /// The children of open collections, outermost first.
    pending: Vec<Child>,
    open: Vec<Open>,
}

/// A finished value. It can be added any number of times, at no cost until it is written.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Part {
    shape: Shape,
    /// A range of `text` for a scalar, and of `closed` for a collection.
    start: usize,
    end: usize,
    size: usize,
    depth: usize,
}

/// How much a draft held at some moment.
#[derive(Clone, Copy, Default)]
pub(crate) struct Mark {
    text: usize,
    closed: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Shape {
    Scalar,
    Array,
    Map,
}

/// The name is at `start..json` in `text`, and `"name":` follows it up to `end`. Empty in an array.
#[derive(Clone, Copy, Default)]
struct Key {
    start: usize,
    json: usize,
    end: usize,
    /// The place in the input. Merged members have none, and do not count as repeats.
    origin: Option<usize>,
}

#[derive(Clone, Copy)]
struct Child {
    key: Key,
    value: Part,
}

struct Open {
    shape: Shape,
    /// Where its children start in `pending`.
    first: usize,
    /// The key of the value that comes next.
    key: Key,
}

impl Part {
    /// The length of its JSON.
    pub(crate) fn size(self) -> usize {
        self.size
    }

    /// Its levels of collections.
    pub(crate) fn depth(self) -> usize {
        self.depth
    }

    pub(crate) fn is_map(self) -> bool {
        self.shape == Shape::Map
    }
}

impl Draft {
    /// A scalar whose JSON `write` appends.
    pub(crate) fn scalar(&mut self, write: impl FnOnce(&mut Vec<u8>)) -> Part {
        let start = self.text.len();
        write(&mut self.text);
        let end = self.text.len();
        Part { shape: Shape::Scalar, start, end, size: end - start, depth: 0 }
    }

    pub(crate) fn string(&mut self, text: &str) -> Part {
        self.scalar(|out| compact::write_string(out, text.as_bytes()))
    }

    pub(crate) fn literal(&mut self, json: &str) -> Part {
        self.scalar(|out| out.extend_from_slice(json.as_bytes()))
    }

    /// A value that was written earlier. A map's members can be merged, and all else in it is opaque.
    pub(crate) fn restore(&mut self, json: &[u8]) -> Part {
        let opaque = |draft: &mut Self, json: &[u8]| draft.scalar(|out| out.extend_from_slice(json));
        if !json.starts_with(b"{") {
            return opaque(self, json);
        }
        self.open_map();
        for member in compact::Value::new(json).members() {
            self.key(&member.key.text(), 0);
            let value = opaque(self, member.value.bytes());
            self.add(value);
        }
        self.close(|_, _| {}).expect("a map was opened")
    }

    pub(crate) fn mark(&self) -> Mark {
        Mark { text: self.text.len(), closed: self.closed.len() }
    }

    /// Forgets the parts that were made after `mark`, none of which may be used again.
    pub(crate) fn rewind(&mut self, mark: Mark) {
        self.text.truncate(mark.text);
        self.closed.truncate(mark.closed);
    }

    /// Whether `value` is a child of the collection `parent`.
    pub(crate) fn holds(&self, parent: Part, value: Part) -> bool {
        parent.shape != Shape::Scalar
            && self.closed[parent.start..parent.end].iter().any(|child| child.value == value)
    }

    pub(crate) fn open_array(&mut self) {
        self.open.push(Open { shape: Shape::Array, first: self.pending.len(), key: Key::default() });
    }

    pub(crate) fn open_map(&mut self) {
        self.open.push(Open { shape: Shape::Map, first: self.pending.len(), key: Key::default() });
    }

    /// Names the next value of the innermost map. `origin` comes back if the key is a repeat.
    pub(crate) fn key(&mut self, name: &str, origin: usize) {
        let start = self.text.len();
        self.text.extend_from_slice(name.as_bytes());
        compact::write_string(&mut self.text, name.as_bytes());
        self.text.push(b':');
        if let Some(open) = self.open.last_mut() {
            open.key = Key { start, json: start + name.len(), end: self.text.len(), origin: Some(origin) };
        }
    }

    /// Adds a value to the innermost collection.
    pub(crate) fn add(&mut self, value: Part) {
        if let Some(open) = self.open.last_mut() {
            self.pending.push(Child { key: std::mem::take(&mut open.key), value });
        }
    }

    /// Adds the members of `map` to the innermost map.
    pub(crate) fn merge(&mut self, map: Part) {
        let members = self.closed[map.start..map.end].iter();
        self.pending.extend(members.map(|&child| Child { key: Key { origin: None, ..child.key }, ..child }));
    }

    /// The elements of `part`, if it is an array.
    pub(crate) fn elements(&self, part: Part) -> Option<Vec<Part>> {
        (part.shape == Shape::Array)
            .then(|| self.closed[part.start..part.end].iter().map(|c| c.value).collect())
    }

    /// Ends the innermost collection, if there is one. Of equal keys the last wins, and `repeated` hears
    /// the name and the second origin of each such key.
    pub(crate) fn close(&mut self, mut repeated: impl FnMut(&str, usize)) -> Option<Part> {
        let Open { shape, first, .. } = self.open.pop()?;
        let start = self.closed.len();
        if shape == Shape::Map {
            let text = &self.text;
            let name = |child: &Child| &text[child.key.start..child.key.json];
            self.pending[first..].sort_by(|a, b| name(a).cmp(name(b)));
            for equal in self.pending[first..].chunk_by(|a, b| name(a) == name(b)) {
                if let Some(origin) = equal.iter().filter_map(|child| child.key.origin).nth(1) {
                    repeated(&String::from_utf8_lossy(name(&equal[0])), origin);
                }
                self.closed.extend(equal.last());
            }
        } else {
            self.closed.extend_from_slice(&self.pending[first..]);
        }
        let children = &self.closed[start..];
        let punctuation = children.len().max(1) + 1;
        let size =
            children.iter().map(|child| child.key.end - child.key.json + child.value.size).sum::<usize>();
        let depth = children.iter().map(|child| child.value.depth).max().unwrap_or(0) + 1;
        self.pending.truncate(first);
        Some(Part { shape, start, end: self.closed.len(), size: size + punctuation, depth })
    }

    /// The path of the value that comes next, as in `spec.containers[0]`.
    pub(crate) fn path(&self) -> String {
        let ends = self.open.iter().skip(1).map(|inner| inner.first).chain([self.pending.len()]);
        let mut path = String::new();
        for (open, end) in self.open.iter().zip(ends) {
            if open.shape == Shape::Array {
                path.push_str(&format!("[{}]", end - open.first));
            } else if open.key.end > 0 {
                if !path.is_empty() {
                    path.push('.');
                }
                path.push_str(&String::from_utf8_lossy(&self.text[open.key.start..open.key.json]));
            }
        }
        path
    }

    /// Appends the JSON of `part`.
    pub(crate) fn write(&self, part: Part, out: &mut Vec<u8>) {
        out.reserve(part.size);
        let root = [Child { key: Key::default(), value: part }];
        let mut rest = root.iter();
        let mut parents = Vec::new();
        loop {
            if let Some(Child { key, value }) = rest.next() {
                out.extend_from_slice(&self.text[key.json..key.end]);
                if value.shape != Shape::Scalar {
                    let [opening, closing] = if value.is_map() { *b"{}" } else { *b"[]" };
                    out.push(opening);
                    let children = self.closed[value.start..value.end].iter();
                    parents.push((std::mem::replace(&mut rest, children), closing));
                    continue;
                }
                out.extend_from_slice(&self.text[value.start..value.end]);
            } else {
                let Some((siblings, closing)) = parents.pop() else { return };
                out.push(closing);
                rest = siblings;
            }
            if rest.len() > 0 {
                out.push(b',');
            }
        }
    }
}
