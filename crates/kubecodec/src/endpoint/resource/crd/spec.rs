//! What a CustomResourceDefinition says of all its versions.

use serde::{Deserialize, Deserializer};
use serde_json::Value;

use crate::error::{Error, Result};
use crate::format::go::names::{is_dns_subdomain, is_letter_label};

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase", expecting = "an object")]
pub(super) struct Spec {
    pub group: String,
    pub names: Names,
    pub scope: Scope,
    #[serde(default, deserialize_with = "null_as_default")]
    pub preserve_unknown_fields: bool,
    conversion: Option<Conversion>,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase", expecting = "an object")]
pub(super) struct Names {
    pub kind: String,
    pub plural: String,
    #[serde(default, deserialize_with = "null_as_default")]
    pub singular: String,
    #[serde(default, deserialize_with = "null_as_default")]
    pub list_kind: String,
    #[serde(default, deserialize_with = "null_as_default")]
    pub short_names: Vec<String>,
    #[serde(default, deserialize_with = "null_as_default")]
    pub categories: Vec<String>,
}

#[derive(Debug, Deserialize, PartialEq)]
pub(super) enum Scope {
    Namespaced,
    Cluster,
}

#[derive(Debug, Deserialize)]
#[serde(expecting = "an object")]
struct Conversion {
    strategy: Option<Strategy>,
}

#[derive(Debug, Deserialize)]
enum Strategy {
    None,
    Webhook,
}

impl Spec {
    pub(super) fn read(written: &Value) -> Result<Self> {
        let mut spec: Self = deserialize(written)?;
        if !is_dns_subdomain(&spec.group) || !spec.group.contains('.') {
            return Err(
                Error::invalid(format!("{:?} is not a domain with a dot", spec.group)).in_field("group")
            );
        }
        spec.names.complete().map_err(|error| error.in_field("names"))?;
        Ok(spec)
    }

    pub(super) fn has_conversion_webhook(&self) -> bool {
        matches!(self.conversion, Some(Conversion { strategy: Some(Strategy::Webhook) }))
    }
}

impl Names {
    fn complete(&mut self) -> Result<()> {
        if self.singular.is_empty() {
            self.singular = self.kind.to_lowercase();
        }
        if self.list_kind.is_empty() {
            self.list_kind = format!("{}List", self.kind);
        }
        for (field, name) in [
            ("kind", &self.kind.to_ascii_lowercase()),
            ("listKind", &self.list_kind.to_ascii_lowercase()),
            ("plural", &self.plural),
            ("singular", &self.singular),
        ] {
            check_name(name).map_err(|error| error.in_field(field))?;
        }
        for (field, names) in [("shortNames", &self.short_names), ("categories", &self.categories)] {
            for (index, name) in names.iter().enumerate() {
                check_name(name).map_err(|error| error.in_element(index).in_field(field))?;
            }
        }
        if self.list_kind == self.kind {
            return Err(Error::invalid("must differ from the kind").in_field("listKind"));
        }
        Ok(())
    }
}

pub(super) fn check_name(name: &str) -> Result<()> {
    if is_letter_label(name) {
        return Ok(());
    }
    Err(Error::invalid(format!("{name:?} is not a DNS label in lower case that starts with a letter")))
}

pub(super) fn deserialize<'a, T: Deserialize<'a>>(written: &'a Value) -> Result<T> {
    serde_path_to_error::deserialize(written).map_err(Error::from_serde)
}

/// Go reads null as the zero value.
pub(super) fn null_as_default<'a, D, T>(deserializer: D) -> Result<T, D::Error>
where
    D: Deserializer<'a>,
    T: Deserialize<'a> + Default,
{
    Ok(Option::deserialize(deserializer)?.unwrap_or_default())
}
