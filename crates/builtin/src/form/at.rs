//! A place in the object that is validated.

use std::fmt::{Display, Write};

use kubecodec::Cause;
use kubecodec::patch::syntax::quantity_in_nanos;
use serde_json::Value;

use super::report::Report;
use super::{Format, Reason};

/// More than the deepest path that any table has.
const MAX_STEPS: usize = 20;
/// A fault shows no larger value, so that many faults of one value cost no more than the object.
const MAX_SHOWN_BYTES: usize = 2 << 10;
/// The fields under which strings are quantities.
const QUANTITIES: [&str; 7] = ["capacity", "divisor", "hard", "limits", "overhead", "requests", "sizeLimit"];
/// The maps whose keys users choose, so that a key such as `capacity` names no quantity.
const TEXT_MAPS: [&str; 6] =
    ["annotations", "labels", "matchLabels", "nodeSelector", "options", "volumeAttributes"];

/// A value with its path, at which faults are reported. What is absent reads as Go's zero value.
#[derive(Clone, Copy)]
pub(crate) struct At<'a> {
    pub value: &'a Value,
    /// What the stored object has at this path. In a list that is the element with the same index.
    pub old: &'a Value,
    /// They become text only for a fault.
    steps: [Step<'a>; MAX_STEPS],
    depth: usize,
    report: &'a Report<'a>,
    pub(super) reason: Option<Reason>,
    /// Whether the lines that led here would lead to the same place in the stored object.
    pub(super) is_checked_as_old: bool,
    /// Whether it is below a [self-contained](super::Rule::self_contained) line.
    pub(super) is_self_contained: bool,
}

#[derive(Clone, Copy)]
enum Step<'a> {
    Field(&'a str),
    Index(usize),
    Key(&'a str),
}

/// Moving.
impl<'a> At<'a> {
    pub(super) fn new(report: &'a Report<'a>) -> Self {
        let (value, old) = (report.root, report.old_root.unwrap_or_default());
        Self {
            value,
            old,
            steps: [Step::Index(0); MAX_STEPS],
            depth: 0,
            report,
            reason: None,
            is_checked_as_old: false,
            is_self_contained: false,
        }
    }

    #[inline]
    fn step(&self, step: Step<'a>, value: &'a Value, old: &'a Value) -> Self {
        let mut next = Self { value, old, ..*self };
        if let Some(free) = next.steps.get_mut(self.depth) {
            *free = step;
            next.depth += 1;
        }
        next
    }

    /// A field, or with dots a field of a field. The empty path is this place.
    pub(crate) fn get(&self, path: &'a str) -> Self {
        self.field(path, lookup(self.value, path), lookup(self.old, path))
    }

    /// The same, for whoever has found its values.
    #[inline]
    pub(super) fn field(&self, path: &'a str, value: &'a Value, old: &'a Value) -> Self {
        if path.is_empty() { Self { value, old, ..*self } } else { self.step(Step::Field(path), value, old) }
    }

    /// An entry of a map, as `map[key]`.
    pub(crate) fn key(&self, key: &'a str) -> Self {
        self.step(Step::Key(key), &self.value[key], &self.old[key])
    }

    pub(crate) fn index(&self, index: usize) -> Self {
        self.step(Step::Index(index), &self.value[index], &self.old[index])
    }

    /// The elements of a list.
    pub(crate) fn items(self) -> impl Iterator<Item = Self> {
        (0..self.value.as_array().map_or(0, Vec::len)).map(move |index| self.index(index))
    }

    /// The entries of a map.
    pub(crate) fn entries(self) -> impl Iterator<Item = (&'a str, Self)> {
        let keys = self.value.as_object().into_iter().flat_map(|members| members.keys());
        keys.map(move |key| (key.as_str(), self.key(key)))
    }

    /// This path with another value, where Go reports a fault in another place than the value's.
    pub(crate) fn with(&self, value: &'a Value) -> Self {
        Self { value, ..*self }
    }

    /// For code that does not look at the stored object, and so need not find each place in it.
    pub(crate) fn without_old(&self) -> Self {
        Self { old: &Value::Null, ..*self }
    }

    /// The whole object.
    pub(crate) fn root(&self) -> Self {
        debug_assert!(!self.is_self_contained, "{} is below a self-contained line", self.path());
        Self::new(self.report)
    }

    /// This place in the stored object, for reading.
    pub(crate) fn before(&self) -> Self {
        self.with(self.old)
    }
}

/// Reading.
impl<'a> At<'a> {
    #[inline]
    pub(crate) fn text(self) -> &'a str {
        self.value.as_str().unwrap_or_default()
    }

    #[inline]
    pub(crate) fn number(self) -> i64 {
        self.value.as_i64().unwrap_or_default()
    }

    pub(crate) fn is_true(&self) -> bool {
        *self.value == true
    }

    /// A quantity, in billionths.
    pub(crate) fn quantity(&self) -> i128 {
        quantity_in_nanos(self.text()).unwrap_or_default()
    }

    /// The number of elements or entries.
    pub(crate) fn len(&self) -> usize {
        match self.value {
            Value::Array(elements) => elements.len(),
            Value::Object(members) => members.len(),
            _ => 0,
        }
    }

    /// Go's `!= nil`.
    pub(crate) fn exists(&self) -> bool {
        !self.value.is_null()
    }

    /// Whether it is absent, `""`, 0, false or empty.
    pub(crate) fn is_zero(&self) -> bool {
        is_zero(self.value)
    }

    pub(crate) fn is_create(&self) -> bool {
        self.report.old_root.is_none()
    }

    /// Whether this is an update that changes the value.
    pub(crate) fn is_changed(&self) -> bool {
        !self.is_create() && !same(self.value, self.old)
    }

    /// Empty for a write to the object itself.
    pub(crate) fn subresource(&self) -> &'a str {
        self.report.subresource
    }

    pub(crate) fn path(&self) -> String {
        let mut path = String::new();
        for step in &self.steps[..self.depth] {
            // Writing to a string cannot fail.
            _ = match step {
                Step::Field(name) if path.is_empty() => write!(path, "{name}"),
                Step::Field(name) => write!(path, ".{name}"),
                Step::Index(index) => write!(path, "[{index}]"),
                Step::Key(key) => write!(path, "[{key}]"),
            };
        }
        path
    }
}

