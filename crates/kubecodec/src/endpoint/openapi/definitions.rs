//! The named schemas that one resource adds to a document.

use std::collections::HashSet;

use kubecodec_schema::{MessageId, Schema};
use serde_json::{Value, json};

use super::dialect::Dialect;
use super::settings::Settings;
use crate::endpoint::resource::Resource;

pub(super) const KIND: &str = "x-kubernetes-group-version-kind";
pub(super) const OPEN: &str = "x-kubernetes-preserve-unknown-fields";

/// Its methods give a schema that refers to a definition, and see to it that the document has that.
pub(super) struct Definitions<'a> {
    pub resource: &'a Resource,
    pub dialect: Dialect,
    pub settings: &'a Settings,
    /// The names in the whole document.
    defined: &'a mut HashSet<String>,
    added: Vec<(String, Value)>,
    /// Messages that are referred to but not yet described. They can refer to each other.
    pending: Vec<(String, MessageId)>,
}

impl<'a> Definitions<'a> {
    pub(super) fn new(
        resource: &'a Resource,
        dialect: Dialect,
        settings: &'a Settings,
        defined: &'a mut HashSet<String>,
    ) -> Self {
        Self { resource, dialect, settings, defined, added: Vec::new(), pending: Vec::new() }
    }

    pub(super) fn schema(&self) -> &'a Schema {
        self.resource.codec().schema()
    }

    /// The message that describes the resource's kind, unless a CRD does that.
    pub(super) fn root_message(&self) -> Option<MessageId> {
        #[cfg(feature = "patch")]
        if self.resource.structural().is_some() {
            return None;
        }
        self.schema().kind(self.resource.api_version(), self.resource.kind())
    }

    /// One object of the resource.
    pub(super) fn object(&mut self) -> Value {
        let resource = self.resource;
        let message = self.root_message();
        if let Some(id) = message.filter(|_| self.builtin(resource.kind()).is_some()) {
            return self.message(id);
        }
        self.define(self.own_name(resource.kind()), |this| {
            let mut definition = match message {
                Some(id) => this.describe_message(id),
                None => this.describe_custom(),
            };
            definition[KIND] = json!([kind(resource.group(), resource.version(), resource.kind())]);
            definition
        })
    }

    /// A list of them.
    pub(super) fn list(&mut self) -> Value {
        let resource = self.resource;
        let list_kind = self.resource.list_type().kind();
        if let Some(id) = self.root_message().and(self.builtin(resource.kind())).and(self.builtin(list_kind))
        {
            return self.message(id);
        }
        self.define(self.own_name(list_kind), |this| {
            let items = json!({"type": "array", "items": this.object()});
            let mut list = json!({"type": "object", "required": ["items"], "properties": {"items": items}});
            this.add_common_fields(&mut list, "ListMeta");
            #[cfg(feature = "patch")]
            this.add_selectable_fields(&mut list);
            list[KIND] = json!([kind(resource.group(), resource.version(), list_kind)]);
            list
        })
    }

    /// The kind of a subresource, such as Scale.
    pub(super) fn other_kind(&mut self, [group, version, kind]: &[String; 3]) -> Value {
        let api_version = if group.is_empty() { version.clone() } else { format!("{group}/{version}") };
        self.schema()
            .kind(&api_version, kind)
            .map_or_else(|| json!({"type": "object"}), |id| self.message(id))
    }

    /// A type of meta/v1, such as Status.
    pub(super) fn meta(&mut self, name: &str) -> Value {
        let id = self.schema().message(&format!("meta.v1.{name}"));
        self.message(id.expect("every schema has the messages of meta/v1"))
    }

    pub(super) fn message(&mut self, id: MessageId) -> Value {
        let message = &self.schema()[id];
        let name = match message.go_package() {
            Some(package) => {
                let (host, folders) = package.split_once('/').unwrap_or((package, ""));
                let type_name = message.name().rsplit('.').next().unwrap_or_default();
                format!("{}.{}.{type_name}", reversed(host), folders.replace('/', "."))
            }
            None if self.root_message() == Some(id) => return self.object(),
            // Each kind can have a schema of its own, in which the same name means something else.
            None => self.own_name(&format!("{}.{}", self.resource.kind(), message.name())),
        };
        let reference = self.dialect.reference(&name);
        if self.defined.insert(name.clone()) {
            self.pending.push((name, id));
        }
        reference
    }

    pub(super) fn define(&mut self, name: String, describe: impl FnOnce(&mut Self) -> Value) -> Value {
        let reference = self.dialect.reference(&name);
        if self.defined.insert(name.clone()) {
            let definition = describe(self);
            self.added.push((name, definition));
        }
        reference
    }

    /// Adds `apiVersion`, `kind` and `metadata`, whose type is `ObjectMeta` or `ListMeta`.
    pub(super) fn add_common_fields(&mut self, object: &mut Value, metadata: &str) {
        let properties = &mut object["properties"];
        let metadata = self.dialect.extensible(self.meta(metadata));
        let string = || json!({"type": "string"});
        for (name, mut schema) in [("apiVersion", string()), ("kind", string()), ("metadata", metadata)] {
            if let Some(description) = properties[name].get("description") {
                schema["description"] = description.clone();
            }
            properties[name] = schema;
        }
    }

    pub(super) fn finish(mut self) -> Vec<(String, Value)> {
        while let Some((name, id)) = self.pending.pop() {
            let definition = self.describe_message(id);
            self.added.push((name, definition));
        }
        for (name, definition) in &mut self.added {
            self.settings.descriptions.apply(name, definition);
        }
        self.added
    }

    fn describe_custom(&mut self) -> Value {
        #[cfg(feature = "patch")]
        if let Some(structural) = self.resource.structural() {
            return self.describe_structural(structural.raw());
        }
        // kubectl reads v2 to validate, and refuses unknown fields wherever some are listed.
        let mut open = json!({"type": "object"});
        if self.dialect == Dialect::V3 {
            open[OPEN] = true.into();
            self.add_common_fields(&mut open, "ObjectMeta");
        }
        open
    }

    /// The message of a kind of the resource's group and version, if that kind is built in.
    fn builtin(&self, kind: &str) -> Option<MessageId> {
        let find = |schema: &Schema| schema.kind(self.resource.api_version(), kind);
        find(self.schema()).filter(|&id| find(&Schema::builtin()) == Some(id))
    }

    /// As kube-apiserver names a custom kind: `com.example.v1.Widget`.
    fn own_name(&self, name: &str) -> String {
        let name = format!("{}.{}.{name}", reversed(self.resource.group()), self.resource.version());
        let mut allowed = String::new();
        for character in name.trim_start_matches('.').chars() {
            match character {
                'a'..='z' | 'A'..='Z' | '0'..='9' | '.' | '-' | '_' => allowed.push(character),
                _ => allowed.push_str(&format!("_{:X}_", u32::from(character))),
            }
        }
        allowed
    }
}

pub(super) fn kind(group: &str, version: &str, kind: &str) -> Value {
    json!({"group": group, "version": version, "kind": kind})
}

pub(super) fn reversed(domain: &str) -> String {
    Vec::from_iter(domain.rsplit('.')).join(".")
}
