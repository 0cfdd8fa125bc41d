//! The standard tests of strings, and version 2 of cel-go's extension. Positions count characters.

use crate::cel::call::{Call, Declaration};
use crate::cel::meter::Fault;
use crate::cel::value::{Outcome, Value};

pub(super) const FUNCTIONS: &[Declaration] = &[
    ("jsonpatch.escapeKey(string) string", |call| {
        call.string(&call.scan(0)?.replace('~', "~0").replace('/', "~1"))
    }),
    (".contains(string, string) bool", |call| Ok(Value::Bool(call.text(0).contains(call.text(1))))),
    (".startsWith(string, string) bool", |call| Ok(Value::Bool(call.text(0).starts_with(call.text(1))))),
    (".endsWith(string, string) bool", |call| Ok(Value::Bool(call.text(0).ends_with(call.text(1))))),
    (".charAt(string, int) string", |call| {
        let rest = &call.text(0)[offset(call, call.int(1))?..];
        call.string(&rest[..rest.chars().next().map_or(0, char::len_utf8)])
    }),
    (".indexOf(string, string) int", index_of),
    (".indexOf(string, string, int) int", index_of),
    (".lastIndexOf(string, string) int", |call| {
        Ok(position(call.text(0), call.scan(0)?.rfind(call.text(1))))
    }),
    (".lastIndexOf(string, string, int) int", last_index_from),
    (".lowerAscii(string) string", |call| call.string(&call.scan(0)?.to_ascii_lowercase())),
    (".upperAscii(string) string", |call| call.string(&call.scan(0)?.to_ascii_uppercase())),
    (".trim(string) string", |call| call.string(call.scan(0)?.trim())),
    (".replace(string, string, string) string", replace),
    (".replace(string, string, string, int) string", replace),
    (".split(string, string) list:string", split),
    (".split(string, string, int) list:string", split),
    (".substring(string, int) string", |call| call.string(&call.scan(0)?[offset(call, call.int(1))?..])),
    (".substring(string, int, int) string", |call| {
        let range = offset(call, call.int(1))?..offset(call, call.int(2))?;
        call.string(call.scan(0)?.get(range).ok_or(Fault::new("invalid substring range"))?)
    }),
    (".join(list) string", |call| join(call, "")),
    (".join(list, string) string", |call| join(call, call.text(1))),
    ("strings.quote(string) string", quote),
];

/// The byte at which a character of the receiver starts. Its end counts as one.
fn offset(call: Call<'_, '_>, index: i64) -> Result<usize, Fault> {
    let text = call.text(0);
    call.meter.spend(text.len().min(index.unsigned_abs() as usize) / 4)?;
    let mut starts = text.char_indices().map(|(start, _)| start).chain([text.len()]);
    let found = usize::try_from(index).ok().and_then(|index| starts.nth(index));
    found.ok_or_else(|| Fault::new(format!("index out of range: {index}")))
}

fn position<'a>(text: &str, offset: Option<usize>) -> Value<'a> {
    Value::Int(offset.map_or(-1, |offset| text[..offset].chars().count() as i64))
}

/// `find` is given the text, what is wanted, and the byte to start from.
fn search<'a>(call: Call<'_, 'a>, find: fn(&str, &str, usize) -> Option<usize>) -> Outcome<'a> {
    let text = call.scan(0)?;
    let index = call.int_or(2, 0);
    if call.text(1).is_empty() {
        return Ok(Value::Int(index));
    }
    if index >= text.chars().count() as i64 {
        return Ok(Value::Int(-1));
    }
    Ok(position(text, find(text, call.text(1), offset(call, index)?)))
}

fn index_of<'a>(call: Call<'_, 'a>) -> Outcome<'a> {
    search(call, |text, wanted, start| text[start..].find(wanted).map(|found| start + found))
}

fn last_index_from<'a>(call: Call<'_, 'a>) -> Outcome<'a> {
    search(call, |text, wanted, start| text[..text.floor_char_boundary(start + wanted.len())].rfind(wanted))
}

/// A negative count means no limit.
pub(super) fn limit(count: i64) -> usize {
    usize::try_from(count).unwrap_or(usize::MAX)
}

fn replace<'a>(call: Call<'_, 'a>) -> Outcome<'a> {
    let text = call.scan(0)?;
    let count = text.matches(call.text(1)).take(limit(call.int_or(3, -1))).count();
    call.meter.spend(count * 4)?;
    call.meter.hold(count.saturating_mul(call.text(2).len()))?;
    call.string(&text.replacen(call.text(1), call.text(2), count))
}

fn split<'a>(call: Call<'_, 'a>) -> Outcome<'a> {
    let text = call.scan(0)?;
    let limit = limit(call.int_or(2, -1));
    if !call.text(1).is_empty() {
        return call.strings(text.splitn(limit, call.text(1)));
    }
    let characters = text.char_indices().take(limit).enumerate();
    call.strings(characters.map(|(index, (start, character))| {
        if index + 1 == limit { &text[start..] } else { &text[start..start + character.len_utf8()] }
    }))
}

fn join<'a>(call: Call<'_, 'a>, separator: &str) -> Outcome<'a> {
    let mut joined = String::new();
    for (index, element) in call.list(0).iter(call.meter).enumerate() {
        let Value::String(text) = element? else { return Err(Fault::NoOverload) };
        call.meter.hold(separator.len() + text.len())?;
        joined.extend([if index == 0 { "" } else { separator }, &text]);
    }
    call.string(&joined)
}

fn quote<'a>(call: Call<'_, 'a>) -> Outcome<'a> {
    const ESCAPED: &str = "\x07\x08\x0c\n\r\t\x0b\\\"";
    const LETTERS: &str = "abfnrtv\\\"";
    let mut quoted = String::from('"');
    for character in call.scan(0)?.chars() {
        match ESCAPED.find(character) {
            Some(index) => quoted.extend(["\\", &LETTERS[index..=index]]),
            None => quoted.push(character),
        }
    }
    call.string(&(quoted + "\""))
}