/// Reporting.
impl At<'_> {
    pub(crate) fn invalid(&self, detail: impl Display) {
        self.fault(Reason::Invalid, detail);
    }

    pub(crate) fn required(&self, detail: impl Display) {
        self.fault(Reason::Required, detail);
    }

    pub(crate) fn forbidden(&self, detail: impl Display) {
        self.fault(Reason::Forbidden, detail);
    }

    pub(crate) fn duplicate(self) {
        self.fault(Reason::Duplicate, if self.reason.is_some() { "must be unique" } else { "" });
    }

    pub(crate) fn not_supported(&self, choices: &[&str]) {
        match self.reason {
            Some(reason) => self.fault(reason, format_args!("must be one of {choices:?}")),
            None => self.add(|path, value| Cause::unsupported(path, value, choices)),
        }
    }

    pub(crate) fn not_found(&self) {
        self.add(Cause::not_found);
    }

    pub(crate) fn too_long(&self, max: usize) {
        match self.reason {
            Some(reason) => self.fault(reason, format_args!("must have at most {max} bytes")),
            None => self.add(|path, _| Cause::too_long(path, max)),
        }
    }

    pub(crate) fn too_many(&self, max: usize) {
        match self.reason {
            Some(reason) => self.fault(reason, format_args!("must have at most {max} items")),
            None => self.add(|path, _| Cause::too_many(path, self.len(), max)),
        }
    }

    /// Invalid, if an update changes the value.
    pub(crate) fn immutable(self) {
        if self.is_changed() {
            self.invalid("field is immutable");
        }
    }

    /// Invalid, unless the string has the format. Tells whether it has.
    pub(crate) fn must_be(&self, format: Format) -> bool {
        let is_valid = (format.test)(self.text());
        match format.faults {
            _ if is_valid => {}
            Some(faults) => faults(self.text()).into_iter().for_each(|fault| self.invalid(fault)),
            None => self.invalid(format_args!("must be {}", format.expected)),
        }
        is_valid
    }

    /// Tells the client `PATH: text`, unless the write is to a subresource.
    pub(crate) fn warn(&self, text: impl Display) {
        debug_assert!(!self.is_self_contained, "{} is below a self-contained line", self.path());
        if self.subresource().is_empty() {
            let warning = format!("{}: {text}", self.path());
            self.report.findings.borrow_mut().warnings.push(&warning);
        }
    }

    fn fault(&self, reason: Reason, detail: impl Display) {
        self.add(|path, value| match self.reason.unwrap_or(reason) {
            Reason::Invalid => Cause::invalid_value(path, value, detail),
            Reason::Required => Cause::required(path, detail),
            Reason::Forbidden => Cause::forbidden(path, detail),
            Reason::Duplicate => Cause::duplicate(path, value).with_detail(detail),
        });
    }

    fn add(&self, cause: impl FnOnce(String, &Value) -> Cause) {
        if self.report.findings.borrow().is_full() {
            return;
        }
        let is_shown = room_after(self.value, MAX_SHOWN_BYTES).is_some();
        let cause = if is_shown { cause(self.path(), self.value) } else { cause(self.path(), &"...".into()) };
        self.report.findings.borrow_mut().add(cause);
    }
}

