//! The proxy's own small requests: discovery and reviews.

use bytes::Bytes;
use http::header::{ACCEPT, AUTHORIZATION, CONTENT_TYPE, USER_AGENT};
use http::{HeaderValue, Method, Request, StatusCode};
use http_body_util::{BodyExt, Limited};
use serde_json::Value;
use tower::BoxError;

use super::Upstream;

pub const AGENT: &str = concat!("kubecodec-proxy/", env!("CARGO_PKG_VERSION"));
const JSON: &str = "application/json";
/// The largest answer is the OpenAPI document of a group.
const MAX_REPLY: usize = 64 << 20;

#[derive(Debug)]
pub struct Reply {
    pub code: StatusCode,
    /// Null if it is not JSON.
    pub body: Value,
}

impl Upstream {
    pub async fn get_json(&self, path: &str) -> Result<Reply, BoxError> {
        self.exchange(Method::GET, path, Bytes::new(), None).await
    }

    /// `authorization` is a caller's header, for an upstream that adds no credentials.
    pub async fn post_json(
        &self,
        path: &str,
        body: &Value,
        authorization: Option<&HeaderValue>,
    ) -> Result<Reply, BoxError> {
        self.exchange(Method::POST, path, body.to_string().into(), authorization).await
    }

    async fn exchange(
        &self,
        method: Method,
        path: &str,
        body: Bytes,
        authorization: Option<&HeaderValue>,
    ) -> Result<Reply, BoxError> {
        let mut request =
            Request::builder().method(method).uri(path).header(ACCEPT, JSON).header(USER_AGENT, AGENT);
        if !body.is_empty() {
            request = request.header(CONTENT_TYPE, JSON);
        }
        if let Some(authorization) = authorization {
            request = request.header(AUTHORIZATION, authorization);
        }
        let (head, body) = self.send(request.body(body.into())?).await?.into_parts();
        let body = Limited::new(body, MAX_REPLY).collect().await?.to_bytes();
        Ok(Reply { code: head.status, body: serde_json::from_slice(&body).unwrap_or_default() })
    }
}
