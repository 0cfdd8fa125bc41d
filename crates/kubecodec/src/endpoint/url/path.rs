//! Resource paths, as kube-apiserver's `RequestInfoFactory` reads them.

use http::Method;
use kubecodec_negotiation::Shape;

use super::Verb;
use super::query::Query;

/// The resource that a URL path names, as kube-apiserver reads it.
///
/// ```
/// use kubecodec::{ResourcePath, Verb};
///
/// let path = ResourcePath::parse("/apis/apps/v1/namespaces/shop/deployments/web/scale").unwrap();
/// assert_eq!((path.group(), path.version(), path.resource()), ("apps", "v1", "deployments"));
/// assert_eq!((path.namespace(), path.name(), path.subresource()), (Some("shop"), Some("web"), Some("scale")));
/// assert_eq!(path.verb(&http::Method::PUT, None), Some(Verb::Update));
/// assert_eq!(ResourcePath::parse("/apis/apps/v1"), None);
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ResourcePath {
    group: String,
    version: String,
    namespace: Option<String>,
    resource: String,
    name: Option<String>,
    subresource: Option<String>,
    verb_in_path: Option<Verb>,
}

impl ResourcePath {
    /// Reads a path without its query. Discovery, OpenAPI, health and other such paths give `None`.
    ///
    /// As in Go, the path is percent-decoded before it is split, so `%2F` separates too, and `.` and `..` are
    /// plain names. Whatever follows a subresource is ignored. Bytes that are not UTF-8 become U+FFFD.
    pub fn parse(path: &str) -> Option<Self> {
        let path = percent_encoding::percent_decode_str(path).decode_utf8_lossy();
        let parts: Vec<_> = path.trim_matches('/').split('/').collect();
        let (group, version, parts) = match &parts[..] {
            ["api", version, parts @ ..] => ("", *version, parts),
            ["apis", group, version, parts @ ..] => (*group, *version, parts),
            _ => return None,
        };
        let (verb_in_path, parts) = match parts {
            ["watch", parts @ ..] => (Some(Verb::Watch), parts),
            ["proxy", parts @ ..] => (Some(Verb::Proxy), parts),
            _ => (None, parts),
        };
        let (namespace, parts) = match parts {
            ["namespaces", name] | ["namespaces", name, "status" | "finalize", ..] => (Some(name), parts),
            ["namespaces", name, parts @ ..] => (Some(name), parts),
            _ => (None, parts),
        };
        let non_empty =
            |part: Option<&&str>| part.filter(|part| !part.is_empty()).map(|&part| part.to_owned());
        Some(Self {
            group: group.to_owned(),
            version: version.to_owned(),
            namespace: non_empty(namespace),
            resource: (*parts.first()?).to_owned(),
            name: non_empty(parts.get(1)),
            subresource: non_empty(parts.get(2)).filter(|_| verb_in_path != Some(Verb::Proxy)),
            verb_in_path,
        })
    }

    /// The API group, which is empty for the core group.
    pub fn group(&self) -> &str {
        &self.group
    }

    /// The version of the group, such as `v1`.
    pub fn version(&self) -> &str {
        &self.version
    }

    /// The namespace. As in kube-apiserver, the path of a Namespace has its name here too.
    pub fn namespace(&self) -> Option<&str> {
        self.namespace.as_deref()
    }

    /// The plural name of the resource, such as `pods`.
    pub fn resource(&self) -> &str {
        &self.resource
    }

    /// The object's name, or `None` for a collection.
    pub fn name(&self) -> Option<&str> {
        self.name.as_deref()
    }

    /// The subresource, such as `status` or `log`.
    pub fn subresource(&self) -> Option<&str> {
        self.subresource.as_deref()
    }

    /// What a request to this path does, or `None` for a method with no verb, such as OPTIONS.
    ///
    /// `?watch` counts only on a collection. To watch one object, clients select it by `metadata.name`.
    pub fn verb(&self, method: &Method, query: Option<&str>) -> Option<Verb> {
        if self.verb_in_path.is_some() {
            return self.verb_in_path;
        }
        Some(match *method {
            Method::GET | Method::HEAD if self.name.is_some() => Verb::Get,
            Method::GET | Method::HEAD if Query::new(query).flag("watch") == Some(true) => Verb::Watch,
            Method::GET | Method::HEAD => Verb::List,
            Method::POST => Verb::Create,
            Method::PUT => Verb::Update,
            Method::PATCH => Verb::Patch,
            Method::DELETE if self.name.is_some() => Verb::Delete,
            Method::DELETE => Verb::DeleteCollection,
            _ => return None,
        })
    }

