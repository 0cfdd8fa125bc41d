//! Whether a webhook's certificate is one that its `caBundle` vouches for.

use std::sync::Arc;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{WebPkiServerVerifier, verify_server_name};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{CertificateError, ClientConfig, DigitallySignedStruct, Error, RootCertStore, SignatureScheme};
use x509_cert::Certificate;
use x509_cert::der::Decode;
use x509_cert::der::oid::ObjectIdentifier;
use x509_cert::ext::pkix::ExtendedKeyUsage;

use crate::listen::provider;

/// serverAuth and anyExtendedKeyUsage.
const SERVER_USAGES: [ObjectIdentifier; 2] =
    [ObjectIdentifier::new_unwrap("1.3.6.1.5.5.7.3.1"), ObjectIdentifier::new_unwrap("2.5.29.37.0")];

/// `ca_bundle` is PEM in base64. An empty one stands for the system's authorities.
pub(super) async fn config(ca_bundle: &str) -> Result<ClientConfig, String> {
    let bundle = if ca_bundle.is_empty() {
        let loaded = tokio::task::spawn_blocking(rustls_native_certs::load_native_certs).await;
        loaded.map_err(|error| error.to_string())?.certs
    } else {
        let pem = STANDARD.decode(ca_bundle).map_err(|error| format!("caBundle is not base64: {error}"))?;
        CertificateDer::pem_slice_iter(&pem).flatten().collect()
    };
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(bundle.iter().cloned());
    let Ok(by_authority) = WebPkiServerVerifier::builder_with_provider(roots.into(), provider()).build()
    else {
        let source = if ca_bundle.is_empty() { "caBundle is empty, and the system" } else { "caBundle" };
        return Err(format!("unable to load root certificates: {source} has none"));
    };
    let config = ClientConfig::builder_with_provider(provider()).with_safe_default_protocol_versions();
    let config = config.map_err(|error| error.to_string())?.dangerous();
    Ok(config
        .with_custom_certificate_verifier(Arc::new(Verifier { bundle, by_authority }))
        .with_no_client_auth())
}

/// Go trusts a certificate that is itself in the bundle, even if it is marked as an authority, as those of
/// `openssl req -x509` are. rustls alone does not.
#[derive(Debug)]
struct Verifier {
    bundle: Vec<CertificateDer<'static>>,
    by_authority: Arc<WebPkiServerVerifier>,
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        own: &CertificateDer<'_>,
        signers: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        if !self.bundle.contains(own) {
            return self.by_authority.verify_server_cert(own, signers, name, ocsp, now);
        }
        check_use(own, now)?;
        verify_server_name(&ParsedCertificate::try_from(own)?, name)?;
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.by_authority.verify_tls12_signature(message, certificate, signed)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.by_authority.verify_tls13_signature(message, certificate, signed)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.by_authority.supported_verify_schemes()
    }
}

fn check_use(der: &[u8], now: UnixTime) -> Result<(), CertificateError> {
    let certificate = Certificate::from_der(der).map_err(|_| CertificateError::BadEncoding)?;
    let content = certificate.tbs_certificate();
    if now.as_secs() < content.validity().not_before.to_unix_duration().as_secs() {
        return Err(CertificateError::NotValidYet);
    }
    if now.as_secs() > content.validity().not_after.to_unix_duration().as_secs() {
        return Err(CertificateError::Expired);
    }
    match content.get_extension().map_err(|_| CertificateError::BadEncoding)? {
        Some((_, ExtendedKeyUsage(usages))) if !usages.iter().any(|usage| SERVER_USAGES.contains(usage)) => {
            Err(CertificateError::InvalidPurpose)
        }
        _ => Ok(()),
    }
}
