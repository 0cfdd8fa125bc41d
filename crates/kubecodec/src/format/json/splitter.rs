//! Finds where a JSON object ends in a stream that arrives in chunks.

use crate::format::json::simd::find_quote_or_backslash;

/// Only counts brackets, so that waiting for a large object does not mean validating it again and again.
#[derive(Debug, Default)]
pub(crate) struct Splitter {
    depth: usize,
    in_string: bool,
    escaping: bool,
}

impl Splitter {
    /// How many bytes of `chunk` complete the object, if it ends there. Text that cannot start an object
    /// ends at once, for the validator to refuse.
    pub(crate) fn feed(&mut self, chunk: &[u8]) -> Option<usize> {
        let mut at = 0;
        loop {
            if self.in_string && !self.escaping {
                at += find_quote_or_backslash(&chunk[at..]);
            }
            let byte = *chunk.get(at)?;
            at += 1;
            match byte {
                _ if self.escaping => self.escaping = false,
                b'\\' if self.in_string => self.escaping = true,
                b' ' | b'\t' | b'\n' | b'\r' => {}
                b'{' => self.depth += 1,
                _ if self.depth == 0 => return Some(at),
                b'"' => self.in_string = !self.in_string,
                b'}' => {
                    self.depth -= 1;
                    if self.depth == 0 {
                        return Some(at);
                    }
                }
                _ => {}
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::{any_object_text, seeded};

    proptest! {
        #![proptest_config(seeded(300))]

        #[test]
        fn finds_the_end_in_chunks_of_any_size(object in any_object_text(), size in 1..40usize) {
            let (stream, mut splitter) = (format!("\n{object}{object}"), Splitter::default());
            let mut chunks = stream.as_bytes().chunks(size).enumerate();
            let end = chunks.find_map(|(index, chunk)| Some(index * size + splitter.feed(chunk)?));
            prop_assert_eq!(end, Some(1 + object.len()));
        }
    }
}
