//! Adding kinds, messages and fields to the built-in ones.

use std::collections::BTreeMap;

use crate::message::Form;
use crate::schema::Tables;
use crate::{Field, FieldSpec, Layout, Message, MessageId, Schema, SchemaError, ValueType, builtin, check};

type Result<T> = std::result::Result<T, SchemaError>;

/// Describes kinds that are not built in. Messages may refer to each other in any order.
///
/// ```
/// use kubecodec_schema::{FieldSpec, Schema};
///
/// let schema = Schema::builder()
///     .kind("example.com/v1", "Widget", "example.v1.Widget")
///     .message("example.v1.Widget", [
///         FieldSpec::new(1, "metadata", "meta.v1.ObjectMeta"),
///         FieldSpec::new(2, "template", "core.v1.PodSpec").optional().omit_empty(),
///     ])
///     .build()?;
/// assert!(schema.kind("example.com/v1", "WidgetList").is_some());
/// # Ok::<(), kubecodec_schema::SchemaError>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct SchemaBuilder {
    messages: Vec<(String, Vec<FieldSpec>)>,
    extensions: Vec<(String, Vec<FieldSpec>)>,
    kinds: Vec<KindSpec>,
}

#[derive(Clone, Debug)]
struct KindSpec {
    api_version: String,
    kind: String,
    message: String,
}

impl SchemaBuilder {
    /// Adds a message, with its fields in the order of JSON. Leave out `kind` and `apiVersion`.
    pub fn message(mut self, name: impl Into<String>, fields: impl IntoIterator<Item = FieldSpec>) -> Self {
        self.messages.push((name.into(), fields.into_iter().collect()));
        self
    }

    /// Adds fields to a message, such as those that a newer Kubernetes has in `core.v1.PodSpec`.
    pub fn fields(mut self, message: impl Into<String>, fields: impl IntoIterator<Item = FieldSpec>) -> Self {
        self.extensions.push((message.into(), fields.into_iter().collect()));
        self
    }

    /// Adds a kind whose content is the named message.
    ///
    /// If the message has an ObjectMeta in field 1, this also adds the kind with `List` appended, unless you
    /// describe that one yourself.
    pub fn kind(
        mut self,
        api_version: impl Into<String>,
        kind: impl Into<String>,
        message: impl Into<String>,
    ) -> Self {
        self.kinds.push(KindSpec {
            api_version: api_version.into(),
            kind: kind.into(),
            message: message.into(),
        });
        self
    }

    /// Checks the description and builds the schema.
    ///
    /// # Errors
    ///
    /// Names the first fault, such as an unknown message, a number or name that is used twice, or a message
    /// that always contains itself.
    pub fn build(self) -> Result<Schema> {
        let messages = builtin::MESSAGES.to_vec();
        let mut tables = Tables { messages, added_names: BTreeMap::new(), added_kinds: BTreeMap::new() };
        for (name, _) in &self.messages {
            tables.declare(name)?;
        }
        for (name, fields) in self.messages.iter().chain(&self.extensions) {
            tables.add_fields(name, fields)?;
        }
        for kind in &self.kinds {
            tables.add_kind(kind)?;
        }
        for kind in &self.kinds {
            tables.add_list_kind(kind)?;
        }
        check::messages(&tables.messages)?;
        Ok(Schema::extended(tables))
    }
}

impl Tables {
    fn declare(&mut self, name: &str) -> Result<()> {
        if self.message(name).is_some() || ValueType::named(name).is_some() {
            return Err(SchemaError::new(name, "a message or type of this name already exists"));
        }
        self.added_names.insert(name.to_owned(), MessageId::at(self.messages.len()));
        self.messages.push(Message {
            name: name.to_owned().into(),
            form: Form::Struct,
            fields: Vec::new().into(),
        });
        Ok(())
    }

    fn existing_struct(&self, name: &str) -> Result<MessageId> {
        let id = self.message(name).ok_or_else(|| SchemaError::new(name, "unknown message"))?;
        if self.messages[id.index()].is_union() {
            return Err(SchemaError::new(name, "a union can neither take new fields nor be a kind"));
        }
        Ok(id)
    }

    fn add_fields(&mut self, message: &str, specs: &[FieldSpec]) -> Result<()> {
        let id = self.existing_struct(message)?;
        for spec in specs {
            let fault = |cause| SchemaError::new(message, format!("field `{}` {cause}", spec.name));
            let field = self.resolve(spec).map_err(fault)?;
            let fields = self.messages[id.index()].fields.to_mut();
            let position = match &spec.after {
                None => fields.len(),
                Some(name) => match fields.iter().position(|field| field.name() == name) {
                    Some(index) => index + 1,
                    None => return Err(fault(format!("is placed after the unknown field `{name}`"))),
                },
            };
            fields.insert(position, field);
        }
        Ok(())
    }

    fn resolve(&self, spec: &FieldSpec) -> std::result::Result<Field, String> {
        use ValueType::{Bool, Bytes, Double, Int32, Int64, String};

        let value_type = ValueType::named(&spec.type_name)
            .or_else(|| self.message(&spec.type_name).map(ValueType::Message))
            .ok_or_else(|| format!("has the unknown type or message `{}`", spec.type_name))?;
        let layout = match spec.layouts[..] {
            [] => Layout::Plain,
            [layout] => layout,
            _ => return Err("can be only one of optional, repeated, map and inline".into()),
        };
        let is_struct = matches!(layout, Layout::Plain | Layout::Inline)
            && !matches!(value_type, Bool | Int32 | Int64 | Double | String | Bytes);
        let omits_empty = spec.omits_empty && !is_struct;
        Ok(Field { number: spec.number, name: spec.name.clone().into(), value_type, layout, omits_empty })
    }

    fn add_kind(&mut self, KindSpec { api_version, kind, message }: &KindSpec) -> Result<()> {
        let id = self.existing_struct(message)?;
        self.messages[id.index()].form = Form::Object;
        let earlier = self.added_kinds.entry(api_version.clone()).or_default().insert(kind.clone(), id);
        if earlier.or_else(|| builtin::kind(api_version, kind)).is_some() {
            return Err(SchemaError::new(&format!("{api_version} {kind}"), "this kind already exists"));
        }
        Ok(())
    }

    fn add_list_kind(&mut self, item: &KindSpec) -> Result<()> {
        let kind = format!("{}List", item.kind);
        let is_described = self.added_kinds[&item.api_version].contains_key(&kind)
            || builtin::kind(&item.api_version, &kind).is_some();
        if is_described || !self.messages[self.existing_struct(&item.message)?.index()].has_object_meta() {
            return Ok(());
        }
        let message = format!("{}List", item.message);
        if self.message(&message).is_none() {
            let items = FieldSpec::new(2, "items", &item.message).repeated();
            self.declare(&message)?;
            self.add_fields(&message, &[FieldSpec::new(1, "metadata", "meta.v1.ListMeta"), items])?;
        }
        self.add_kind(&KindSpec { api_version: item.api_version.clone(), kind, message })
    }
}
