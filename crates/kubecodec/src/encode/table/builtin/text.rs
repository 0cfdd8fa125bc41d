//! The spellings that several kinds share.

use std::borrow::Cow;

use super::part::Part;
use crate::format::go::names::{is_label_key, is_label_value};

pub(super) const NONE: &str = "<none>";
pub(super) const UNSET: &str = "<unset>";
pub(super) const UNKNOWN: &str = "<unknown>";

pub(super) fn join(texts: impl IntoIterator<Item = impl AsRef<str>>, separator: &str) -> String {
    let mut joined = String::new();
    for (index, text) in texts.into_iter().enumerate() {
        joined.extend([if index == 0 { "" } else { separator }, text.as_ref()]);
    }
    joined
}

pub(super) fn or(text: String, placeholder: &str) -> String {
    if text.is_empty() { placeholder.into() } else { text }
}

/// What is shown of a list, and how many it leaves out.
pub(super) fn and_more(shown: String, left_out: usize) -> String {
    if left_out == 0 { shown } else { format!("{shown} + {left_out} more...") }
}

pub(super) fn first_three(mut texts: impl Iterator<Item = impl AsRef<str>>) -> String {
    or(and_more(join(texts.by_ref().take(3), ","), texts.count()), UNSET)
}

/// Two strings of a struct, with a slash between them.
pub(super) fn slashed(parent: Part<'_>, names: [&str; 2]) -> String {
    parent.pick(names).map(Part::text).join("/")
}

/// The same if the struct is there, or else the placeholder.
pub(super) fn slashed_or(parent: Part<'_>, names: [&str; 2], placeholder: &str) -> String {
    if parent.is_struct() { slashed(parent, names) } else { placeholder.into() }
}

/// Such as `deployments.apps`, or `pods` in the core group.
pub(super) fn in_group(name: &str, group: &str) -> String {
    if group.is_empty() { name.into() } else { format!("{name}.{group}") }
}

/// `labels.FormatLabels`.
pub(super) fn labels(map: Part<'_>) -> String {
    or(join(map.entries().iter().map(|(key, value)| format!("{key}={}", value.text())), ","), NONE)
}

/// A `metav1.LabelSelector` with its terms in the order of their keys, or `None` if it is invalid.
pub(super) fn label_selector(selector: Part<'_>) -> Option<String> {
    let [labels, expressions] = selector.pick(["matchLabels", "matchExpressions"]);
    let labels = labels.entries().into_iter().map(|(key, value)| term(key, None, vec![value.text()]));
    let expressions = expressions.elements().map(|expression| {
        let [key, operator, values] = expression.pick(["key", "operator", "values"]);
        term(key.text(), Some(&operator.text()), values.texts().collect())
    });
    let mut terms = labels.chain(expressions).collect::<Option<Vec<_>>>()?;
    terms.sort_by(|one, other| one.0.cmp(&other.0));
    Some(join(terms.iter().map(|term| &term.1), ","))
}

fn term<'a>(
    key: Cow<'a, str>,
    operator: Option<&str>,
    mut values: Vec<Cow<'_, str>>,
) -> Option<(Cow<'a, str>, String)> {
    values.sort_unstable();
    let text = match (operator, &values[..]) {
        (None, [value]) => format!("{key}={value}"),
        (Some("In"), [_, ..]) => format!("{key} in ({})", values.join(",")),
        (Some("NotIn"), [_, ..]) => format!("{key} notin ({})", values.join(",")),
        (Some("Exists"), []) => key.to_string(),
        (Some("DoesNotExist"), []) => format!("!{key}"),
        _ => return None,
    };
    (is_label_key(&key) && values.iter().all(|value| is_label_value(value))).then_some((key, text))
}
