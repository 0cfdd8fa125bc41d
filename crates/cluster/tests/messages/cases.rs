//! The requests in `cases.txt`. The end-to-end tests hold kube-apiserver to the same answers.

use http::{Request, Response};
use serde_json::Value;

pub const KNOBS: &str = "/apis/example.com/v1/namespaces/default/knobs";
const COLLECTIONS: [(&str, &str); 6] = [
    ("knobs", KNOBS),
    ("namespaces", "/api/v1/namespaces"),
    ("configmaps", "/api/v1/namespaces/default/configmaps"),
    ("services", "/api/v1/namespaces/default/services"),
    ("leases", "/apis/coordination.k8s.io/v1/namespaces/default/leases"),
    ("roles", "/apis/rbac.authorization.k8s.io/v1/namespaces/default/roles"),
];

pub struct Case {
    pub line: &'static str,
    expected: &'static str,
}

/// Creates the CRD that the cases need.
pub fn definition() -> Request<String> {
    let request = Request::post("/apis/apiextensions.k8s.io/v1/customresourcedefinitions");
    request.header("content-type", "application/yaml").body(include_str!("knobs.yaml").to_owned()).unwrap()
}

pub fn all() -> Vec<Case> {
    let lines = include_str!("cases.txt").lines().filter(|line| !line.is_empty() && !line.starts_with('#'));
    Vec::from_iter(lines).chunks(2).map(|pair| Case { line: pair[0], expected: pair[1].trim() }).collect()
}

impl Case {
    pub fn request(&self) -> Request<String> {
        let line = expanded(self.line);
        let mut parts = line.splitn(3, ' ');
        let (method, media_type) = match parts.next().unwrap() {
            "MERGE" => ("PATCH", "application/merge-patch+json"),
            "JSON" => ("PATCH", "application/json-patch+json"),
            "STRATEGIC" => ("PATCH", "application/strategic-merge-patch+json"),
            "APPLY" => ("PATCH", "application/apply-patch+yaml"),
            method => (method, "application/json"),
        };
        let path = parts.next().unwrap();
        let in_full = |(short, full): &(&str, &str)| Some(format!("{full}{}", path.strip_prefix(short)?));
        let path = COLLECTIONS.iter().find_map(in_full).unwrap_or(path.to_owned());
        let request = Request::builder().method(method).uri(path).header("content-type", media_type);
        request.body(parts.next().unwrap_or_default().to_owned()).unwrap()
    }

    /// Describes how `response` differs from what is expected, if it does.
    pub fn difference(&self, response: &Response<Value>) -> Option<String> {
        let mut found = response.status().as_str().to_owned();
        if !response.status().is_success() {
            found = format!("{found} {}", response.body()["message"].as_str().unwrap());
        }
        for header in response.headers().get_all("warning") {
            let warning: String = serde_json::from_slice(&header.as_bytes()["299 - ".len()..]).unwrap();
            found = format!("{found} ! {warning}");
        }
        let is_expected = matches(&expanded(self.expected), found.trim_end());
        (!is_expected).then(|| format!("{}\n  expected {}\n     found {found}", self.line, self.expected))
    }
}

fn expanded(text: &str) -> String {
    let mut text = text.replace("KNOB", r#""apiVersion":"example.com/v1","kind":"Knob""#);
    for length in [64, 129, 254, 262_144] {
        text = text.replace(&format!("A{length}"), &"a".repeat(length));
    }
    text
}

fn matches(pattern: &str, text: &str) -> bool {
    let Some((start, pattern)) = pattern.split_once('…') else { return pattern == text };
    let Some(text) = text.strip_prefix(start) else { return false };
    (0..=text.len()).filter_map(|skipped| text.get(skipped..)).any(|rest| matches(pattern, rest))
}
