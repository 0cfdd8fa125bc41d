//! What a request does, as an authorizer is asked about it.

use http::request::Parts;
use kubecodec::{ListOptions, ResourcePath, Status, Verb};
use serde_json::{Value, json};

use crate::access::User;

pub(super) struct Attributes<'a> {
    user: &'a User,
    verb: String,
    url_path: &'a str,
    resource: Option<ResourcePath>,
    /// Those of a request for many objects.
    options: Option<ListOptions>,
}

impl<'a> Attributes<'a> {
    pub(super) fn new(user: &'a User, head: &'a Parts, other_verb: Option<&str>) -> Self {
        let resource = ResourcePath::parse(head.uri.path());
        let query = head.uri.query();
        let verb = resource.as_ref().and_then(|resource| resource.verb(&head.method, query));
        let selects = matches!(verb, Some(Verb::List | Verb::Watch | Verb::DeleteCollection));
        let options = selects.then(|| ListOptions::from_query(query).ok()).flatten();
        let verb = verb.map_or_else(|| head.method.as_str().to_lowercase(), |verb| verb.to_string());
        let verb = other_verb.map_or(verb, str::to_owned);
        Self { user, verb, url_path: head.uri.path(), resource, options }
    }

    /// A right to one name covers a list or a watch that selects it.
    fn name(&self) -> &str {
        let selected = self.options.as_ref().filter(|_| self.verb != Verb::DeleteCollection.as_str());
        let selected = selected.and_then(|options| options.field_selector().required_value("metadata.name"));
        self.resource.as_ref().and_then(ResourcePath::name).or(selected).unwrap_or_default()
    }

    /// The `spec` of a SubjectAccessReview.
    pub(super) fn spec(&self) -> Value {
        let User { name, uid, groups, extra } = self.user;
        let mut spec = json!({"user": name, "uid": uid, "groups": groups, "extra": extra});
        let Some(path) = &self.resource else {
            spec["nonResourceAttributes"] = json!({"verb": self.verb, "path": self.url_path});
            return spec;
        };
        spec["resourceAttributes"] = json!({
            "verb": self.verb, "group": path.group(), "version": path.version(), "resource": path.resource(),
            "subresource": path.subresource(), "namespace": path.namespace(), "name": self.name(),
        });
        let selectors = self.options.iter().flat_map(|options| {
            [
                ("fieldSelector", options.field_selector().to_string()),
                ("labelSelector", options.label_selector().to_string()),
            ]
        });
        for (name, selector) in selectors.filter(|(_, selector)| !selector.is_empty()) {
            spec["resourceAttributes"][name] = json!({"rawSelector": selector});
        }
        spec
    }

    /// In kube-apiserver's words, from which programs read the right that they lack.
    pub(super) fn refusal(&self, reason: &str) -> Status {
        let cannot = format!("User {:?} cannot {}", self.user.name, self.verb);
        let reason = if reason.is_empty() { String::new() } else { format!(": {reason}") };
        let Some(path) = &self.resource else {
            return Status::forbidden("", "", "", format!("{cannot} path {:?}{reason}", self.url_path));
        };
        let resource = match path.subresource() {
            Some(subresource) => format!("{}/{subresource}", path.resource()),
            None => path.resource().to_owned(),
        };
        let scope = match path.namespace() {
            Some(namespace) => format!("in the namespace {namespace:?}"),
            None => "at the cluster scope".to_owned(),
        };
        let why = format!("{cannot} resource {resource:?} in API group {:?} {scope}{reason}", path.group());
        Status::forbidden(path.group(), path.resource(), self.name(), why)
    }
}
