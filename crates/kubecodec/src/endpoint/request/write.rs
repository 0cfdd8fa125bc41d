//! From a resource and a request to [`patch`](crate::patch).

use http::Method;
use http::header::CONTENT_TYPE;
use kubecodec_negotiation::PatchType;

use super::{RequestBody, WriteOptions};
use crate::decode::{Warnings, patch};
use crate::endpoint::resource::Resource;
use crate::endpoint::url::ResourcePath;
use crate::object::Status;
use crate::patch::kind::Kind;
use crate::patch::{Write, Writer};
use crate::structural::ScalePaths;

impl Resource {
    /// What carries out writes to this resource, by its schema, scope and subresources. Make it once.
    pub fn writer(&self) -> Writer {
        let mut kind = Kind::new(self.decoder(), self.plural());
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
    /// The create, update or patch that the request asks for, for a [`Writer`], which decodes it.
    ///
    /// The manager is `fieldManager`, or else the start of the User-Agent. The name, namespace and
    /// subresource come from the path. If a router has cut the path short, set them on the result.
    ///
    /// # Errors
    /// 400 for a malformed body or another kind, 405 for another method, 415 for a format that the resource does
    /// not take, and those of [`WriteOptions::from_request`].
    pub fn write(&self) -> Result<Write, Status> {
        self.read_write().map_err(|status| status.for_request(self.head))
    }

    fn read_write(&self) -> Result<Write, Status> {
        let options = WriteOptions::from_request(self.head)?;
        let path = ResourcePath::parse(self.head.uri.path());
        let subresource = path.as_ref().and_then(ResourcePath::subresource).unwrap_or_default();
        // A Scale is not of the resource's kind. The writer checks it.
        let body = RequestBody { resource: self.resource.filter(|_| subresource != "scale"), ..self.clone() };
        let mut faults = Warnings::new();
        let mut write = match self.head.method {
            Method::POST => Write::create(body.parse(&mut faults)?),
            Method::PUT => Write::update(body.parse(&mut faults)?),
            Method::PATCH => {
                let patch_type = PatchType::from_content_type(self.head.headers.get(CONTENT_TYPE))?;
                let json = patch::to_json(self.codec, patch_type, &self.bytes, &mut faults)?;
                Write::patch(patch_type, json).with_force(options.is_forced())
            }
            ref other => {
                let (group, plural) =
                    self.resource.map_or(("", "objects"), |resource| (resource.group(), resource.plural()));
                return Err(Status::method_not_allowed(group, plural, other));
            }
        };
        if let Some(name) = path.as_ref().and_then(ResourcePath::name) {
            write = write.with_name(name);
        }
        if let Some(namespace) = path.as_ref().and_then(ResourcePath::namespace) {
            write = write.with_namespace(namespace);
        }
        Ok(write
            .with_manager(options.manager())
            .with_subresource(subresource)
            .with_faults(faults, options.field_validation()))
    }
}
