//! Walks the tree. Each kind of node has a function of its own, which keeps the frames of the recursion small.

use super::call::Call;
use super::library::{REQUEST_RESOURCE, request_resource, sorted_by};
use super::meter::{Fault, Meter};
use super::syntax::{Access, Constant, Element, Expression, Invocation, Loop, LoopKind, Name, Record};
use super::types::Kind;
use super::value::{Entries, Outcome, Text, VALUE_BYTES, Value, insert};
use super::variables::Variables;
use crate::error::{NAME_MAX, shortened};

const STEPS_PER_NODE: usize = 4;

pub(super) fn evaluate<'a>(
    expression: &'a Expression,
    inputs: &[(&'static str, Value<'a>)],
    defined: Option<Variables<'_, 'a>>,
    meter: &Meter,
) -> Outcome<'a> {
    Evaluator { inputs, bound: Vec::new(), defined, depth: 0, meter }.value(expression)
}

struct Evaluator<'m, 'a> {
    inputs: &'m [(&'static str, Value<'a>)],
    /// The variables of macros. The innermost is last.
    bound: Vec<(&'a str, Value<'a>)>,
    /// The fields of `variables`, in a policy.
    defined: Option<Variables<'m, 'a>>,
    depth: usize,
    meter: &'m Meter,
}

/// What a macro has made of the elements so far.
#[derive(Default)]
struct Gathered<'a> {
    hits: usize,
    /// It is the result unless a later element decides.
    fault: Option<Fault>,
    values: Vec<Value<'a>>,
    entries: Entries<'a>,
}

