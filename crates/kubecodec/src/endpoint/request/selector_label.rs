//! Label selectors, in the grammar of apimachinery's `labels.Parse`.

use std::str::FromStr;

use crate::object::status::Status;

const SYMBOLS: [char; 7] = ['=', '!', '(', ')', ',', '<', '>'];
const SPACES: [char; 4] = [' ', '\t', '\r', '\n'];

/// Requirements on an object's labels, all of which must hold. The default matches everything.
///
/// Requirements are joined by commas. Parsing a malformed selector gives a 400.
///
/// | Requirement | Holds if the label |
/// |---|---|
/// | `key`, `!key` | is present, is absent |
/// | `key=a`, `key==a`, `key in (a,b)` | has one of the values |
/// | `key!=a`, `key notin (a,b)` | is absent or has none of the values |
/// | `key>1`, `key<1` | is an integer above, below that |
///
/// ```
/// use std::collections::BTreeMap;
///
/// let selector: kubecodec::LabelSelector = "tier in (web, api), !canary".parse()?;
/// let labels = BTreeMap::from([("tier", "web")]);
/// assert!(selector.matches(|key| labels.get(key)));
/// # Ok::<(), kubecodec::Status>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct LabelSelector {
    requirements: Vec<(String, Test)>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Test {
    Present,
    Absent,
    In(Vec<String>),
    NotIn(Vec<String>),
    Above(i64),
    Below(i64),
}

impl LabelSelector {
    /// Whether there is no requirement, so that every object matches.
    pub fn is_empty(&self) -> bool {
        self.requirements.is_empty()
    }

    /// Whether an object matches, given a function from a key to the value of that label.
    pub fn matches<V: AsRef<str>>(&self, mut label: impl FnMut(&str) -> Option<V>) -> bool {
        self.requirements.iter().all(|(key, test)| test.passes(label(key).as_ref().map(V::as_ref)))
    }
}

impl Test {
    fn passes(&self, label: Option<&str>) -> bool {
        let is_among = |values: &[String]| values.iter().any(|value| Some(&**value) == label);
        let number = || label?.parse::<i64>().ok();
        match self {
            Self::Present => label.is_some(),
            Self::Absent => label.is_none(),
            Self::In(values) => is_among(values),
            Self::NotIn(values) => !is_among(values),
            Self::Above(bound) => number().is_some_and(|number| number > *bound),
            Self::Below(bound) => number().is_some_and(|number| number < *bound),
        }
    }
}

impl FromStr for LabelSelector {
    type Err = Status;

    fn from_str(text: &str) -> Result<Self, Status> {
        let mut parser = Parser { text, rest: text.trim_start_matches(SPACES) };
        let mut requirements = Vec::new();
        while !parser.rest.is_empty() {
            if !requirements.is_empty() {
                parser.expect(",")?;
            }
            requirements.push(parser.requirement()?);
        }
        Ok(Self { requirements })
    }
}

struct Parser<'a> {
    text: &'a str,
    /// Never starts with a space.
    rest: &'a str,
}

impl<'a> Parser<'a> {
    fn requirement(&mut self) -> Result<(String, Test), Status> {
        let is_negated = self.take("!");
        let key = self.word(is_key, "a label key such as app or example.com/tier")?;
        let test = match self.peek() {
            _ if is_negated => Test::Absent,
            "" | "," => Test::Present,
            _ if self.take("=") || self.take("==") => Test::In(vec![self.value()?]),
            _ if self.take("!=") => Test::NotIn(vec![self.value()?]),
            _ if self.take("in") => Test::In(self.values()?),
            _ if self.take("notin") => Test::NotIn(self.values()?),
            _ if self.take(">") => Test::Above(self.bound()?),
            _ if self.take("<") => Test::Below(self.bound()?),
            _ => return Err(self.unexpected("one of =, ==, !=, in, notin, > and <")),
        };
        Ok((key, test))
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
        self.word(is_name, "a label value: up to 63 letters and digits, with -, _ or . between them")
    }

    fn bound(&mut self) -> Result<i64, Status> {
        let token = self.peek();
        // The bound must also be a label value, which rules out a sign.
        let bound = token.parse().ok().filter(|_| is_name(token));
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

fn is_key(key: &str) -> bool {
    match key.split_once('/') {
        Some((prefix, name)) => is_dns_subdomain(prefix) && is_name(name),
        None => is_name(key),
    }
}

fn is_name(name: &str) -> bool {
    name.len() <= 63 && is_joined(name, u8::is_ascii_alphanumeric, b"-_.")
}

fn is_dns_subdomain(domain: &str) -> bool {
    let is_plain = |byte: &u8| byte.is_ascii_lowercase() || byte.is_ascii_digit();
    domain.len() <= 253 && domain.split('.').all(|label| is_joined(label, is_plain, b"-"))
}

/// Whether `text` starts and ends with a plain byte, and holds only plain bytes and `joiners`.
fn is_joined(text: &str, is_plain: fn(&u8) -> bool, joiners: &[u8]) -> bool {
    let bytes = text.as_bytes();
    bytes.first().is_some_and(is_plain)
        && bytes.last().is_some_and(is_plain)
        && bytes.iter().all(|byte| is_plain(byte) || joiners.contains(byte))
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;

    fn matches(selector: &str) -> bool {
        let labels = BTreeMap::from([("tier", "web"), ("a.io/n", "5"), ("blank", ""), ("in", "notin")]);
        selector.parse::<LabelSelector>().unwrap().matches(|key| labels.get(key))
    }

    #[test]
    fn every_operator_selects() {
        let passing = "| |tier|!other|tier=web|tier == web|tier!=db|other!=x|other!=|blank=|blank=,tier|blank in ()\
            |blank in (a,)|blank in (,a)|tier in(db, web)|tier notin (db)|other notin (x)|a.io/n>4|a.io/n<6\
            |in in (notin)|\ttier\n, ! other ";
        for selector in passing.split('|') {
            assert!(matches(selector), "{selector:?}");
        }
        let failing = "other|!tier|!blank|tier=db|tier=|other=|tier!=web|tier in ()|other in (a,)|tier notin (a,web)\
            |a.io/n>5|a.io/n<5|tier>0|other<9|tier=web,other";
        for selector in failing.split('|') {
            assert!(!matches(selector), "{selector:?}");
        }
    }

    #[test]
    fn malformed_selectors_are_bad_requests() {
        let malformed = ",|a,|,a|a,,b|!|!a=b|!!a|=a|a===b|a=b=c|a=b c|a b|a=)|a in|a in b|a in (b|a in (b c)|a in (b))\
            |a>|a>x|a>-1|a>+1|a<9223372036854775808|-a|a.|A.io/b|a/b/c|/a|a/|a..b/c|a=é|a=b/c|a=-b";
        for selector in malformed.split('|') {
            assert_eq!(selector.parse::<LabelSelector>().unwrap_err().code(), 400, "{selector:?}");
        }
    }

    #[test]
    fn names_have_the_lengths_that_kubernetes_allows() {
        for (pattern, most) in [("#", 63), ("a=#", 63), ("#/a", 253)] {
            let parses = |length| pattern.replace('#', &"x".repeat(length)).parse::<LabelSelector>().is_ok();
            assert!(parses(most) && !parses(most + 1), "{pattern}");
        }
    }

    #[test]
    fn an_error_names_the_place() {
        let status = "tier in (a b)".parse::<LabelSelector>().unwrap_err();
        assert_eq!(status.message(), r#"invalid label selector: found "b" at byte 11, but expected ")""#);
    }
}
