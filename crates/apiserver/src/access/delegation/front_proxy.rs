//! The aggregator, which says in headers whom it has authenticated.

use std::sync::Arc;

use http::{HeaderMap, HeaderValue};
use rustls::RootCertStore;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, UnixTime};
use rustls::server::WebPkiClientVerifier;
use rustls::server::danger::ClientCertVerifier;
use serde_json::Value;
use tower::BoxError;
use x509_cert::Certificate;
use x509_cert::der::Decode;

use crate::access::User;
use crate::listen::provider;

/// What kube-apiserver publishes of its `--requestheader-*` flags.
pub(crate) struct FrontProxy {
    verifier: Arc<dyn ClientCertVerifier>,
    /// The common names that its certificate may have. With none, any will do.
    allowed_names: Vec<String>,
    user_headers: Vec<String>,
    uid_headers: Vec<String>,
    group_headers: Vec<String>,
    extra_prefixes: Vec<String>,
}

impl FrontProxy {
    /// `None` if the cluster has no aggregator.
    pub(super) fn read(data: &Value) -> Result<Option<Self>, BoxError> {
        let text = |name| data[format!("requestheader-{name}")].as_str().filter(|text| !text.is_empty());
        let list = |name| serde_json::from_str(text(name).unwrap_or("null")).map(Option::unwrap_or_default);
        let Some(authorities) = text("client-ca-file") else { return Ok(None) };
        let mut roots = RootCertStore::empty();
        for authority in CertificateDer::pem_slice_iter(authorities.as_bytes()) {
            roots.add(authority?)?;
        }
        Ok(Some(Self {
            verifier: WebPkiClientVerifier::builder_with_provider(roots.into(), provider()).build()?,
            allowed_names: list("allowed-names")?,
            user_headers: list("username-headers")?,
            uid_headers: list("uid-headers")?,
            group_headers: list("group-headers")?,
            extra_prefixes: list("extra-headers-prefix")?,
        }))
    }

    /// Anyone can send the headers, so they count only with the aggregator's certificate.
    pub(super) fn user(&self, chain: &[Vec<u8>], headers: &HeaderMap) -> Option<User> {
        self.check(chain)?;
        let values = |names: &[String]| -> Vec<_> {
            names
                .iter()
                .flat_map(|name| headers.get_all(name))
                .filter(|value| !value.is_empty())
                .map(text)
                .collect()
        };
        let mut user = User {
            name: values(&self.user_headers).into_iter().next()?,
            uid: values(&self.uid_headers).into_iter().next().unwrap_or_default(),
            groups: values(&self.group_headers),
            ..User::default()
        };
        for prefix in self.extra_prefixes.iter().map(|prefix| prefix.to_lowercase()) {
            for (name, value) in headers {
                let Some(key) = name.as_str().strip_prefix(&prefix) else { continue };
                let key = percent_encoding::percent_decode_str(key).decode_utf8_lossy();
                user.extra.entry(key.into()).or_default().push(text(value));
            }
        }
        Some(user)
    }

    fn check(&self, chain: &[Vec<u8>]) -> Option<()> {
        let chain: Vec<_> = chain.iter().map(|der| CertificateDer::from_slice(der)).collect();
        let (own, signers) = chain.split_first()?;
        self.verifier.verify_client_cert(own, signers, UnixTime::now()).ok()?;
        let certificate = Certificate::from_der(own).ok()?;
        let name =
            certificate.tbs_certificate().subject().common_name().ok()?.map(String::from).unwrap_or_default();
        (self.allowed_names.is_empty() || self.allowed_names.contains(&name)).then_some(())
    }
}

fn text(value: &HeaderValue) -> String {
    String::from_utf8_lossy(value.as_bytes()).into()
}
