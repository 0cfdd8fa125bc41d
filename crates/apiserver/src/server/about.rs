//! `/version`.

use bytes::Bytes;
use http::header::CONTENT_TYPE;
use http::{HeaderValue, Response};
use kubecodec::Body;
use kubecodec::schema::Release;

/// The release whose wire format the default schema writes.
const DEFAULT_RELEASE: &str = "1.34";

pub(super) fn version(release: Option<Release>) -> Bytes {
    let release = release.map_or(DEFAULT_RELEASE, Release::as_str);
    let (major, minor) = release.split_once('.').unwrap_or_default();
    // The wire format was recorded from 1.34.3.
    let patch = if release == DEFAULT_RELEASE { 3 } else { 0 };
    let git_version = format!("v{release}.{patch}+kubecodec-{}", env!("CARGO_PKG_VERSION"));
    let build =
        r#""gitCommit":"","gitTreeState":"","buildDate":"","goVersion":"","compiler":"rustc","platform":"""#;
    (format!(r#"{{"major":"{major}","minor":"{minor}","gitVersion":"{git_version}",{build}}}"#) + "\n").into()
}

pub(super) fn page(version: &Bytes) -> Response<Body> {
    let mut response = Response::new(Body::from(version.clone()));
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
    response
}
