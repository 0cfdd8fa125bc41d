//! Regular expressions, with Go's meaning.

use super::strings::limit;
use crate::cel::call::{Call, Declaration};
use crate::cel::meter::Fault;
use crate::cel::value::{Outcome, Value};
use crate::pattern::Pattern;

const STEPS_TO_COMPILE_A_BYTE: usize = 300;

pub(super) const FUNCTIONS: &[Declaration] = &[
    ("matches(string, string) bool", matches),
    (".matches(string, string) bool", matches),
    (".find(string, string) string", |call| call.string(find(call, 1)?.first().unwrap_or(&""))),
    (".findAll(string, string) list:string", |call| call.strings(find(call, usize::MAX)?)),
    (".findAll(string, string, int) list:string", |call| call.strings(find(call, limit(call.int(2)))?)),
];

fn pattern(call: Call<'_, '_>) -> Result<Pattern, Fault> {
    let source = call.text(1);
    let cost = (1 + call.text(0).chars().count()).div_ceil(10) * source.chars().count().div_ceil(4);
    call.meter.charge(cost.saturating_sub(1))?;
    if let Some(constant) = call.invocation.pattern.get() {
        return Ok(constant.clone());
    }
    call.meter.spend(source.len() * STEPS_TO_COMPILE_A_BYTE)?;
    let pattern = Pattern::new(source).map_err(|error| Fault::new(error.to_string()))?;
    call.meter.spend(pattern.memory())?;
    Ok(pattern)
}

fn matches<'a>(call: Call<'_, 'a>) -> Outcome<'a> {
    Ok(Value::Bool(pattern(call)?.is_match(call.text(0))))
}

fn find<'c>(call: Call<'c, '_>, limit: usize) -> Result<Vec<&'c str>, Fault> {
    let text = call.text(0);
    let mut found = Vec::new();
    pattern(call)?.visit_matches(text, limit, |range| {
        // To find where one match ends, the search may have read all the rest.
        call.meter.spend(10 + (text.len() - range.start) / 8)?;
        call.meter.hold(2 * size_of::<&str>())?;
        found.push(&text[range]);
        Ok(())
    })?;
    Ok(found)
}
