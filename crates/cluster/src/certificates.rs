//! What a CertificateSigningRequest gets from the server.

use kubecodec::Status;
use kubecodec_apiserver::{Admission, Kind};
use serde_json::{Value, json};

use crate::json::set;

pub(crate) fn add(kind: Kind) -> Kind {
    kind.keep_subresource("approval").admit(name_the_caller)
}

/// Approvers trust these fields, so the client has no say in them.
fn name_the_caller(request: &mut Value, write: &Admission<'_>) -> Result<(), Status> {
    if write.old().is_none() {
        let (spec, user) = (&mut request["spec"], write.user());
        set(spec, "username", user.name().into());
        set(spec, "uid", user.uid().into());
        set(spec, "groups", json!(user.groups()));
        set(spec, "extra", if user.extras().is_empty() { Value::Null } else { json!(user.extras()) });
    }
    Ok(())
}
