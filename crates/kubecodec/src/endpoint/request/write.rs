//! From a resource and a request to [`patch`](crate::patch).

use http::Method;
use http::header::{CONTENT_TYPE, USER_AGENT};
use kubecodec_negotiation::{Format, PatchType};

use super::{FieldValidation, RequestBody, Warnings, WriteOptions, decode};
use crate::endpoint::resource::Resource;
use crate::endpoint::url::ResourcePath;
use crate::fieldset::manager;
use crate::format::go::quote::is_printable;
use crate::object::{Object, Status, TypeMeta};
use crate::patch::kind::Kind;
use crate::patch::{Write, Writer, Written};
use crate::structural::ScalePaths;

impl Resource {
    /// What carries out writes to this resource, by its schema, scope and subresources. Make it once.
    pub fn writer(&self) -> Writer {
        let type_meta = TypeMeta::new(self.api_version(), self.kind());
        let mut kind = Kind::new(self.codec().clone(), type_meta, self.plural(), self.structural().cloned());
        kind.is_namespaced = self.is_namespaced();
        for subresource in &self.listing().subresources {
            if subresource.name == "scale" {
                let defined = self.structural().and_then(|structural| structural.scale().cloned());
                kind.scale = Some(defined.unwrap_or_else(|| ScalePaths {
                    spec_replicas: ".spec.replicas".into(),
                    status_replicas: ".status.replicas".into(),
                    label_selector: Some(".spec.selector".into()),
                }));
            } else if subresource.kind.is_none() {
                kind.subresources.push(subresource.name.clone());
            }
        }
        Writer::new(kind)
    }
}

impl RequestBody<'_> {
    /// The create, update or patch that the request asks for, for a [`Writer`].
    ///
    /// The manager is `fieldManager`, or else the start of the User-Agent. The name, namespace and
    /// subresource come from the path. If a router has cut the path short, set them on the result.
    ///
    /// # Errors
    /// Those of [`object`](Self::object) or [`patch`](Self::patch), and 405 for another method.
    pub fn write(&self) -> Result<Write, Status> {
        let refuse = |status: Status| status.for_request(self.head);
        let options = WriteOptions::from_request(self.head).map_err(refuse)?;
        let path = ResourcePath::parse(self.head.uri.path());
        let subresource = path.as_ref().and_then(ResourcePath::subresource).unwrap_or_default();
        // A Scale is not of the resource's kind. The writer checks it.
        let body = RequestBody { resource: self.resource.filter(|_| subresource != "scale"), ..self.clone() };
        let (mut write, faults) = match self.head.method {
            Method::POST => body.as_sent().map(|(object, faults)| (Write::create(object), faults))?,
            Method::PUT => body.as_sent().map(|(object, faults)| (Write::update(object), faults))?,
            Method::PATCH => {
                use PatchType::{ApplyCbor, ApplyYaml, Json, Merge, Strategic};
                let patch = body.patch(&[Json, Merge, Strategic, ApplyYaml, ApplyCbor])?;
                let write = Write::patch(patch.patch_type(), patch.json().clone());
                (write.with_force(options.is_forced()), patch.warnings().clone())
            }
            ref other => {
                let (group, plural) =
                    self.resource.map_or(("", "objects"), |resource| (resource.group(), resource.plural()));
                return Err(refuse(Status::method_not_allowed(group, plural, other)));
            }
        };
        let validation = options.field_validation();
        write.faults =
            (validation != FieldValidation::Ignore).then(|| faults.iter().map(str::to_owned).collect());
        let write = path.iter().filter_map(ResourcePath::name).fold(write, Write::with_name);
        let write = path.iter().filter_map(ResourcePath::namespace).fold(write, Write::with_namespace);
        Ok(write
            .with_manager(options.field_manager().map_or_else(|| self.program(), str::to_owned))
            .with_subresource(subresource)
            .with_strict(validation == FieldValidation::Strict))
    }

    /// The object, checked but not decoded. That would lose the difference between `[]` and nothing, which in
    /// managedFields decides whether they are erased.
    fn as_sent(&self) -> Result<(Object, Warnings), Status> {
        let (_, faults) = self.object()?;
        let format = Format::from_content_type(self.head.headers.get(CONTENT_TYPE))?;
        let sent = decode::parse(self.codec, &self.bytes, format, &mut Warnings::new());
        Ok((sent.map_err(|error| self.malformed(error))?, faults))
    }

    /// The name with which the User-Agent starts, made fit for a manager.
    fn program(&self) -> String {
        let agent = self.head.headers.get(USER_AGENT).map(|agent| String::from_utf8_lossy(agent.as_bytes()));
        let characters =
            agent.iter().flat_map(|agent| agent.chars()).take_while(|&character| character != '/');
        let mut name: String = characters.filter(|&character| is_printable(character)).collect();
        name.truncate(name.floor_char_boundary(manager::MAX_BYTES));
        name
    }
}

/// The warnings of a write, to attach to its response.
impl From<&Written> for Warnings {
    fn from(written: &Written) -> Self {
        let mut warnings = Self::new();
        written.warnings().for_each(|warning| warnings.push(warning));
        warnings
    }
}
