//! Label selectors.

mod parse;
mod structured;

use std::fmt;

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
    terms: Vec<LabelTerm>,
}

/// One requirement of a [`LabelSelector`]. It displays as it is written in one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LabelTerm {
    key: String,
    operator: LabelOperator,
}

/// What a [`LabelTerm`] requires of its label.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum LabelOperator {
    /// It is present.
    Exists,
    /// It is absent.
    DoesNotExist,
    /// It has one of these values, of which there is at least one. `key=a` is read as this too.
    In(Vec<String>),
    /// It is absent or has none of these values, of which there is at least one. `key!=a` is read as this too.
    NotIn(Vec<String>),
    /// It is an integer above this one.
    GreaterThan(i64),
    /// It is an integer below this one.
    LessThan(i64),
}

impl LabelSelector {
    /// Whether there is no requirement, so that every object matches.
    pub fn is_empty(&self) -> bool {
        self.terms.is_empty()
    }

    /// The requirements in the order written, for a store that makes SQL of them or asks an index.
    pub fn terms(&self) -> &[LabelTerm] {
        &self.terms
    }

    /// Whether an object matches, given a function from a key to the value of that label.
    pub fn matches<V: AsRef<str>>(&self, mut label: impl FnMut(&str) -> Option<V>) -> bool {
        self.terms.iter().all(|term| term.operator.passes(label(&term.key).as_ref().map(V::as_ref)))
    }
}

impl LabelTerm {
    /// The label's key.
    pub fn key(&self) -> &str {
        &self.key
    }

    /// What is required of the label.
    pub fn operator(&self) -> &LabelOperator {
        &self.operator
    }
}

/// Text that parses to an equal selector.
impl fmt::Display for LabelSelector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&Vec::from_iter(self.terms.iter().map(LabelTerm::to_string)).join(","))
    }
}

impl fmt::Display for LabelTerm {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let key = &self.key;
        match &self.operator {
            LabelOperator::Exists => write!(f, "{key}"),
            LabelOperator::DoesNotExist => write!(f, "!{key}"),
            LabelOperator::In(values) if values.len() == 1 => write!(f, "{key}={}", values[0]),
            LabelOperator::NotIn(values) if values.len() == 1 => write!(f, "{key}!={}", values[0]),
            LabelOperator::In(values) => write!(f, "{key} in ({})", values.join(",")),
            LabelOperator::NotIn(values) => write!(f, "{key} notin ({})", values.join(",")),
            LabelOperator::GreaterThan(bound) => write!(f, "{key}>{bound}"),
            LabelOperator::LessThan(bound) => write!(f, "{key}<{bound}"),
        }
    }
}

impl LabelOperator {
    fn passes(&self, label: Option<&str>) -> bool {
        let is_among = |values: &[String]| values.iter().any(|value| Some(&**value) == label);
        let number = || label?.parse::<i64>().ok();
        match self {
            Self::Exists => label.is_some(),
            Self::DoesNotExist => label.is_none(),
            Self::In(values) => is_among(values),
            Self::NotIn(values) => !is_among(values),
            Self::GreaterThan(bound) => number().is_some_and(|number| number > *bound),
            Self::LessThan(bound) => number().is_some_and(|number| number < *bound),
        }
    }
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
