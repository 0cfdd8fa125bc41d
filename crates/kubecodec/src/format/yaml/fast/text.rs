//! Searches in text, 16 bytes at a time.

use std::cell::Cell;

use wide::bytemuck::cast;
use wide::u8x16;

const WIDTH: usize = 16;

/// Text that seems to go on with line feeds, so that every search ends.
pub(super) struct Text<'a> {
    bytes: &'a [u8],
    has_shown_end: Cell<bool>,
}

impl<'a> Text<'a> {
    pub(super) fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, has_shown_end: Cell::new(false) }
    }

    #[inline(always)]
    pub(super) fn bytes(&self) -> &'a [u8] {
        self.bytes
    }

    /// Whether anything past the end was asked for.
    pub(super) fn has_shown_end(&self) -> bool {
        self.has_shown_end.get()
    }

    pub(super) fn note_end(&self, was_seen: bool) {
        self.has_shown_end.update(|before| before || was_seen);
    }

    #[inline(always)]
    pub(super) fn byte(&self, at: usize) -> u8 {
        self.bytes.get(at).copied().unwrap_or_else(|| self.padded(at)[0])
    }

    #[inline(always)]
    pub(super) fn is_break(&self, at: usize) -> bool {
        matches!(self.byte(at), b'\n' | b'\r')
    }

    /// Whether a space or a line break is at `at`.
    #[inline(always)]
    pub(super) fn is_blank(&self, at: usize) -> bool {
        matches!(self.byte(at), b' ' | b'\n' | b'\r')
    }

    /// Whether three of `byte` stand alone at `at`.
    #[inline(always)]
    pub(super) fn is_marker(&self, at: usize, byte: u8) -> bool {
        (at..at + 3).all(|at| self.byte(at) == byte) && (self.is_blank(at + 3) || self.byte(at + 3) == b'\t')
    }

    #[inline(always)]
    pub(super) fn skip_spaces(&self, at: usize) -> usize {
        self.find(at, |at| !is(self.block(at), b' '))
    }

    /// Steps back from `end` over spaces, but not past `start`.
    #[inline(always)]
    pub(super) fn trim_spaces(&self, start: usize, mut end: usize) -> usize {
        while end > start && self.byte(end - 1) == b' ' {
            end -= 1;
        }
        end
    }

    #[inline]
    pub(super) fn line_feed(&self, at: usize) -> usize {
        self.find(at, |at| is(self.block(at), b'\n'))
    }

    /// The first line break, or one of two other bytes.
    #[inline(always)]
    pub(super) fn break_or(&self, at: usize, one: u8, other: u8) -> usize {
        self.find(at, |at| {
            let block = self.block(at);
            is(block, b'\n') | is(block, b'\r') | is(block, one) | is(block, other)
        })
    }

    /// The first control character, colon before a blank, or space before a comment.
    #[inline(always)]
    pub(super) fn plain_end(&self, at: usize) -> usize {
        self.find(at, |at| {
            let (block, next) = (self.block(at), self.block(at + 1));
            at_most(block, 0x1f)
                | (is(block, b':') & at_most(next, b' '))
                | (is(block, b' ') & is(next, b'#'))
        })
    }

    #[inline(always)]
    fn find(&self, mut at: usize, test: impl Fn(usize) -> u8x16) -> usize {
        loop {
            match test(at).to_bitmask() {
                0 => at += WIDTH,
                hits => return at + hits.trailing_zeros() as usize,
            }
        }
    }

    #[inline(always)]
    fn block(&self, at: usize) -> u8x16 {
        match self.bytes.get(at..at + WIDTH).and_then(<[u8]>::first_chunk::<WIDTH>) {
            Some(block) => cast(*block),
            None => cast(self.padded(at)),
        }
    }

    #[cold]
    fn padded(&self, at: usize) -> [u8; WIDTH] {
        self.note_end(true);
        std::array::from_fn(|index| self.bytes.get(at + index).copied().unwrap_or(b'\n'))
    }
}

#[inline(always)]
fn is(block: u8x16, byte: u8) -> u8x16 {
    block.simd_eq(u8x16::splat(byte))
}

#[inline(always)]
fn at_most(block: u8x16, byte: u8) -> u8x16 {
    block.min(u8x16::splat(byte)).simd_eq(block)
}

/// Whether it is UTF-8 that YAML allows, with no byte-order mark and no carriage return on its own.
pub(super) fn is_printable(text: &[u8]) -> bool {
    let is_ascii = |byte: u8| matches!(byte, b' '..=b'~') | (byte == b'\n');
    // Without an early exit, the compiler makes vector code of it.
    if text.iter().fold(true, |all, &byte| all & is_ascii(byte)) {
        return true;
    }
    let pairs = text.iter().zip(&text[1..]);
    let has_fault = pairs.fold(false, |any, (&byte, &next)| {
        any | (byte < b' ') & (byte != b'\n') & (byte != b'\t') & ((byte != b'\r') | (next != b'\n'))
            | (byte == 0x7f)
            | (byte == 0xc2) & (next < 0xa0)
    });
    let is_excluded = |at: usize| matches!(text[at..], [_, 0xbb, 0xbf, ..] | [_, 0xbf, 0xbe | 0xbf, ..]);
    !has_fault
        && text.last().is_some_and(|&last| is_ascii(last) || last > 0x7f)
        && !memchr::memchr_iter(0xef, text).any(is_excluded)
        && simdutf8::basic::from_utf8(text).is_ok()
}
