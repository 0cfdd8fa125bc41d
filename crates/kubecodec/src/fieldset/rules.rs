//! How the values of a kind divide into fields: what is atomic, and what identifies a list's elements.

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::fmt;
use std::sync::OnceLock;

use serde_json::Value;

use super::path::PathElement;

/// The types of one kind, which refer to each other by position since they may be recursive.
pub(crate) struct Rules {
    pub(crate) definitions: Vec<Definition>,
    pub(crate) root: TypeId,
    /// For each type, whether it holds a list with [key defaults](List::key_defaults).
    has_key_defaults: OnceLock<Vec<bool>>,
}

pub(crate) type TypeId = usize;

/// Any value, owned as a whole.
pub(crate) const ATOMIC: TypeId = 0;
/// Any value. Its maps divide into their entries, and its lists are atomic.
pub(crate) const FREE_FORM: TypeId = 1;

/// The forms that a value may take. A type that says nothing of its values has all three.
#[derive(Default)]
pub(crate) struct Definition {
    pub scalar: Option<Scalar>,
    pub list: Option<List>,
    pub map: Option<Map>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Scalar {
    Number,
    String,
    Bool,
    Any,
}

pub(crate) struct List {
    pub element: TypeId,
    pub identity: Identity,
}

/// What tells the elements of a list apart.
pub(crate) enum Identity {
    /// Nothing: the list is atomic.
    None,
    Value,
    /// These fields, each with its default.
    Keys(Vec<(String, Option<Value>)>),
}

/// A struct, a map, or both at once.
#[derive(Default)]
pub(crate) struct Map {
    pub fields: Fields,
    /// The type of all other members, if there may be any.
    pub others: Option<TypeId>,
    pub is_atomic: bool,
}

/// Sorted by a digest of the name first, so that a search compares hardly any text.
#[derive(Default)]
pub(crate) struct Fields(Vec<(u32, String, TypeId)>);

impl Fields {
    #[inline]
    fn get(&self, name: &str) -> Option<TypeId> {
        let wanted = digest(name);
        let compare =
            |(digest, known, _): &(u32, String, _)| digest.cmp(&wanted).then_with(|| (**known).cmp(name));
        // A search of its own, since that of the standard library compares a match again and again.
        let mut rest = &self.0[..];
        while let Some(middle) = rest.get(rest.len() / 2) {
            rest = match compare(middle) {
                Ordering::Equal => return Some(middle.2),
                Ordering::Less => &rest[rest.len() / 2 + 1..],
                Ordering::Greater => &rest[..rest.len() / 2],
            };
        }
        None
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

#[inline]
fn digest(name: &str) -> u32 {
    let byte = |found: Option<&u8>| found.copied().unwrap_or(0);
    let bytes = name.as_bytes();
    u32::from_be_bytes([
        bytes.len() as u8,
        byte(bytes.first()),
        byte(bytes.get(bytes.len() / 2)),
        byte(bytes.last()),
    ])
}

impl From<BTreeMap<String, TypeId>> for Fields {
    fn from(fields: BTreeMap<String, TypeId>) -> Self {
        let mut fields = Vec::from_iter(fields.into_iter().map(|(name, id)| (digest(&name), name, id)));
        fields.sort();
        Self(fields)
    }
}

impl Definition {
    pub(crate) fn scalar(scalar: Scalar) -> Self {
        Self { scalar: Some(scalar), ..Self::default() }
    }

    pub(crate) fn list(list: List) -> Self {
        Self { list: Some(list), ..Self::default() }
    }

    pub(crate) fn map(map: Map) -> Self {
        Self { map: Some(map), ..Self::default() }
    }

    fn untyped(others: TypeId, is_atomic: bool) -> Self {
        Self {
            scalar: Some(Scalar::Any),
            list: Some(List { element: ATOMIC, identity: Identity::None }),
            map: Some(Map { fields: Fields::default(), others: Some(others), is_atomic }),
        }
    }
}

impl Rules {
    /// Rules that know nothing yet.
    pub(crate) fn new() -> Self {
        let definitions = vec![Definition::untyped(ATOMIC, true), Definition::untyped(FREE_FORM, false)];
        Self { definitions, root: FREE_FORM, has_key_defaults: OnceLock::new() }
    }

    pub(crate) fn add(&mut self, definition: Definition) -> TypeId {
        self.definitions.push(definition);
        self.definitions.len() - 1
    }

    pub(crate) fn root(&self) -> Type<'_> {
        Type { rules: self, id: self.root }
    }

    fn find_key_defaults(&self) -> Vec<bool> {
        let mut found = vec![false; self.definitions.len()];
        loop {
            let has_some = |Definition { list, map, .. }: &Definition| {
                let members =
                    map.iter().flat_map(|map| map.fields.0.iter().map(|field| field.2).chain(map.others));
                members.chain(list.iter().map(|list| list.element)).any(|part| found[part])
                    || list.iter().any(|list| list.key_defaults().next().is_some())
            };
            let next = Vec::from_iter(self.definitions.iter().map(has_some));
            if next == found {
                return found;
            }
            found = next;
        }
    }
}

impl fmt::Debug for Rules {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Rules").field("types", &self.definitions.len()).finish_non_exhaustive()
    }
}

/// The type of one place in an object.
#[derive(Clone, Copy)]
pub(crate) struct Type<'a> {
    rules: &'a Rules,
    id: TypeId,
}

