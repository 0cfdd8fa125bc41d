//! One rule of a role, and the requests that it allows.

use kubecodec_apiserver::Attributes;
use serde::{Deserialize, Serialize};

const ALL: &str = "*";

/// A PolicyRule.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Deserialize, Serialize)]
#[serde(default)]
pub(crate) struct Rule {
    pub verbs: Vec<String>,
    #[serde(rename = "apiGroups", skip_serializing_if = "Vec::is_empty")]
    pub groups: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub resources: Vec<String>,
    #[serde(rename = "resourceNames", skip_serializing_if = "Vec::is_empty")]
    pub names: Vec<String>,
    #[serde(rename = "nonResourceURLs", skip_serializing_if = "Vec::is_empty")]
    pub paths: Vec<String>,
}

impl Rule {
    /// The rules of `cluster-admin`.
    pub(crate) fn everything() -> [Self; 2] {
        let all = || vec![ALL.to_owned()];
        [
            Self { verbs: all(), groups: all(), resources: all(), ..Self::default() },
            Self { verbs: all(), paths: all(), ..Self::default() },
        ]
    }

    pub(super) fn allows(&self, asked: &Attributes) -> bool {
        if !self.has_verb(asked.verb()) {
            return false;
        }
        match asked.path() {
            Some(path) => self.has_path(path),
            None => {
                self.has_group(asked.group())
                    && self.has_resource(
                        asked.resource(),
                        Some(asked.subresource()).filter(|sub| !sub.is_empty()),
                    )
                    && self.has_name(Some(asked.name()))
            }
        }
    }

    pub(super) fn has_verb(&self, verb: &str) -> bool {
        self.verbs.iter().any(|own| own == ALL || own == verb)
    }

    pub(super) fn has_group(&self, group: &str) -> bool {
        self.groups.iter().any(|own| own == ALL || own == group)
    }

    /// `*/scale` is that subresource of all resources, but `pods/*` is no wildcard.
    pub(super) fn has_resource(&self, resource: &str, subresource: Option<&str>) -> bool {
        self.resources.iter().any(|own| match subresource {
            _ if own == ALL => true,
            None => own == resource,
            Some(subresource) => {
                let parent = own.strip_suffix(subresource).and_then(|rest| rest.strip_suffix('/'));
                parent == Some(resource) || parent == Some(ALL)
            }
        })
    }

    /// `None` stands for all names.
    pub(super) fn has_name(&self, name: Option<&str>) -> bool {
        self.names.is_empty() || self.names.iter().any(|own| Some(own.as_str()) == name)
    }

    pub(super) fn has_path(&self, path: &str) -> bool {
        self.paths
            .iter()
            .any(|own| own == path || (own.ends_with('*') && path.starts_with(own.trim_end_matches('*'))))
    }
}
