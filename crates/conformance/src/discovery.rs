//! The resources that a server lists.

use std::fmt::{self, Display};

use futures_util::{StreamExt, stream::iter};
use http::StatusCode;
use kubecodec::Format;
use serde_json::Value;

use crate::client::{Client, Request, escape};
use crate::decode::text;
use crate::outcome::{Checked, Finding, NotPassed};

const MAX_GROUPS: usize = 1000;
const GROUPS_AT_ONCE: usize = 8;

/// A resource that can be listed, in its group's preferred version.
#[derive(Clone)]
pub struct Resource {
    pub group: String,
    pub version: String,
    pub plural: String,
    pub kind: String,
    pub namespaced: bool,
    verbs: Vec<String>,
}

impl Resource {
    pub fn api_version(&self) -> String {
        if self.group.is_empty() { self.version.clone() } else { format!("{}/{}", self.group, self.version) }
    }

    pub fn is_core(&self, plural: &str) -> bool {
        self.group.is_empty() && self.plural == plural
    }

    pub fn require_verb(&self, verb: &str) -> Checked {
        let found = self.verbs.iter().any(|other| other == verb);
        if found { Ok(()) } else { Err(NotPassed::not_offered(format!("discovery lists no verb {verb}"))) }
    }

    pub fn path(&self, namespace: Option<&str>, name: Option<&str>) -> String {
        let mut path = version_path(&self.group, &self.version);
        let namespace = namespace.filter(|_| self.namespaced);
        for segment in
            [namespace.map(|_| "namespaces"), namespace, Some(&self.plural), name].into_iter().flatten()
        {
            path = format!("{path}/{}", escape(segment));
        }
        path
    }

    pub fn request(&self, namespace: Option<&str>, name: Option<&str>) -> Request {
        Request::get(self.path(namespace, name)).with_confidential(self.kind == "Secret")
    }
}

/// As kubectl names it: `pods`, or `deployments.apps`.
impl Display for Resource {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let dot = if self.group.is_empty() { "" } else { "." };
        write!(formatter, "{}{dot}{}", self.plural, self.group)
    }
}

/// The resources of the groups that are `wanted`, and a finding for each document that could not be read.
pub async fn discover(client: &Client, wanted: impl Fn(&str) -> bool) -> (Vec<Resource>, Vec<Finding>) {
    let mut findings = Vec::new();
    let mut versions = Vec::new();
    for (path, kind) in [("/api", "APIVersions"), ("/apis", "APIGroupList")] {
        match document(client, path, kind).await {
            Ok(root) => versions.extend(preferred_versions(&root)),
            Err(not_passed) => findings.push(Finding::new(path, "discovery", Err(not_passed))),
        }
    }
    let versions = versions.iter().filter(|(group, _)| wanted(group)).take(MAX_GROUPS);
    let groups = iter(versions).map(|(group, version)| resources(client, group, version));
    let mut found = Vec::new();
    for group in groups.buffered(GROUPS_AT_ONCE).collect::<Vec<_>>().await {
        match group {
            Ok(resources) => found.extend(resources),
            Err(finding) => findings.push(finding),
        }
    }
    (found, findings)
}

fn preferred_versions(root: &Value) -> Vec<(String, String)> {
    let core = root["versions"][0].as_str().map(|version| ("", version));
    let named = root["groups"].as_array().into_iter().flatten().filter_map(|group| {
        let version =
            group["preferredVersion"]["version"].as_str().or(group["versions"][0]["version"].as_str());
        Some((group["name"].as_str()?, version?))
    });
    core.into_iter().chain(named).map(|(group, version)| (group.to_owned(), version.to_owned())).collect()
}

async fn resources(client: &Client, group: &str, version: &str) -> Result<Vec<Resource>, Finding> {
    if client.is_unresponsive() {
        return Ok(Vec::new());
    }
    let path = version_path(group, version);
    let list = document(client, &path, "APIResourceList").await;
    let list = list.map_err(|not_passed| Finding::new(&path, "discovery", Err(not_passed)))?;
    let resources = list["resources"].as_array().into_iter().flatten().map(|entry| Resource {
        group: group.to_owned(),
        version: version.to_owned(),
        plural: text(&entry["name"]).to_owned(),
        kind: text(&entry["kind"]).to_owned(),
        namespaced: entry["namespaced"] == true,
        verbs: entry["verbs"].as_array().into_iter().flatten().map(|verb| text(verb).to_owned()).collect(),
    });
    Ok(resources
        .filter(|resource| !resource.plural.contains('/') && resource.require_verb("list").is_ok())
        .collect())
}

async fn document(client: &Client, path: &str, kind: &str) -> Checked<Value> {
    let answer = client.send(Request::get(path).with_accept(Format::Json.media_type())).await?;
    // An aggregated server has no core group, and a cluster often has an aggregated server that is down.
    if [StatusCode::NOT_FOUND, StatusCode::SERVICE_UNAVAILABLE].contains(&answer.status) {
        return Err(NotPassed::not_offered(answer.status.to_string()));
    }
    answer.require_status(StatusCode::OK)?;
    answer.require_format(Format::Json)?;
    let document = answer.object()?;
    if document["kind"] != kind {
        return Err(answer.request.fail(format!("expected kind {kind}, got {:?}", text(&document["kind"]))));
    }
    Ok(document)
}

pub fn version_path(group: &str, version: &str) -> String {
    let version = escape(version);
    if group.is_empty() { format!("/api/{version}") } else { format!("/apis/{}/{version}", escape(group)) }
}
