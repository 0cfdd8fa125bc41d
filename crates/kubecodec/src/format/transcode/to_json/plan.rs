//! What writing one message's JSON needs to know.

use kubecodec_schema::{Field, Layout, Message, Schema, ValueType};

use super::routes::{Route, Routes, Target, Wire};
use super::scalar;
use crate::format::json::compact::write_string;
use crate::format::transcode::plans::{Compile, Plans};
use crate::format::transcode::snippet::{Snippets, WINDOW, append};

/// Protobuf has no type fields inside an object; kube-apiserver puts them back on the elements of these.
const TYPED_ELEMENTS: [(&str, &str, &str, &str); 5] = [
    ("apps.v1.StatefulSetSpec", "volumeClaimTemplates", "PersistentVolumeClaim", "v1"),
    ("apps.v1beta1.StatefulSetSpec", "volumeClaimTemplates", "PersistentVolumeClaim", "v1"),
    ("apps.v1beta2.StatefulSetSpec", "volumeClaimTemplates", "PersistentVolumeClaim", "v1"),
    ("meta.v1.PartialObjectMetadataList", "items", "PartialObjectMetadata", "meta.k8s.io/v1"),
    ("meta.v1beta1.PartialObjectMetadataList", "items", "PartialObjectMetadata", "meta.k8s.io/v1beta1"),
];

/// A message with its inline messages flattened into it. All its JSON puts a comma before each member.
#[derive(Default)]
pub(super) struct JsonPlan {
    /// In the order of JSON.
    pub members: Vec<Member>,
    pub routes: Routes,
    /// What is written for each field that the input lacks.
    pub zeros: Snippets,
    pub is_union: bool,
}

pub(super) struct Member {
    pub name: String,
    /// `,"name":`, a quote for the case that a string follows, and padding. A union has no keys.
    key: Vec<u8>,
    pub key_length: usize,
    /// Whether it is a single string.
    pub is_text: bool,
    pub value_type: ValueType,
    pub layout: Layout,
    /// Whether a zero is left out although protobuf has it.
    pub omits_zero: bool,
    /// The members that each element starts with.
    pub type_fields: Vec<u8>,
}

impl Compile for JsonPlan {
    fn compile(message: &Message, plans: &Plans<'_, Self>) -> Self {
        let mut plan = Self { is_union: message.is_union(), ..Self::default() };
        plan.routes = plan.add_fields(message, plans);
        plan
    }
}

impl JsonPlan {
    fn add_fields(&mut self, message: &Message, plans: &Plans<'_, Self>) -> Routes {
        let mut routes = Routes::default();
        for field in message.fields() {
            if let (Layout::Inline, ValueType::Message(id)) = (field.layout(), field.value_type()) {
                routes.insert_inline(field.number(), self.add_fields(&plans.schema[id], plans));
                continue;
            }
            let member = Member::new(message, field);
            let target = match member.target() {
                _ if (message.name(), field.name()) == ("meta.v1.ObjectMeta", "managedFields") => {
                    Target::ManagedFields
                }
                target => target,
            };
            let wire =
                if field.layout() == Layout::Map { Wire::Delimited } else { Wire::of(field.value_type()) };
            routes.insert(Route::new(field.number(), wire, target, self.members.len()));
            let key = &member.key[..member.key_length];
            let zero = (!field.omits_empty() && !message.is_union())
                .then(|| [key, &zero(message, field, plans)].concat());
            self.zeros.push(&zero.unwrap_or_default());
            self.members.push(member);
        }
        routes
    }

    /// The JSON of a union with no field set, other than in a map.
    pub(super) fn empty_union(&self) -> &'static [u8] {
        if self.members.iter().any(|member| member.value_type == ValueType::Bool) {
            b"false"
        } else {
            b"null"
        }
    }

    fn zero(&self) -> Vec<u8> {
        if self.is_union {
            return self.empty_union().to_vec();
        }
        [b"{", self.zeros.all().get(1..).unwrap_or_default(), b"}"].concat()
    }
}

impl Member {
    fn new(message: &Message, field: &Field) -> Self {
        let mut key = Vec::new();
        if !message.is_union() {
            key.push(b',');
            write_string(&mut key, field.name().as_bytes());
            key.push(b':');
        }
        let key_length = key.len();
        key.extend([b'"'; WINDOW]);
        let typed = TYPED_ELEMENTS.iter().find(|typed| (typed.0, typed.1) == (message.name(), field.name()));
        let type_fields =
            typed.map(|(.., kind, version)| format!(r#","kind":"{kind}","apiVersion":"{version}""#));
        Self {
            name: field.name().to_owned(),
            key,
            key_length,
            is_text: matches!(
                (field.layout(), field.value_type()),
                (Layout::Plain | Layout::Optional, ValueType::String)
            ),
            value_type: field.value_type(),
            layout: field.layout(),
            omits_zero: field.omits_empty() && field.layout() == Layout::Plain,
            type_fields: type_fields.unwrap_or_default().into_bytes(),
        }
    }

    fn target(&self) -> Target {
        // Empty bytes are `""`, but absent ones are `null`.
        let zero_is_absent =
            self.layout == Layout::Plain && (self.omits_zero || self.value_type != ValueType::Bytes);
        if zero_is_absent { Target::PlainMember } else { Target::Member }
    }

    #[inline(always)]
    pub(super) fn write_key(&self, out: &mut Vec<u8>) {
        append(out, &self.key, self.key_length);
    }

    #[inline(always)]
    pub(super) fn write_key_and_quote(&self, out: &mut Vec<u8>) {
        append(out, &self.key, self.key_length + 1);
    }
}

/// The JSON value of a field that protobuf lacks.
fn zero(message: &Message, field: &Field, plans: &Plans<'_, JsonPlan>) -> Vec<u8> {
    match (field.layout(), field.value_type()) {
        (Layout::Plain, ValueType::Message(id)) => plans.get(id).zero(),
        (Layout::Plain, value_type) => scalar::zero(value_type).to_vec(),
        (Layout::Repeated, _) if field.name() == "items" && is_list(message, plans.schema) => b"[]".to_vec(),
        _ => b"null".to_vec(),
    }
}

/// kube-apiserver gives these empty items rather than nil ones; metadata lists are the exception.
fn is_list(message: &Message, schema: &Schema) -> bool {
    message.field_named("metadata").map(Field::value_type)
        == schema.message("meta.v1.ListMeta").map(ValueType::Message)
        && !TYPED_ELEMENTS.iter().any(|typed| typed.0 == message.name())
}
