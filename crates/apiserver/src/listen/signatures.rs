//! Signatures by the key of any certificate. rustls reads only those of X.509 v3, and Go those of v1 too.

use rustls::client::danger::HandshakeSignatureValid;
use rustls::crypto::{self, WebPkiSupportedAlgorithms};
use rustls::pki_types::{CertificateDer, SignatureVerificationAlgorithm, UnixTime};
use rustls::server::danger::{ClientCertVerified, ClientCertVerifier};
use rustls::{CertificateError, DigitallySignedStruct, DistinguishedName, SignatureScheme};
use x509_cert::Certificate;
use x509_cert::der::{Any, Decode, Encode};
use x509_cert::spki::AlgorithmIdentifierOwned;

use super::tls::provider;

/// Whether the key of `issuer` signed `certificate`.
pub(crate) fn is_signed_by(certificate: &Certificate, issuer: &Certificate) -> bool {
    let (Ok(message), Some(signature)) =
        (certificate.tbs_certificate().to_der(), certificate.signature().as_bytes())
    else {
        return false;
    };
    let all = provider().signature_verification_algorithms.all.iter();
    all.filter(|algorithm| names(certificate.signature_algorithm(), &algorithm.signature_alg_id()))
        .any(|algorithm| verifies(*algorithm, issuer, &message, signature))
}

fn verifies(
    algorithm: &dyn SignatureVerificationAlgorithm,
    signer: &Certificate,
    message: &[u8],
    signature: &[u8],
) -> bool {
    let key = signer.tbs_certificate().subject_public_key_info();
    names(&key.algorithm, &algorithm.public_key_alg_id())
        && algorithm.verify_signature(key.subject_public_key.raw_bytes(), message, signature).is_ok()
}

/// rustls knows an algorithm by the content of its identifier.
fn names(identifier: &AlgorithmIdentifierOwned, content: &[u8]) -> bool {
    Any::encode_from(identifier).is_ok_and(|encoded| encoded.value() == content)
}

/// Checks only that a client has the key of its certificate. Who signed that is checked for each request, so
/// that a change of authority holds for open connections too.
#[derive(Debug)]
pub(super) struct HasTheKey(WebPkiSupportedAlgorithms);

impl HasTheKey {
    pub(super) fn new() -> Self {
        Self(provider().signature_verification_algorithms)
    }
}

impl ClientCertVerifier for HasTheKey {
    fn client_auth_mandatory(&self) -> bool {
        false
    }

    fn root_hint_subjects(&self) -> &[DistinguishedName] {
        &[]
    }

    fn verify_client_cert(
        &self,
        _: &CertificateDer<'_>,
        _: &[CertificateDer<'_>],
        _: UnixTime,
    ) -> Result<ClientCertVerified, rustls::Error> {
        Ok(ClientCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        let Ok(signer) = Certificate::from_der(certificate) else {
            return crypto::verify_tls12_signature(message, certificate, signed, &self.0);
        };
        let of_scheme = self.0.mapping.iter().filter(|(scheme, _)| *scheme == signed.scheme);
        let mut algorithms = of_scheme.flat_map(|(_, algorithms)| *algorithms);
        if !algorithms.any(|algorithm| verifies(*algorithm, &signer, message, signed.signature())) {
            return Err(CertificateError::BadSignature.into());
        }
        Ok(HandshakeSignatureValid::assertion())
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        let signer = Certificate::from_der(certificate);
        match signer.and_then(|signer| signer.tbs_certificate().subject_public_key_info().to_der()) {
            Ok(key) => crypto::verify_tls13_signature_with_raw_key(message, &key.into(), signed, &self.0),
            Err(_) => crypto::verify_tls13_signature(message, certificate, signed, &self.0),
        }
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.0.supported_schemes()
    }
}
