//! What is wrong with a name. Each fault starts with apimachinery's words, since tests match on them.

use kubecodec_schema::NameRule;

use super::names::{has_label_shape, has_name_shape, has_subdomain_shape};

const SUBDOMAIN: &str = "a lowercase RFC 1123 subdomain must consist of lower case alphanumeric characters, \
                         '-' or '.', with no '-' or '.' at an end or beside a '.'";
const LABEL: &str = "a lowercase RFC 1123 label must consist of lower case alphanumeric characters or '-', \
                     with no '-' at an end";
const LETTER_LABEL: &str = "a DNS-1035 label must consist of lower case alphanumeric characters or '-', \
                            with a letter first and no '-' last";
const CHARACTERS: &str =
    "consist of alphanumeric characters, '-', '_' or '.', with a letter or digit at each end";

/// What is wrong with a name that must follow `rule`.
pub fn name_faults(rule: NameRule, name: &str) -> Vec<String> {
    let starts_with_letter = name.starts_with(|first: char| first.is_ascii_lowercase());
    let (max, shape) = match rule {
        NameRule::Subdomain => (253, (!has_subdomain_shape(name)).then_some(SUBDOMAIN)),
        NameRule::Label if has_label_shape(name) => (63, None),
        NameRule::Label if has_subdomain_shape(name) => (63, Some("must not contain dots")),
        NameRule::Label => (63, Some(LABEL)),
        NameRule::LetterLabel => {
            (63, (!has_label_shape(name) || !starts_with_letter).then_some(LETTER_LABEL))
        }
        _ if matches!(name, "." | "..") => return vec![format!("may not be '{name}'")],
        _ => return of_path_characters(name),
    };
    too_long(name, max).into_iter().chain(shape.map(String::from)).collect()
}

/// What is wrong with a `generateName`. As upstream, a last dash excuses the character before it too.
pub fn prefix_faults(rule: NameRule, prefix: &str) -> Vec<String> {
    match prefix.strip_suffix('-') {
        _ if matches!(rule, NameRule::PathSegment) => of_path_characters(prefix),
        Some(start) if !start.is_empty() => {
            name_faults(rule, &format!("{}a", &start[..start.floor_char_boundary(start.len() - 1)]))
        }
        _ => name_faults(rule, prefix),
    }
}

/// What is wrong with the key of a label or an annotation, or a finalizer.
pub fn label_key_faults(key: &str) -> Vec<String> {
    let (mut faults, name) = match key.split_once('/') {
        None => (Vec::new(), key),
        Some((_, name)) if name.contains('/') => {
            return vec![format!("a qualified name must {CHARACTERS}, after at most one prefix and '/'")];
        }
        Some(("", name)) => (vec!["prefix part must be non-empty".to_owned()], name),
        Some((prefix, name)) => {
            let faults = name_faults(NameRule::Subdomain, prefix);
            (faults.iter().map(|fault| format!("prefix part {fault}")).collect(), name)
        }
    };
    if name.is_empty() {
        faults.push("name part must be non-empty".to_owned());
    }
    faults.extend(too_long(name, 63).map(|fault| format!("name part {fault}")));
    if !has_name_shape(name) {
        faults.push(format!("name part must {CHARACTERS}"));
    }
    faults
}

/// What is wrong with the value of a label.
pub fn label_value_faults(value: &str) -> Vec<String> {
    let mut faults = Vec::from_iter(too_long(value, 63));
    if !value.is_empty() && !has_name_shape(value) {
        faults.push(format!("a valid label must be an empty string or {CHARACTERS}"));
    }
    faults
}

fn of_path_characters(text: &str) -> Vec<String> {
    let found = ['/', '%'].into_iter().filter(|&character| text.contains(character));
    found.map(|character| format!("may not contain '{character}'")).collect()
}

fn too_long(text: &str, max: usize) -> Option<String> {
    (text.len() > max).then(|| format!("must be no more than {max} characters"))
}
