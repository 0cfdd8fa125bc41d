//! Paths applied to compact JSON, in one pass.

use std::ops::Range;

use super::paths::{Level, Rule};
use super::{close, push};
use crate::format::json::compact::{Cursor, Kind};
use crate::format::json::simd::prefetch;

/// Appends what `root` leaves of the object or array `json`. `unwanted` are runs of members that are
/// known to go, in ascending order, and are jumped over.
pub(super) fn write(root: Level<'_>, json: &[u8], mut unwanted: &[Range<usize>], out: &mut Vec<u8>) {
    if let Some(run) = unwanted.first() {
        // The processor cannot foresee the jump, and the objects of a long list are not in its cache.
        prefetch(&json[..run.start]);
        prefetch(&json[run.end..]);
    }
    let mut cursor = Cursor::new(json);
    let mut parents = Vec::new();
    let mut level = root;
    let mut in_array = cursor.peek() == Kind::Array;
    cursor.enter();
    out.push(json[0]);
    loop {
        if !cursor.next_element() {
            close(out, if in_array { b']' } else { b'}' });
            let Some(parent) = parents.pop() else { break };
            (level, in_array) = parent;
            continue;
        }
        let start = cursor.position();
        if let Some(run) = unwanted.first().filter(|run| run.start <= start) {
            cursor.seek(run.end.max(start));
            unwanted = &unwanted[1..];
            continue;
        }
        let rule = if in_array {
            Rule::Enter(level)
        } else {
            let key = cursor.string();
            cursor.enter();
            level.rule(&key.bytes())
        };
        let stays = match (rule, cursor.peek()) {
            (Rule::Enter(below), kind @ (Kind::Object | Kind::Array)) => {
                cursor.enter();
                out.extend_from_slice(&json[start..cursor.position()]);
                parents.push((level, in_array));
                (level, in_array) = (below, kind == Kind::Array);
                continue;
            }
            // An element stays even so, to hold the positions of the others.
            (Rule::Enter(below), _) => in_array || below.keeps_others(),
            (Rule::Keep, _) => true,
            (Rule::Drop, _) => false,
        };
        cursor.value();
        if stays {
            push(out, &json[start..cursor.position()]);
        }
    }
    out.pop();
}
