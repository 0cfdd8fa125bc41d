//! The variables of a policy. Each is worked out once, when it is first read, and may read those before it.

use std::cell::OnceCell;

use super::environment::Definition;
use super::evaluate::evaluate;
use super::evaluation::explain;
use super::meter::{Fault, Meter};
use super::value::{Outcome, Value};

/// Deeper than this, a variable waits for the top of the stack, so that a chain of any length fits.
const MAX_DEPTH_IN_PLACE: usize = 32;

#[derive(Clone, Copy)]
pub(super) struct Variables<'m, 'a> {
    /// Those that the expression can see.
    pub definitions: &'a [Definition],
    pub known: &'m [OnceCell<Outcome<'a>>],
    pub inputs: &'m [(&'static str, Value<'a>)],
    /// That of the expressions which wait for this one.
    pub depth: usize,
}

impl<'a> Variables<'_, 'a> {
    /// `depth` is that of the place which reads it.
    pub(super) fn get(self, name: &str, depth: usize, meter: &Meter) -> Outcome<'a> {
        meter.spend(self.definitions.len() * (1 + name.len() / 64))?;
        let position = self.definitions.iter().rposition(|definition| definition.name == name);
        let position = position.ok_or_else(|| Fault::new("no such variable"))?;
        if let Some(known) = self.known[position].get() {
            return known.clone();
        }
        let depth = self.depth + depth;
        if depth > MAX_DEPTH_IN_PLACE {
            return Err(Fault::Needs(position));
        }
        Self { depth, ..self }.work_out(position, meter)
    }

    pub(super) fn work_out(self, position: usize, meter: &Meter) -> Outcome<'a> {
        let Definition { name, expression } = &self.definitions[position];
        let failure = |why: String| Err(Fault::new(format!("composited variable {name:?} fails to {why}")));
        let earlier = Self { definitions: &self.definitions[..position], ..self };
        let outcome = match expression {
            Err(why) => failure(format!("compile: {why}")),
            Ok(expression) => match meter.apart(|| evaluate(expression, self.inputs, Some(earlier), meter)) {
                Ok(value) => Ok(value),
                Err(fault) => failure(format!("evaluate: {}", explain(&fault).ok_or(fault.clone())?)),
            },
        };
        self.known[position].get_or_init(|| outcome).clone()
    }
}
