//! What writing one message's JSON needs to know.

use kubecodec_schema::{Field, Layout, Message, Schema, ValueType};

use super::scalar;
use crate::compact::write_string;
use crate::transcode::plans::{Compile, Plans, Zeros, is_managed_fields};

/// Numbers below this are looked up by index.
const DENSE_NUMBERS: u32 = 256;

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
pub(super) struct Plan {
    /// In the order of JSON.
    pub members: Vec<Member>,
    pub routes: Routes,
    pub zeros: Zeros,
    pub is_union: bool,
}

pub(super) struct Member {
    pub name: String,
    /// `,"name":`
    pub key: Vec<u8>,
    pub value_type: ValueType,
    pub layout: Layout,
    /// Whether a zero is left out although protobuf has it.
    pub omits_zero: bool,
    /// The members that each element starts with.
    pub type_fields: Vec<u8>,
}

/// From field numbers to members.
#[derive(Default)]
pub(super) struct Routes {
    dense: Vec<Route>,
    sparse: Vec<(u32, Route)>,
    pub inlines: Vec<Routes>,
}

#[derive(Clone, Copy)]
pub(super) enum Route {
    Unknown,
    /// An index into [`Routes::inlines`].
    Inline(u32),
    Member {
        index: u32,
        wire: Wire,
        zero_is_absent: bool,
    },
    ManagedFields(u32),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Wire {
    Varint,
    Fixed64,
    Delimited,
}

impl Wire {
    #[inline]
    pub(super) fn of(value_type: ValueType) -> Self {
        match value_type {
            ValueType::Bool | ValueType::Int32 | ValueType::Int64 => Self::Varint,
            ValueType::Double => Self::Fixed64,
            _ => Self::Delimited,
        }
    }
}

impl Routes {
    #[inline(always)]
    pub(super) fn get(&self, number: u32) -> Route {
        let sparse =
            || self.sparse.iter().find(|route| route.0 == number).map_or(Route::Unknown, |route| route.1);
        self.dense.get(number as usize).copied().unwrap_or_else(sparse)
    }

    fn insert(&mut self, number: u32, route: Route) {
        if number >= DENSE_NUMBERS {
            return self.sparse.push((number, route));
        }
        self.dense.resize(self.dense.len().max(number as usize + 1), Route::Unknown);
        self.dense[number as usize] = route;
    }
}

impl Compile for Plan {
    fn compile(message: &Message, plans: &Plans<'_, Self>) -> Self {
        let mut plan = Self { is_union: message.is_union(), ..Self::default() };
        plan.routes = plan.add_fields(message, plans, false);
        plan
    }
}

impl Plan {
    fn add_fields(&mut self, message: &Message, plans: &Plans<'_, Self>, is_inlined: bool) -> Routes {
        let mut routes = Routes::default();
        for field in message.fields() {
            let index = self.members.len() as u32;
            if let (Layout::Inline, ValueType::Message(id)) = (field.layout(), field.value_type()) {
                routes.insert(field.number(), Route::Inline(routes.inlines.len() as u32));
                routes.inlines.push(self.add_fields(&plans.schema[id], plans, true));
                continue;
            }
            let member = Member::new(message, field);
            let is_managed_fields = !is_inlined && is_managed_fields(message, field);
            routes.insert(
                field.number(),
                if is_managed_fields { Route::ManagedFields(index) } else { member.route(index) },
            );
            let zero =
                (!field.omits_empty()).then(|| [&member.key[..], &zero(message, field, plans)].concat());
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
        let mut key = vec![b','];
        write_string(&mut key, field.name().as_bytes());
        key.push(b':');
        let typed = TYPED_ELEMENTS.iter().find(|typed| (typed.0, typed.1) == (message.name(), field.name()));
        let type_fields =
            typed.map(|(.., kind, version)| format!(r#","kind":"{kind}","apiVersion":"{version}""#));
        Self {
            name: field.name().to_owned(),
            key,
            value_type: field.value_type(),
            layout: field.layout(),
            omits_zero: field.omits_empty() && field.layout() == Layout::Plain,
            type_fields: type_fields.unwrap_or_default().into_bytes(),
        }
    }

    fn route(&self, index: u32) -> Route {
        let wire = if self.layout == Layout::Map { Wire::Delimited } else { Wire::of(self.value_type) };
        // Empty bytes are `""`, but absent ones are `null`.
        let zero_is_absent =
            self.layout == Layout::Plain && (self.omits_zero || self.value_type != ValueType::Bytes);
        Route::Member { index, wire, zero_is_absent }
    }
}

/// The JSON value of a field that protobuf lacks.
fn zero(message: &Message, field: &Field, plans: &Plans<'_, Plan>) -> Vec<u8> {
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
