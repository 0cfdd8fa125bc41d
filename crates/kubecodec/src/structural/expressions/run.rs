//! Running the rules on an object, with the causes that kube-apiserver gives.

use std::cell::LazyCell;

use serde_json::Value;

use super::rule::{Reason, Rule, has_line_break};
use super::tree::{Branch, Rules};
use crate::cel::{self, Fault, Meter, Program};
use crate::format::json::tree::{Location, sorted};
use crate::object::status::Cause;
use crate::structural::cause::{self, Causes};
use crate::structural::node::Node;
use crate::structural::ratchet::{OldElements, is_unchanged};

/// After one of these, the values may lack the types and sizes that the rules rely on.
const BLOCKING: [&str; 5] = [
    "FieldValueNotSupported",
    "FieldValueRequired",
    "FieldValueTooLong",
    "FieldValueTooMany",
    "FieldValueTypeInvalid",
];
const NOT_CHECKED: &str = "some validation rules were not checked because the object was invalid; \
    correct the existing errors to complete validation";
const MAX_MESSAGE_BYTES: usize = 5 << 10;
/// That is how upstream prints the path of the whole object.
const ROOT: &str = "<nil>";

/// Adds to the `causes` that other checks have found. It gives the failures that are excused, since an update
/// has left their values as they were.
pub(in crate::structural) fn run(
    rules: &Rules,
    root: &Node,
    new: &Value,
    old: Option<&Value>,
    causes: &mut Vec<Cause>,
) -> Vec<Cause> {
    let branch = match rules {
        Rules::None => return Vec::new(),
        Rules::Compiled(branch) => branch,
        Rules::Broken(why) => {
            if !old.is_some_and(|old| differs_only_in_metadata(new, old)) {
                causes.push(cause::invalid(
                    ROOT,
                    &"object".into(),
                    format_args!("rule compile error: {why}"),
                ));
            }
            return Vec::new();
        }
    };
    // An object may have been stored before the rules were enforced, and must not become impossible to delete.
    if old.is_some_and(|old| advances_deletion(new, old) && differs_only_in_metadata(new, old)) {
        return Vec::new();
    }
    if causes.iter().any(|cause| BLOCKING.contains(&cause.reason())) {
        causes.push(cause::invalid(ROOT, &Value::Null, NOT_CHECKED));
        return Vec::new();
    }
    let meter = Meter::default();
    let mut walk = Walk::new(&meter);
    walk.visit(Subject { new, old, node: root, branch, place: &Location::Root }, &|| false);
    causes.extend(walk.causes.into_list());
    walk.excused.finish()
}

/// A default must do for a new object, and for an update that keeps it.
pub(super) fn first_fault_of_default(
    default: &Value,
    node: &Node,
    branch: &Branch,
    meter: &Meter,
) -> Option<Cause> {
    let mut walk = Walk::new(meter);
    let place = &Location::Root.field("default");
    for old in [None, Some(default)] {
        walk.visit(Subject { new: default, old, node, branch, place }, &|| false);
    }
    walk.causes.into_list().into_iter().next()
}

fn differs_only_in_metadata(new: &Value, old: &Value) -> bool {
    let names = [new, old].into_iter().filter_map(Value::as_object).flat_map(|members| members.keys());
    names.filter(|name| *name != "metadata").all(|name| new.get(name) == old.get(name))
}

fn advances_deletion(new: &Value, old: &Value) -> bool {
    let finalizers = |object: &Value| object["metadata"]["finalizers"].as_array().map_or(0, Vec::len);
    let is_marked = |object: &Value| !object["metadata"]["deletionTimestamp"].is_null();
    finalizers(new) < finalizers(old) || (is_marked(new) && !is_marked(old))
}

#[derive(Clone, Copy)]
struct Subject<'a> {
    new: &'a Value,
    old: Option<&'a Value>,
    node: &'a Node,
    branch: &'a Branch,
    place: &'a Location<'a>,
}

struct Walk<'m> {
    meter: &'m Meter,
    causes: Causes,
    excused: Causes,
    is_over_budget: bool,
}

impl<'m> Walk<'m> {
    fn new(meter: &'m Meter) -> Self {
        Self { meter, causes: Causes::default(), excused: Causes::default(), is_over_budget: false }
    }

    fn is_done(&self) -> bool {
        self.is_over_budget || self.causes.is_full()
    }

