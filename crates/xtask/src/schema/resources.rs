//! The catalogue of resources: the markers of the client generator, and what `served.txt` adds to them.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use anyhow::{Context, Result, ensure};

use super::go::Markers;
use super::messages::Message;
use super::naming::ApiPackage;
use super::sources::Release;
use super::table::{PREAMBLE, ranges, suffix};

const ALL_VERBS: [&str; 8] =
    ["create", "delete", "deletecollection", "get", "list", "patch", "update", "watch"];
const KEYS: &str = "plural verbs shortNames categories selectable selectsNamespace served kind \
    storage storageFormat storedAs strategy names statusIgnores generationFollows secondsToLive";
/// By default, an alpha or beta kind is deprecated after this many releases, and removed after as many again.
const RELEASES_IN_A_STAGE: u8 = 3;

type Facts = BTreeMap<String, String>;

pub struct Catalogue {
    /// By the first word of a line of `served.txt`.
    given: BTreeMap<String, Facts>,
    used: BTreeSet<String>,
    releases: Vec<Release>,
    resources: BTreeMap<String, Entry>,
}

/// The facts are those of the newest release.
#[derive(Default)]
struct Entry {
    facts: Facts,
    releases: Vec<Release>,
    served: Vec<Release>,
    subresources: BTreeMap<String, (Facts, Vec<Release>)>,
}

impl Catalogue {
    pub fn new(served: &str) -> Result<Self> {
        let mut given = BTreeMap::new();
        for (index, line) in served.lines().enumerate().filter(|(_, line)| !line.starts_with('#')) {
            let mut words = line.split_whitespace();
            let Some(name) = words.next() else { continue };
            let fact = |word: &str| {
                let pair = word.split_once('=').filter(|(key, _)| KEYS.split(' ').any(|known| known == *key));
                let (key, value) =
                    pair.with_context(|| format!("served.txt:{}: unknown fact `{word}`", index + 1))?;
                Ok((key.to_owned(), value.to_owned()))
            };
            given.insert(name.to_owned(), words.map(fact).collect::<Result<_>>()?);
        }
        Ok(Self { given, used: BTreeSet::new(), releases: Vec::new(), resources: BTreeMap::new() })
    }

    /// Releases come oldest first.
    pub fn add(&mut self, release: Release, messages: &BTreeMap<String, Message>) -> Result<()> {
        self.releases.push(release);
        for (name, message) in messages.iter().filter(|(_, message)| message.api_version.is_some()) {
            self.add_kind(release, name, messages).with_context(|| message.place.clone())?;
        }
        Ok(())
    }

    fn add_kind(&mut self, release: Release, name: &str, messages: &BTreeMap<String, Message>) -> Result<()> {
        let message = &messages[name];
        let markers = &message.markers;
        let [folder, version, kind] = parts(name)?;
        let unversioned = format!("{folder}.{kind}");
        let has_client = markers.get("genclient").is_some() && markers.get("genclient:noVerbs").is_none();
        if !has_client && !self.given.contains_key(&unversioned) {
            return Ok(());
        }
        let scope = if markers.get("genclient:nonNamespaced").is_some() { "Cluster" } else { "Namespaced" };
        let mut facts = facts([("plural", plural(kind)), ("scope", scope.into()), ("verbs", verbs(markers))]);
        facts.extend(self.take(&unversioned).into_iter().chain(self.take(name)));

        let mut subresources = subresources(name, facts["verbs"].contains("update"), messages)?;
        let prefix = format!("{unversioned}/");
        for key in self.given.keys().filter(|key| key.starts_with(&prefix)).cloned().collect::<Vec<_>>() {
            subresources.insert(key[prefix.len()..].to_owned(), self.take(&key));
        }

        let entry = self.resources.entry(name.to_owned()).or_default();
        let is_stable = !version.contains("alpha") && !version.contains("beta");
        if facts.remove("served").is_none()
            && (is_stable || removal(markers)?.is_none_or(|end| release < end))
        {
            entry.served.push(release);
        }
        entry.facts = facts;
        entry.releases.push(release);
        for (name, facts) in subresources {
            let subresource = entry.subresources.entry(name).or_default();
            subresource.0 = facts;
            subresource.1.push(release);
        }
        Ok(())
    }

    fn take(&mut self, key: &str) -> Facts {
        self.used.insert(key.to_owned());
        self.given.get(key).cloned().unwrap_or_default()
    }

