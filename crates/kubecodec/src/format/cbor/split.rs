//! Finds where each item of a CBOR sequence ends, since a watch has no other framing.

use crate::error::{Error, Result};

/// Follows one item through chunks of any size. It checks only what it needs to find the end.
///
/// It holds eight bytes for each open item of indefinite length, so the caller bounds the item's size.
#[derive(Debug, Default)]
pub(crate) struct Splitter {
    /// The bytes of this item in earlier chunks.
    seen: usize,
    /// The items still due at all levels inside the innermost item of indefinite length.
    due: u64,
    /// What was due outside each open item of indefinite length.
    outer: Vec<u64>,
    /// The bytes left of a string.
    content: u64,
    major: u8,
    argument: u64,
    /// The bytes of `argument` that are still to come.
    argument_left: u8,
}

impl Splitter {
    /// Gives the number of bytes of `chunk` that complete the item, and is then ready for the next.
    /// `None` means that the item goes on after `chunk`. An error's offset counts from the item's start.
    pub(crate) fn feed(&mut self, chunk: &[u8]) -> Result<Option<usize>> {
        let mut at = 0;
        while let Some(&byte) = chunk.get(at) {
            if self.content > 0 {
                let skipped = self.content.min((chunk.len() - at) as u64);
                self.content -= skipped;
                at += skipped as usize;
            } else {
                self.head_byte(byte).map_err(|error| error.at_byte(self.seen + at))?;
                at += 1;
            }
            if self.due == 0 && self.content == 0 && self.argument_left == 0 && self.outer.is_empty() {
                self.seen = 0;
                return Ok(Some(at));
            }
        }
        self.seen = self.seen.saturating_add(at);
        Ok(None)
    }

    fn head_byte(&mut self, byte: u8) -> Result<()> {
        if self.argument_left > 0 {
            self.argument = self.argument << 8 | u64::from(byte);
            self.argument_left -= 1;
        } else if byte == 0xff {
            let outer = self.outer.pop().filter(|_| self.due == 0);
            self.due = outer.ok_or_else(|| Error::syntax("invalid CBOR: a break where an item is due"))?;
            return Ok(());
        } else {
            self.due = self.due.saturating_sub(1);
            self.major = byte >> 5;
            match byte & 0x1f {
                small @ 0..24 => self.argument = u64::from(small),
                size @ 24..28 => (self.argument, self.argument_left) = (0, 1 << (size - 24)),
                31 if matches!(self.major, 2..=5) => {
                    self.outer.push(std::mem::take(&mut self.due));
                    return Ok(());
                }
                _ => return Err(Error::syntax("invalid CBOR: this byte cannot start an item")),
            }
        }
        if self.argument_left == 0 {
            self.end_head();
        }
        Ok(())
    }

    fn end_head(&mut self) {
        match self.major {
            2 | 3 => self.content = self.argument,
            4 => self.due = self.due.saturating_add(self.argument),
            5 => self.due = self.due.saturating_add(self.argument.saturating_mul(2)),
            6 => self.due = self.due.saturating_add(1),
            _ => {}
        }
    }
}
