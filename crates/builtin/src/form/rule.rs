//! One line of a table.

use super::keys::Keys;
use super::{At, Edit};

/// What holds for one field of a struct, or for the struct itself.
#[derive(Clone, Copy)]
pub(crate) struct Rule {
    /// Empty for the value that the table is about.
    pub(super) name: &'static str,
    /// Its place among the [`Keys`] of the struct.
    pub(super) key: Keys,
    pub(super) is_pointer: bool,
    pub(super) is_always_checked: bool,
    pub(super) condition: Option<Condition>,
    pub(super) is_for_creates: bool,
    pub(super) is_for_updates: bool,
    pub(super) reported_at: Option<&'static str>,
    pub(super) reports_index: bool,
    pub(super) reports_alternative: bool,
    pub(super) reason: Option<Reason>,
    pub(super) default: Option<Literal>,
    pub(super) fill: Option<Change>,
    pub(super) is_disabled: bool,
    pub(super) drop_with: Option<(&'static str, Change)>,
    pub(super) is_required: bool,
    pub(super) is_immutable: bool,
    pub(super) forbidden: Option<&'static str>,
    pub(super) warning: Option<&'static str>,
    pub(super) choices: &'static [&'static str],
    pub(super) range: Option<(i64, i64)>,
    pub(super) max_length: Option<usize>,
    pub(super) max_items: Option<usize>,
    pub(super) format: Option<Format>,
    pub(super) keys: Option<Format>,
    pub(super) values: Option<Format>,
    pub(super) unique_by: Option<&'static [&'static str]>,
    pub(super) alternatives: &'static [&'static str],
    pub(super) needs_an_alternative: bool,
    pub(super) fields: &'static [Rule],
    pub(super) each: &'static [Rule],
    pub(super) is_self_contained: bool,
    pub(super) check: Option<fn(At<'_>)>,
    /// These two are known when the tables are compiled, so that a pass skips those that have nothing for it.
    has_inner_defaults: bool,
    has_inner_gates: bool,
}

type Change = fn(&mut Edit<'_>);

/// A syntax of strings.
#[derive(Clone, Copy)]
pub(crate) struct Format {
    /// Follows "must be".
    pub expected: &'static str,
    pub test: fn(&str) -> bool,
    /// Takes the place of `expected`.
    pub(super) faults: Option<fn(&str) -> Vec<String>>,
}

impl Format {
    pub(crate) const fn new(expected: &'static str, test: fn(&str) -> bool) -> Self {
        Self { expected, test, faults: None }
    }

    /// For a syntax whose faults have words that programs match on.
    pub(crate) const fn worded(self, faults: fn(&str) -> Vec<String>) -> Self {
        Self { faults: Some(faults), ..self }
    }
}

/// The types of a fault that can take the place of a rule's own.
#[derive(Clone, Copy)]
pub(crate) enum Reason {
    Invalid,
    Required,
    Forbidden,
    Duplicate,
}

#[derive(Clone, Copy)]
pub(super) struct Condition {
    pub sibling: &'static str,
    pub values: &'static [&'static str],
    pub is_met_by_them: bool,
}