impl<'a> Evaluator<'_, 'a> {
    fn value(&mut self, expression: &'a Expression) -> Outcome<'a> {
        self.meter.spend(STEPS_PER_NODE)?;
        self.depth += 1;
        let outcome = match expression {
            Expression::Constant(constant) => self.constant(constant),
            Expression::Variable(name) => self.variable(name),
            Expression::Select(operand, name, access) => self.select(operand, name, *access),
            Expression::Index(operands, access) => self.index(operands, *access),
            Expression::List(elements) => self.list(elements),
            Expression::Map(entries) => self.map(entries),
            Expression::Record(record) => self.record(record),
            Expression::Logic { ends_at, terms } => self.logic(*ends_at, terms),
            Expression::Conditional(parts) => self.conditional(parts),
            Expression::Fallback { operands, unwraps } => self.fallback(operands, *unwraps),
            Expression::Call(call) => self.call(call),
            Expression::Loop(each) => self.repeat(each),
        };
        self.depth -= 1;
        outcome
    }

    fn test(&mut self, expression: &'a Expression) -> Result<bool, Fault> {
        let meter = self.meter;
        meter.releasing(|| match self.value(expression)? {
            Value::Bool(flag) => Ok(flag),
            _ => Err(Fault::NoOverload),
        })
    }

    fn constant(&self, constant: &'a Constant) -> Outcome<'a> {
        Ok(match constant {
            Constant::Null => Value::Null,
            Constant::Bool(flag) => Value::Bool(*flag),
            Constant::Int(number) => Value::Int(*number),
            Constant::Uint(number) => Value::Uint(*number),
            Constant::Double(number) => Value::Double(*number),
            Constant::String(text) => Value::String(Text::Borrowed(text)),
            Constant::Type(kind) => Value::Type(*kind),
            Constant::Bytes(bytes) => {
                self.meter.hold(bytes.len())?;
                Value::Bytes(bytes[..].into())
            }
        })
    }

    fn variable(&self, name: &Name) -> Outcome<'a> {
        self.meter.charge(1)?;
        self.meter.spend((self.inputs.len() + self.bound.len()) * (1 + name.text.len() / 64))?;
        let found = self.inputs.iter().chain(&self.bound).rfind(|(known, _)| *known == name.text);
        found.map(|(_, value)| value.clone()).ok_or_else(|| Fault::new("no such attribute"))
    }

    fn select(&mut self, operand: &'a Expression, name: &'a Name, access: Access) -> Outcome<'a> {
        let container = self.value(operand)?;
        self.member(&container, &Value::String(Text::Borrowed(&name.text)), access)
    }

    fn index(&mut self, [operand, key]: &'a [Expression; 2], access: Access) -> Outcome<'a> {
        let container = self.value(operand)?;
        let key = self.value(key)?;
        self.member(&container, &key, access)
    }

    fn member(&self, container: &Value<'a>, key: &Value<'a>, access: Access) -> Outcome<'a> {
        let found = match (container, key, self.defined) {
            (Value::Opaque(Kind::Variables, _), Value::String(name), Some(defined)) => {
                defined.get(name, self.depth, self.meter)?
            }
            (Value::Opaque(Kind::Authorizer, held), Value::String(name), _)
                if &**name == REQUEST_RESOURCE =>
            {
                request_resource(held, self.meter)?
            }
            _ => return look_up(container, key, access, self.meter),
        };
        match access {
            Access::Required => Ok(found),
            Access::Optional => Value::optional(Some(found)),
            Access::Presence => Ok(Value::Bool(true)),
        }
    }

    fn element(&mut self, element: &'a Element) -> Result<Option<Value<'a>>, Fault> {
        match self.value(&element.value)? {
            value if !element.is_optional => Ok(Some(value)),
            Value::Optional(held) => Ok(held.map(|held| held.content.clone())),
            _ => Err(Fault::NoOverload),
        }
    }

    fn list(&mut self, elements: &'a [Element]) -> Outcome<'a> {
        self.meter.hold((2 + elements.len()) * VALUE_BYTES)?;
        let mut values = Vec::with_capacity(elements.len());
        for element in elements {
            values.extend(self.element(element)?);
        }
        Value::list(values)
    }

    fn map(&mut self, written: &'a [(Expression, Element)]) -> Outcome<'a> {
        // The first node of a tree has room for eleven entries.
        self.meter.hold(36 * VALUE_BYTES)?;
        let mut entries = Entries::new();
        for (key, element) in written {
            let key = self.value(key)?;
            if let Some(value) = self.element(element)? {
                insert(&mut entries, key, value, self.meter)?;
            }
        }
        Value::map(entries)
    }

    fn record(&mut self, record: &'a Record) -> Outcome<'a> {
        self.meter.hold(36 * VALUE_BYTES)?;
        let mut entries = Entries::new();
        for (name, element) in &record.fields {
            if let Some(value) = self.element(element)? {
                insert(&mut entries, Value::String(Text::Borrowed(&name.text)), value, self.meter)?;
            }
        }
        Value::map_of_type(entries, Some(&record.type_name.text))
    }

    fn logic(&mut self, ends_at: bool, terms: &'a [Expression]) -> Outcome<'a> {
        let mut fault = None;
        for term in terms {
            if decides(self.test(term), ends_at, &mut fault)? {
                return Ok(Value::Bool(ends_at));
            }
        }
        fault.map_or(Ok(Value::Bool(!ends_at)), Err)
    }

    fn conditional(&mut self, [test, then, otherwise]: &'a [Expression; 3]) -> Outcome<'a> {
        let chosen = if self.test(test)? { then } else { otherwise };
        self.value(chosen)
    }

    fn fallback(&mut self, [optional, other]: &'a [Expression; 2], unwraps: bool) -> Outcome<'a> {
        match self.value(optional)? {
            Value::Optional(None) => self.value(other),
            Value::Optional(Some(held)) if unwraps => Ok(held.content.clone()),
            present @ Value::Optional(_) => Ok(present),
            _ => Err(Fault::NoOverload),
        }
    }

    fn call(&mut self, call: &'a Invocation) -> Outcome<'a> {
        // Nearly every call is an operator, which should not allocate.
        if let [left, right] = &call.arguments[..] {
            return dispatch(call, &[self.value(left)?, self.value(right)?], self.meter);
        }
        let mut arguments = Vec::with_capacity(call.arguments.len());
        for argument in &call.arguments {
            arguments.push(self.value(argument)?);
        }
        dispatch(call, &arguments, self.meter)
    }

    fn repeat(&mut self, each: &'a Loop) -> Outcome<'a> {
        let range = self.value(&each.range)?;
        let mut gathered = Gathered::default();
        for binding in bindings(&range, each, self.meter)? {
            let outer = self.bound.len();
            self.bound.extend(each.variables.iter().map(String::as_str).zip(binding?));
            let is_decided = self.visit(each, outer, &mut gathered);
            self.bound.truncate(outer);
            if is_decided? {
                return Ok(Value::Bool(each.kind == LoopKind::Exists));
            }
        }
        gathered.finish(each.kind, &range, self.meter)
    }

    /// Says whether this element decides the result. Its variables start at `first`.
    fn visit(&mut self, each: &'a Loop, first: usize, gathered: &mut Gathered<'a>) -> Result<bool, Fault> {
        if let LoopKind::All | LoopKind::Exists = each.kind {
            self.meter.charge(3)?;
            return decides(self.test(&each.body), each.kind == LoopKind::Exists, &mut gathered.fault);
        }
        if let Some(filter) = &each.filter
            && !self.test(filter)?
        {
            return Ok(false);
        }
        let value = self.value(&each.body)?;
        gathered.add(each.kind, &self.bound[first].1, value, self.meter).map(|()| false)
    }
}

/// An error counts only if no other operand decides, so the first is kept for then.
fn decides(outcome: Result<bool, Fault>, ends_at: bool, first: &mut Option<Fault>) -> Result<bool, Fault> {
    match outcome {
        Ok(flag) => Ok(flag == ends_at),
        Err(fault) if fault.is_fatal() => Err(fault),
        Err(fault) => {
            first.get_or_insert(fault);
            Ok(false)
        }
    }
}

fn dispatch<'a>(call: &Invocation, arguments: &[Value<'a>], meter: &Meter) -> Outcome<'a> {
    // Kubernetes works out a conversion of a constant beforehand, and may test a constant list for nothing.
    let is_free = matches!(call.arguments[..], [Expression::Constant(_)] | [_, Expression::List(_)]);
    meter.charge(usize::from(!is_free))?;
    for argument in arguments {
        match argument {
            Value::String(text) => meter.spend(text.len() / 32)?,
            Value::Bytes(bytes) => meter.spend(bytes.len() / 32)?,
            _ => {}
        }
    }
    meter.spend(call.overloads.len())?;
    let overload = call.overloads.iter().find(|overload| overload.admits(arguments.iter().map(Value::kind)));
    (overload.ok_or(Fault::NoOverload)?.run)(Call { arguments, meter, invocation: call })
}

fn look_up<'a>(container: &Value<'a>, key: &Value<'a>, access: Access, meter: &Meter) -> Outcome<'a> {
    let found = match container {
        Value::Optional(held) => {
            let access = if access == Access::Presence { access } else { Access::Optional };
            return match held {
                Some(held) => look_up(&held.content, key, access, meter),
                None if access == Access::Presence => Ok(Value::Bool(false)),
                None => Value::optional(None),
            };
        }
        Value::Map(map) => map.get(key, meter)?,
        Value::List(list) => {
            let index = key.whole_number().ok_or(Fault::NoOverload)?;
            let index = usize::try_from(index).ok().filter(|&index| index < list.len());
            index.map(|index| list.get(index, meter)).transpose()?
        }
        _ => None,
    };
    match (access, found) {
        (Access::Presence, found) => Ok(Value::Bool(found.is_some())),
        (Access::Optional, found) => {
            meter.hold(2 * VALUE_BYTES)?;
            Value::optional(found)
        }
        (Access::Required, Some(found)) => meter.charge(1).map(|()| found),
        (Access::Required, None) => {
            let shown = match key {
                Value::String(text) => shortened(text, NAME_MAX).into_owned(),
                _ => key
                    .whole_number()
                    .map_or_else(|| key.kind().name().to_owned(), |number| number.to_string()),
            };
            let why = if matches!(container, Value::List(_)) { "index out of bounds" } else { "no such key" };
            meter.spend(20)?;
            Err(Fault::new(format!("{why}: {shown}")))
        }
    }
}

type Bindings<'r, 'a> = Box<dyn Iterator<Item = Result<[Value<'a>; 2], Fault>> + 'r>;

/// The values of a macro's variables, for each round. If it has one variable, the second is not used.
fn bindings<'r, 'a>(range: &'r Value<'a>, each: &Loop, meter: &'r Meter) -> Result<Bindings<'r, 'a>, Fault> {
    let is_pair = each.variables.len() == 2;
    let wants_optional = matches!(each.kind, LoopKind::OptionalMap | LoopKind::OptionalFlatMap);
    Ok(match range {
        Value::Optional(held) if wants_optional => {
            Box::new(held.iter().map(|held| Ok([held.content.clone(), Value::Null])))
        }
        Value::List(list) if !wants_optional => {
            Box::new(list.iter(meter).zip(0..).map(move |(element, index)| {
                Ok(if is_pair { [Value::Int(index), element?] } else { [element?, Value::Null] })
            }))
        }
        Value::Map(map) if !wants_optional => Box::new(map.keys().map(move |key| {
            let value = if is_pair { map.member(&key, meter)? } else { None };
            Ok([key, value.unwrap_or(Value::Null)])
        })),
        _ => return Err(Fault::NoOverload),
    })
}

impl<'a> Gathered<'a> {
    fn add(&mut self, kind: LoopKind, key: &Value<'a>, value: Value<'a>, meter: &Meter) -> Result<(), Fault> {
        match (kind, value) {
            (LoopKind::ExistsOne, Value::Bool(flag)) => self.hits += usize::from(flag),
            (LoopKind::MapValues, value) => self.insert(key.clone(), value, meter)?,
            (LoopKind::MapEntries, Value::Map(map)) => {
                for key in map.keys() {
                    let value = map.member(&key, meter)?.unwrap_or(Value::Null);
                    self.insert(key, value, meter)?;
                }
            }
            (LoopKind::ExistsOne | LoopKind::MapEntries, _) => return Err(Fault::NoOverload),
            (_, value) => {
                meter.charge(if kind == LoopKind::List { 2 } else { 0 })?;
                meter.hold(4 * VALUE_BYTES)?;
                self.values.push(value);
            }
        }
        Ok(())
    }

    fn insert(&mut self, key: Value<'a>, value: Value<'a>, meter: &Meter) -> Result<(), Fault> {
        let is_new = insert(&mut self.entries, key, value, meter)?;
        if is_new { Ok(()) } else { Err(Fault::new("insert failed: the key already exists")) }
    }

    fn finish(mut self, kind: LoopKind, range: &Value<'a>, meter: &Meter) -> Outcome<'a> {
        match (kind, range) {
            (LoopKind::All | LoopKind::Exists, _) => {
                self.fault.map_or(Ok(Value::Bool(kind == LoopKind::All)), Err)
            }
            (LoopKind::ExistsOne, _) => Ok(Value::Bool(self.hits == 1)),
            (LoopKind::List, _) => Value::list(self.values),
            (LoopKind::MapValues | LoopKind::MapEntries, _) => {
                meter.hold(36 * VALUE_BYTES)?;
                Value::map(self.entries)
            }
            (LoopKind::SortBy, Value::List(list)) => sorted_by(list, &self.values, meter),
            (LoopKind::SortBy, _) => Err(Fault::NoOverload),
            (LoopKind::OptionalMap, _) => Value::optional(self.values.pop()),
            (LoopKind::OptionalFlatMap, _) => Ok(self.values.pop().unwrap_or(Value::Optional(None))),
        }
    }
}
