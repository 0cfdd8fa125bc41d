//! The two versions of OpenAPI.

use serde_json::{Value, json};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Dialect {
    V2,
    V3,
}

impl Dialect {
    pub(super) fn reference(self, name: &str) -> Value {
        match self {
            Self::V2 => json!({"$ref": format!("#/definitions/{name}")}),
            Self::V3 => json!({"$ref": format!("#/components/schemas/{name}")}),
        }
    }

    /// The schema in a form that takes more keywords. Readers of v3 ignore whatever is beside a `$ref`.
    pub(super) fn extensible(self, schema: Value) -> Value {
        match self {
            Self::V3 if schema.get("$ref").is_some() => json!({"allOf": [schema]}),
            _ => schema,
        }
    }
}