#[derive(Clone, Copy)]
pub(super) enum Literal {
    Text(&'static str),
    Number(i64),
    Flag(bool),
    Empty,
}

/// A field that is no pointer in Go, so that its zero value counts as unset. Lists and maps are such fields.
pub(crate) const fn field(name: &'static str) -> Rule {
    Rule {
        name,
        key: Keys::of_path(name),
        is_pointer: false,
        is_always_checked: false,
        condition: None,
        is_for_creates: true,
        is_for_updates: true,
        reported_at: None,
        reports_index: true,
        reports_alternative: true,
        reason: None,
        default: None,
        fill: None,
        is_disabled: false,
        drop_with: None,
        is_required: false,
        is_immutable: false,
        forbidden: None,
        warning: None,
        choices: &[],
        range: None,
        max_length: None,
        max_items: None,
        format: None,
        keys: None,
        values: None,
        unique_by: None,
        alternatives: &[],
        needs_an_alternative: false,
        fields: &[],
        each: &[],
        is_self_contained: false,
        check: None,
        has_inner_defaults: false,
        has_inner_gates: false,
    }
}

/// A field that is a pointer in Go, so that `""`, 0, false and `{}` are values like any other.
pub(crate) const fn pointer(name: &'static str) -> Rule {
    Rule { is_pointer: true, ..field(name) }
}

/// The value that the table is about, such as a string in a list. It is checked even if it is zero.
pub(crate) const fn this() -> Rule {
    field("").always()
}

/// The lines of another table.
pub(crate) const fn include(table: &'static [Rule]) -> Rule {
    this().fields(table)
}

/// A rule between the fields of this struct.
pub(crate) const fn check(rule: fn(At<'_>)) -> Rule {
    this().check(rule)
}

/// A default that depends on other fields of this struct. Defaults are filled in the order of their lines.
pub(crate) const fn fill(rule: fn(&mut Edit<'_>)) -> Rule {
    this().fill(rule)
}

/// Code that drops what goes with the [disabled](Rule::disabled) field `name`, unless the stored object uses
/// that.
pub(crate) const fn drop_with(name: &'static str, rule: Change) -> Rule {
    Rule { drop_with: Some((name, rule)), ..this() }
}

/// Each of these fields after the first that is there is Forbidden.
pub(crate) const fn at_most_one(names: &'static [&'static str]) -> Rule {
    Rule { alternatives: names, ..this() }
}

/// As [`at_most_one`], and with none of them the struct is Required.
pub(crate) const fn exactly_one(names: &'static [&'static str]) -> Rule {
    Rule { needs_an_alternative: true, ..at_most_one(names) }
}

/// Defaults.
impl Rule {
    pub(crate) const fn default(self, text: &'static str) -> Self {
        Self { default: Some(Literal::Text(text)), ..self }
    }

    pub(crate) const fn default_number(self, number: i64) -> Self {
        Self { default: Some(Literal::Number(number)), ..self }
    }

    pub(crate) const fn default_flag(self, flag: bool) -> Self {
        Self { default: Some(Literal::Flag(flag)), ..self }
    }

    /// A struct with only the defaults of its own fields.
    pub(crate) const fn default_empty(self) -> Self {
        Self { default: Some(Literal::Empty), ..self }
    }

    /// Code that defaults the value, if it is there.
    pub(crate) const fn fill(self, rule: fn(&mut Edit<'_>)) -> Self {
        Self { fill: Some(rule), ..self }
    }

    /// Its feature gate is off, so a write drops it unless the stored object uses it.
    pub(crate) const fn disabled(self) -> Self {
        Self { is_disabled: true, ..self }
    }
}

/// Checks. Each names the type of its fault.
impl Rule {
    /// Required.
    pub(crate) const fn required(self) -> Self {
        Self { is_required: true, ..self }
    }

    /// Forbidden, if it is set.
    pub(crate) const fn forbidden(self, why: &'static str) -> Self {
        Self { forbidden: Some(why), ..self }
    }

    /// Invalid, if an update changes, sets or removes it.
    pub(crate) const fn immutable(self) -> Self {
        Self { is_immutable: true, ..self }
    }

    /// NotSupported.
    pub(crate) const fn one_of(self, choices: &'static [&'static str]) -> Self {
        Self { choices, ..self }
    }

    /// Invalid. Both ends are allowed.
    pub(crate) const fn range(self, min: i64, max: i64) -> Self {
        Self { range: Some((min, max)), ..self }
    }

    /// Invalid.
    pub(crate) const fn min(self, min: i64) -> Self {
        self.range(min, i64::MAX)
    }

    /// TooLong, in bytes.
    pub(crate) const fn max_length(self, max: usize) -> Self {
        Self { max_length: Some(max), ..self }
    }

    /// TooMany, of a list or a map.
    pub(crate) const fn max_items(self, max: usize) -> Self {
        Self { max_items: Some(max), ..self }
    }

    /// Invalid.
    pub(crate) const fn is(self, format: Format) -> Self {
        Self { format: Some(format), ..self }
    }

    /// Invalid, at the map itself.
    pub(crate) const fn keys(self, format: Format) -> Self {
        Self { keys: Some(format), ..self }
    }

