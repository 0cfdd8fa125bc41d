//! Where every container ends, for readers that would otherwise skip the same deep bytes again and again.

use std::ops::Range;

use super::Cursor;

/// Ordered by start.
pub(crate) struct Containers(Vec<Range<usize>>);

impl Containers {
    pub(crate) fn of(json: &[u8]) -> Self {
        let mut spans = Vec::new();
        let mut open = Vec::new();
        let mut cursor = Cursor::new(json);
        while let Some(byte) = json.get(cursor.position()) {
            let at = cursor.position();
            match byte {
                b'"' => {
                    cursor.string();
                    continue;
                }
                b'{' | b'[' => {
                    open.push(spans.len());
                    spans.push(at..at);
                }
                b'}' | b']' => open.pop().into_iter().for_each(|index| spans[index].end = at + 1),
                _ => {}
            }
            cursor.seek(at + 1);
        }
        Self(spans)
    }

    /// The end of the object or array that starts at `start`.
    pub(crate) fn end(&self, start: usize) -> usize {
        self.0[self.0.partition_point(|span| span.start < start)].end
    }
}
