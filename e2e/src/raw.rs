//! HTTP requests with any headers, answered with the server's own bytes.

use std::fmt;

use bytes::Bytes;
use http::{Method, Request, Response};
use kube::client::Body;
use kube::{Client, Config};

use crate::{eventually, within_timeout};

/// Sends requests as they are: it neither retries nor decompresses, and any status is an answer.
#[derive(Clone)]
pub struct Raw(Client);

impl Raw {
    /// For the server and the user in `config`.
    pub fn from_config(mut config: Config) -> Self {
        config.default_retry = false;
        config.disable_compression = true;
        Self(Client::try_from(config).expect("a usable client configuration"))
    }

    /// For a plain HTTP server that takes no credentials.
    pub fn from_url(url: &str) -> Self {
        let mut config = Config::new(url.parse().expect("a valid URL"));
        // Loading the system's certificates is slow, and fails where there are none.
        config.root_cert = Some(Vec::new());
        Self::from_config(config)
    }

    /// The same connection, for kube-rs.
    pub fn client(&self) -> Client {
        self.0.clone()
    }

    /// Gets `path`, which may have a query.
    pub async fn get(&self, path: &str, accept: &str) -> Response<Bytes> {
        self.send(Method::GET, path, &[("accept", accept)], Vec::new()).await
    }

    /// Gets `path` until the answer has this code.
    pub async fn await_code(&self, path: &str, code: u16) {
        eventually(path, async || {
            let response = self.get(path, "*/*").await;
            if response.status() == code { Ok(()) } else { Err(response) }
        })
        .await;
    }

    /// Sends a request and reads the whole answer.
    pub async fn send(
        &self,
        method: Method,
        path: &str,
        headers: &[(&str, &str)],
        body: impl Into<Vec<u8>>,
    ) -> Response<Bytes> {
        let (parts, body) = self.open(method, path, headers, body).await.into_parts();
        let body = within_timeout(path, body.collect_bytes()).await;
        Response::from_parts(parts, body.unwrap_or_else(|error| panic!("cannot read {path}: {error:?}")))
    }

    /// Sends a request and leaves the body to be read, as a watch needs.
    pub async fn open(
        &self,
        method: Method,
        path: &str,
        headers: &[(&str, &str)],
        body: impl Into<Vec<u8>>,
    ) -> Response<Body> {
        let mut request = Request::builder().method(method).uri(path);
        for &(name, value) in headers {
            request = request.header(name, value);
        }
        let request = request.body(Body::from(body.into())).expect("a valid request");
        let response = within_timeout(path, self.0.send(request)).await;
        response.unwrap_or_else(|error| panic!("cannot request {path}: {error:?}"))
    }
}

impl fmt::Debug for Raw {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Raw").finish_non_exhaustive()
    }
}
