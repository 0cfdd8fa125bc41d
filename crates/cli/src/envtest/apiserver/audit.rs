//! `--audit-log-path`, with the events that `--audit-policy-file` chooses.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use kubecodec::Codec;
use serde::Deserialize;
use serde_json::Value;

use crate::output::warn;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Policy {
    rules: Vec<Rule>,
    #[serde(default)]
    omit_stages: Vec<String>,
}

/// An empty list matches everything.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Rule {
    level: Option<Level>,
    users: Vec<String>,
    user_groups: Vec<String>,
    verbs: Vec<String>,
    resources: Vec<Resources>,
    namespaces: Vec<String>,
    #[serde(rename = "nonResourceURLs")]
    paths: Vec<String>,
    omit_stages: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, PartialOrd, Deserialize)]
enum Level {
    None,
    Metadata,
    Request,
    RequestResponse,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Resources {
    group: String,
    resources: Vec<String>,
    resource_names: Vec<String>,
}

/// Passes on those events that the policy records. The server writes each with one call.
pub struct Log {
    policy: Policy,
    output: Box<dyn Write + Send>,
}

impl Log {
    /// The `path` may be `-`, for standard output.
    pub fn open(path: &Path, policy: &Path) -> Result<Self> {
        let policy = Policy::read(policy)
            .with_context(|| format!("cannot use the audit policy {}", policy.display()))?;
        if policy.rules.iter().any(|rule| rule.level > Some(Level::Metadata)) {
            warn("the audit log is at the level Metadata, and has no bodies");
        }
        if path == "-" {
            return Ok(Self { policy, output: Box::new(io::stdout()) });
        }
        let file = fs::create_dir_all(path.parent().unwrap_or(path))
            .and_then(|()| File::options().append(true).create(true).open(path))
            .with_context(|| format!("cannot write the audit log {}", path.display()))?;
        Ok(Self { policy, output: Box::new(file) })
    }
}

impl Write for Log {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        // The line break that ends a torn line is no event.
        if serde_json::from_slice(line).ok().is_none_or(|event| self.policy.records(&event)) {
            self.output.write_all(line)?;
        }
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.output.flush()
    }
}

impl Policy {
    fn read(path: &Path) -> Result<Self> {
        let (_, json) = Codec::new().read_patch_file(fs::read(path)?)?;
        let policy: Self = serde_json::from_slice(&json)?;
        ensure!(policy.rules.iter().all(|rule| rule.level.is_some()), "each rule needs a level");
        Ok(policy)
    }

    /// The first rule that matches decides.
    fn records(&self, event: &Value) -> bool {
        let Some(rule) = self.rules.iter().find(|rule| rule.matches(event)) else { return false };
        let mut omitted = self.omit_stages.iter().chain(&rule.omit_stages);
        rule.level > Some(Level::None) && !omitted.any(|stage| event["stage"] == *stage)
    }
}

impl Rule {
    fn matches(&self, event: &Value) -> bool {
        let (user, object) = (&event["user"], &event["objectRef"]);
        let groups = user["groups"].as_array().map(Vec::as_slice).unwrap_or_default();
        let is_for_caller = allows(&self.users, &user["username"])
            && (self.user_groups.is_empty() || groups.iter().any(|group| allows(&self.user_groups, group)));
        if !is_for_caller || !allows(&self.verbs, &event["verb"]) {
            return false;
        }
        let is_resource = !object["resource"].is_null();
        if !self.namespaces.is_empty() || !self.resources.is_empty() {
            return is_resource
                && allows(&self.namespaces, &object["namespace"])
                && (self.resources.is_empty() || self.resources.iter().any(|kinds| kinds.include(object)));
        }
        let path = text(&event["requestURI"]).split('?').next().unwrap_or_default();
        let covers = |pattern: &String| match pattern.strip_suffix('*') {
            Some(prefix) => path.starts_with(prefix),
            None => path == pattern,
        };
        self.paths.is_empty() || (!is_resource && self.paths.iter().any(covers))
    }
}

impl Resources {
    fn include(&self, object: &Value) -> bool {
        let (resource, subresource) = (text(&object["resource"]), text(&object["subresource"]));
        let covers = |pattern: &String| match pattern.split_once('/') {
            None => pattern == "*" || (pattern == resource && subresource.is_empty()),
            Some(("*", stated)) => stated == subresource,
            Some((parent, stated)) => parent == resource && (stated == "*" || stated == subresource),
        };
        self.group == text(&object["apiGroup"])
            && allows(&self.resource_names, &object["name"])
            && (self.resources.is_empty() || self.resources.iter().any(covers))
    }
}

fn allows(list: &[String], value: &Value) -> bool {
    list.is_empty() || list.iter().any(|item| item == text(value))
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
