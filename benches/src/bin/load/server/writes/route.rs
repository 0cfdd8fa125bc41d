//! A custom kind with CEL rules at every level, of the sort that a gateway's routes have.

use serde_json::{Value, json};

pub const DEFINITIONS: &str = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";
pub const PATH: &str = "/apis/example.com/v1/namespaces/default/routes";

/// Its schema has 24 rules, of which three compare with the old object.
pub fn definition() -> Value {
    let root = object(json!({"spec": spec()}), &[]);
    json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": "routes.example.com"},
        "spec": {
            "group": "example.com",
            "scope": "Namespaced",
            "names": {"kind": "Route", "plural": "routes"},
            "versions": [{"name": "v1", "served": true, "storage": true, "schema": {"openAPIV3Schema": root}}],
        },
    })
}

pub fn route() -> Value {
    let rule = |name: &str| {
        json!({
            "name": name,
            "match": {"path": format!("/shop/{name}"), "method": "GET", "headers": [
                {"name": "x-tenant", "value": "retail"},
                {"name": "x-release", "value": "stable"},
            ]},
            "backends": [
                {"service": format!("{name}-stable"), "port": 8080, "weight": 90},
                {"service": format!("{name}-canary"), "port": 8080, "weight": 10},
            ],
            "timeouts": {"request": "30s", "backend": "10s"},
        })
    };
    json!({
        "apiVersion": "example.com/v1",
        "kind": "Route",
        "metadata": {"name": "shop", "labels": {"app": "shop", "tier": "edge"}},
        "spec": {
            "class": "public",
            "image": "shop:first",
            "minReplicas": 2,
            "maxReplicas": 8,
            "hostnames": ["shop.example.com", "*.shop.example.com"],
            "rules": (["cart", "catalog", "checkout", "search"].map(rule)),
        },
    })
}

fn spec() -> Value {
    let hostname = checked(text(), &["self.matches('^(\\\\*\\\\.)?[a-z0-9]+(\\\\.[a-z0-9]+)*$')"]);
    let mut rules = checked(list(rule()), &["self.all(a, self.exists_one(b, a.match.path == b.match.path))"]);
    rules["x-kubernetes-list-type"] = "map".into();
    rules["x-kubernetes-list-map-keys"] = json!(["name"]);
    object(
        json!({
            "class": checked(text(), &["self == oldSelf"]),
            "image": checked(text(), &["self.contains(':')", "!self.endsWith(':latest')"]),
            "minReplicas": {"type": "integer"},
            "maxReplicas": {"type": "integer"},
            "hostnames": checked(list(hostname), &["self.size() > 0"]),
            "rules": rules,
        }),
        &[
            "self.minReplicas <= self.maxReplicas",
            "self.maxReplicas >= oldSelf.minReplicas",
            "self.class != 'public' || has(self.hostnames)",
        ],
    )
}

fn rule() -> Value {
    let header = object(
        json!({"name": text(), "value": text()}),
        &["self.name == self.name.lowerAscii()", "self.name != 'host'"],
    );
    let matching = object(
        json!({
            "path": checked(text(), &["self.startsWith('/')", "!self.contains('//')", "!self.contains('/../')"]),
            "method": checked(text(), &["self in ['GET', 'HEAD', 'POST', 'PUT', 'DELETE']"]),
            "headers": checked(list(header), &["self.all(a, self.exists_one(b, a.name == b.name))"]),
        }),
        &[],
    );
    let backend = object(
        json!({"service": text(), "port": {"type": "integer"}, "weight": {"type": "integer", "default": 1}}),
        &["self.port > 0 && self.port < 65536", "self.weight >= 0"],
    );
    let timeouts = object(
        json!({"request": text(), "backend": text()}),
        &["duration(self.backend) <= duration(self.request)", "duration(self.request) <= duration('10m')"],
    );
    let mut rule = object(
        json!({
            "name": checked(text(), &["self.size() > 0"]),
            "match": matching,
            "backends": checked(list(backend), &["self.map(backend, backend.weight).sum() == 100"]),
            "redirect": text(),
            "timeouts": timeouts,
        }),
        &["has(self.backends) != has(self.redirect)", "has(self.redirect) == has(oldSelf.redirect)"],
    );
    rule["required"] = json!(["name"]);
    rule
}

fn text() -> Value {
    json!({"type": "string", "maxLength": 128})
}

fn list(items: Value) -> Value {
    json!({"type": "array", "maxItems": 16, "items": items})
}

fn object(properties: Value, rules: &[&str]) -> Value {
    checked(json!({"type": "object", "properties": properties}), rules)
}

fn checked(mut schema: Value, rules: &[&str]) -> Value {
    if !rules.is_empty() {
        schema["x-kubernetes-validations"] = rules.iter().map(|rule| json!({"rule": rule})).collect();
    }
    schema
}
