//! Why a patch cannot be merged, with kube-apiserver's codes.

use std::fmt::Display;

use http::StatusCode;

use crate::format::json::tree::Location;
use crate::object::status::{Reason, Status};

pub(super) fn bad_request(place: &Location<'_>, why: impl Display) -> Status {
    Status::bad_request(message(place, why))
}

pub(super) fn invalid(place: &Location<'_>, why: impl Display) -> Status {
    Status::new(StatusCode::UNPROCESSABLE_ENTITY, Reason::Invalid, message(place, why))
}

/// The client is at fault, but upstream's `interpretStrategicMergePatchError` has no code for these.
pub(super) fn unmergeable(place: &Location<'_>, why: impl Display) -> Status {
    Status::new(StatusCode::INTERNAL_SERVER_ERROR, Reason::Unknown, message(place, why))
}

pub(super) fn too_large(place: &Location<'_>, why: impl Display) -> Status {
    Status::request_entity_too_large(message(place, why))
}

fn message(place: &Location<'_>, why: impl Display) -> String {
    match place {
        Location::Root => format!("the strategic merge patch cannot be applied: {why}"),
        _ => format!(
            "the strategic merge patch cannot be applied: {}: {why}",
            place.to_string().escape_debug()
        ),
    }
}
