//! Go's regular expressions, rewritten for regex-syntax.
//!
//! The two differ where it matters to a schema: Go's `\d`, `\s`, `\w` and `\b` are ASCII, it has `\Q…\E` and
//! octal escapes, and it takes a stray `{`, and `[` or `&&` in a class, as plain text.

use std::fmt::Write;

pub(super) const MAX_REPEAT: u32 = 1000;

pub(super) fn rewrite(source: &str) -> Rewritten<String> {
    let after_last_name = source.rsplit_once(":]").map_or(source, |(_, after)| after).len();
    Rewriter { rest: source, after_last_name, out: String::new() }.run()
}

type Rewritten<T = ()> = Result<T, &'static str>;

struct Rewriter<'a> {
    rest: &'a str,
    /// The length of the end that has no `:]`. Searching it at each `[:` would take quadratic time.
    after_last_name: usize,
    out: String,
}

impl<'a> Rewriter<'a> {
    fn run(mut self) -> Rewritten<String> {
        while !self.rest.is_empty() {
            if self.repetition()? {
                if self.eat("?") {
                    self.out.push('?');
                }
                if self.repetition()? {
                    return Err("a repetition is repeated");
                }
            } else {
                self.atom()?;
            }
        }
        Ok(self.out)
    }

    fn repetition(&mut self) -> Rewritten<bool> {
        let length = if self.rest.starts_with(['*', '+', '?']) { 1 } else { counted_repetition(self.rest)? };
        let operator = self.take(length);
        self.out.push_str(operator);
        Ok(length > 0)
    }

    fn atom(&mut self) -> Rewritten {
        const ASSERTIONS: [(&str, &str); 4] =
            [(r"\A", r"\A"), (r"\z", r"\z"), (r"\b", r"(?-u:\b)"), (r"\B", r"(?-u:\B)")];
        if let Some((_, assertion)) = ASSERTIONS.iter().find(|(written, _)| self.eat(written)) {
            self.out.push_str(assertion);
        } else if self.eat(r"\Q") {
            let (text, rest) = self.rest.split_once(r"\E").unwrap_or((self.rest, ""));
            text.chars().for_each(|character| self.write(character.into()));
            self.rest = rest;
        } else if self.eat("(") {
            self.group()?;
        } else if self.eat("[") {
            self.class()?;
        } else if self.rest.starts_with([')', '|', '^', '$', '.']) {
            let operator = self.take(1);
            self.out.push_str(operator);
        } else if !self.named_class()? {
            let code = self.character()?;
            self.write(code);
        }
        Ok(())
    }

    /// Nothing is captured, since only whether it matches counts.
    fn group(&mut self) -> Rewritten {
        if self.eat("?P<") || self.eat("?<") {
            let name = self.take_while(|next| next.is_ascii_alphanumeric() || next == '_');
            if name.is_empty() || !self.eat(">") {
                return Err("a group has a bad name, or looks behind");
            }
        } else if self.eat("?") {
            let flags = self.take_while(|next| "imsU-".contains(next));
            let end =
                [":", ")"].into_iter().find(|end| self.eat(end)).ok_or("a group has an unknown flag")?;
            // Go lets a flag repeat, and the last one counts.
            let (set, cleared) = flags.split_once('-').unwrap_or((flags, ""));
            if flags.ends_with('-') || cleared.contains('-') {
                return Err("a group has a stray minus among its flags");
            }
            if end == ":" {
                self.out.push_str("(?:");
            }
            for (sign, flags) in [("", set), ("-", cleared)] {
                flags.chars().for_each(|flag| _ = write!(self.out, "(?{sign}{flag})"));
            }
            return Ok(());
        }
        self.out.push_str("(?:");
        Ok(())
    }

    fn class(&mut self) -> Rewritten {
        let opening = if self.eat("^") { "[^" } else { "[" };
        self.out.push_str(opening);
        loop {
            if !self.posix_class()? && !self.named_class()? {
                let first = self.character()?;
                self.write(first);
                if !self.rest.starts_with("-]") && self.eat("-") {
                    self.out.push('-');
                    let last = self.character()?;
                    self.write(last);
                }
            }
            if self.eat("]") {
                self.out.push(']');
                return Ok(());
            }
        }
    }

