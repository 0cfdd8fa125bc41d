//! YAML in every style, most of it valid.

use proptest::prelude::*;

#[rustfmt::skip]
const KEYS: &[&str] = &[
    "a", "b", "kind", "Z", ".", "f:name", "f:name2", "f:namespace", r#"k:{"a":1}"#, "a b", "a ", "é", "-x",
    "'q'", r#""b c""#, "''", "a<b", "items", "rows", "a#b", "a-key-of-well-over-thirty-two-bytes/x",
];
#[rustfmt::skip]
const WORDS: &[&str] = &[
    "a", "word", "two words", "1", "-2", "0x1f", "1.50", "1e3", "yes", "null", "~", "10m", "a:b", "a#b",
    "-x", "--y=z", "é🦀", "<<", "<a&b>", "2030-01-02", "x  y", "\u{2028}", "\u{fdd0}",
    "more-than-thirty-two-bytes-of-text",
];
/// What is only text within a scalar.
#[rustfmt::skip]
const INSIDE: &[&str] = &[
    "- a", "# b", "c: d", "[e]", "{f}", "g, -]", "h:,", "''", r"\\", r"\n", r"\ ", r"\u00e9", r"\x41", "\t",
    " ", "---", "%", "*", "&", "|", "? ",
];
/// What the fast reader declines.
#[rustfmt::skip]
const ODD: &[&str] = &[
    "&x 1", "*x", "&x [1]", "!!str 1", ".nan", "<<", "1", "y", "~", "-", ":", "?", r#""\'""#,
    r#""\ud83d\ude00""#, r#""\n""#, "\u{feff}", "\u{7f}", "\u{80}", "\u{85}", "\u{ffff}", "\0", "a\tb", "",
];
#[rustfmt::skip]
const DAMAGE: &[&str] = &[
    " ", " ", "  ", "\n", "\n", "\r", "\t", "-", "- ", ":", ": ", "#", " #", "'", "\"", "\\", ",", "[", "]",
    "{", "}", "|", ">", "? ", "%", "\n---\n", "\n...\n", "\n%YAML 1.1\n", "a",
];

/// One to three documents. Half of them have bytes added or removed, or a line indented otherwise.
pub(super) fn any_yaml() -> impl Strategy<Value = Vec<u8>> {
    any::<u64>().prop_map(|seed| {
        let mut writer = Writer { state: seed, text: String::new() };
        (0..=writer.below(3)).for_each(|index| writer.document(index == 0));
        let text = std::mem::take(&mut writer.text);
        let mut text = if writer.one_in(8) { text.replace('\n', "\r\n") } else { text }.into_bytes();
        text.pop_if(|_| writer.one_in(5));
        (1..writer.below(4)).for_each(|_| writer.damage(&mut text));
        text
    })
}

struct Writer {
    state: u64,
    text: String,
}

impl Writer {
    /// Nested strategies would take most of a debug build's time.
    fn below(&mut self, end: usize) -> usize {
        self.state = self.state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (self.state >> 33) as usize % end
    }

    fn one_in(&mut self, count: usize) -> bool {
        self.below(count) == 0
    }

    fn any_of(&mut self, choices: &[&str]) {
        let choice = choices[self.below(choices.len())];
        self.text.push_str(choice);
    }

    fn usual(&mut self, choices: &[&str]) {
        let is_odd = self.one_in(120);
        self.any_of(if is_odd { ODD } else { choices });
    }

    fn indent(&mut self, column: usize) {
        self.text.push_str(&" ".repeat(column));
    }

    fn end_line(&mut self) {
        let is_bare = !self.one_in(5);
        self.any_of(if is_bare {
            &["\n"]
        } else {
            &[" \n", " # c\n", "\n\n", "\n# c\n", "\n   # c\n", "\n    \n"]
        });
    }

    fn document(&mut self, is_first: bool) {
        if !is_first || self.one_in(3) {
            self.usual(&["---\n", "---\n", "---\n", "--- # c\n", "# c\n---\n", "---\n---\n", "...\n---\n"]);
        }
        let column = if self.one_in(8) { 2 } else { 0 };
        self.indent(column);
        match self.below(8) {
            0 => self.sequence(column, 2),
            1 => {
                self.flow_collection(0, 3);
                self.end_line();
            }
            2..5 => self.map(column, 3),
            _ => self.list(column),
        }
    }

    fn list(&mut self, column: usize) {
        if self.one_in(2) {
            self.map(column, 1);
            self.indent(column);
        }
        self.any_of(&["items:", "items:", "rows:", "'items':"]);
        self.end_line();
        let inner = column + self.below(2) * 2;
        self.indent(inner);
        self.sequence(inner, 2);
        if self.one_in(2) {
            self.indent(column);
            self.map(column, 1);
        }
    }

