//! An HTTP client with one socket, which neither retries nor decompresses.

use std::fmt;
use std::net::SocketAddr;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, bail};
use bytes::Bytes;
use http::header::{ACCEPT, AUTHORIZATION, CONTENT_TYPE, HOST};
use http::request::Builder;
use http::{Method, Request, Response, StatusCode};
use http_body_util::{BodyExt, Full};
use hyper::body::Incoming;
use hyper::client::conn::{http1, http2};
use hyper_util::rt::{TokioExecutor, TokioIo};
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use rustls::{ClientConfig, RootCertStore};
use serde_json::Value;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;
use tokio_rustls::TlsConnector;

pub const PODS: &str = "/api/v1/pods";
pub const JSON: &str = "application/json";
pub const JSON_OMIT: &str = "application/json;omit=metadata.managedFields";
pub const PROTOBUF: &str = "application/vnd.kubernetes.protobuf";
pub const PROTOBUF_OMIT: &str = "application/vnd.kubernetes.protobuf;omit=metadata.managedFields";
pub const YAML: &str = "application/yaml";
pub const CBOR: &str = "application/cbor";

#[derive(Clone, Copy, PartialEq)]
pub enum Protocol {
    Http1,
    Http2,
}

impl Protocol {
    pub fn name(self) -> &'static str {
        if self == Self::Http2 { "HTTP/2" } else { "HTTP/1.1" }
    }
}

#[derive(Clone)]
pub struct Endpoint {
    address: SocketAddr,
    protocol: Protocol,
    tls: Option<TlsConnector>,
    token: Option<String>,
}

impl Endpoint {
    pub fn new(address: SocketAddr, protocol: Protocol) -> Self {
        Self { address, protocol, tls: None, token: None }
    }

    pub fn with_tls(self, authority: &Path) -> Result<Self> {
        let mut roots = RootCertStore::empty();
        roots.add(CertificateDer::from_pem_file(authority)?)?;
        let provider = rustls::crypto::aws_lc_rs::default_provider();
        let mut config = ClientConfig::builder_with_provider(provider.into())
            .with_safe_default_protocol_versions()?
            .with_root_certificates(roots)
            .with_no_client_auth();
        config.alpn_protocols = vec![if self.protocol == Protocol::Http2 { "h2" } else { "http/1.1" }.into()];
        Ok(Self { tls: Some(Arc::new(config).into()), ..self })
    }

    pub fn with_token(self, token: &str) -> Self {
        Self { token: Some(format!("Bearer {token}")), ..self }
    }

    pub async fn connect(&self) -> Result<Connection> {
        let stream = TcpStream::connect(self.address).await?;
        stream.set_nodelay(true)?;
        let sender = match &self.tls {
            Some(tls) => self.handshake(tls.connect(self.address.ip().into(), stream).await?).await?,
            None => self.handshake(stream).await?,
        };
        Ok(Connection { endpoint: self.clone(), sender })
    }

    /// A response on a connection of its own, which closes when the body is dropped.
    pub async fn open(&self, path: &str, accept: &str) -> Result<Incoming> {
        Ok(self.connect().await?.get(path, accept).await?.into_body())
    }

    pub async fn fetch(&self, path: &str, accept: &str) -> Result<Bytes> {
        Ok(self.open(path, accept).await?.collect().await?.to_bytes())
    }

    async fn handshake(
        &self,
        stream: impl AsyncRead + AsyncWrite + Unpin + Send + 'static,
    ) -> Result<Sender> {
        // A failure of the connection reaches the caller through the response.
        if self.protocol == Protocol::Http2 {
            let (sender, driver) = http2::handshake(TokioExecutor::new(), TokioIo::new(stream)).await?;
            tokio::spawn(driver);
            return Ok(Sender::Http2(sender));
        }
        let (sender, driver) = http1::handshake(TokioIo::new(stream)).await?;
        tokio::spawn(driver);
        Ok(Sender::Http1(sender))
    }
}

/// The refusal that clients repeat a request after.
#[derive(Debug)]
pub struct TooManyRequests;

impl fmt::Display for TooManyRequests {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        StatusCode::TOO_MANY_REQUESTS.fmt(formatter)
    }
}

enum Sender {
    Http1(http1::SendRequest<Full<Bytes>>),
    Http2(http2::SendRequest<Full<Bytes>>),
}

pub struct Connection {
    endpoint: Endpoint,
    sender: Sender,
}

impl Connection {
    pub async fn get(&mut self, path: &str, accept: &str) -> Result<Response<Incoming>> {
        self.send(Request::builder().header(ACCEPT, accept), path, Bytes::new()).await
    }

    /// Gives the body of the answer.
    pub async fn write(
        &mut self,
        method: Method,
        path: &str,
        content_type: &str,
        body: &Value,
    ) -> Result<Bytes> {
        let head = Request::builder().method(method).header(CONTENT_TYPE, content_type);
        Ok(self.send(head, path, body.to_string().into()).await?.collect().await?.to_bytes())
    }

    /// Any status but a success is an error.
    pub async fn send(&mut self, mut head: Builder, path: &str, body: Bytes) -> Result<Response<Incoming>> {
        let Endpoint { address, tls, token, .. } = &self.endpoint;
        if let Some(token) = token {
            head = head.header(AUTHORIZATION, token);
        }
        let response = match &mut self.sender {
            Sender::Http1(sender) => {
                sender.ready().await?;
                sender
                    .send_request(head.uri(path).header(HOST, address.to_string()).body(body.into())?)
                    .await?
            }
            Sender::Http2(sender) => {
                let scheme = if tls.is_some() { "https" } else { "http" };
                sender.ready().await?;
                sender
                    .send_request(head.uri(format!("{scheme}://{address}{path}")).body(body.into())?)
                    .await?
            }
        };
        let status = response.status();
        if status == StatusCode::TOO_MANY_REQUESTS {
            return Err(anyhow::Error::msg(TooManyRequests).context(path.to_owned()));
        }
        if !status.is_success() {
            bail!("{path}: {status}: {}", String::from_utf8_lossy(&response.collect().await?.to_bytes()));
        }
        Ok(response)
    }
}

/// Reads a body to its end, and gives its length.
pub async fn drain(mut body: Incoming) -> Result<usize> {
    let mut length = 0;
    while let Some(frame) = body.frame().await {
        length += frame?.data_ref().map_or(0, Bytes::len);
    }
    Ok(length)
}
