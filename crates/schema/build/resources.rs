//! Writes the catalogue, from `resources.txt`.

use std::fmt::Write;

use crate::Result;
use crate::table::{Table, value, values};

pub fn code(text: &str, table: &Table<'_>) -> Result<String> {
    let lines: Vec<_> = text.lines().filter(|line| !line.is_empty() && !line.starts_with('#')).collect();
    let mut code = String::from("static RESOURCES: &[BuiltinResource] = &[\n");
    for lines in lines.chunk_by(|_, line| line.starts_with(' ')) {
        code += &resource(lines, table).map_err(|cause| format!("in `{}`: {cause}", lines[0]))?;
    }
    Ok(code + "];\n")
}

fn resource(lines: &[&str], table: &Table<'_>) -> Result<String> {
    let (words, _) = table.split(lines[0])?;
    let message = table.messages.iter().find(|message| message.name == words[0]).ok_or("unknown message")?;
    let api_version = message.api_version.ok_or("not a kind")?;
    let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
    let kind = message.name.rsplit('.').next().unwrap_or_default();
    let (plural, verbs) = (value(&words, "plural").ok_or("no plural")?, values(&words, "verbs"));
    let storage = verbs.contains(&"watch").then(|| value(&words, "storage").unwrap_or(plural));
    let selectable = values(&words, "selectable").into_iter();
    let selectable: Vec<_> =
        selectable.map(|field| field.split_once(':').unwrap_or((field, field))).collect();

    let mut subresources = String::new();
    for line in &lines[1..] {
        let (words, releases) = table.split(line)?;
        let kind = value(&words, "kind").map(|kind| kind.split('/').collect::<Vec<_>>());
        write!(
            subresources,
            "BuiltinSubresource {{ name: {:?}, kind: {kind:?}, verbs: &{:?}, releases: Releases({}) }},",
            words[0],
            values(&words, "verbs"),
            releases.unwrap_or(message.releases),
        )?;
    }
    Ok(format!(
        "BuiltinResource {{ group: {group:?}, version: {version:?}, kind: {kind:?}, plural: {plural:?}, \
         is_namespaced: {}, short_names: &{:?}, categories: &{:?}, verbs: &{verbs:?}, \
         selectable_fields: &{selectable:?}, storage_prefix: {storage:?}, served: Releases({}), \
         subresources: &[{subresources}] }},\n",
        value(&words, "scope") == Some("Namespaced"),
        values(&words, "shortNames"),
        values(&words, "categories"),
        value(&words, "served").map_or(Ok(0), |ranges| table.mask(ranges))?,
    ))
}
