//! Paths as people type them, and the spelling that would work.

use anyhow::{Result, anyhow};
use kubecodec::FieldPath;
use serde_json::Value;

/// Maps whose keys often have dots.
const MAPS: [&str; 8] =
    ["annotations", "binaryData", "data", "labels", "limits", "matchLabels", "nodeSelector", "requests"];

pub fn parse(spelling: &str) -> Result<FieldPath> {
    spelling.parse::<FieldPath>().map_err(|error| match mended(spelling) {
        Some(mended) => anyhow!("path {spelling:?} is not spelled that way: write {mended}"),
        None => anyhow!(error),
    })
}

/// Of a list with commas, of JSONPath, and of a key with dots and a slash.
fn mended(spelling: &str) -> Option<String> {
    let one = |spelling: &str| {
        let mut names: Vec<_> = spelling
            .trim()
            .trim_matches(['{', '}'])
            .trim_start_matches('.')
            .split('.')
            .map(String::from)
            .collect();
        names
            .iter_mut()
            .for_each(|name| name.truncate(name.find("[*]").or(name.find("[]")).unwrap_or(name.len())));
        if let Some(map) =
            names.iter().position(|name| MAPS.contains(&name.as_str())).filter(|map| map + 1 < names.len())
        {
            let key = names.split_off(map + 1).join(".").replace("\\.", ".");
            names.push(key);
        }
        names
            .iter()
            .all(|name| !name.contains(['[', '%']))
            .then(|| FieldPath::new(names).ok())?
            .map(|path| path.to_string())
    };
    Some(spelling.split(',').map(one).collect::<Option<Vec<_>>>()?.join("+"))
}

/// The path in `samples` that `path` most likely stands for.
pub fn near_miss(path: &FieldPath, samples: &[Value]) -> Option<FieldPath> {
    let wanted = Vec::from_iter(path.segments());
    let mut found = Vec::new();
    samples.iter().for_each(|sample| list_paths(sample, &mut Vec::new(), &mut found));
    let text = wanted.join(".");
    let joined = found.iter().map(|names| (names.join("."), names));
    let nearest = nearest(&text, joined)
        .or_else(|| found.iter().filter(|names| names.ends_with(&wanted)).min_by_key(|names| names.len()));
    FieldPath::new(nearest?).ok()
}

/// Of the candidates that are a slip away, the nearest.
pub fn nearest<T>(wanted: &str, candidates: impl Iterator<Item = (String, T)>) -> Option<T> {
    let distances = candidates
        .map(|(name, value)| (strsim::osa_distance(&name.to_lowercase(), &wanted.to_lowercase()), value));
    distances
        .filter(|(distance, _)| *distance <= 2)
        .min_by_key(|(distance, _)| *distance)
        .map(|(_, value)| value)
}

fn list_paths<'a>(value: &'a Value, path: &mut Vec<&'a str>, found: &mut Vec<Vec<&'a str>>) {
    value.as_array().into_iter().flatten().for_each(|element| list_paths(element, path, found));
    for (name, member) in value.as_object().into_iter().flatten().filter(|(name, _)| *name != "managedFields")
    {
        path.push(name);
        found.push(path.clone());
        list_paths(member, path, found);
        path.pop();
    }
}
