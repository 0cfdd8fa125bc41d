//! The rules of a kind in the [`Schema`], as kube-openapi's schemaconv derives them from OpenAPI.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, OnceLock};

use kubecodec_schema::{Field, Layout, ListType, MapType, MessageId, PatchStrategy, Schema, ValueType};

use super::rules::{ATOMIC, Definition, FREE_FORM, Identity, List, Map, Rules, Scalar, TypeId};

/// The rules of each message that was asked for.
struct Compiled(Vec<OnceLock<Arc<Rules>>>);

impl Rules {
    /// The rules of a kind, which are made once.
    pub(crate) fn of_message(schema: &Schema, message: MessageId) -> &Arc<Self> {
        let compiled =
            schema.derived(|| Compiled(schema.messages().iter().map(|_| OnceLock::new()).collect()));
        compiled.0[message.index()].get_or_init(|| {
            let mut rules = Self::new();
            rules.root = rules.add_message(schema, message);
            Arc::new(rules)
        })
    }

    /// Adds a message and all that it holds.
    pub(crate) fn add_message(&mut self, schema: &Schema, message: MessageId) -> TypeId {
        Compiler { rules: self, schema, messages: HashMap::new() }.message(message, None)
    }
}

struct Compiler<'a> {
    rules: &'a mut Rules,
    schema: &'a Schema,
    /// By whether it is atomic too, which a field can decide.
    messages: HashMap<(MessageId, bool), TypeId>,
}

impl Compiler<'_> {
    fn message(&mut self, id: MessageId, map_type: Option<MapType>) -> TypeId {
        let message = &self.schema[id];
        if message.is_union() {
            return ATOMIC;
        }
        let is_atomic = map_type.or(message.map_type()) == Some(MapType::Atomic);
        if let Some(&known) = self.messages.get(&(id, is_atomic)) {
            return known;
        }
        let type_id = self.rules.add(Definition::default());
        self.messages.insert((id, is_atomic), type_id);

        let mut fields: BTreeMap<_, _> = json_fields(self.schema, id)
            .into_iter()
            .map(|field| (field.name().to_owned(), self.field(field)))
            .collect();
        if message.has_type_fields() {
            let text = self.value(ValueType::String, None);
            fields.extend(["apiVersion", "kind"].map(|name| (name.to_owned(), text)));
        }
        let others = fields.is_empty().then_some(FREE_FORM);
        self.rules.definitions[type_id] = Definition::map(Map { fields: fields.into(), others, is_atomic });
        type_id
    }

    fn field(&mut self, field: &Field) -> TypeId {
        let definition = match field.layout() {
            Layout::Repeated => Definition::list(List {
                element: self.value(field.value_type(), None),
                identity: self.identity(field),
            }),
            Layout::Map => Definition::map(Map {
                others: Some(self.value(field.value_type(), None)),
                is_atomic: field.map_type() == Some(MapType::Atomic),
                ..Map::default()
            }),
            _ => return self.value(field.value_type(), field.map_type()),
        };
        self.rules.add(definition)
    }

    fn value(&mut self, value_type: ValueType, map_type: Option<MapType>) -> TypeId {
        let scalar = match value_type {
            ValueType::Message(id) => return self.message(id, map_type),
            ValueType::Json | ValueType::TypedJson => return ATOMIC,
            ValueType::Bool => Scalar::Bool,
            ValueType::Int32 | ValueType::Int64 | ValueType::Double => Scalar::Number,
            ValueType::String | ValueType::Bytes | ValueType::Duration => Scalar::String,
            _ => Scalar::Any,
        };
        self.rules.add(Definition::scalar(scalar))
    }

    /// A list with no list type goes by its patch strategy.
    fn identity(&self, list: &Field) -> Identity {
        let names: Vec<_> = match list.list_type() {
            Some(ListType::Map) => list.list_map_keys().collect(),
            Some(ListType::Set) => Vec::new(),
            None if list.has_patch_strategy(PatchStrategy::Merge) => {
                list.patch_merge_key().into_iter().collect()
            }
            _ => return Identity::None,
        };
        let fields = match list.value_type() {
            _ if names.is_empty() => return Identity::Value,
            ValueType::Message(element) => json_fields(self.schema, element),
            _ => Vec::new(),
        };
        let default = |name| {
            let json = fields.iter().find(|field| field.name() == name)?.default_json()?;
            serde_json::from_str(json).ok()
        };
        Identity::Keys(names.into_iter().map(|name| (name.to_owned(), default(name))).collect())
    }
}

/// A message's fields, with those of inlined messages in their place.
fn json_fields(schema: &Schema, message: MessageId) -> Vec<&Field> {
    let expand = |field| match (Field::layout(field), field.value_type()) {
        (Layout::Inline, ValueType::Message(inlined)) => json_fields(schema, inlined),
        _ => vec![field],
    };
    schema[message].fields().iter().flat_map(expand).collect()
}
