//! Which objects of the cluster are meant.

use std::fmt;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.');

/// All objects of a resource, or some of them.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Selection {
    pub group: String,
    pub version: String,
    pub plural: String,
    pub namespace: Option<String>,
    pub field_selector: Option<String>,
}

impl Selection {
    pub(crate) fn all(group: &str, version: &str, plural: &str) -> Self {
        Self { group: group.into(), version: version.into(), plural: plural.into(), ..Self::default() }
    }

    pub(super) fn url(&self, parameters: &[(&str, &str)]) -> String {
        let mut query = form_urlencoded::Serializer::new(String::new());
        query.extend_pairs(parameters);
        if let Some(selector) = &self.field_selector {
            query.append_pair("fieldSelector", selector);
        }
        format!("{}?{}", self.path(), query.finish())
    }

    pub(super) fn path_of(&self, name: &str) -> String {
        format!("{}/{}", self.path(), utf8_percent_encode(name, ESCAPED))
    }

    pub(crate) fn path(&self) -> String {
        let mut segments = match &*self.group {
            "" => vec!["api", &self.version],
            group => vec!["apis", group, &self.version],
        };
        if let Some(namespace) = &self.namespace {
            segments.extend(["namespaces", namespace]);
        }
        segments.push(&self.plural);
        segments.iter().map(|segment| format!("/{}", utf8_percent_encode(segment, ESCAPED))).collect()
    }
}

/// In the words of kube-apiserver's refusals, from which an RBAC rule can be written.
impl fmt::Display for Selection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "resource {:?} in API group {:?}", self.plural, self.group)?;
        match &self.namespace {
            Some(namespace) => write!(f, " in the namespace {namespace:?}"),
            None => write!(f, " at the cluster scope"),
        }
    }
}
