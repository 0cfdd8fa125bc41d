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
    let plural = value(&words, "plural").ok_or("no plural")?;
    let verbs = values(&words, "verbs");
    let storage = verbs.contains(&"watch").then(|| value(&words, "storage").unwrap_or(plural));
    let selectable = values(&words, "selectable").into_iter().map(|field| selectable_field(field, table));
    let selectable = selectable.collect::<Result<String>>()?;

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
         selectable_fields: &[{selectable}], selects_namespace: {}, strategy: {}, \
         storage_prefix: {storage:?}, stored_as: {:?}, is_stored_as_json: {}, served: Releases({}), \
         subresources: &[{subresources}] }},\n",
        value(&words, "scope") == Some("Namespaced"),
        values(&words, "shortNames"),
        values(&words, "categories"),
        value(&words, "selectsNamespace").unwrap_or("true"),
        strategy(&words),
        value(&words, "storedAs"),
        value(&words, "storageFormat") == Some("json"),
        value(&words, "served").map_or(Ok(0), |ranges| table.mask(ranges))?,
    ))
}

/// Reads `NAME[:PATH|PATH][@RELEASES]`.
fn selectable_field(text: &str, table: &Table<'_>) -> Result<String> {
    let (field, releases) = match text.split_once('@') {
        Some((field, ranges)) => (field, table.mask(ranges)?),
        None => (text, table.all()),
    };
    let (name, paths) = field.split_once(':').unwrap_or((field, field));
    let paths: Vec<_> = paths.split('|').collect();
    Ok(format!("SelectableField {{ name: {name:?}, paths: &{paths:?}, releases: Releases({releases}) }},"))
}

/// Flags and name rules are spelled as in Rust, so the compiler refuses an unknown one.
fn strategy(words: &[&str]) -> String {
    let flags: String = values(words, "strategy").iter().map(|flag| format!("{flag}: true, ")).collect();
    let ignored = ["spec"].into_iter().chain(values(words, "statusIgnores"));
    let ignored: String = ignored.map(|path| format!("&{:?},", Vec::from_iter(path.split('.')))).collect();
    let time_to_live = value(words, "secondsToLive")
        .map(|seconds| format!("time_to_live: Some(std::time::Duration::from_secs({seconds})), "))
        .unwrap_or_default();
    format!(
        "Strategy {{ {flags}{time_to_live}names: NameRule::{}, status_ignores: &[{ignored}], generation_follows: {:?}, \
         ..Strategy::BUILTIN }}",
        value(words, "names").unwrap_or("Subdomain"),
        value(words, "generationFollows"),
    )
}
