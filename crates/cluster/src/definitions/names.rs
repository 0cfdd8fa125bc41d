//! Within a group, a name belongs to the first definition that asks for it.

use std::collections::{BTreeSet, HashMap};

use serde_json::{Value, json};

use super::fields::{group_of, is_empty};
use crate::conditions;
use crate::json::{items, text};

/// Each field of `names` that can conflict, with the reason that says so.
const FIELDS: [(&str, &str); 5] = [
    ("plural", "PluralConflict"),
    ("singular", "SingularConflict"),
    ("shortNames", "ShortNamesConflict"),
    ("kind", "KindConflict"),
    ("listKind", "ListKindConflict"),
];

#[derive(PartialEq, Eq, Hash, PartialOrd, Ord, Clone)]
struct Name {
    group: String,
    /// Kinds do not conflict with resources.
    is_kind: bool,
    text: String,
}

#[derive(Default)]
pub(super) struct TakenNames {
    by_definition: HashMap<String, BTreeSet<Name>>,
    /// Definitions that were imported, or stored by an earlier release, may share a name.
    holders: HashMap<Name, usize>,
    released_groups: BTreeSet<String>,
}

impl TakenNames {
    /// Notes the accepted names of a definition, in place of those that it had.
    pub(super) fn hold(&mut self, definition: &str, accepted: &Value) {
        let new =
            BTreeSet::from_iter(FIELDS.iter().flat_map(|(field, _)| names(definition, accepted, field)));
        let old = self.by_definition.remove(definition).unwrap_or_default();
        for name in new.difference(&old) {
            *self.holders.entry(name.clone()).or_default() += 1;
        }
        for name in old.difference(&new) {
            match self.holders.get_mut(name) {
                Some(count) if *count > 1 => *count -= 1,
                _ => {
                    self.holders.remove(name);
                    self.released_groups.insert(name.group.clone());
                }
            }
        }
        if !new.is_empty() {
            self.by_definition.insert(definition.to_owned(), new);
        }
    }

    /// Puts those of the `wanted` names that are free into the status, and tells whether that is all of them.
    pub(super) fn accept(&mut self, definition: &str, wanted: &Value, status: &mut Value) -> bool {
        let mut accepted = Some(status["acceptedNames"].take()).filter(Value::is_object).unwrap_or(json!({}));
        self.hold(definition, &accepted);
        let mut conflict = None;
        for (field, reason) in FIELDS {
            let own = BTreeSet::from_iter(names(definition, &accepted, field));
            match names(definition, wanted, field)
                .find(|name| !own.contains(name) && self.holders.contains_key(name))
            {
                Some(name) => conflict = Some((reason, format!("{:?} is already in use", name.text))),
                None => accepted[field] = wanted[field].clone(),
            }
        }
        accepted["categories"] = wanted["categories"].clone();
        if let Value::Object(members) = &mut accepted {
            members.retain(|field, value| !is_empty(value) || field == "plural" || field == "kind");
        }
        self.hold(definition, &accepted);
        status["acceptedNames"] = accepted;

        match &conflict {
            Some((reason, message)) => conditions::set(status, "NamesAccepted", false, reason, message),
            None => conditions::set(status, "NamesAccepted", true, "NoConflicts", "no conflicts found"),
        }
        // Once established, it stays so under the names that it has.
        if !conditions::is_true(status, "Established") {
            match conflict {
                Some(_) => conditions::set(status, "Established", false, "NotAccepted", "a name is in use"),
                None => conditions::set(status, "Established", true, "InitialNamesAccepted", "it is served"),
            }
        }
        conflict.is_none()
    }

    /// Takes one of the groups in which a name has become free.
    pub(super) fn released_group(&mut self) -> Option<String> {
        self.released_groups.pop_first()
    }

    pub(super) fn release_again(&mut self, group: String) {
        self.released_groups.insert(group);
    }
}

fn names<'a>(definition: &'a str, all: &'a Value, field: &'a str) -> impl Iterator<Item = Name> + use<'a> {
    let texts = items(&all[field]).iter().chain([&all[field]]).map(text).filter(|text| !text.is_empty());
    let is_kind = matches!(field, "kind" | "listKind");
    texts.map(move |text| Name { group: group_of(definition).to_owned(), is_kind, text: text.to_owned() })
}
