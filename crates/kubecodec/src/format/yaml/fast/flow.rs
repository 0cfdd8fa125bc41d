//! Collections in brackets, and so JSON, in which kubectl sends a server-side apply.

use super::Reader;

impl Reader<'_> {
    /// Reads a node, and stops right after it.
    pub(super) fn flow_node(&mut self, parent: isize) -> Option<()> {
        match self.text.byte(self.at) {
            b'{' => self.flow_map(parent, false),
            b'[' => {
                self.json.open_array()?;
                self.children(parent, b']', |reader| reader.flow_node(parent))?;
                self.json.close_array();
                Some(())
            }
            b'"' | b'\'' => self.quoted(parent),
            _ => {
                let (start, end) = (self.at, self.flow_plain_end(self.at));
                self.at = self.text.trim_spaces(start, end);
                if self.at > start && self.starts_plain(start) { self.typed(start, self.at) } else { None }
            }
        }
    }

    /// If it `splits`, a map that may have entries is declined.
    pub(super) fn flow_map(&mut self, parent: isize, splits: bool) -> Option<()> {
        let map = self.json.open_map()?;
        self.children(parent, b'}', |reader| {
            let key = reader.key_before_colon(|at| reader.flow_plain_end(at))?;
            if splits && reader.entries_key(&key).is_some() {
                return None;
            }
            reader.write_key(&key)?;
            reader.skip_flow_space(parent)?;
            reader.flow_node(parent)
        })?;
        self.json.close_map(map)
    }

    /// Reads from an opening bracket to past the `closing` one.
    #[inline(always)]
    fn children(
        &mut self,
        parent: isize,
        closing: u8,
        child: impl Fn(&mut Self) -> Option<()>,
    ) -> Option<()> {
        loop {
            self.at += 1;
            if self.skip_flow_space(parent)? == closing {
                break;
            }
            child(self)?;
            match self.skip_flow_space(parent)? {
                b',' => {}
                next if next == closing => break,
                _ => return None,
            }
        }
        self.at += 1;
        Some(())
    }

    /// Moves to the next token, and gives its first byte.
    #[inline(always)]
    fn skip_flow_space(&mut self, parent: isize) -> Option<u8> {
        let first = self.text.byte(self.at);
        if first > b' ' {
            return Some(first);
        }
        let start = self.text.skip_spaces(self.at);
        if !matches!(self.text.byte(start), b'\n' | b'\r' | b'#') {
            self.at = start;
            return Some(self.text.byte(start));
        }
        self.end_line()?;
        let next = self.text.byte(self.at);
        let is_inside = self.column > parent || (self.column == parent && matches!(next, b']' | b'}'));
        is_inside.then_some(next)
    }

    /// Gives `start` for what the general reader may take for structure, or has to mask.
    fn flow_plain_end(&self, start: usize) -> usize {
        let is_indicator = |at| matches!(self.text.byte(at), b',' | b'[' | b']' | b'{' | b'}');
        match self.text.byte(start) {
            b'?' | b':' => return start,
            b'-' if is_indicator(start + 1) => return start,
            _ => {}
        }
        let mut at = start;
        loop {
            match self.text.byte(at) {
                b':' if is_indicator(at + 1) => return start,
                b':' if self.text.byte(at + 1) <= b' ' => return at,
                b' ' if self.text.byte(at + 1) == b'#' => return at,
                byte if byte < b' ' || is_indicator(at) => return at,
                _ => at += 1,
            }
        }
    }
}
