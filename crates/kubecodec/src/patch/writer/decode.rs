//! The first stage: all that needs no live object.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use kubecodec_negotiation::PatchType;
use serde_json::Value;

use super::{Writer, scale};
use crate::budget::Meter;
use crate::decode::patch::{self, is_apply};
use crate::decode::{Tree, Warnings, malformed, unknown_format};
use crate::encode::filter::guard;
use crate::fieldset::manager;
use crate::object::{Cause, Object, Status};
use crate::patch::kind::Kind;
use crate::patch::write::{Body, Edit, Options, Write};

/// A [`Write`] whose body has been decoded. Made by [`Writer::decode`], and for that writer alone.
pub struct Decoded {
    pub(super) request: Request,
    pub(super) options: Options,
    pub(super) warnings: Warnings,
    pub(super) meter: Meter,
}

pub(super) enum Request {
    Create(Sent),
    Update(Sent),
    Apply(Value),
    Patch(PatchType, Value),
    Edit(Arc<Edit>),
    Amend(Arc<Edit>),
    Delete(Vec<String>, Duration),
}

/// A whole object.
#[derive(Clone)]
pub(super) struct Sent {
    pub object: Tree,
    pub managed_fields: Bytes,
}

impl Decoded {
    /// Whether it creates an object that asks for a name by `generateName`, so that another try may do better.
    pub fn generates_name(&self) -> bool {
        matches!(&self.request, Request::Create(sent) if sent.object.value["metadata"]["name"].is_null())
    }
}

/// Shows no content, which may be secret.
impl fmt::Debug for Decoded {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Decoded").field("options", &self.options).finish_non_exhaustive()
    }
}

impl Writer {
    /// Checks the options of a write and decodes its body, which is the first [stage](crate::patch).
    ///
    /// # Errors
    /// Those of [`write`](Self::write) that do not depend on the live object.
    pub fn decode(&self, write: &Write) -> Result<Decoded, Status> {
        self.check_options(write)?;
        let ((request, warnings), meter) =
            Meter::new(write.budget.clone()).run(|| self.decode_body(write))?;
        Ok(Decoded { request, options: write.options.clone(), warnings, meter })
    }

    fn decode_body(&self, write: &Write) -> Result<(Request, Warnings), Status> {
        let scale_writer = (write.options.subresource == scale::NAME).then(|| self.scale_writer());
        let kind = &scale_writer.as_ref().unwrap_or(self).kind;
        let mut faults = write.faults.clone();
        let request = match &write.body {
            Body::Create(object) => Request::Create(decode_object(kind, object, &mut faults)?),
            Body::Update(object) => Request::Update(decode_object(kind, object, &mut faults)?),
            Body::Patch(PatchType::Strategic, _) if !self.kind.has_go_type() => {
                return Err(unsupported(PatchType::Strategic));
            }
            Body::Patch(patch_type, json) => {
                let patch =
                    patch::check_as_tree(kind.codec(), kind.type_meta(), *patch_type, json, &mut faults)?;
                if is_apply(*patch_type) { Request::Apply(patch) } else { Request::Patch(*patch_type, patch) }
            }
            Body::Edit(edit) => Request::Edit(edit.clone()),
            Body::Amend(edit) => Request::Amend(edit.clone()),
            Body::Delete(finalizers, grace_period) => Request::Delete(finalizers.clone(), *grace_period),
        };
        let warnings = write.options.validation.judge(faults).map_err(|error| match request {
            Request::Create(_) | Request::Update(_) => kind.decoder.refusal(error),
            Request::Patch(..) => {
                let name = write.options.name.as_deref().unwrap_or_default();
                kind.invalid(name, [Cause::invalid("patch", error)])
            }
            _ => malformed(error),
        })?;
        match (&write.body, &request) {
            (Body::Create(body) | Body::Update(body), _) => {
                self.refuse_empty_lists_in_body(body, &write.options)?
            }
            (_, Request::Apply(applied)) => self.refuse_empty_lists_in_tree(applied, &write.options)?,
            _ => {}
        }
        Ok((request, warnings))
    }

    fn check_options(&self, Write { body, options, .. }: &Write) -> Result<(), Status> {
        let is_apply = matches!(body, Body::Patch(patch_type, _) if is_apply(*patch_type));
        let mut causes = Vec::from_iter(manager::patch_fault(is_apply, &options.manager, options.force));
        causes.extend(manager::faults(&options.manager));
        if !causes.is_empty() {
            let kind = match body {
                Body::Create(_) => "CreateOptions",
                Body::Update(_) | Body::Edit(_) | Body::Amend(_) => "UpdateOptions",
                Body::Patch(..) => "PatchOptions",
                Body::Delete(..) => "DeleteOptions",
            };
            return Err(Status::invalid("meta.k8s.io", kind, "", causes));
        }
        let is_served = match &*options.subresource {
            "" => true,
            scale::NAME => self.kind.scale.is_some(),
            subresource => self.kind.has_subresource(subresource),
        };
        if !is_served {
            let resource = format!("{}/{}", self.kind.plural, options.subresource);
            return Err(Status::not_found(
                self.kind.group(),
                &resource,
                options.name.as_deref().unwrap_or_default(),
            ));
        }
        Ok(())
    }
}

fn decode_object(kind: &Kind, body: &Object, faults: &mut Warnings) -> Result<Sent, Status> {
    kind.decoder.check_type(body)?;
    let (object, managed_fields) =
        kind.decoder.body(body, faults).map_err(|error| kind.decoder.refusal(error))?;
    if body.is_partial() {
        return Err(guard::refusal_for(Some(kind.type_meta()), &body.name().unwrap_or_default()));
    }
    Ok(Sent { object, managed_fields })
}

pub(super) fn unsupported(patch_type: PatchType) -> Status {
    let accepted = [PatchType::Json, PatchType::Merge, PatchType::ApplyYaml, PatchType::ApplyCbor];
    unknown_format(patch_type.media_type(), accepted.into_iter().map(PatchType::media_type))
}
