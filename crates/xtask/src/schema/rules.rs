//! What tags and comment markers say about merging, read as kube-openapi's generator does.

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::go::{Markers, Package, StructField};

/// The table's words for a field whose type there is `ty`.
pub fn of_field(field: &StructField, ty: &str, omitempty: bool, package: &Package) -> Result<Vec<String>> {
    let markers = &field.markers;
    let is_required = markers.get("required").is_some() || (markers.get("optional").is_none() && !omitempty);
    let strategies = field.tag("patchStrategy");
    for strategy in strategies.iter().flat_map(|list| list.split(',')) {
        one_of("patchStrategy", strategy, &["merge", "retainKeys", "replace"])?;
    }
    let list_type = markers.get("listType").map(|value| one_of("listType", value, &["atomic", "set", "map"]));
    let keys: Vec<_> = markers.all("listMapKey").collect();
    let default = match markers.get("default") {
        Some(text) => Some(default(text, package).with_context(|| format!("in `+default={text}`"))?),
        None => zero(ty).filter(|_| !omitempty).map(str::to_owned),
    };
    let pairs = [
        ("patchStrategy", strategies.map(str::to_owned)),
        ("patchMergeKey", field.tag("patchMergeKey").map(str::to_owned)),
        ("listType", list_type.transpose()?),
        ("listMapKeys", (!keys.is_empty()).then(|| keys.join(","))),
        ("mapType", map_type(markers)?),
        ("default", default),
    ];
    let pairs = pairs.into_iter().filter_map(|(key, value)| Some(format!("{key}={}", value?)));
    let words: Vec<_> = is_required.then(|| "required".to_owned()).into_iter().chain(pairs).collect();
    ensure!(!words.iter().any(|word| word.contains(char::is_whitespace)), "a key has a space in it");
    Ok(words)
}

/// OpenAPI has one extension for both markers.
pub fn map_type(markers: &Markers) -> Result<Option<String>> {
    let found = ["mapType", "structType"].into_iter().find_map(|key| Some((key, markers.get(key)?)));
    found.map(|(key, value)| one_of(key, value, &["atomic", "granular"])).transpose()
}

fn one_of(key: &str, value: &str, known: &[&str]) -> Result<String> {
    ensure!(known.contains(&value), "{key} is `{value}`, which is none of {}", known.join(", "));
    Ok(value.to_owned())
}

/// As JSON that is one word.
fn default(text: &str, package: &Package) -> Result<String> {
    let json = match text.strip_prefix("ref(").and_then(|rest| rest.strip_suffix(')')) {
        Some(name) => package.constants.get(name).context("the package has no such literal constant")?,
        None => text,
    };
    Ok(serde_json::from_str::<Value>(json)?.to_string().replace(' ', "\\u0020"))
}

fn zero(ty: &str) -> Option<&'static str> {
    match ty {
        "string" => Some("\"\""),
        "bool" => Some("false"),
        "int32" | "int64" | "double" => Some("0"),
        _ => None,
    }
}