    /// Invalid, at the map or the list itself. For a fault at the element, use [`each`](Self::each).
    pub(crate) const fn values(self, format: Format) -> Self {
        Self { values: Some(format), ..self }
    }

    /// Duplicate, at `list[i]`.
    pub(crate) const fn unique(self) -> Self {
        self.unique_by(&[])
    }

    /// Duplicate, at `list[i].key` for one key and at `list[i]` for more. Elements with no key set are passed
    /// over.
    pub(crate) const fn unique_by(self, keys: &'static [&'static str]) -> Self {
        Self { unique_by: Some(keys), ..self }
    }

    /// A warning, if it is set.
    pub(crate) const fn warn(self, text: &'static str) -> Self {
        Self { warning: Some(text), ..self }
    }

    /// Code that checks the value, if it is set.
    pub(crate) const fn check(self, rule: fn(At<'_>)) -> Self {
        Self { check: Some(rule), ..self }
    }

    /// The table of a struct.
    pub(crate) const fn fields(self, table: &'static [Rule]) -> Self {
        Self { fields: table, ..self }.noting(table)
    }

    /// The table of each element of a list, or each value of a map.
    pub(crate) const fn each(self, table: &'static [Rule]) -> Self {
        Self { each: table, ..self }.noting(table)
    }

    const fn noting(mut self, mut table: &[Rule]) -> Self {
        while let [rule, rest @ ..] = table {
            self.has_inner_defaults |= rule.has_defaults();
            self.has_inner_gates |= rule.has_gates();
            table = rest;
        }
        self
    }

    pub(super) const fn has_defaults(&self) -> bool {
        self.default.is_some() || self.fill.is_some() || self.has_inner_defaults
    }

    /// Whether a feature gate drops anything here or below.
    pub(super) const fn has_gates(&self) -> bool {
        self.is_disabled || self.drop_with.is_some() || self.has_inner_gates
    }
}

/// What changes the whole line. A field can have several lines.
impl Rule {
    /// Checks an unset value too, as `""` or 0.
    pub(crate) const fn always(self) -> Self {
        Self { is_always_checked: true, ..self }
    }

    /// The line counts only if a sibling is one of these strings or flags. `""` stands for absent too.
    pub(crate) const fn when(self, sibling: &'static str, values: &'static [&'static str]) -> Self {
        Self { condition: Some(Condition { sibling, values, is_met_by_them: true }), ..self }
    }

    /// The opposite of [`when`](Self::when).
    pub(crate) const fn unless(self, sibling: &'static str, values: &'static [&'static str]) -> Self {
        Self { condition: Some(Condition { sibling, values, is_met_by_them: false }), ..self }
    }

    pub(crate) const fn on_create(self) -> Self {
        Self { is_for_updates: false, ..self }
    }

    pub(crate) const fn on_update(self) -> Self {
        Self { is_for_creates: false, ..self }
    }

    /// The line gives defaults and drops disabled fields, and leaves validation to other lines.
    pub(crate) const fn defaults_only(self) -> Self {
        self.on_create().on_update()
    }

    /// The name that Go gives the field in faults, those below it included. `""` names the struct that has
    /// it.
    pub(crate) const fn at(self, name: &'static str) -> Self {
        Self { reported_at: Some(name), ..self }
    }

    /// Go reports the faults of the elements as those of the list.
    pub(crate) const fn without_index(self) -> Self {
        Self { reports_index: false, ..self }
    }

    /// Go reports a second alternative as a fault of the struct.
    pub(crate) const fn as_a_whole(self) -> Self {
        Self { reports_alternative: false, ..self }
    }

    /// Nothing below this line warns, or looks at the [root](At::root). So what an update leaves as it was has only faults
    /// that are excused, and is passed over.
    pub(crate) const fn self_contained(self) -> Self {
        Self { is_self_contained: true, ..self }
    }

    /// The type of each fault of this line, but not of its tables and code.
    pub(crate) const fn reason(self, reason: Reason) -> Self {
        Self { reason: Some(reason), ..self }
    }
}

impl Rule {
    /// For code that needs the fields of a table, such as its alternatives.
    pub(crate) fn pointer_name(&self) -> Option<&'static str> {
        self.is_pointer.then_some(self.name)
    }
}
