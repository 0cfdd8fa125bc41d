//! A Status as Go writes it.

use http::StatusCode;
use serde::Serialize;

use super::{Details, Metadata, Status};
use crate::format::json::own_to_vec;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Written<'a> {
    kind: &'a str,
    api_version: &'a str,
    metadata: &'a Metadata,
    status: &'a str,
    #[serde(skip_serializing_if = "str::is_empty")]
    message: &'a str,
    #[serde(skip_serializing_if = "str::is_empty")]
    reason: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    details: Option<&'a Details>,
    #[serde(skip_serializing_if = "Option::is_none")]
    code: Option<u16>,
}

impl Status {
    /// Compact JSON in Go's field order, with no final newline.
    pub(crate) fn to_json(&self) -> Vec<u8> {
        own_to_vec(&Written {
            kind: "Status",
            api_version: "v1",
            metadata: &self.0.metadata,
            status: if self.is_success() { "Success" } else { "Failure" },
            message: self.message(),
            reason: &self.0.reason,
            details: self.0.details.as_ref(),
            // kube-apiserver sets no code in the Status of a plain delete.
            code: (self.code() != StatusCode::OK).then(|| self.code().as_u16()),
        })
    }
}