/// The form in which one value is taken.
#[derive(Clone, Copy)]
pub(crate) enum Form<'a> {
    Scalar(Scalar),
    List(&'a List),
    Map(&'a Map),
}

impl<'a> Type<'a> {
    pub(crate) fn definition(self) -> &'a Definition {
        &self.rules.definitions[self.id]
    }

    /// The value's own form if the type has it, and otherwise, as for null, the type's main one.
    #[inline]
    pub(crate) fn form_of(self, value: &Value) -> Form<'a> {
        match (self.definition(), value) {
            (Definition { list: Some(list), .. }, Value::Array(_)) => Form::List(list),
            (
                Definition { scalar: Some(scalar), .. },
                Value::Bool(_) | Value::Number(_) | Value::String(_),
            ) => Form::Scalar(*scalar),
            (Definition { map: Some(map), .. }, _) => Form::Map(map),
            (Definition { scalar: None, list: Some(list), .. }, _) => Form::List(list),
            (Definition { scalar, .. }, _) => Form::Scalar(scalar.unwrap_or(Scalar::Any)),
        }
    }

    /// `None` if there is no such member.
    pub(crate) fn member(self, name: &str) -> Option<Self> {
        let map = self.definition().map.as_ref()?;
        Some(Self { id: map.fields.get(name).or(map.others)?, ..self })
    }

    /// Whether the member is a field of a struct, and not an entry of a map.
    pub(crate) fn declares(self, name: &str) -> bool {
        self.definition().map.as_ref().is_some_and(|map| map.fields.get(name).is_some())
    }

    /// The type of a member that the object is known to have rightly.
    pub(crate) fn member_or_atomic(self, name: &str) -> Self {
        self.member(name).unwrap_or(Self { id: ATOMIC, ..self })
    }

    pub(crate) fn element(self) -> Self {
        Self { id: self.definition().list.as_ref().map_or(ATOMIC, |list| list.element), ..self }
    }

    pub(crate) fn at(self, step: &PathElement) -> Option<Self> {
        match step {
            PathElement::Field(name) => self.member(name),
            _ => self.definition().list.as_ref().map(|_| self.element()),
        }
    }

    /// Whether it is or holds a list with [key defaults](List::key_defaults).
    pub(crate) fn has_key_defaults(self) -> bool {
        self.rules.has_key_defaults.get_or_init(|| self.rules.find_key_defaults())[self.id]
    }

    /// Whether it is a container whose parts are owned one by one, whatever the value.
    pub(crate) fn is_always_granular(self) -> bool {
        match self.definition() {
            Definition { scalar: None, list: None, map: Some(map) } => !map.is_atomic,
            Definition { scalar: None, list: Some(list), map: None } => !list.is_atomic(),
            _ => false,
        }
    }
}

impl List {
    /// Whether [`step`](Self::step) finds a key, which is quicker to tell than to make.
    #[cfg(feature = "patch")]
    pub(crate) fn has_key(&self, element: &Value) -> bool {
        let Identity::Keys(keys) = &self.identity else { return false };
        element.is_object()
            && keys.iter().any(|(name, default)| default.is_some() || element.get(name).is_some())
    }

    /// The key fields that an element gets if it lacks them. Go leaves out a zero.
    pub(crate) fn key_defaults(&self) -> impl Iterator<Item = (&String, &Value)> {
        let keys = if let Identity::Keys(keys) = &self.identity { &keys[..] } else { &[] };
        let defaults = keys.iter().filter_map(|(name, default)| Some((name, default.as_ref()?)));
        defaults.filter(|(_, default)| **default != "" && **default != 0 && **default != false)
    }

    pub(crate) fn is_atomic(&self) -> bool {
        matches!(self.identity, Identity::None)
    }

    /// The step to an element, or why it has none.
    pub(crate) fn step(&self, element: &Value) -> Result<PathElement, String> {
        match (&self.identity, element) {
            (Identity::Keys(keys), Value::Object(members)) => {
                let field = |(name, default): &(String, Option<Value>)| {
                    Some((name.clone(), members.get(name).or(default.as_ref())?.clone()))
                };
                // Unlike what an element holds itself, a default is multiplied by the length of the list.
                let defaults = keys.iter().filter(|(name, _)| !members.contains_key(name));
                let copied = defaults
                    .filter_map(|(name, default)| Some(name.len() + default.as_ref()?.as_str()?.len()));
                crate::budget::hold(copied.sum()).map_err(|error| error.to_string())?;
                let fields: Vec<_> = keys.iter().filter_map(field).collect();
                if fields.is_empty() {
                    let names: Vec<_> = keys.iter().map(|(name, _)| &**name).collect();
                    return Err(format!("the element lacks the list's key: {}", names.join(", ")));
                }
                Ok(PathElement::key(fields))
            }
            (Identity::Keys(_), _) => Err("an element of a keyed list must be an object".into()),
            (_, Value::Null | Value::Array(_) | Value::Object(_)) => {
                Err("an element of a set must be a string, a number or a boolean".into())
            }
            _ => Ok(PathElement::value(element.clone())),
        }
    }
}
