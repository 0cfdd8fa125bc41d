//! What discovery says of one resource.

use crate::endpoint::url::Verb;

#[derive(Clone, Debug)]
pub(crate) struct Listing {
    pub plural: String,
    pub singular: String,
    pub namespaced: bool,
    pub short_names: Vec<String>,
    pub categories: Vec<String>,
    pub verbs: Vec<Verb>,
    pub subresources: Vec<Subresource>,
}

impl Listing {
    pub(crate) fn of_kind(kind: &str) -> Self {
        use Verb::{Create, Delete, DeleteCollection, Get, List, Patch, Update, Watch};
        let singular = kind.to_lowercase();
        Self {
            plural: plural(&singular),
            singular,
            namespaced: true,
            short_names: Vec::new(),
            categories: Vec::new(),
            verbs: vec![Create, Delete, DeleteCollection, Get, List, Patch, Update, Watch],
            subresources: Vec::new(),
        }
    }
}

/// Subresources whose bodies are a workload's own bytes, and no API objects.
pub(crate) const STREAMS: [&str; 5] = ["attach", "exec", "log", "portforward", "proxy"];

/// As gengo's plural namer, which names the built-in resources.
fn plural(singular: &str) -> String {
    let takes_es = ["s", "x", "z", "ch", "sh"].iter().any(|ending| singular.ends_with(ending));
    match singular.strip_suffix('y') {
        _ if singular.ends_with("endpoints") => singular.to_owned(),
        Some(stem) if !stem.ends_with(['a', 'e', 'i', 'o', 'u']) => format!("{stem}ies"),
        _ if takes_es => format!("{singular}es"),
        _ => format!("{singular}s"),
    }
}

/// A subresource as discovery lists it. Serving it stays with you.
///
/// ```
/// use kubecodec::{Resource, Subresource};
///
/// let widgets = Resource::builder("example.com", "v1", "Widget")
///     .subresource(Subresource::new("status"))
///     .subresource(Subresource::new("scale").with_kind("autoscaling", "v1", "Scale"))
///     .build();
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Subresource {
    pub(crate) name: String,
    /// Group, version and kind, if they are not the parent's.
    pub(crate) kind: Option<[String; 3]>,
    pub(crate) verbs: Vec<Verb>,
}

impl Subresource {
    /// A subresource of its parent's kind, with the verbs get, patch and update.
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), kind: None, verbs: vec![Verb::Get, Verb::Patch, Verb::Update] }
    }

    /// Sets the kind that it answers with.
    #[must_use]
    pub fn with_kind(self, group: &str, version: &str, kind: &str) -> Self {
        Self { kind: Some([group, version, kind].map(str::to_owned)), ..self }
    }

    /// Sets the verbs.
    #[must_use]
    pub fn with_verbs(self, verbs: impl IntoIterator<Item = Verb>) -> Self {
        Self { verbs: verbs.into_iter().collect(), ..self }
    }

    /// The last part of its path, such as `status`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The group, version and kind that it answers with, if they are not its parent's.
    pub fn kind(&self) -> Option<[&str; 3]> {
        self.kind.as_ref().map(|kind| kind.each_ref().map(String::as_str))
    }

    /// The verbs that discovery lists.
    pub fn verbs(&self) -> &[Verb] {
        &self.verbs
    }
}