    pub fn render(&self) -> Result<String> {
        let unused = self.given.keys().find(|key| !self.used.contains(*key));
        ensure!(unused.is_none(), "served.txt: no release has {}", unused.map_or("", String::as_str));
        let words =
            |facts: &Facts| facts.iter().map(|(key, value)| format!(" {key}={value}")).collect::<String>();
        let mut text = format!("{PREAMBLE}\n");
        for (name, entry) in &self.resources {
            let mut facts = entry.facts.clone();
            if !entry.served.is_empty() {
                facts.insert("served".into(), ranges(&entry.served, &self.releases));
            }
            writeln!(text, "{name}{}", words(&facts))?;
            for (name, (facts, releases)) in &entry.subresources {
                writeln!(
                    text,
                    "  {name}{}{}",
                    words(facts),
                    suffix(releases, &entry.releases, &self.releases)
                )?;
            }
        }
        Ok(text)
    }
}

fn facts<const N: usize>(pairs: [(&str, String); N]) -> Facts {
    pairs.into_iter().map(|(key, value)| (key.to_owned(), value)).collect()
}

fn parts(name: &str) -> Result<[&str; 3]> {
    name.split('.')
        .collect::<Vec<_>>()
        .try_into()
        .ok()
        .with_context(|| format!("`{name}` is no message's name"))
}

/// As gengo's plural namer.
fn plural(kind: &str) -> String {
    let singular = kind.to_lowercase();
    match singular.strip_suffix('y') {
        _ if singular == "endpoints" => singular,
        Some(stem) if !stem.ends_with(['a', 'e', 'i', 'o', 'u']) => format!("{stem}ies"),
        _ if ["s", "x", "z", "ch", "sh"].iter().any(|ending| singular.ends_with(ending)) => singular + "es",
        _ => singular + "s",
    }
}

fn verbs(markers: &Markers) -> String {
    let names = |list: &str, verb| list.split(',').any(|name| name.eq_ignore_ascii_case(verb));
    let read_only = markers.get("genclient:readonly").map(|_| "get,list,watch");
    let only = markers.get("genclient:onlyVerbs").or(read_only);
    let skipped = markers.get("genclient:skipVerbs");
    let has = |&verb: &_| {
        only.is_none_or(|list| names(list, verb)) && !skipped.is_some_and(|list| names(list, verb))
    };
    ALL_VERBS.into_iter().filter(has).collect::<Vec<_>>().join(",")
}

fn subresources(
    name: &str,
    is_writable: bool,
    messages: &BTreeMap<String, Message>,
) -> Result<BTreeMap<String, Facts>> {
    let Message { markers, fields, package, .. } = &messages[name];
    let mut found = BTreeMap::new();
    let usual = facts([("verbs", "get,patch,update".into())]);
    if is_writable
        && markers.get("genclient:noStatus").is_none()
        && fields.iter().any(|field| field.name == "status")
    {
        found.insert("status".to_owned(), usual.clone());
    }
    for method in markers.all("genclient:method") {
        let option = |key: &str| method.split(',').find_map(|word| word.strip_prefix(key)?.strip_prefix('='));
        let Some(subresource) = option("subresource") else { continue };
        let mut facts = usual.clone();
        if option("verb") == Some("create") {
            facts.insert("verbs".into(), "create".into());
        }
        if let Some(result) = option("result") {
            let (path, kind) = result.rsplit_once('.').unwrap_or((package, result));
            let result =
                ApiPackage::parse(path).map(|api| format!("{}.{kind}", api.prefix())).unwrap_or_default();
            let api_version = messages.get(&result).and_then(|message| message.api_version.as_deref());
            let api_version =
                api_version.with_context(|| format!("the result in `{method}` is not a kind"))?;
            let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
            facts.extend((result != name).then(|| ("kind".into(), format!("{group}/{version}/{kind}"))));
        }
        found.insert(subresource.to_owned(), facts);
    }
    Ok(found)
}

/// The first release that no longer serves an alpha or beta kind.
fn removal(markers: &Markers) -> Result<Option<Release>> {
    for (stages_left, key) in (0..).zip(["removed", "deprecated", "introduced"]) {
        if let Some(release) = markers.get(&format!("k8s:prerelease-lifecycle-gen:{key}")) {
            return Ok(Some(Release(
                release.parse::<Release>()?.0.saturating_add(stages_left * RELEASES_IN_A_STAGE),
            )));
        }
    }
    Ok(None)
}