    /// A value that has no old one, as in a plain list, is unchanged if what holds it is.
    fn visit(&mut self, subject: Subject<'_>, is_parent_unchanged: &dyn Fn() -> bool) {
        let Subject { new, old, node, branch, place } = subject;
        if new.is_null() || self.is_done() {
            return;
        }
        let unchanged = LazyCell::new(|| match (old, place) {
            // Both objects have been converted to one version, so these say nothing of the old one.
            (_, Location::Field(Location::Root, "apiVersion" | "kind")) => false,
            (Some(old), _) => is_unchanged(new, old, node),
            (None, _) => is_parent_unchanged(),
        });
        let unchanged = &|| *unchanged;
        for rule in &branch.rules {
            if !self.is_done() {
                self.apply(rule, subject, unchanged);
            }
        }
        if branch.properties.is_empty() && branch.content.is_none() {
            return;
        }
        if let (Value::Array(elements), Some(items), Some(branch)) = (new, &node.items, &branch.content) {
            let old = OldElements::new(old, node);
            for (index, new) in elements.iter().enumerate() {
                let place = &place.index(index);
                self.visit(Subject { new, old: old.find(new), node: items, branch, place }, unchanged);
            }
        }
        for (name, new) in new.as_object().into_iter().flat_map(sorted) {
            let (branch, place) = match (branch.properties.get(name), &branch.content) {
                (Some(branch), _) => (branch, place.field(name)),
                (None, Some(branch)) => (&**branch, Location::Key(place, name)),
                (None, None) => continue,
            };
            if let Some(node) = node.member(name) {
                let old = old.and_then(|old| old.get(name));
                self.visit(Subject { new, old, node, branch, place: &place }, unchanged);
            }
        }
    }

    fn apply(&mut self, rule: &Rule, subject: Subject<'_>, is_unchanged: &dyn Fn() -> bool) {
        let subject = Subject { old: subject.old.filter(|old| !old.is_null()), ..subject };
        if rule.is_transition() && subject.old.is_none() && !rule.has_optional_old_self {
            return;
        }
        match self.complaint(rule, subject) {
            Ok(None) => {}
            Ok(Some(message)) if !rule.is_transition() && is_unchanged() => {
                self.excused.push(failure(rule, subject, &message));
            }
            Ok(Some(message)) => self.causes.push(failure(rule, subject, &message)),
            Err(fault) => {
                self.is_over_budget = fault.is_fatal();
                self.causes.push(cause::invalid(
                    subject.field(),
                    &subject.type_name(),
                    explain(&fault, rule.name()),
                ));
            }
        }
    }

    /// The message, if the rule does not hold.
    fn complaint<'a>(&self, rule: &'a Rule, subject: Subject<'a>) -> Result<Option<String>, Fault> {
        let read = |json| cel::Value::from_json(json, &subject.branch.self_type, self.meter);
        let new = read(subject.new)?;
        let run = |program: &'a Program, old| match old {
            Some(old) => program.run(&[("self", new.clone()), ("oldSelf", old)], self.meter),
            None => program.run(&[("self", new.clone())], self.meter),
        };
        let old = subject.old.filter(|_| rule.is_transition() || rule.message_expression.is_some());
        let old = old.map(read).transpose()?;
        let tested_old =
            if rule.has_optional_old_self { Some(cel::Value::optional(old.clone())?) } else { old.clone() };
        if let cel::Value::Bool(true) = run(&rule.test, tested_old)? {
            return Ok(None);
        }
        let is_usable =
            |text: &str| !text.is_empty() && text.len() <= MAX_MESSAGE_BYTES && !has_line_break(text);
        // As upstream, a message does not get `oldSelf` as an optional, though it is compiled for one.
        match rule.message_expression.as_ref().map(|program| run(program, old)) {
            Some(Ok(cel::Value::String(text))) if is_usable(text.trim()) => Ok(Some(text.trim().to_owned())),
            Some(Err(fault)) if fault.is_fatal() => Err(fault),
            _ => Ok(Some(rule.message.clone().unwrap_or_else(|| format!("failed rule: {}", rule.source)))),
        }
    }
}

impl Subject<'_> {
    fn field(self) -> String {
        if self.place.is_root() { ROOT.to_owned() } else { self.place.to_string() }
    }

    /// A cause shows this in place of the value.
    fn type_name(self) -> Value {
        self.node.value_type.map_or("", |value_type| value_type.name()).into()
    }
}

fn failure(rule: &Rule, subject: Subject<'_>, message: &str) -> Cause {
    let field = match &rule.field {
        Some(field) if subject.place.is_root() => field.clone(),
        Some(field) => format!("{}.{field}", subject.place),
        None => subject.field(),
    };
    match rule.reason {
        Reason::Invalid => cause::invalid(field, &subject.type_name(), message),
        Reason::Duplicate => cause::duplicate(field, &subject.type_name()),
        Reason::Forbidden => Cause::new("FieldValueForbidden", field, format!("Forbidden: {message}")),
        Reason::Required => Cause::new("FieldValueRequired", field, format!("Required value: {message}")),
    }
}

fn explain(fault: &Fault, rule: &str) -> String {
    match fault {
        Fault::Failed(why) => format!("{why} evaluating rule: {rule}"),
        Fault::NoOverload => format!("'no such overload': an operand has the wrong type for rule: {rule}"),
        Fault::OverLimit => format!("call cost exceeds limit, so no more rules were run, for rule: {rule}"),
        Fault::Asks(_) | Fault::Needs(_) => format!("a variable of admission was used in rule: {rule}"),
        Fault::OverBudget => "validation ran out of cost budget, so no more rules were run".to_owned(),
    }
}