    /// The shape of a successful response. Deleting a collection gives a list.
    ///
    /// Subresources such as `log`, `exec` and `proxy` answer with no API object, whatever this says.
    pub fn shape(&self, method: &Method, query: Option<&str>) -> Shape {
        match self.verb(method, query) {
            Some(Verb::Watch) => Shape::Watch,
            Some(Verb::List | Verb::DeleteCollection) => Shape::List,
            _ => Shape::Object,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Group, version, namespace, resource, name and subresource.
    fn parts(path: &str) -> String {
        let path = ResourcePath::parse(path).unwrap();
        let (namespace, resource) = (path.namespace(), Some(path.resource()));
        let parts =
            [Some(path.group()), Some(path.version()), namespace, resource, path.name(), path.subresource()];
        parts.map(|part| part.unwrap_or("-")).join(" ")
    }

    #[test]
    fn reads_every_form_of_path() {
        let cases = [
            ("/api/v1/pods", " v1 - pods - -"),
            ("/api/v1/nodes/n/status/", " v1 - nodes n status"),
            ("/api/v1/namespaces", " v1 - namespaces - -"),
            ("/api/v1/namespaces/a", " v1 a namespaces a -"),
            ("/api/v1/namespaces/a/status", " v1 a namespaces a status"),
            ("/api/v1/namespaces/a/finalize", " v1 a namespaces a finalize"),
            ("/api/v1/namespaces/watch/pods/watch", " v1 watch pods watch -"),
            ("/api/v1/namespaces/a/pods/p/proxy/x/y", " v1 a pods p proxy"),
            ("/api/v1/watch/namespaces/a/pods/p", " v1 a pods p -"),
            ("/api/v1/proxy/nodes/n/logs", " v1 - nodes n -"),
            ("/apis/a.io/v2/roles/system%3Anode+x", "a.io v2 - roles system:node+x -"),
            ("/api/v1/namespaces/a/pods/p%2F%65xec/%ff", " v1 a pods p exec"),
        ];
        for (path, expected) in cases {
            assert_eq!(parts(path), expected, "{path}");
        }
    }

    #[test]
    fn other_paths_name_no_resource() {
        for path in [
            "",
            "/",
            "/api",
            "/api/v1/",
            "/apis/apps",
            "/apis/apps/v1",
            "/api/v1/watch",
            "/openapi/v3/api/v1",
        ] {
            assert_eq!(ResourcePath::parse(path), None, "{path}");
        }
    }

    #[test]
    fn the_verb_and_shape_follow_the_method_name_and_query() {
        let cases = [
            (Method::GET, "pods", "watch=false", Some(Verb::List), Shape::List),
            (Method::HEAD, "pods", "", Some(Verb::List), Shape::List),
            (Method::GET, "pods", "limit=x&watch", Some(Verb::Watch), Shape::Watch),
            (Method::GET, "pods/p", "watch=1", Some(Verb::Get), Shape::Object),
            (Method::GET, "watch/pods/p", "", Some(Verb::Watch), Shape::Watch),
            (Method::POST, "pods", "watch=1", Some(Verb::Create), Shape::Object),
            (Method::PATCH, "pods/p", "", Some(Verb::Patch), Shape::Object),
            (Method::DELETE, "pods/p", "", Some(Verb::Delete), Shape::Object),
            (Method::DELETE, "pods", "", Some(Verb::DeleteCollection), Shape::List),
            (Method::OPTIONS, "pods", "", None, Shape::Object),
        ];
        for (method, tail, query, verb, shape) in cases {
            let path = ResourcePath::parse(&format!("/api/v1/{tail}")).unwrap();
            let found = (path.verb(&method, Some(query)), path.shape(&method, Some(query)));
            assert_eq!(found, (verb, shape), "{method} {tail}?{query}");
        }
    }
}
