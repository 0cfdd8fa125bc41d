//! The grammar of apimachinery's `labels.Parse`.

use std::str::FromStr;

use super::{LabelOperator, LabelSelector, LabelTerm};
use crate::format::go::names::{is_label_key, is_label_value};
use crate::object::status::Status;

const SYMBOLS: [char; 7] = ['=', '!', '(', ')', ',', '<', '>'];
const SPACES: [char; 4] = [' ', '\t', '\r', '\n'];

impl FromStr for LabelSelector {
    type Err = Status;

    fn from_str(text: &str) -> Result<Self, Status> {
        let mut parser = Parser { text, rest: text.trim_start_matches(SPACES) };
        let mut terms = Vec::new();
        while !parser.rest.is_empty() {
            if !terms.is_empty() {
                parser.expect(",")?;
            }
            terms.push(parser.term()?);
        }
        Ok(Self { terms })
    }
}

struct Parser<'a> {
    text: &'a str,
    /// Never starts with a space.
    rest: &'a str,
}

impl<'a> Parser<'a> {
    fn term(&mut self) -> Result<LabelTerm, Status> {
        let is_negated = self.take("!");
        let key = self.word(is_label_key, "a label key such as app or example.com/tier")?;
        let operator = match self.peek() {
            _ if is_negated => LabelOperator::DoesNotExist,
            "" | "," => LabelOperator::Exists,
            _ if self.take("=") || self.take("==") => LabelOperator::In(vec![self.value()?]),
            _ if self.take("!=") => LabelOperator::NotIn(vec![self.value()?]),
            _ if self.take("in") => LabelOperator::In(self.values()?),
            _ if self.take("notin") => LabelOperator::NotIn(self.values()?),
            _ if self.take(">") => LabelOperator::GreaterThan(self.bound()?),
            _ if self.take("<") => LabelOperator::LessThan(self.bound()?),
            _ => return Err(self.unexpected("one of =, ==, !=, in, notin, > and <")),
        };
        Ok(LabelTerm { key, operator })
    }

    fn values(&mut self) -> Result<Vec<String>, Status> {
        self.expect("(")?;
        let mut values = vec![self.value()?];
        while self.take(",") {
            values.push(self.value()?);
        }
        self.expect(")")?;
        Ok(values)
    }

    fn value(&mut self) -> Result<String, Status> {
        if matches!(self.peek(), "" | "," | ")") {
            return Ok(String::new());
        }
        self.word(is_label_value, "a label value: up to 63 letters and digits, with -, _ or . between them")
    }

    fn bound(&mut self) -> Result<i64, Status> {
        let token = self.peek();
        // The bound must also be a label value, which rules out a sign.
        let bound = token.parse().ok().filter(|_| is_label_value(token));
        let bound = bound.ok_or_else(|| self.unexpected("an integer without a sign"))?;
        self.take(token);
        Ok(bound)
    }

    fn word(&mut self, is_valid: fn(&str) -> bool, expected: &str) -> Result<String, Status> {
        let token = self.peek();
        if is_valid(token) && self.take(token) {
            Ok(token.to_owned())
        } else {
            Err(self.unexpected(expected))
        }
    }

    fn expect(&mut self, token: &str) -> Result<(), Status> {
        if self.take(token) { Ok(()) } else { Err(self.unexpected(&format!("{token:?}"))) }
    }

    fn take(&mut self, token: &str) -> bool {
        let is_next = self.peek() == token;
        if is_next {
            self.rest = self.rest[token.len()..].trim_start_matches(SPACES);
        }
        is_next
    }

    /// The next symbol or word, which is empty at the end.
    fn peek(&self) -> &'a str {
        let length = match self.rest.find(|next| SYMBOLS.contains(&next) || SPACES.contains(&next)) {
            Some(0) if self.rest.starts_with("==") || self.rest.starts_with("!=") => 2,
            Some(0) => 1,
            end => end.unwrap_or(self.rest.len()),
        };
        &self.rest[..length]
    }

    fn unexpected(&self, expected: &str) -> Status {
        let at = self.text.len() - self.rest.len();
        let found = if self.rest.is_empty() { "the end".to_owned() } else { format!("{:?}", self.peek()) };
        Status::bad_request(format!(
            "invalid label selector: found {found} at byte {at}, but expected {expected}"
        ))
    }
}
