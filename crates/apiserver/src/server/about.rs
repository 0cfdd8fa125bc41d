//! `/version`.

use bytes::Bytes;
use http::header::CONTENT_TYPE;
use http::{HeaderValue, Response};
use kubecodec::Body;
use kubecodec::schema::Release;

pub(super) fn version(release: Option<Release>) -> Bytes {
    let release = release.unwrap_or_default();
    let (major, minor) = release.as_str().split_once('.').unwrap_or_default();
    // The wire format was recorded from 1.34.3.
    let patch = if release == Release::default() { 3 } else { 0 };
    let git_version = format!("v{}.{patch}+kubecodec-{}", release.as_str(), env!("CARGO_PKG_VERSION"));
    let build =
        r#""gitCommit":"","gitTreeState":"","buildDate":"","goVersion":"","compiler":"rustc","platform":"""#;
    (format!(r#"{{"major":"{major}","minor":"{minor}","gitVersion":"{git_version}",{build}}}"#) + "\n").into()
}

pub(super) fn page(version: &Bytes) -> Response<Body> {
    let mut response = Response::new(Body::from(version.clone()));
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
    response
}
