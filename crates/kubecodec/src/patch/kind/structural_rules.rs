//! The rules of a custom kind, as kube-openapi's schemaconv derives them from its structural schema.

use std::collections::BTreeMap;
use std::sync::Arc;

use kubecodec_schema::Schema;

use crate::fieldset::rules::{ATOMIC, Definition, FREE_FORM, Identity, List, Map, Rules, Scalar, TypeId};
use crate::structural::{Additional, ListType, Node, Structural, Type};

/// With no schema, all but the metadata is free-form.
pub(crate) fn custom_rules(structural: Option<&Structural>, schema: &Schema) -> Arc<Rules> {
    let mut rules = Rules::new();
    let object_meta =
        schema.message("meta.v1.ObjectMeta").map_or(FREE_FORM, |id| rules.add_message(schema, id));
    let text = rules.add(Definition::scalar(Scalar::String));
    let identity = [("apiVersion", text), ("kind", text), ("metadata", object_meta)];
    let mut compiler = Compiler { rules, identity };
    let map = match structural.map(Structural::root) {
        Some(root) => compiler.map(root, root.preserve_unknown_fields, true),
        None => Map {
            fields: BTreeMap::from_iter(compiler.identity()).into(),
            others: Some(FREE_FORM),
            is_atomic: false,
        },
    };
    compiler.rules.root = compiler.rules.add(Definition::map(map));
    Arc::new(compiler.rules)
}

struct Compiler {
    rules: Rules,
    /// The fields that every resource has.
    identity: [(&'static str, TypeId); 3],
}

impl Compiler {
    fn identity(&self) -> impl Iterator<Item = (String, TypeId)> {
        self.identity.map(|(name, id)| (name.to_owned(), id)).into_iter()
    }

    /// Unlike in pruning, `is_open` passes on to all that is below.
    fn node(&mut self, node: &Node, is_open: bool) -> TypeId {
        let is_open = is_open || node.preserve_unknown_fields;
        let definition = match node.value_type {
            Some(Type::Object) => Definition::map(self.map(node, is_open, node.embedded_resource)),
            Some(Type::Array) => Definition::list(self.list(node, is_open)),
            Some(Type::Integer | Type::Number) => Definition::scalar(Scalar::Number),
            Some(Type::Boolean) => Definition::scalar(Scalar::Bool),
            Some(Type::String) => Definition::scalar(match node.format.as_deref() {
                None | Some("" | "byte") => Scalar::String,
                Some(_) => Scalar::Any,
            }),
            None => Definition {
                scalar: Some(Scalar::Any),
                list: Some(self.list(node, is_open)),
                map: Some(self.map(node, is_open, node.embedded_resource)),
            },
        };
        self.rules.add(definition)
    }

    fn map(&mut self, node: &Node, is_open: bool, is_resource: bool) -> Map {
        let fields =
            node.properties.iter().map(|(name, property)| (name.clone(), self.node(property, is_open)));
        let mut fields = BTreeMap::from_iter(fields);
        if is_resource {
            fields.extend(self.identity());
        }
        let mut map = Map { fields: fields.into(), others: None, is_atomic: node.atomic_map };
        map.others = match &node.additional {
            Additional::Schema(values) => Some(self.node(values, is_open)),
            Additional::Allowed(is_allowed) => is_allowed.then_some(FREE_FORM),
            Additional::Absent => (is_open || map.fields.is_empty()).then_some(FREE_FORM),
        };
        map
    }

    fn list(&mut self, node: &Node, is_open: bool) -> List {
        let default = |name: &String| node.items.as_ref()?.properties.get(name)?.default.clone();
        let identity = match node.list_type {
            Some(ListType::Map) => {
                Identity::Keys(node.list_map_keys.iter().map(|name| (name.clone(), default(name))).collect())
            }
            Some(ListType::Set) => Identity::Value,
            _ => Identity::None,
        };
        List { element: node.items.as_ref().map_or(ATOMIC, |items| self.node(items, is_open)), identity }
    }
}
