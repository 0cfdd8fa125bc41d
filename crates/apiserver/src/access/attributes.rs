//! What a user wants to do, as an authorizer is asked about it.

use http::request::Parts;
use kubecodec::endpoint::FieldSelector;
use kubecodec::{ListOptions, ResourcePath, Status, Verb};
use serde_json::{Value, json};

use super::User;

/// A question for an [`Authorizer`](crate::Authorizer): may this user do this? What does not apply is empty.
///
/// ```
/// use kubecodec_apiserver::{Attributes, User};
///
/// let question = Attributes::for_resource(User::new("dev"), "get", "apps", "deployments").with_namespace("shop");
/// assert_eq!((question.namespace(), question.name(), question.path()), ("shop", "", None));
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Attributes {
    user: User,
    verb: String,
    path: Option<String>,
    group: String,
    version: String,
    resource: String,
    subresource: String,
    namespace: String,
    name: String,
    field_selector: String,
    label_selector: String,
}

/// A getter and a setter for each part that is text.
macro_rules! parts {
    ($($(#[$doc:meta])* $part:ident, $setter:ident;)*) => {$(
        $(#[$doc])*
        pub fn $part(&self) -> &str {
            &self.$part
        }

        #[doc = concat!("Sets the [`", stringify!($part), "`](Self::", stringify!($part), ").")]
        #[must_use]
        pub fn $setter(self, $part: impl Into<String>) -> Self {
            Self { $part: $part.into(), ..self }
        }
    )*};
}

impl Attributes {
    /// About a resource, by its API group and its plural.
    pub fn for_resource(user: User, verb: &str, group: &str, resource: &str) -> Self {
        Self { user, verb: verb.into(), group: group.into(), resource: resource.into(), ..Self::default() }
    }

    /// About a path that is no resource's, such as `/metrics`. The verb is the HTTP method in lower case.
    pub fn for_path(user: User, verb: &str, path: &str) -> Self {
        Self { user, verb: verb.into(), path: Some(path.into()), ..Self::default() }
    }

    /// What a request asks for, as kube-apiserver reads it.
    pub fn of_request(user: User, head: &Parts) -> Self {
        let (method, query) = (head.method.as_str().to_lowercase(), head.uri.query());
        let Some(path) = ResourcePath::parse(head.uri.path()) else {
            return Self::for_path(user, &method, head.uri.path());
        };
        let verb = path.verb(&head.method, query);
        let mut attributes = Self {
            version: path.version().into(),
            subresource: path.subresource().unwrap_or_default().into(),
            namespace: path.namespace().unwrap_or_default().into(),
            name: path.name().unwrap_or_default().into(),
            ..Self::for_resource(
                user,
                verb.map_or(&*method, |verb| verb.as_str()),
                path.group(),
                path.resource(),
            )
        };
        // Under the legacy `/watch/`, an authorizer is not told of selectors.
        let is_legacy_watch = path.verb(&head.method, None) == Some(Verb::Watch);
        if matches!(verb, Some(Verb::List | Verb::Watch | Verb::DeleteCollection))
            && !is_legacy_watch
            && let Ok(options) = ListOptions::from_query(query)
        {
            attributes.field_selector = options.field_selector().to_string();
            attributes.label_selector = options.label_selector().to_string();
            // A right to one name covers a list or a watch that selects it.
            if verb != Some(Verb::DeleteCollection) {
                attributes.name = selected_name(options.field_selector()).unwrap_or_default().into();
            }
        }
        attributes
    }

    /// The same question about another user.
    #[must_use]
    pub fn with_user(self, user: User) -> Self {
        Self { user, ..self }
    }

    /// The question without its user, which is the `spec` of a SelfSubjectAccessReview.
    pub fn review_spec(&self) -> Value {
        if let Some(path) = &self.path {
            return json!({"nonResourceAttributes": {"verb": self.verb, "path": path}});
        }
        let mut asked = json!({
            "verb": self.verb, "group": self.group, "version": self.version, "resource": self.resource,
            "subresource": self.subresource, "namespace": self.namespace, "name": self.name,
        });
        for (name, selector) in
            [("fieldSelector", &self.field_selector), ("labelSelector", &self.label_selector)]
        {
            if !selector.is_empty() {
                asked[name] = json!({"rawSelector": selector});
            }
        }
        json!({"resourceAttributes": asked})
    }

    /// Who wants to do it.
    pub fn user(&self) -> &User {
        &self.user
    }

    /// The path, if the question is not about a resource.
    pub fn path(&self) -> Option<&str> {
        self.path.as_deref()
    }

    /// The API group, which is empty for the core group.
    pub fn group(&self) -> &str {
        &self.group
    }

    /// The plural, such as `deployments`.
    pub fn resource(&self) -> &str {
        &self.resource
    }

    parts! {
        /// Such as `list`, `create` or `impersonate`.
        verb, with_verb;
        /// The API version.
        version, with_version;
        /// Such as `status`.
        subresource, with_subresource;
        /// It is empty for the cluster scope, and for all namespaces.
        namespace, with_namespace;
        /// That of the object. A list or a watch has one if it selects by `metadata.name`.
        name, with_name;
        /// That of a list, a watch or the delete of a collection.
        field_selector, with_field_selector;
        /// That of a list, a watch or the delete of a collection.
        label_selector, with_label_selector;
    }

    /// In kube-apiserver's words, from which programs read the right that they lack.
    pub(super) fn refusal(&self, reason: &str) -> Status {
        let cannot = format!("User {:?} cannot {}", self.user.name, self.verb);
        let reason = if reason.is_empty() { String::new() } else { format!(": {reason}") };
        if let Some(path) = &self.path {
            return Status::forbidden("", "", "", format!("{cannot} path {path:?}{reason}"));
        }
        let resource = match &*self.subresource {
            "" => self.resource.clone(),
            subresource => format!("{}/{subresource}", self.resource),
        };
        let scope = match &*self.namespace {
            "" => "at the cluster scope".to_owned(),
            namespace => format!("in the namespace {namespace:?}"),
        };
        let why = format!("{cannot} resource {resource:?} in API group {:?} {scope}{reason}", self.group);
        Status::forbidden(&self.group, &self.resource, &self.name, why)
    }
}

/// Go sorts the terms and takes the first, unless it could not be a step of a path.
fn selected_name(selector: &FieldSelector) -> Option<&str> {
    let terms = selector.terms().iter().filter(|term| term.is_equal() && term.field() == "metadata.name");
    let name = terms.map(|term| term.value()).min()?;
    let is_step = !matches!(name, "." | "..") && !name.contains(['/', '%']);
    is_step.then_some(name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_selector_gives_the_name_that_kube_apiserver_takes() {
        for (tail, name) in [
            ("pods?fieldSelector=metadata.name=a", "a"),
            ("pods?watch=1&fieldSelector=spec.nodeName=n,metadata.name==a", "a"),
            ("pods?fieldSelector=metadata.name=b,metadata.name=a", "a"),
            ("pods?fieldSelector=metadata.name!=a", ""),
            ("pods?fieldSelector=metadata.name=..", ""),
            ("pods?fieldSelector=metadata.name=a/b", ""),
            ("watch/pods?fieldSelector=metadata.name=a", ""),
            ("watch/pods/a", "a"),
        ] {
            let (head, ()) = http::Request::get(format!("/api/v1/{tail}")).body(()).unwrap().into_parts();
            assert_eq!(Attributes::of_request(User::default(), &head).name(), name, "{tail}");
        }
    }
}