    fn map(&mut self, column: usize, levels: usize) {
        for index in 0..=self.below(3) {
            self.indent(if index > 0 { column } else { 0 });
            let is_explicit = self.one_in(20);
            self.text.push_str(if is_explicit { "? " } else { "" });
            self.usual(KEYS);
            if is_explicit {
                self.text.push('\n');
                self.indent(column);
            }
            self.text.push(':');
            self.value(column, levels, is_explicit);
        }
    }

    fn sequence(&mut self, column: usize, levels: usize) {
        for index in 0..=self.below(3) {
            self.indent(if index > 0 { column } else { 0 });
            self.text.push('-');
            self.value(column, levels, true);
        }
    }

    /// If it `is_compact`, a collection may start in the same line.
    fn value(&mut self, parent: usize, levels: usize, is_compact: bool) {
        let choice = self.below(if levels > 0 { 14 } else { 9 });
        let is_below = if choice < 9 { self.one_in(10) } else { !is_compact || self.one_in(4) };
        let mut column = parent + 1 + self.below(3);
        if is_below {
            column = if choice > 11 && self.one_in(2) { parent } else { column };
            self.end_line();
            self.indent(column);
        } else {
            column += 1;
            self.indent(column - parent - 1);
        }
        match choice {
            0 => {}
            1..4 => self.usual(WORDS),
            4 => self.lines("", parent + 1),
            5 => self.lines("'", parent + 1),
            6 => self.lines("\"", parent + 1),
            7 => self.flow_collection(parent + 1, 2),
            8 => return self.block_scalar(parent),
            9..12 => return self.map(column, levels - 1),
            _ => return self.sequence(column, levels - 1),
        }
        self.end_line();
    }

    fn lines(&mut self, quote: &str, column: usize) {
        self.text.push_str(quote);
        self.usual(WORDS);
        for _ in 0..self.below(4) {
            if self.one_in(2) {
                self.any_of(&["\n", "\n", " \n", "\n\n", "\n \n\n", "\\\n", " \\\n\n"]);
                let deeper = self.below(3);
                self.indent(column + deeper);
            }
            let is_word = self.one_in(2);
            self.usual(if is_word { WORDS } else { INSIDE });
        }
        self.text.push_str(quote);
    }

    fn block_scalar(&mut self, parent: usize) {
        self.any_of(&["|", "|", ">"]);
        self.any_of(&["", "", "-", "+", "2", "2-", "+1", " # c"]);
        self.any_of(&["\n", "\n", "\n", "\n\n", "\n \n"]);
        for index in 0..=self.below(4) {
            let deeper = if index > 0 { self.below(4) / 3 } else { 0 };
            self.indent(parent + 2 + deeper);
            let is_word = self.one_in(2);
            self.usual(if is_word { WORDS } else { INSIDE });
            self.any_of(&["\n", "\n", "\n", " \n", "\n\n", "\n \n", "\n         \n"]);
        }
    }

    fn flow_collection(&mut self, column: usize, levels: usize) {
        let is_map = self.one_in(2);
        self.text.push(if is_map { '{' } else { '[' });
        for left in (0..self.below(4)).rev() {
            self.flow_space(column);
            if is_map {
                self.usual(KEYS);
                let is_touching = self.text.ends_with(['"', '\'']) && self.one_in(2);
                self.text.push_str(if is_touching { ":" } else { ": " });
                self.flow_space(column);
            }
            match self.below(if levels > 0 { 6 } else { 4 }) {
                0 => self.lines("\"", column.max(1)),
                1 => self.lines("'", column.max(1)),
                2 | 3 => self.usual(WORDS),
                _ => self.flow_collection(column, levels - 1),
            }
            if left > 0 || self.one_in(5) {
                self.flow_space(column);
                self.text.push(',');
            }
        }
        self.flow_space(column.saturating_sub(1));
        self.text.push(if is_map { '}' } else { ']' });
    }

    fn flow_space(&mut self, column: usize) {
        if self.one_in(5) {
            self.end_line();
            let deeper = self.below(2);
            self.indent(column + deeper);
        } else {
            self.any_of(&["", "", " "]);
        }
    }

    fn damage(&mut self, text: &mut Vec<u8>) {
        let mut at = self.below(text.len() + 1);
        if self.one_in(3) {
            at = text[..at].iter().rposition(|&byte| byte == b'\n').map_or(0, |end| end + 1);
        }
        match self.below(8) {
            0 => text.truncate(at),
            1..4 => _ = text.drain(at..text.len().min(at + 1 + self.below(2))),
            _ => _ = text.splice(at..at, DAMAGE[self.below(DAMAGE.len())].bytes()),
        }
    }
}
