//! Seeded roles, bindings and requests, to put before two servers.

use serde_json::{Value, json};

const GROUP: &str = "rbac.authorization.k8s.io";
const USERS: [&str; 5] =
    ["ann", "bob", "cy", "system:serviceaccount:red:robot", "system:serviceaccount:blue:robot"];
const TEAMS: [&str; 3] = ["dev", "ops", "system:serviceaccounts:red"];
const VERBS: [&str; 9] = ["get", "list", "watch", "create", "update", "delete", "bind", "escalate", "*"];
const API_GROUPS: [&str; 4] = ["", "apps", GROUP, "*"];
const RESOURCES: [&str; 11] = [
    "pods",
    "pods/status",
    "pods/*",
    "configmaps",
    "secrets",
    "deployments",
    "deployments/scale",
    "roles",
    "clusterroles",
    "*/status",
    "*",
];
const NAMES: [&str; 4] = ["one", "two", "role-1", "*"];
const PATHS: [&str; 7] = ["/metrics", "/logs", "/logs/", "/logs/a", "/logs/*", "/lo*", "*"];
/// Bindings also name one role more, which is missing.
const ROLES: usize = 6;

/// Makes the same things from the same seed. Its words are few, so that requests often meet a rule.
#[derive(Debug)]
pub struct Generator {
    state: u64,
    names: usize,
}

/// An object to create.
#[derive(Debug)]
pub struct Manifest {
    /// That of its collection.
    pub path: String,
    pub object: Value,
}

/// A user to impersonate, or to ask about.
#[derive(Debug)]
pub struct Subject {
    pub user: &'static str,
    pub groups: Vec<&'static str>,
}

impl Generator {
    /// Those that the objects are in. They must exist.
    pub const NAMESPACES: [&str; 2] = ["red", "blue"];

    pub fn new(seed: u64) -> Self {
        Self { state: seed, names: 0 }
    }

    /// Roles in the cluster and in each namespace, and so many bindings.
    pub fn policy(&mut self, bindings: usize) -> Vec<Manifest> {
        let mut manifests = Vec::new();
        for namespace in [""].into_iter().chain(Self::NAMESPACES) {
            manifests.extend((0..ROLES).map(|number| self.role(namespace, format!("role-{number}"), 4)));
        }
        manifests.extend((0..bindings).map(|_| self.binding()));
        manifests
    }

    /// A new role or binding, which its creator may or may not have the rights for.
    pub fn grant(&mut self) -> Manifest {
        if self.below(2) == 0 {
            return self.binding();
        }
        let (namespace, name) = (self.scope(), self.new_name());
        self.role(namespace, name, 1)
    }

    pub fn subject(&mut self) -> Subject {
        Subject { user: self.one_of(&USERS), groups: vec![self.one_of(&TEAMS), "system:authenticated"] }
    }

    /// The `spec` of a SubjectAccessReview.
    pub fn question(&mut self) -> Value {
        let (Subject { user, groups }, verb) = (self.subject(), self.one_of(&VERBS));
        if self.below(5) == 0 {
            let asked = json!({"verb": verb, "path": self.one_of(&PATHS)});
            return json!({"user": user, "groups": groups, "nonResourceAttributes": asked});
        }
        let target = self.one_of(&RESOURCES);
        let (resource, subresource) = target.split_once('/').unwrap_or((target, ""));
        let asked = json!({
            "verb": verb, "group": self.one_of(&API_GROUPS), "resource": resource, "subresource": subresource,
            "namespace": self.scope(), "name": self.one_of(&["", "one", "two"]),
        });
        json!({"user": user, "groups": groups, "resourceAttributes": asked})
    }

    fn role(&mut self, namespace: &str, name: String, most_rules: usize) -> Manifest {
        let count = 1 + self.below(most_rules);
        let rules = Vec::from_iter((0..count).map(|_| self.rule(namespace.is_empty())));
        manifest("Role", namespace, name, json!({"rules": rules}))
    }

    fn rule(&mut self, may_have_paths: bool) -> Value {
        let verbs = self.some_of(&VERBS);
        if may_have_paths && self.below(4) == 0 {
            return json!({"verbs": verbs, "nonResourceURLs": self.some_of(&PATHS)});
        }
        let names = if self.below(4) == 0 { self.some_of(&NAMES) } else { Vec::new() };
        let (groups, resources) = (self.some_of(&API_GROUPS), self.some_of(&RESOURCES));
        json!({"verbs": verbs, "apiGroups": groups, "resources": resources, "resourceNames": names})
    }

    fn binding(&mut self) -> Manifest {
        let namespace = self.scope();
        let kind = if namespace.is_empty() { "ClusterRole" } else { self.one_of(&["Role", "ClusterRole"]) };
        let role =
            json!({"apiGroup": GROUP, "kind": kind, "name": format!("role-{}", self.below(ROLES + 1))});
        let subjects = Vec::from_iter((0..=self.below(2)).map(|_| match self.below(3) {
            0 => json!({"kind": "User", "name": self.one_of(&USERS)}),
            1 => json!({"kind": "Group", "name": self.one_of(&TEAMS)}),
            _ => {
                let home = if namespace.is_empty() { self.one_of(&Self::NAMESPACES) } else { self.scope() };
                json!({"kind": "ServiceAccount", "name": "robot", "namespace": home})
            }
        }));
        manifest("RoleBinding", namespace, self.new_name(), json!({"roleRef": role, "subjects": subjects}))
    }

    /// A namespace, or none.
    fn scope(&mut self) -> &'static str {
        self.one_of(&["", Self::NAMESPACES[0], Self::NAMESPACES[1]])
    }

    fn new_name(&mut self) -> String {
        self.names += 1;
        format!("generated-{}", self.names)
    }

    fn some_of(&mut self, words: &[&'static str]) -> Vec<&'static str> {
        (0..=self.below(3)).map(|_| self.one_of(words)).collect()
    }

    fn one_of(&mut self, words: &[&'static str]) -> &'static str {
        words[self.below(words.len())]
    }

    /// From Knuth's linear congruential generator for 64 bits.
    fn below(&mut self, limit: usize) -> usize {
        self.state =
            self.state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.state >> 33) as usize % limit
    }
}

fn manifest(kind: &str, namespace: &str, name: String, mut object: Value) -> Manifest {
    let (kind, scope) = match namespace {
        "" => (format!("Cluster{kind}"), String::new()),
        _ => (kind.to_owned(), format!("namespaces/{namespace}/")),
    };
    let path = format!("/apis/{GROUP}/v1/{scope}{}s", kind.to_lowercase());
    object["apiVersion"] = format!("{GROUP}/v1").into();
    object["kind"] = kind.into();
    object["metadata"] = json!({"name": name});
    Manifest { path, object }
}
