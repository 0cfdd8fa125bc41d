//! Which servers a TLS client trusts.

use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{WebPkiServerVerifier, verify_server_name};
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{CertificateError, DigitallySignedStruct, Error, RootCertStore, SignatureScheme};
use x509_cert::Certificate;
use x509_cert::der::Decode;
use x509_cert::der::oid::ObjectIdentifier;
use x509_cert::ext::pkix::ExtendedKeyUsage;

use super::provider;

/// serverAuth and anyExtendedKeyUsage.
const SERVER_USAGES: [ObjectIdentifier; 2] =
    [ObjectIdentifier::new_unwrap("1.3.6.1.5.5.7.3.1"), ObjectIdentifier::new_unwrap("2.5.29.37.0")];

/// Trusts a server whose certificate is in `bundle`, or is signed by one that is. `None` if no certificate there
/// can be read.
pub fn server_verifier(bundle: Vec<CertificateDer<'static>>) -> Option<Arc<dyn ServerCertVerifier>> {
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(bundle.iter().cloned());
    let by_authority = WebPkiServerVerifier::builder_with_provider(roots.into(), provider()).build().ok()?;
    Some(Arc::new(Verifier { bundle, by_authority }))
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
