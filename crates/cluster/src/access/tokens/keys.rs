//! The keys that sign and verify tokens, with the process's TLS provider as the cryptography.

use std::error::Error;
use std::sync::Arc;

use kubecodec_apiserver::listen::provider;
use rustls::SignatureScheme;
use rustls::pki_types::PrivateKeyDer;
use rustls::pki_types::pem::{PemObject, SectionKind};
use x509_cert::Certificate;
use x509_cert::der::asn1::UintRef;
use x509_cert::der::{Decode, Encode};
use x509_cert::spki::SubjectPublicKeyInfoRef;

type Failure = Box<dyn Error + Send + Sync>;

/// What comes before the 32 bytes of an Ed25519 key in PKCS #8 (RFC 8410, section 7).
const ED25519_HEAD: &[u8] = b"\x30\x2e\x02\x01\x00\x30\x05\x06\x03\x2b\x65\x70\x04\x22\x04\x20";

#[derive(Clone, Copy)]
struct Algorithm {
    /// As a token's header has it.
    name: &'static str,
    scheme: SignatureScheme,
    /// For ECDSA, the bytes of each of its two numbers. A token has them side by side (RFC 7518, section 3.4), and
    /// TLS has them in DER.
    width: Option<usize>,
}

const ALGORITHMS: [Algorithm; 5] = [
    Algorithm { name: "RS256", scheme: SignatureScheme::RSA_PKCS1_SHA256, width: None },
    Algorithm { name: "ES256", scheme: SignatureScheme::ECDSA_NISTP256_SHA256, width: Some(32) },
    Algorithm { name: "ES384", scheme: SignatureScheme::ECDSA_NISTP384_SHA384, width: Some(48) },
    Algorithm { name: "ES512", scheme: SignatureScheme::ECDSA_NISTP521_SHA512, width: Some(66) },
    Algorithm { name: "EdDSA", scheme: SignatureScheme::ED25519, width: None },
];

#[derive(Clone)]
pub(crate) struct SigningKey {
    signer: Arc<dyn rustls::sign::Signer>,
    algorithm: Algorithm,
    pub(super) public: PublicKey,
}

impl SigningKey {
    pub(crate) fn from_pem(text: &str) -> Result<Self, Failure> {
        let key = PrivateKeyDer::from_pem_slice(text.as_bytes());
        Self::from_der(key.map_err(|error| format!("cannot read a PEM private key: {error}"))?)
    }

    /// A new key in PKCS #8. It is of Ed25519, where any random bytes are a key.
    pub(super) fn generate() -> Result<Vec<u8>, Failure> {
        let mut secret = [0; 32];
        provider().secure_random.fill(&mut secret).map_err(rustls::Error::from)?;
        Ok([ED25519_HEAD, &secret].concat())
    }

    pub(super) fn from_der(der: PrivateKeyDer<'static>) -> Result<Self, Failure> {
        let key = provider().key_provider.load_private_key(der)?;
        let public = PublicKey::from_der(&key.public_key().ok_or("the key has no public part")?)?;
        for algorithm in ALGORITHMS {
            if let Some(signer) = key.choose_scheme(&[algorithm.scheme]) {
                return Ok(Self { signer: signer.into(), algorithm, public });
            }
        }
        Err("no token can be signed with a key of this type".into())
    }

    pub(super) fn algorithm(&self) -> &'static str {
        self.algorithm.name
    }

    pub(super) fn sign(&self, message: &[u8]) -> Result<Vec<u8>, Failure> {
        let signature = self.signer.sign(message)?;
        let Some(width) = self.algorithm.width else { return Ok(signature) };
        let mut joined = Vec::new();
        for number in Vec::<UintRef<'_>>::from_der(&signature)? {
            joined.extend(std::iter::repeat_n(0, width.saturating_sub(number.as_bytes().len())));
            joined.extend(number.as_bytes());
        }
        Ok(joined)
    }
}

/// The bits of a SubjectPublicKeyInfo.
#[derive(Clone)]
pub(crate) struct PublicKey(Vec<u8>);

impl PublicKey {
    pub(crate) fn all_from_pem(text: &str) -> Result<Vec<Self>, Failure> {
        let mut keys = Vec::new();
        for section in <(SectionKind, Vec<u8>)>::pem_slice_iter(text.as_bytes()) {
            match section? {
                (SectionKind::PublicKey, der) => keys.push(Self::from_der(&der)?),
                (SectionKind::Certificate, der) => {
                    let certificate = Certificate::from_der(&der)?;
                    keys.push(Self::from_der(
                        &certificate.tbs_certificate().subject_public_key_info().to_der()?,
                    )?);
                }
                (kind, der) => {
                    if let Some(private) = PrivateKeyDer::from_pem(kind, der) {
                        keys.push(SigningKey::from_der(private)?.public);
                    }
                }
            }
        }
        if keys.is_empty() { Err("holds no PEM key or certificate".into()) } else { Ok(keys) }
    }

    fn from_der(der: &[u8]) -> Result<Self, Failure> {
        Ok(Self(SubjectPublicKeyInfoRef::from_der(der)?.subject_public_key.raw_bytes().to_vec()))
    }

    /// A key of another type than the algorithm's verifies nothing.
    pub(super) fn verifies(&self, algorithm: &str, message: &[u8], signature: &[u8]) -> bool {
        let Some(algorithm) = ALGORITHMS.iter().find(|known| known.name == algorithm) else { return false };
        let Some(signature) = algorithm.for_tls(signature) else { return false };
        let known = provider().signature_verification_algorithms.mapping;
        let of_scheme = known.iter().filter(|(scheme, _)| *scheme == algorithm.scheme);
        let mut verifiers = of_scheme.flat_map(|(_, verifiers)| *verifiers);
        verifiers.any(|verifier| verifier.verify_signature(&self.0, message, &signature).is_ok())
    }
}

impl Algorithm {
    fn for_tls(&self, signature: &[u8]) -> Option<Vec<u8>> {
        let Some(width) = self.width else { return Some(signature.to_vec()) };
        let (r, s) = signature.split_at_checked(width).filter(|(_, s)| s.len() == width)?;
        vec![UintRef::new(r).ok()?, UintRef::new(s).ok()?].to_der().ok()
    }
}