/// Null if it is missing.
pub(super) fn lookup<'a>(value: &'a Value, path: &str) -> &'a Value {
    match value {
        _ if path.is_empty() => value,
        // No field has a dot in its name, and few paths have one.
        Value::Object(members) => members.get(path).unwrap_or_else(|| match first_name(path) {
            (name, Some(rest)) => lookup(&value[name], rest),
            (_, None) => &Value::Null,
        }),
        _ => &Value::Null,
    }
}

pub(super) fn names(path: &str) -> impl Iterator<Item = &str> {
    let mut rest = Some(path).filter(|path| !path.is_empty());
    std::iter::from_fn(move || {
        let name;
        (name, rest) = first_name(rest?);
        Some(name)
    })
}

/// `split_once` is slow to start on such short texts.
#[inline]
fn first_name(path: &str) -> (&str, Option<&str>) {
    match path.bytes().position(|byte| byte == b'.') {
        Some(dot) => (&path[..dot], Some(&path[dot + 1..])),
        None => (path, None),
    }
}

/// Whether it is null, `""`, 0, false or empty.
pub(crate) fn is_zero(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::Bool(flag) => !flag,
        Value::Number(number) => number.as_i64() == Some(0),
        Value::String(text) => text.is_empty(),
        Value::Array(elements) => elements.is_empty(),
        Value::Object(members) => members.is_empty(),
    }
}

/// Go's `Semantic.DeepEqual`, for which an empty list is none and `1Ki` is `1024`.
pub(crate) fn same(new: &Value, old: &Value) -> bool {
    new == old || same_below(new, old, false)
}

fn same_below(new: &Value, old: &Value, is_quantity: bool) -> bool {
    match (new, old) {
        (Value::Object(new_members), Value::Object(old_members)) => {
            let only_old = old_members.keys().filter(|name| !new_members.contains_key(*name));
            new_members.keys().chain(only_old).all(|name| {
                if TEXT_MAPS.contains(&name.as_str()) && new[name].is_object() {
                    return new[name] == old[name];
                }
                let is_quantity = is_quantity || QUANTITIES.contains(&name.as_str());
                same_below(&new[name], &old[name], is_quantity)
            })
        }
        (Value::Array(new), Value::Array(old)) => {
            new.len() == old.len() && new.iter().zip(old).all(|(new, old)| same_below(new, old, false))
        }
        (Value::Array(list), Value::Null) | (Value::Null, Value::Array(list)) => list.is_empty(),
        (Value::String(new), Value::String(old)) if is_quantity && new != old => {
            quantity_in_nanos(new).is_some_and(|amount| Some(amount) == quantity_in_nanos(old))
        }
        _ => new == old,
    }
}

/// Roughly what is left of `room` bytes, if the value fits in them.
fn room_after(value: &Value, room: usize) -> Option<usize> {
    let room = room.checked_sub(4)?;
    match value {
        Value::String(text) => room.checked_sub(text.len()),
        Value::Array(elements) => elements.iter().try_fold(room, |room, element| room_after(element, room)),
        Value::Object(members) => members
            .iter()
            .try_fold(room, |room, (name, member)| room_after(member, room.checked_sub(name.len())?)),
        _ => Some(room),
    }
}
