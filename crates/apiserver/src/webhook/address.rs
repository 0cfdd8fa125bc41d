//! Where a `clientConfig` says that its webhook is.

use std::io;
use std::net::SocketAddr;
use std::time::Duration;

use http::Uri;
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use serde_json::Value;
use tokio::net::TcpStream;

use super::CallError;

const HTTPS_PORT: u16 = 443;
const NOT_IN_PATHS: &AsciiSet = &CONTROLS.add(b' ').add(b'"').add(b'<').add(b'>').add(b'`');

pub(super) struct Address {
    /// Its host is the name that the certificate must have.
    pub uri: Uri,
    /// The namespace and the name.
    pub service: Option<(String, String)>,
}

/// What a connection is made to.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Dial {
    Host(String, u16),
    /// The first that answers.
    Sockets(Vec<SocketAddr>),
}

impl Address {
    /// As kube-apiserver does, it tells the webhook in the query how long it has.
    pub(super) fn of(client_config: &Value, timeout: Duration) -> Result<Self, CallError> {
        let stated = &client_config["service"];
        let service = stated["namespace"].as_str().zip(stated["name"].as_str());
        let url = match (service, client_config["url"].as_str()) {
            (Some((namespace, name)), _) => {
                let port = stated["port"].as_u64().unwrap_or(HTTPS_PORT.into());
                let path = stated["path"].as_str().unwrap_or_default();
                format!("https://{name}.{namespace}.svc:{port}/{path}")
            }
            (None, Some(url)) => url.to_owned(),
            (None, None) => return Err(CallError::failed("its clientConfig has no url and no service")),
        };
        let url = with_clean_path(&url);
        let uri =
            format!("{}?timeout={}s", utf8_percent_encode(&url, NOT_IN_PATHS), timeout.as_secs().max(1));
        match uri.parse::<Uri>() {
            Ok(uri) if uri.scheme_str() == Some("https") && uri.host().is_some() && !has_user(&uri) => {
                Ok(Self { uri, service: service.map(|(namespace, name)| (namespace.into(), name.into())) })
            }
            // It may hold a password, so it is not shown.
            _ => Err(CallError::failed("its clientConfig does not give an https URL without a user")),
        }
    }

    pub(super) fn host(&self) -> &str {
        self.uri.host().unwrap_or_default().trim_matches(['[', ']'])
    }

    pub(super) fn port(&self) -> u16 {
        self.uri.port_u16().unwrap_or(HTTPS_PORT)
    }
}

/// client-go sends the path as Go's `path.Clean` leaves it. envtest relies on that, since its URLs have `//` after the
/// host, which a Go server would answer with a redirect.
fn with_clean_path(url: &str) -> String {
    let mut parts = url.split('/');
    // The scheme, the nothing between its slashes, and the host.
    let origin = Vec::from_iter(parts.by_ref().take(3)).join("/");
    let mut segments = Vec::new();
    for segment in parts {
        match segment {
            "" | "." => {}
            ".." => _ = segments.pop(),
            _ => segments.push(segment),
        }
    }
    format!("{origin}/{}", segments.join("/"))
}

fn has_user(uri: &Uri) -> bool {
    uri.authority().is_some_and(|authority| authority.as_str().contains('@'))
}

impl Dial {
    pub(super) async fn connect(&self) -> io::Result<TcpStream> {
        let stream = match self {
            Self::Host(host, port) => TcpStream::connect((host.as_str(), *port)).await?,
            Self::Sockets(sockets) => TcpStream::connect(&sockets[..]).await?,
        };
        stream.set_nodelay(true)?;
        Ok(stream)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn uri(client_config: Value) -> Option<String> {
        Some(Address::of(&client_config, Duration::from_secs(10)).ok()?.uri.to_string())
    }

    #[test]
    fn a_service_has_its_name_in_the_cluster() {
        let service = json!({"service": {"namespace": "ops", "name": "guard", "path": "/check"}});
        assert_eq!(uri(service).unwrap(), "https://guard.ops.svc:443/check?timeout=10s");
        assert_eq!(uri(json!({"url": "https://[::1]:8443"})).unwrap(), "https://[::1]:8443/?timeout=10s");
    }

    #[test]
    fn the_path_is_cleaned() {
        for path in ["//a/b", "/a/b/", "/../a/./c/..//b"] {
            let url = format!("https://localhost{path}");
            assert_eq!(uri(json!({"url": url})).unwrap(), "https://localhost/a/b?timeout=10s", "{path}");
        }
    }

    #[test]
    fn only_https_without_a_user_will_do() {
        for url in ["http://localhost", "https://me:secret@localhost", "/check", ""] {
            assert_eq!(uri(json!({"url": url})), None, "{url}");
        }
    }
}
