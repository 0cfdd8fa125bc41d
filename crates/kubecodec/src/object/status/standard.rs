//! The statuses that apimachinery has constructors for.

use std::collections::HashSet;
use std::fmt::Display;
use std::time::Duration;

use http::StatusCode;

use super::{Cause, Reason, Status};
use crate::error::{Error, ErrorKind};
use crate::format::go::quote::Quoted;
use crate::object::Object;

/// The usual statuses. `group` is empty for the core group, and `resource` is the plural, such as `pods`.
impl Status {
    /// 200: the answer to a delete that has taken effect. kube-apiserver adds [the uid](Self::with_uid).
    pub fn success(group: &str, resource: &str, name: &str) -> Self {
        Self::new(StatusCode::OK, Reason::Unknown, "").with_object(group, resource, name)
    }

    /// 400: the request is malformed.
    pub fn bad_request(message: impl Into<String>) -> Self {
        Self::new(StatusCode::BAD_REQUEST, Reason::BadRequest, message)
    }

    /// 401: the client is not authenticated.
    pub fn unauthorized(message: impl Into<String>) -> Self {
        Self::new(StatusCode::UNAUTHORIZED, Reason::Unauthorized, message)
    }

    /// 403: the client may not do this. `name` is empty for a collection, and `resource` too for other paths.
    pub fn forbidden(group: &str, resource: &str, name: &str, why: impl Display) -> Self {
        let message = match (resource, name) {
            ("", _) => format!("forbidden: {why}"),
            (_, "") => format!("{} is forbidden: {why}", qualified(group, resource)),
            _ => format!("{} is forbidden: {why}", named(group, resource, name)),
        };
        Self::new(StatusCode::FORBIDDEN, Reason::Forbidden, message).with_object(group, resource, name)
    }

    /// 404: there is no such object.
    pub fn not_found(group: &str, resource: &str, name: &str) -> Self {
        let message = format!("{} not found", named(group, resource, name));
        Self::new(StatusCode::NOT_FOUND, Reason::NotFound, message).with_object(group, resource, name)
    }

    /// 405: the resource does not have `verb`.
    pub fn method_not_allowed(group: &str, resource: &str, verb: impl Display) -> Self {
        let message = format!(
            "the server does not allow this method on the requested resource: {verb} is not supported on {}",
            qualified(group, resource)
        );
        Self::new(StatusCode::METHOD_NOT_ALLOWED, Reason::MethodNotAllowed, message)
            .with_object(group, resource, "")
    }

    /// 406: the response cannot be sent in any form that the client accepts.
    pub fn not_acceptable(message: impl Into<String>) -> Self {
        Self::new(StatusCode::NOT_ACCEPTABLE, Reason::NotAcceptable, message)
    }

    /// 409: the name is taken.
    pub fn already_exists(group: &str, resource: &str, name: &str) -> Self {
        let message = format!("{} already exists", named(group, resource, name));
        Self::new(StatusCode::CONFLICT, Reason::AlreadyExists, message).with_object(group, resource, name)
    }

    /// As [`already_exists`](Self::already_exists), and says so if `holder`, which has the name, is being deleted.
    pub fn name_taken(group: &str, resource: &str, holder: &Object) -> Self {
        let mut status = Self::already_exists(group, resource, &holder.name().unwrap_or_default());
        if holder.deletion_timestamp().is_some() {
            status.0.message.insert_str(0, "object is being deleted: ");
        }
        status
    }

    /// 409: the write clashes with the object's present state.
    pub fn conflict(group: &str, resource: &str, name: &str, why: impl Display) -> Self {
        let message = format!("Operation cannot be fulfilled on {}: {why}", named(group, resource, name));
        Self::new(StatusCode::CONFLICT, Reason::Conflict, message).with_object(group, resource, name)
    }

    /// 410: the resourceVersion or continue token is too old, so the client must list again.
    pub fn expired(message: impl Into<String>) -> Self {
        Self::new(StatusCode::GONE, Reason::Expired, message)
    }

    /// 504 for a resourceVersion that is yet to come, on which client-go lists afresh.
    pub fn too_large_resource_version(detail: impl Display) -> Self {
        Self::timeout(format!("Too large resource version: {detail}"), Duration::from_secs(1))
            .with_causes([Cause::new("ResourceVersionTooLarge", "", "Too large resource version")])
    }

    /// 413: the body is too large.
    pub fn request_entity_too_large(message: impl Into<String>) -> Self {
        let message = format!("Request entity too large: {}", message.into());
        Self::new(StatusCode::PAYLOAD_TOO_LARGE, Reason::RequestEntityTooLarge, message)
    }

    /// 415: the body's Content-Type cannot be read.
    pub fn unsupported_media_type(message: impl Into<String>) -> Self {
        Self::new(StatusCode::UNSUPPORTED_MEDIA_TYPE, Reason::UnsupportedMediaType, message)
    }

    /// 422: the object fails validation. This one takes the `kind`, such as `Pod`, and not the resource.
    pub fn invalid(group: &str, kind: &str, name: &str, causes: impl IntoIterator<Item = Cause>) -> Self {
        let causes = super::bounded(causes);
        let mut seen = HashSet::new();
        let distinct = causes.iter().map(Cause::to_string).filter(|fault| seen.insert(fault.clone()));
        let faults = match &Vec::from_iter(distinct)[..] {
            [] => String::new(),
            [only] => format!(": {only}"),
            many => format!(": [{}]", many.join(", ")),
        };
        let message = format!("{} is invalid{faults}", named(group, kind, name));
        Self::new(StatusCode::UNPROCESSABLE_ENTITY, Reason::Invalid, message)
            .with_object(group, kind, name)
            .with_causes(causes)
    }

    /// 429: the client should slow down, and try again after `retry_after`.
    pub fn too_many_requests(message: impl Into<String>, retry_after: Duration) -> Self {
        Self::new(StatusCode::TOO_MANY_REQUESTS, Reason::TooManyRequests, message)
            .with_retry_after(retry_after)
    }

    /// 500: the server failed. The client gets to read `error`.
    pub fn internal(error: impl Display) -> Self {
        Self::new(
            StatusCode::INTERNAL_SERVER_ERROR,
            Reason::InternalError,
            format!("Internal error occurred: {error}"),
        )
        .with_causes([Cause::new("", "", error.to_string())])
    }

    /// 406 if `error` says that a response has no form that the client accepts, and otherwise 500.
    pub(crate) fn unencodable(error: &Error) -> Self {
        match error.kind() {
            ErrorKind::Unsupported | ErrorKind::UnknownField => {
                Self::not_acceptable(format!("the response has no form in any accepted media type: {error}"))
            }
            _ => Self::internal(error),
        }
    }

    /// 503: the server cannot serve the request at present.
    pub fn service_unavailable(message: impl Into<String>) -> Self {
        Self::new(StatusCode::SERVICE_UNAVAILABLE, Reason::ServiceUnavailable, message)
    }

    /// 504: the request ran out of time. The client may try again after `retry_after`, unless that is zero.
    pub fn timeout(message: impl Into<String>, retry_after: Duration) -> Self {
        Self::new(StatusCode::GATEWAY_TIMEOUT, Reason::Timeout, message).with_retry_after(retry_after)
    }
}

fn named(group: &str, resource: &str, name: &str) -> String {
    format!("{} {}", qualified(group, resource), Quoted(name))
}

fn qualified(group: &str, name: &str) -> String {
    if group.is_empty() { name.to_owned() } else { format!("{name}.{group}") }
}
