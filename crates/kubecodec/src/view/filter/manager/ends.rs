//! Skipping values when looking ahead for an element's key.

use crate::compact::{Cursor, Kind};

/// Each list within a list looks ahead over the same bytes again. Below this depth a table is used
/// instead, so that the time stays linear.
const MAX_RESCANS: usize = 32;

pub(super) struct Ends<'a> {
    json: &'a [u8],
    /// The start and end of every container, by start. Empty until needed.
    table: Vec<(usize, usize)>,
}

impl<'a> Ends<'a> {
    pub(super) fn new(json: &'a [u8]) -> Self {
        Self { json, table: Vec::new() }
    }

    /// Moves past the value at the cursor, which lies `depth` containers deep.
    pub(super) fn skip(&mut self, cursor: &mut Cursor<'_>, depth: usize) {
        if depth < MAX_RESCANS || !matches!(cursor.peek(), Kind::Object | Kind::Array) {
            cursor.value();
            return;
        }
        if self.table.is_empty() {
            self.fill();
        }
        cursor.seek(self.table[self.table.partition_point(|&(start, _)| start < cursor.position())].1);
    }

    fn fill(&mut self) {
        let (mut cursor, mut open) = (Cursor::new(self.json), Vec::new());
        while let Some(byte) = self.json.get(cursor.position()) {
            let at = cursor.position();
            match byte {
                b'"' => {
                    cursor.string();
                    continue;
                }
                b'{' | b'[' => {
                    open.push(self.table.len());
                    self.table.push((at, at));
                }
                b'}' | b']' => self.table[open.pop().unwrap_or_default()].1 = at + 1,
                _ => {}
            }
            cursor.seek(at + 1);
        }
    }
}
