//! The refusals of a body. They start with kube-apiserver's words where programs match on those.

use std::fmt::Display;

use crate::format::go::quote::Quoted;
use crate::object::{Status, TypeMeta};

/// For a body whose kind is not known yet.
pub(crate) fn malformed(cause: impl Display) -> Status {
    Status::bad_request(format!("the body cannot be decoded: {cause}"))
}

pub(crate) fn undecodable(stated: &TypeMeta, expected: &TypeMeta, cause: impl Display) -> Status {
    let version = Quoted(stated.api_version().rsplit('/').next().unwrap_or_default());
    let (stated, expected) = (stated.kind(), expected.kind());
    Status::bad_request(format!("{stated} in version {version} cannot be handled as a {expected}: {cause}"))
}

/// For an object of another type that is sent to the kind of a CRD.
#[cfg(feature = "patch")]
pub(super) fn of_custom_type(stated: &TypeMeta, expected: &TypeMeta, name: &str) -> Status {
    let (found, wanted) = (stated.api_version(), expected.api_version());
    if found != wanted {
        return Status::bad_request(format!(
            "the API version in the data ({found}) does not match the expected API version ({wanted})"
        ));
    }
    let why = format!("must be {}", expected.kind());
    let cause = crate::object::Cause::invalid_value("kind", &stated.kind().into(), why);
    Status::invalid(stated.group(), stated.kind(), name, [cause])
}

pub(crate) fn unknown_format(sent: &str, accepted: impl Iterator<Item = &'static str>) -> Status {
    let accepted = Vec::from_iter(accepted).join(", ");
    Status::unsupported_media_type(format!(
        "the body of the request was in an unknown format - accepted media types include: {accepted} (not {sent})"
    ))
}
