//! Skipping values when looking ahead for an element's key.

use crate::format::json::compact::{Containers, Cursor, Kind};

/// Each list within a list looks ahead over the same bytes again. Below this depth a table is used
/// instead, so that the time stays linear.
const MAX_RESCANS: usize = 32;

pub(super) struct Ends<'a> {
    json: &'a [u8],
    table: Option<Containers>,
}

impl<'a> Ends<'a> {
    pub(super) fn new(json: &'a [u8]) -> Self {
        Self { json, table: None }
    }

    /// Moves past the value at the cursor, which lies `depth` containers deep.
    pub(super) fn skip(&mut self, cursor: &mut Cursor<'_>, depth: usize) {
        if depth < MAX_RESCANS || !matches!(cursor.peek(), Kind::Object | Kind::Array) {
            cursor.value();
            return;
        }
        cursor.seek(self.table.get_or_insert_with(|| Containers::of(self.json)).end(cursor.position()));
    }
}
