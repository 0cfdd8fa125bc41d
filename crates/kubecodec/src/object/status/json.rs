//! A Status as Go writes it.

use super::{Cause, Details, Status};
use crate::format::json::compact::write_string;

impl Status {
    /// Compact JSON in Go's field order, with no final newline.
    pub(crate) fn to_json(&self) -> Vec<u8> {
        let mut out = br#"{"kind":"Status","apiVersion":"v1","metadata":{}"#.to_vec();
        write_text(&mut out, "status", if self.is_success() { "Success" } else { "Failure" });
        write_text(&mut out, "message", self.message());
        write_text(&mut out, "reason", self.reason().as_str());
        if let Some(details) = &self.0.details {
            write_key(&mut out, "details");
            write_details(&mut out, details);
        }
        // kube-apiserver sets no code in the Status of a plain delete.
        if self.code() != http::StatusCode::OK {
            write_number(&mut out, "code", self.code().as_u16().into());
        }
        out.push(b'}');
        out
    }
}

fn write_details(out: &mut Vec<u8>, details: &Details) {
    out.push(b'{');
    write_text(out, "name", &details.name);
    write_text(out, "group", &details.group);
    write_text(out, "kind", &details.kind);
    write_text(out, "uid", &details.uid);
    if !details.causes.is_empty() {
        write_key(out, "causes");
        for (index, cause) in details.causes.iter().enumerate() {
            out.push(if index == 0 { b'[' } else { b',' });
            write_cause(out, cause);
        }
        out.push(b']');
    }
    write_number(out, "retryAfterSeconds", details.retry_after_seconds);
    out.push(b'}');
}

fn write_cause(out: &mut Vec<u8>, cause: &Cause) {
    out.push(b'{');
    write_text(out, "reason", cause.reason());
    write_text(out, "message", cause.message());
    write_text(out, "field", cause.field());
    out.push(b'}');
}

fn write_text(out: &mut Vec<u8>, key: &str, text: &str) {
    if !text.is_empty() {
        write_key(out, key);
        write_string(out, text.as_bytes());
    }
}

fn write_number(out: &mut Vec<u8>, key: &str, number: u32) {
    if number != 0 {
        write_key(out, key);
        out.extend_from_slice(itoa::Buffer::new().format(number).as_bytes());
    }
}

fn write_key(out: &mut Vec<u8>, key: &str) {
    if out.last() != Some(&b'{') {
        out.push(b',');
    }
    write_string(out, key.as_bytes());
    out.push(b':');
}
