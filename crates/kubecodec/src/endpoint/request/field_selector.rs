//! Field selectors, in the grammar of apimachinery's `fields.ParseSelector`.

use std::fmt;
use std::str::FromStr;

use crate::object::status::Status;

/// Values that an object's fields must have or not have. The default matches everything.
///
/// Terms are `field=value`, `field==value` or `field!=value`, joined by commas. A value writes `\`, `,` and `=`
/// with a backslash before them. Parsing a malformed selector gives a 400.
///
/// ```
/// let selector: kubecodec::endpoint::FieldSelector = "metadata.name=gear,metadata.namespace!=test".parse()?;
/// selector.check_fields(&["metadata.name", "metadata.namespace"])?;
/// assert!(selector.matches(|field| (field == "metadata.name").then_some("gear")));
/// # Ok::<(), kubecodec::Status>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct FieldSelector {
    terms: Vec<FieldTerm>,
}

/// One term of a [`FieldSelector`]. It displays as it is written in one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FieldTerm {
    field: String,
    value: String,
    is_equal: bool,
}

impl FieldSelector {
    /// Whether there is no term, so that every object matches.
    pub fn is_empty(&self) -> bool {
        self.terms.is_empty()
    }

    /// The terms in the order written, for a store that makes SQL of them or asks an index.
    pub fn terms(&self) -> &[FieldTerm] {
        &self.terms
    }

    pub(super) fn requiring(field: &str, value: &str) -> Self {
        Self { terms: vec![FieldTerm { field: field.into(), value: value.into(), is_equal: true }] }
    }

    /// Makes sure that the selector uses only fields that the server can look up.
    ///
    /// # Errors
    ///
    /// A 400 that names the first field that is not `supported`.
    pub fn check_fields(&self, supported: &[&str]) -> Result<(), Status> {
        let Some(FieldTerm { field, .. }) = self.terms.iter().find(|term| !supported.contains(&&*term.field))
        else {
            return Ok(());
        };
        Err(Status::bad_request(format!("cannot select by field {field:?}, only by {supported:?}")))
    }

    /// Whether an object matches, given a function from a field to its value. An absent field counts as empty.
    pub fn matches<V: AsRef<str>>(&self, mut lookup: impl FnMut(&str) -> Option<V>) -> bool {
        self.terms.iter().all(|term| {
            let value = lookup(&term.field);
            (value.as_ref().map_or("", V::as_ref) == term.value) == term.is_equal
        })
    }

    /// The value that `field` must have, if a term fixes one. A store can then use a key or an index.
    pub fn required_value(&self, field: &str) -> Option<&str> {
        self.terms.iter().find(|term| term.is_equal && term.field == field).map(|term| &*term.value)
    }
}

impl FromStr for FieldSelector {
    type Err = Status;

    fn from_str(text: &str) -> Result<Self, Status> {
        let mut is_escaped = false;
        let ends_term = |character| {
            let ends = character == ',' && !is_escaped;
            is_escaped = character == '\\' && !is_escaped;
            ends
        };
        let mut terms = Vec::new();
        for text in text.split(ends_term).filter(|text| !text.is_empty()) {
            let term = FieldTerm::parse(text)
                .map_err(|why| Status::bad_request(format!("invalid field selector: {text:?} {why}")))?;
            // Go takes an operator with nothing on either side as no term.
            if !term.field.is_empty() || !term.value.is_empty() {
                terms.push(term);
            }
        }
        Ok(Self { terms })
    }
}

/// Text that parses to an equal selector.
impl fmt::Display for FieldSelector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&Vec::from_iter(self.terms.iter().map(FieldTerm::to_string)).join(","))
    }
}

impl fmt::Display for FieldTerm {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let value = self.value.replace('\\', r"\\").replace(',', r"\,").replace('=', r"\=");
        write!(f, "{}{}{value}", self.field, if self.is_equal { "=" } else { "!=" })
    }
}

impl FieldTerm {
    /// The field, such as `spec.nodeName`. It is the client's text until
    /// [`check_fields`](FieldSelector::check_fields) has passed.
    pub fn field(&self) -> &str {
        &self.field
    }

    /// The value, with its escapes undone.
    pub fn value(&self) -> &str {
        &self.value
    }

    /// Whether the field must have the value, rather than any other.
    pub fn is_equal(&self) -> bool {
        self.is_equal
    }

    fn parse(text: &str) -> Result<Self, &'static str> {
        let (left, right) = text.split_once('=').ok_or("has none of =, == and !=")?;
        let (field, is_equal, value) = match left.strip_suffix('!') {
            Some(field) => (field, false, right),
            None => (left, true, right.strip_prefix('=').unwrap_or(right)),
        };
        Ok(Self { field: field.to_owned(), value: unescape(value)?, is_equal })
    }
}

fn unescape(value: &str) -> Result<String, &'static str> {
    let mut characters = value.chars();
    std::iter::from_fn(|| {
        Some(match characters.next()? {
            '\\' => (characters.next().filter(|escaped| matches!(escaped, '\\' | ',' | '=')))
                .ok_or("has a backslash that is not followed by a backslash, a comma or ="),
            '=' => Err("has an = in its value without a backslash before it"),
            character => Ok(character),
        })
    })
    .collect()
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;

    fn parse(selector: &str) -> FieldSelector {
        selector.parse().unwrap()
    }

    #[test]
    fn terms_compare_unescaped_values() {
        let fields = BTreeMap::from([("a", "x"), ("odd", r"1,2=3\")]);
        let matches = |selector| parse(selector).matches(|field| fields.get(field));
        for selector in ["", ",", "=", "a=x", "a==x,", "a!=y", "b=", "b!=x", r"odd=1\,2\=3\\,a=x"] {
            assert!(matches(selector), "{selector:?}");
        }
        for selector in ["a=y", "a!=x", "a=", "b!=", "a= x", "a =x", "a=x,b=x"] {
            assert!(!matches(selector), "{selector:?}");
        }
    }

    #[test]
    fn malformed_selectors_are_bad_requests() {
        for selector in ["a", " ", "a=b,c", "a=b=c", "a===b", "a!==b", r"a=\n", r"a=b\", "a in (b)"] {
            assert_eq!(selector.parse::<FieldSelector>().unwrap_err().code(), 400, "{selector:?}");
        }
    }

    #[test]
    fn an_unsupported_field_is_named() {
        let status = parse("a=1,b!=2").check_fields(&["a"]).unwrap_err();
        assert_eq!(
            (status.code().as_u16(), status.message()),
            (400, r#"cannot select by field "b", only by ["a"]"#)
        );
    }

    #[test]
    fn only_equality_fixes_a_value() {
        let selector = parse("a!=1,b=2");
        assert_eq!((selector.required_value("a"), selector.required_value("b")), (None, Some("2")));
    }
}
