//! Reads and merges kubeconfigs by client-go's rules, with errors that never quote them.

use std::collections::BTreeMap;
use std::path::{MAIN_SEPARATOR, Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use kubecodec::Codec;
use kubecodec::object::Document;
use serde_json::{Map, Value};

/// A cluster, a context or a user, with only what it [states](drop_unstated). Its paths are absolute.
pub(super) type Entry = Map<String, Value>;

const PATHS: [&str; 4] = ["/certificate-authority", "/client-certificate", "/client-key", "/tokenFile"];

#[derive(Default)]
pub(super) struct Kubeconfig {
    pub current_context: Option<String>,
    pub clusters: BTreeMap<String, Entry>,
    pub contexts: BTreeMap<String, Entry>,
    pub users: BTreeMap<String, Entry>,
}

impl Kubeconfig {
    /// The first file that has a name gives the whole of its entry.
    pub(super) fn read(files: &[PathBuf]) -> Result<Self> {
        let mut all = Self::default();
        for file in files.iter().rev() {
            all.overlay(file).with_context(|| format!("cannot use the kubeconfig {}", file.display()))?;
        }
        Ok(all)
    }

    fn overlay(&mut self, file: &Path) -> Result<()> {
        let mut config = parse(std::fs::read(file)?)?;
        drop_unstated(&mut config);
        let file = std::path::absolute(file)?;
        let folder = file.parent().unwrap_or(&file);
        if let Some(name) = config["current-context"].as_str() {
            self.current_context = Some(name.to_owned());
        }
        self.clusters.extend(entries(&config, "cluster", folder)?);
        self.contexts.extend(entries(&config, "context", folder)?);
        self.users.extend(entries(&config, "user", folder)?);
        Ok(())
    }
}

/// Only the first document counts, and there may be none.
fn parse(bytes: Vec<u8>) -> Result<Value> {
    let invalid = |error: kubecodec::Error| match error.line() {
        Some(line) => anyhow!("it is not a valid kubeconfig, at line {line}"),
        None => anyhow!("it is not a valid kubeconfig"),
    };
    let mut documents = Codec::new().file_reader([Ok(bytes.into())]).map_err(invalid)?;
    match documents.next().transpose().map_err(invalid)? {
        Some(Document::Object(object)) => object.to_serde().map_err(invalid),
        Some(_) => bail!("it is a list"),
        None => Ok(Value::Null),
    }
}

/// To Go, a field that is null or empty text is not set.
pub(super) fn drop_unstated(value: &mut Value) {
    match value {
        Value::Array(elements) => elements.iter_mut().for_each(drop_unstated),
        Value::Object(members) => {
            members.retain(|_, member| !member.is_null() && member != "");
            // An extension is for a plugin, which gets it as it is.
            members
                .iter_mut()
                .filter(|(name, _)| *name != "extension")
                .for_each(|(_, member)| drop_unstated(member));
        }
        _ => {}
    }
}

fn entries(config: &Value, noun: &str, folder: &Path) -> Result<BTreeMap<String, Entry>> {
    let malformed = || format!("its {noun}s are malformed");
    let listed: Option<Vec<Entry>> =
        serde_json::from_value(config[format!("{noun}s")].clone()).ok().with_context(malformed)?;
    let mut entries = BTreeMap::new();
    for mut named in listed.unwrap_or_default() {
        let name = named.get("name").map_or(Some(""), Value::as_str).with_context(malformed)?.to_owned();
        ensure!(!entries.contains_key(&name), "it has two {noun}s named {name:?}");
        let mut entry = named.remove(noun).unwrap_or_else(|| Entry::new().into());
        resolve_paths(&mut entry, folder);
        entries.insert(name, serde_json::from_value(entry).ok().with_context(malformed)?);
    }
    Ok(entries)
}

fn resolve_paths(entry: &mut Value, folder: &Path) {
    // A bare command is looked up in PATH.
    let is_path = entry["exec"]["command"].as_str().is_some_and(|command| command.contains(MAIN_SEPARATOR));
    for pointer in PATHS.into_iter().chain(is_path.then_some("/exec/command")) {
        if let Some(Value::String(path)) = entry.pointer_mut(pointer) {
            *path = folder.join(&path).display().to_string();
        }
    }
}

pub(super) fn text<'a>(entry: &'a Entry, name: &str) -> Option<&'a str> {
    entry.get(name).and_then(Value::as_str)
}
