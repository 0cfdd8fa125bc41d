//! The descriptions in the author's documents.

use std::collections::BTreeMap;

use bytes::Bytes;
use serde::Deserialize;
use serde_json::Value;

use crate::error::{Error, Result};
use crate::format::text;

/// By the name of the definition.
#[derive(Clone, Debug, Default)]
pub(super) struct Descriptions(BTreeMap<String, Described>);

#[derive(Clone, Debug, Deserialize)]
#[serde(expecting = "a schema")]
struct Described {
    description: Option<String>,
    #[serde(default)]
    properties: BTreeMap<String, Described>,
}

#[derive(Deserialize)]
#[serde(expecting = "an OpenAPI document")]
struct Written {
    #[serde(default)]
    definitions: BTreeMap<String, Described>,
    #[serde(default)]
    components: Components,
}

#[derive(Default, Deserialize)]
#[serde(expecting = "an object")]
struct Components {
    #[serde(default)]
    schemas: BTreeMap<String, Described>,
}

impl Descriptions {
    pub(super) fn add(&mut self, document: Bytes) -> Result<()> {
        let Written { definitions, components } = serde_json::from_slice(&text::to_utf8(document)?)
            .map_err(|error| Error::invalid(format!("cannot read the OpenAPI document: {error}")))?;
        if definitions.is_empty() && components.schemas.is_empty() {
            return Err(Error::invalid("the OpenAPI document has no definitions or components.schemas"));
        }
        self.0.extend(definitions.into_iter().chain(components.schemas));
        Ok(())
    }

    pub(super) fn apply(&self, name: &str, definition: &mut Value) {
        if let Some(described) = self.0.get(name) {
            described.apply(definition);
        }
    }
}

impl Described {
    fn apply(&self, schema: &mut Value) {
        if let Some(description) = self.description.as_deref().filter(|_| schema["description"].is_null()) {
            schema["description"] = description.into();
        }
        for (name, described) in &self.properties {
            if let Some(property) = schema.get_mut("properties").and_then(|all| all.get_mut(name)) {
                described.apply(property);
            }
        }
    }
}
