//! Adding kinds, messages and fields to the built-in ones.

use std::sync::Arc;

use crate::message::Form;
use crate::release::{BASELINE, Releases};
use crate::rules::SharedRules;
use crate::schema::Tables;
use crate::{
    Field, FieldSpec, Layout, MapType, Message, MessageId, Release, Schema, SchemaError, ValueType, builtin,
    check,
};

type Result<T> = std::result::Result<T, SchemaError>;

/// Describes kinds that are not built in. Messages may refer to each other in any order.
///
/// What you describe replaces a built-in kind, message or field that Kubernetes 1.34 lacks. So a description
/// of something newer still builds when the table has caught up with it.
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
    atomic: Vec<String>,
    release: Option<Release>,
}

#[derive(Clone, Debug)]
struct KindSpec {
    api_version: String,
    kind: String,
    message: String,
}

impl Schema {
    /// Starts a schema with the built-in kinds, to which you add your own.
    pub fn builder() -> SchemaBuilder {
        SchemaBuilder::default()
    }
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

    /// Makes server-side apply treat a message as one value, like Go's `+structType=atomic`.
    pub fn atomic(mut self, message: impl Into<String>) -> Self {
        self.atomic.push(message.into());
        self
    }

    /// Starts from [one release's](Schema::release) kinds instead of the default schema's.
    pub fn release(mut self, release: Release) -> Self {
        self.release = Some(release);
        self
    }

    /// Checks the description and builds the schema.
    ///
    /// # Errors
    ///
    /// Names the first fault, such as an unknown message, a number or name that is used twice, or a message
    /// that always contains itself.
    pub fn build(self) -> Result<Schema> {
        let mut tables = Tables::new(self.release);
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
        for name in &self.atomic {
            let id = tables.existing_struct(name)?;
            tables.messages[id.index()].map_type = Some(MapType::Atomic);
        }
        check::messages(&tables.messages)?;
        Ok(Schema::extended(tables))
    }
}

impl Tables {
    /// Whether a description cannot replace it.
    fn is_fixed(&self, id: MessageId) -> bool {
        let message = &self.messages[id.index()];
        message.is_in(BASELINE) && self.release.is_none_or(|release| message.is_in(release))
    }

    fn has_fixed_kind(&self, api_version: &str, kind: &str) -> bool {
        builtin::kind(api_version, kind).is_some_and(|id| self.is_fixed(id))
    }

    fn declare(&mut self, name: &str) -> Result<()> {
        if self.message(name).is_some_and(|id| self.is_fixed(id)) || ValueType::named(name).is_some() {
            return Err(SchemaError::new(name, "a message or type of this name already exists"));
        }
        self.added_names.insert(name.to_owned(), MessageId::at(self.messages.len()));
        self.messages.push(Message {
            name: name.to_owned().into(),
            form: Form::Struct,
            package: None,
            releases: Releases::ALL,
            map_type: None,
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
            fields.retain(|known| {
                known.is_in(BASELINE) || (known.number != field.number && known.name != field.name)
            });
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
        Ok(Field {
            number: spec.number,
            name: spec.name.clone().into(),
            value_type,
            layout,
            omits_empty: spec.omits_empty && !is_struct,
            writes_zero: matches!(layout, Layout::Plain | Layout::Inline),
            releases: Releases::ALL,
            rules: SharedRules::Built(Arc::new(spec.rules.clone())),
        })
    }

    fn add_kind(&mut self, KindSpec { api_version, kind, message }: &KindSpec) -> Result<()> {
        let id = self.existing_struct(message)?;
        self.messages[id.index()].form = Form::Object;
        let earlier = self.added_kinds.entry(api_version.clone()).or_default().insert(kind.clone(), id);
        if earlier.is_some() || self.has_fixed_kind(api_version, kind) {
            return Err(SchemaError::new(&format!("{api_version} {kind}"), "this kind already exists"));
        }
        Ok(())
    }

    fn add_list_kind(&mut self, item: &KindSpec) -> Result<()> {
        let kind = format!("{}List", item.kind);
        let is_described = self.added_kinds[&item.api_version].contains_key(&kind)
            || self.has_fixed_kind(&item.api_version, &kind);
        if is_described || !self.messages[self.existing_struct(&item.message)?.index()].has_object_meta() {
            return Ok(());
        }
        let message = format!("{}List", item.message);
        if !self.message(&message).is_some_and(|id| self.is_fixed(id)) {
            let items = FieldSpec::new(2, "items", &item.message).repeated();
            self.declare(&message)?;
            self.add_fields(&message, &[FieldSpec::new(1, "metadata", "meta.v1.ListMeta"), items])?;
        }
        self.add_kind(&KindSpec { api_version: item.api_version.clone(), kind, message })
    }
}
