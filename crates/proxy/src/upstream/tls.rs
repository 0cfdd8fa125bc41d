//! TLS to the cluster, which takes the certificates that Go takes.

use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use http::Uri;
use kubecodec_apiserver::listen::{provider, server_verifier};
use rustls::crypto::CryptoProvider;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName};
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::{ClientConfig, InconsistentKeys};
use rustls_platform_verifier::BuilderVerifierExt;

/// In PEM.
#[derive(Clone, PartialEq)]
pub(super) struct TlsFiles {
    /// Without them, the system's.
    pub authorities: Option<Vec<u8>>,
    /// A chain and its key.
    pub identity: Option<(Vec<u8>, Vec<u8>)>,
    pub server_name: Option<String>,
}

impl TlsFiles {
    pub(super) fn named_authorities(&self) -> Option<Vec<CertificateDer<'static>>> {
        certificates(self.authorities.as_ref()?, "the certificate authority").ok()
    }

    pub(super) fn config(&self, url: &Uri) -> Result<(ClientConfig, ServerName<'static>)> {
        let provider = provider();
        let builder =
            ClientConfig::builder_with_provider(provider.clone()).with_safe_default_protocol_versions()?;
        let builder = if let Some(pem) = &self.authorities {
            let verifier = server_verifier(certificates(pem, "the certificate authority")?);
            let verifier = verifier.context("no certificate of the certificate authority can be read")?;
            builder.dangerous().with_custom_certificate_verifier(verifier)
        } else {
            builder.with_platform_verifier().context("cannot set up TLS")?
        };
        let mut config = builder.with_no_client_auth();
        if let Some((chain, key)) = &self.identity {
            config.client_auth_cert_resolver =
                Arc::new(SingleCertAndKey::from(identity(chain, key, &provider)?));
        }
        let name = self.server_name.as_deref().or(url.host()).unwrap_or_default().trim_matches(['[', ']']);
        Ok((config, name.to_owned().try_into().with_context(|| format!("{name:?} is not a server's name"))?))
    }
}

fn certificates(pem: &[u8], what: &str) -> Result<Vec<CertificateDer<'static>>> {
    let found: Vec<_> = CertificateDer::pem_slice_iter(pem).filter_map(Result::ok).collect();
    ensure!(!found.is_empty(), "{what} holds no PEM certificate");
    Ok(found)
}

fn identity(chain: &[u8], key: &[u8], provider: &CryptoProvider) -> Result<CertifiedKey> {
    let remedy =
        "the client key must be an unencrypted PEM key for ECDSA, Ed25519, or RSA of 2,048 bits or more";
    let key = PrivateKeyDer::from_pem_slice(key)
        .ok()
        .and_then(|key| provider.key_provider.load_private_key(key).ok());
    let identity = CertifiedKey::new(certificates(chain, "the client certificate")?, key.context(remedy)?);
    // rustls cannot read a certificate of version 1, but the cluster can.
    if identity.keys_match() == Err(InconsistentKeys::KeyMismatch.into()) {
        bail!("the client key does not belong to the client certificate");
    }
    Ok(identity)
}
