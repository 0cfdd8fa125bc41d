//! Versions as semver.org defines them.

use std::cmp::Ordering;

use crate::cel::call::{Call, Declaration};
use crate::cel::meter::Fault;
use crate::cel::types::Kind;
use crate::cel::value::{Outcome, Value};

pub(super) const FUNCTIONS: &[Declaration] = &[
    ("semver(string) semver", semver),
    ("semver(string, bool) semver", semver),
    ("isSemver(string) bool", |call| Ok(Value::Bool(read(call)?.is_some()))),
    ("isSemver(string, bool) bool", |call| Ok(Value::Bool(read(call)?.is_some()))),
    (".major(semver) int", |call| Ok(Value::Int(call.opaque::<Version>(0)?.numbers[0] as i64))),
    (".minor(semver) int", |call| Ok(Value::Int(call.opaque::<Version>(0)?.numbers[1] as i64))),
    (".patch(semver) int", |call| Ok(Value::Int(call.opaque::<Version>(0)?.numbers[2] as i64))),
    (".compareTo(semver, semver) int", |call| Ok(Value::Int(compare(call)? as i64))),
    (".isLessThan(semver, semver) bool", |call| Ok(Value::Bool(compare(call)?.is_lt()))),
    (".isGreaterThan(semver, semver) bool", |call| Ok(Value::Bool(compare(call)?.is_gt()))),
];

/// The fields are in the order of their precedence. The build has none.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Version {
    numbers: [u64; 3],
    is_release: bool,
    prerelease: Vec<Identifier>,
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Identifier {
    Number(u64),
    Word(String),
}

fn semver<'a>(call: Call<'_, 'a>) -> Outcome<'a> {
    let version = read(call)?.ok_or(Fault::new("the string is not a semantic version"))?;
    Ok(Value::opaque(Kind::Semver, format!("{version:?}"), version))
}

fn compare(call: Call<'_, '_>) -> Result<Ordering, Fault> {
    Ok(call.opaque::<Version>(0)?.cmp(call.opaque(1)?))
}

fn read(call: Call<'_, '_>) -> Result<Option<Version>, Fault> {
    let text = call.scan(0)?;
    call.meter.hold(256 + 32 * text.len())?;
    let normalizes = call.arguments.len() == 2 && call.bool(1);
    Ok(if normalizes { normalize(text).and_then(|text| parse(&text)) } else { parse(text) })
}

/// Drops a `v` and leading zeros, and adds a missing minor and patch.
fn normalize(text: &str) -> Option<String> {
    let trim = |part: &str| {
        let rest = part.trim_start_matches('0');
        let needs_zero = part.len() > 1 && !rest.starts_with(|first: char| first.is_ascii_digit());
        if part.len() <= 1 { part.to_owned() } else { format!("{}{rest}", if needs_zero { "0" } else { "" }) }
    };
    let mut parts: Vec<_> = text.strip_prefix('v').unwrap_or(text).splitn(3, '.').map(trim).collect();
    if parts.len() < 3 && parts.last()?.contains(['+', '-']) {
        return None;
    }
    parts.resize(3, "0".to_owned());
    Some(parts.join("."))
}

fn parse(text: &str) -> Option<Version> {
    let (text, build) = text.split_once('+').unwrap_or((text, "0"));
    let (numbers, prerelease) = match text.split_once('-') {
        Some((numbers, rest)) => (numbers, rest.split('.').map(identifier).collect::<Option<_>>()?),
        None => (text, Vec::new()),
    };
    let numbers = numbers.split('.').map(number).collect::<Option<Vec<_>>>()?.try_into().ok()?;
    build.split('.').all(is_word).then_some(Version {
        numbers,
        is_release: prerelease.is_empty(),
        prerelease,
    })
}

fn number(text: &str) -> Option<u64> {
    text.parse().ok().filter(|number: &u64| number.to_string() == text)
}

fn identifier(text: &str) -> Option<Identifier> {
    if text.bytes().all(|byte| byte.is_ascii_digit()) {
        return number(text).map(Identifier::Number);
    }
    is_word(text).then(|| Identifier::Word(text.to_owned()))
}

fn is_word(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
}
