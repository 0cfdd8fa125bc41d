//! One version of a CustomResourceDefinition.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use super::spec::{check_name, deserialize, null_as_default};
use crate::encode::table::Columns;
use crate::endpoint::resource::Subresource;
use crate::error::{Error, Result};
use crate::format::json::tree;
use crate::structural::{Node, RuleCompiler, ScalePaths, Structural, Type};

#[derive(Debug)]
pub(super) struct Version {
    pub name: String,
    pub is_served: bool,
    pub is_stored: bool,
    pub is_deprecated: bool,
    pub deprecation_warning: Option<String>,
    pub columns: Columns,
    pub subresources: Vec<Subresource>,
    /// Such as `spec.color`.
    pub selectable_fields: Vec<String>,
    pub structural: Arc<Structural>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", expecting = "an object")]
struct Written {
    name: String,
    served: Option<bool>,
    storage: Option<bool>,
    deprecated: Option<bool>,
    deprecation_warning: Option<String>,
    /// Only its type is checked here.
    #[serde(rename = "schema")]
    _schema: Option<BTreeMap<String, IgnoredAny>>,
    #[serde(default, deserialize_with = "null_as_default")]
    subresources: Subresources,
    #[serde(default, deserialize_with = "null_as_default")]
    selectable_fields: Vec<SelectableField>,
}

#[derive(Default, Deserialize)]
#[serde(expecting = "an object")]
struct Subresources {
    status: Option<BTreeMap<String, IgnoredAny>>,
    scale: Option<ScalePaths>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", expecting = "an object")]
struct SelectableField {
    json_path: String,
}

pub(super) fn read_all(
    written: &Value,
    ignores_schemas: bool,
    rules: &mut RuleCompiler,
) -> Result<Vec<Version>> {
    let written = (written.as_array().filter(|versions| !versions.is_empty()))
        .ok_or_else(|| Error::invalid("expected an array of at least one version"))?;
    let (mut names, mut has_storage) = (HashSet::new(), false);
    let mut read = |written| match Version::read(written, ignores_schemas, rules)? {
        version if !names.insert(version.name.clone()) => {
            Err(Error::invalid(format!("{:?} is repeated", version.name)).in_field("name"))
        }
        version if version.is_stored && std::mem::replace(&mut has_storage, true) => {
            Err(Error::invalid("only one version can be stored").in_field("storage"))
        }
        version => Ok(version),
    };
    (written.iter().enumerate())
        .map(|(index, version)| read(version).map_err(|error| error.in_element(index)))
        .collect()
}

impl Version {
    fn read(value: &Value, ignores_schema: bool, rules: &mut RuleCompiler) -> Result<Self> {
        let Written {
            name,
            served,
            storage,
            deprecated,
            deprecation_warning,
            subresources,
            selectable_fields,
            ..
        } = deserialize(value)?;
        check_name(&name).map_err(|error| error.in_field("name"))?;
        let columns = Columns::from_printer_columns(&tree::to_vec(&value["additionalPrinterColumns"]))
            .map_err(|error| error.without_offset().in_field("additionalPrinterColumns"))?;
        let scale = (subresources.scale.map(ScalePaths::checked).transpose())
            .map_err(|error| error.in_field("scale").in_field("subresources"))?;
        let listed = [
            subresources.status.map(|_| Subresource::new("status")),
            scale.as_ref().map(|_| Subresource::new("scale").with_kind("autoscaling", "v1", "Scale")),
        ];
        let open = json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true});
        let schema =
            Some(&value["schema"]["openAPIV3Schema"]).filter(|schema| !schema.is_null() && !ignores_schema);
        let parse = if rules.is_lenient() { Structural::parse_stored } else { Structural::parse };
        let structural = parse(schema.unwrap_or(&open))
            .and_then(|structural| structural.with_rules(rules))
            .map_err(|error| error.in_field("openAPIV3Schema").in_field("schema"))?;
        let selectable_fields = selectable_fields.iter().enumerate().map(|(index, field)| {
            selectable(&field.json_path, structural.root())
                .map_err(|error| error.in_field("jsonPath").in_element(index).in_field("selectableFields"))
        });
        Ok(Self {
            name,
            is_served: served == Some(true),
            is_stored: storage == Some(true),
            is_deprecated: deprecated == Some(true),
            deprecation_warning,
            columns,
            subresources: listed.into_iter().flatten().collect(),
            selectable_fields: selectable_fields.collect::<Result<_>>()?,
            structural: Arc::new(structural.with_scale(scale)),
        })
    }
}

/// The name by which a field selector knows the field at `path`.
fn selectable(path: &str, root: &Node) -> Result<String> {
    let field = path.strip_prefix('.').filter(|field| !field.starts_with("metadata."));
    let node = field.and_then(|field| field.split('.').try_fold(root, Node::member));
    match (field, node.and_then(|node| node.value_type)) {
        (Some(field), Some(Type::String | Type::Integer | Type::Boolean)) => Ok(field.to_owned()),
        _ => Err(Error::invalid(format!(
            "{path:?} is not the path of a string, an integer or a boolean of the schema, outside the metadata"
        ))),
    }
}