    fn posix_class(&mut self) -> Rewritten<bool> {
        const NAMES: &str =
            "alnum alpha ascii blank cntrl digit graph lower print punct space upper word xdigit";
        let opened = self.rest.strip_prefix("[:").filter(|rest| rest.len() > self.after_last_name);
        let Some((name, rest)) = opened.and_then(|rest| rest.split_once(":]")) else {
            return Ok(false);
        };
        if !NAMES.split(' ').any(|known| known == name.strip_prefix('^').unwrap_or(name)) {
            return Err("a class has an unknown name");
        }
        _ = write!(self.out, "[:{name}:]");
        self.rest = rest;
        Ok(true)
    }

    /// `\d` and its like, and `\p{Greek}`. What is written may stand inside a class too.
    fn named_class(&mut self) -> Rewritten<bool> {
        let [b'\\', letter, ..] = *self.rest.as_bytes() else { return Ok(false) };
        let negation = if letter.is_ascii_uppercase() { "^" } else { "" };
        let members = match letter.to_ascii_lowercase() {
            b'd' => "0-9",
            b's' => r"\t\n\f\r ",
            b'w' => "0-9A-Za-z_",
            b'p' => "",
            _ => return Ok(false),
        };
        self.take(2);
        if !members.is_empty() {
            _ = write!(self.out, "[{negation}{members}]");
            return Ok(true);
        }
        let (escape, name) = if self.eat("{") {
            let escape = if self.eat("^") { 'P' } else { 'p' };
            let name = self.take_while(|next| next.is_ascii_alphabetic() || next == '_');
            (escape, self.eat("}").then_some(name).ok_or("a Unicode class has a bad name")?)
        } else {
            ('p', self.take(self.rest.ceil_char_boundary(1)))
        };
        _ = write!(self.out, "[{negation}\\{escape}{{{name}}}]");
        Ok(true)
    }

    /// The code of one character, plain or escaped.
    fn character(&mut self) -> Rewritten<u32> {
        let is_escaped = self.eat("\\");
        let first = self.rest.chars().next().ok_or("it ends inside a class or an escape")?;
        let octal_digits = self.rest.bytes().take(3).take_while(|byte| matches!(byte, b'0'..=b'7')).count();
        if is_escaped && (first == '0' || octal_digits > 1) {
            return number(self.take(octal_digits), 8);
        }
        self.take(first.len_utf8());
        match first {
            _ if !is_escaped => Ok(first.into()),
            'x' if self.eat("{") => {
                let digits = self.take_while(|next| next.is_ascii_hexdigit());
                if self.eat("}") { number(digits, 16) } else { Err("an escape has bad digits") }
            }
            'x' if self.rest.len() > 1 => number(self.take(self.rest.ceil_char_boundary(2)), 16),
            _ if first.is_ascii() && !first.is_ascii_alphanumeric() => Ok(first.into()),
            _ => "a_tnvfr".find(first).map(|index| index as u32 + 7).ok_or("it has an unknown escape"),
        }
    }

    /// Go allows surrogates, as in `[\x{0}-\x{D800}]`, though no text has any.
    fn write(&mut self, code: u32) {
        let code = match code {
            0xD800..=0xDFFF if self.out.ends_with('-') => 0xD7FF,
            0xD800..=0xDFFF => 0xE000,
            _ => code,
        };
        _ = write!(self.out, "\\x{{{code:x}}}");
    }

    fn eat(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }

    fn take(&mut self, length: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(length);
        self.rest = rest;
        taken
    }

    fn take_while(&mut self, wanted: impl Fn(char) -> bool) -> &'a str {
        self.take(self.rest.find(|next| !wanted(next)).unwrap_or(self.rest.len()))
    }
}

fn number(digits: &str, radix: u32) -> Rewritten<u32> {
    u32::from_str_radix(digits, radix)
        .ok()
        .filter(|_| !digits.starts_with('+'))
        .ok_or("an escape has bad digits")
}

/// The length of a leading `{2}`, `{2,}` or `{2,5}`, or else zero.
fn counted_repetition(text: &str) -> Rewritten<usize> {
    let Some(inside) = text.strip_prefix('{') else { return Ok(0) };
    let (counts, rest) =
        inside.split_at(inside.bytes().take_while(|byte| b"0123456789,".contains(byte)).count());
    let (min, max) = counts.split_once(',').unwrap_or((counts, ""));
    let is_count = |count: &str| !count.contains(',') && (count == "0" || !count.starts_with('0'));
    if !rest.starts_with('}') || min.is_empty() || !is_count(min) || !is_count(max) {
        return Ok(0);
    }
    let fits = |count: &str| count.is_empty() || count.parse().is_ok_and(|count: u32| count <= MAX_REPEAT);
    if fits(min) && fits(max) { Ok(counts.len() + 2) } else { Err("a repetition is over 1000") }
}
