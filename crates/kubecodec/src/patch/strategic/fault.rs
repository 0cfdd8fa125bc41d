//! Why a patch cannot be merged, with kube-apiserver's codes.

use std::fmt::Display;

use http::StatusCode;

use crate::object::status::{Reason, Status};
use crate::patch::place::Place;

pub(super) fn bad_request(place: &Place<'_>, why: impl Display) -> Status {
    Status::bad_request(message(place, why))
}

pub(super) fn invalid(place: &Place<'_>, why: impl Display) -> Status {
    Status::new(StatusCode::UNPROCESSABLE_ENTITY, Reason::Invalid, message(place, why))
}

/// The client is at fault, but upstream's `interpretStrategicMergePatchError` has no code for these.
pub(super) fn unmergeable(place: &Place<'_>, why: impl Display) -> Status {
    Status::new(StatusCode::INTERNAL_SERVER_ERROR, Reason::Unknown, message(place, why))
}

pub(super) fn too_large(place: &Place<'_>, why: impl Display) -> Status {
    Status::request_entity_too_large(message(place, why))
}

fn message(place: &Place<'_>, why: impl Display) -> String {
    match place {
        Place::Root => format!("the strategic merge patch cannot be applied: {why}"),
        _ => format!(
            "the strategic merge patch cannot be applied: {}: {why}",
            place.to_string().escape_debug()
        ),
    }
}
