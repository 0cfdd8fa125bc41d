//! How the values of a kind divide into fields: what is atomic, and what identifies a list's elements.

use std::collections::BTreeMap;
use std::fmt;

use serde_json::Value;

use super::path::PathElement;

/// The types of one kind, which refer to each other by position since they may be recursive.
pub(crate) struct Rules {
    pub(crate) definitions: Vec<Definition>,
    pub(crate) root: TypeId,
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

/// Sorted by the length of the name first, so that a search compares hardly any text.
#[derive(Default)]
pub(crate) struct Fields(Vec<(String, TypeId)>);

impl Fields {
    fn get(&self, name: &str) -> Option<TypeId> {
        let found = self.0.binary_search_by(|(known, _)| {
            known.len().cmp(&name.len()).then_with(|| known.bytes().cmp(name.bytes()))
        });
        found.ok().map(|index| self.0[index].1)
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl From<BTreeMap<String, TypeId>> for Fields {
    fn from(fields: BTreeMap<String, TypeId>) -> Self {
        let mut fields = Vec::from_iter(fields);
        fields.sort_by_key(|(name, _)| name.len());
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
        Self { definitions, root: FREE_FORM }
    }

    pub(crate) fn add(&mut self, definition: Definition) -> TypeId {
        self.definitions.push(definition);
        self.definitions.len() - 1
    }

    pub(crate) fn root(&self) -> Type<'_> {
        Type { rules: self, id: self.root }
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
