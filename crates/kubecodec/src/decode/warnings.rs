//! `Warning` headers.

use http::header::WARNING;
use http::{HeaderValue, Response};

use crate::format::go::quote::Quoted;
use crate::object::Status;

/// HTTP libraries and proxies refuse a response with a hundred headers, or with more than a few KiB of them.
const MAX_WARNINGS: usize = 24;
const MAX_TEXT_BYTES: usize = 256;
const OVERFLOW: &str = "further warnings were left out";

/// Messages for the client, which kubectl prints and client-go logs.
///
/// It keeps the first 24, cuts each to 256 bytes and escapes control characters, so any text is safe in it.
///
/// ```
/// let mut warnings = kubecodec::Warnings::new();
/// warnings.push("\"size\" is deprecated");
/// let response = warnings.attach(http::Response::new(()));
/// assert_eq!(response.headers()["warning"], r#"299 - "\"size\" is deprecated""#);
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[must_use = "the client sees warnings only if they are attached to the response"]
pub struct Warnings(Vec<String>);

impl Warnings {
    /// No warnings.
    pub const fn new() -> Self {
        Self(Vec::new())
    }

    /// Adds a warning, unless it is there already.
    pub fn push(&mut self, text: &str) {
        let text = printable(text);
        if self.0.len() <= MAX_WARNINGS && !self.0.contains(&text) {
            self.0.push(if self.0.len() < MAX_WARNINGS { text } else { OVERFLOW.into() });
        }
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The text of each.
    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(String::as_str)
    }

    /// The response, with a `Warning` header for each.
    pub fn attach<B>(&self, mut response: Response<B>) -> Response<B> {
        for text in self.iter() {
            let header = format!("299 - \"{}\"", text.replace('\\', r"\\").replace('"', "\\\""));
            let header = HeaderValue::from_bytes(header.as_bytes()).expect("control characters are escaped");
            response.headers_mut().append(WARNING, header);
        }
        response
    }

    pub(crate) fn is_full(&self) -> bool {
        self.0.len() > MAX_WARNINGS
    }

    pub(crate) fn push_field(&mut self, fault: &str, path: &str) {
        let path = &path[..path.ceil_char_boundary(MAX_TEXT_BYTES)];
        self.push(&format!("{fault} field {}", Quoted(path)));
    }
}

impl Status {
    /// Sends `warnings` with the response. An unknown field is often why a known one is missing.
    #[must_use]
    pub fn with_warnings(self, warnings: &Warnings) -> Self {
        self.with_warning_texts(warnings.0.clone())
    }

    /// What is sent with the response as `Warning` headers.
    pub fn warnings(&self) -> Warnings {
        Warnings(self.warning_texts().to_vec())
    }
}

fn printable(text: &str) -> String {
    let mut out = String::new();
    for character in text.chars() {
        if character.is_control() {
            out.extend(character.escape_debug());
        } else {
            out.push(character);
        }
        if out.len() > MAX_TEXT_BYTES {
            out.truncate(out.floor_char_boundary(MAX_TEXT_BYTES - "...".len()));
            return out + "...";
        }
    }
    out
}
