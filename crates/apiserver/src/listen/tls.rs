//! The server's certificate, which follows its files.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Duration;
use std::{fmt, io};

use rustls::crypto::CryptoProvider;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::server::{ClientHello, ResolvesServerCert};
use rustls::sign::CertifiedKey;
use rustls::{CipherSuite, ServerConfig};
use tokio_rustls::TlsAcceptor;

use super::signatures::HasTheKey;
use crate::lock;

const RELOAD_INTERVAL: Duration = Duration::from_secs(1);

/// A certificate and its key. A listener reads the files again every second, and new connections get the
/// last pair that was usable.
#[derive(Clone, Debug)]
pub struct Tls(Arc<Identity>);

struct Identity {
    certificate: PathBuf,
    key: PathBuf,
    current: Mutex<Arc<CertifiedKey>>,
}

impl Tls {
    /// Reads a certificate chain and its private key.
    ///
    /// # Errors
    /// A file cannot be read, or the two do not belong together. The message names the file.
    pub fn from_pem_files(certificate: impl Into<PathBuf>, key: impl Into<PathBuf>) -> io::Result<Self> {
        let (certificate, key) = (certificate.into(), key.into());
        let current = Mutex::new(read_pair(&certificate, &key)?);
        Ok(Self(Arc::new(Identity { certificate, key, current })))
    }

    pub(super) fn acceptor(&self, asks_for_certificates: bool) -> TlsAcceptor {
        let config = ServerConfig::builder_with_provider(provider()).with_safe_default_protocol_versions();
        let config = config.expect("the provider has the default versions");
        let config = match asks_for_certificates {
            true => config.with_client_cert_verifier(Arc::new(HasTheKey::new())),
            false => config.with_no_client_auth(),
        };
        let mut config = config.with_cert_resolver(self.0.clone());
        config.ignore_client_order = true;
        config.alpn_protocols = vec![b"h2".to_vec(), b"http/1.1".to_vec()];
        Arc::new(config).into()
    }

    /// Never completes.
    pub(super) async fn keep_fresh(&self) {
        let mut has_warned = false;
        loop {
            tokio::time::sleep(RELOAD_INTERVAL).await;
            let identity = self.0.clone();
            let reloaded = tokio::task::spawn_blocking(move || identity.reload()).await;
            let failure = reloaded.map_err(io::Error::other).flatten().err();
            if let Some(error) = failure.as_ref().filter(|_| !has_warned) {
                tracing::warn!(%error, "keeping the certificate that was read before");
            }
            has_warned = failure.is_some();
        }
    }
}

impl Identity {
    fn reload(&self) -> io::Result<()> {
        if read_certificates(&self.certificate)? != lock(&self.current).clone().cert {
            *lock(&self.current) = read_pair(&self.certificate, &self.key)?;
        }
        Ok(())
    }
}

impl ResolvesServerCert for Identity {
    fn resolve(&self, _: ClientHello<'_>) -> Option<Arc<CertifiedKey>> {
        Some(lock(&self.current).clone())
    }
}

impl fmt::Debug for Identity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.certificate.fmt(f)
    }
}

/// The cryptography of every TLS connection: the provider that the process has installed, and otherwise ring.
///
/// # Panics
/// Without the feature `ring`, if rustls has no default provider.
pub fn provider() -> Arc<CryptoProvider> {
    #[allow(deprecated, reason = "rustls wants each program to choose, and a library cannot")]
    let mut provider = match CryptoProvider::get_default() {
        Some(installed) => CryptoProvider::clone(installed),
        // rustls prefers aws-lc-rs, but to build that in beside kube's ring would leave it with no default.
        #[cfg(feature = "ring")]
        None => rustls::crypto::ring::default_provider(),
        // rustls then takes the one provider that the program was built with.
        #[cfg(not(feature = "ring"))]
        None => CryptoProvider::clone(ServerConfig::builder().crypto_provider()),
    };
    // Encryption is the largest cost of a list. Like Go's servers, prefer the cheaper AES-128.
    provider.cipher_suites.sort_by_key(|suite| suite.suite() != CipherSuite::TLS13_AES_128_GCM_SHA256);
    provider.into()
}

fn read_pair(certificate: &Path, key: &Path) -> io::Result<Arc<CertifiedKey>> {
    let pair = CertifiedKey::from_der(read_certificates(certificate)?, read_key(key)?, &provider());
    let unusable = |error| at(certificate, format_args!("cannot be used with {}: {error}", key.display()));
    pair.map(Arc::new).map_err(unusable)
}

pub(crate) fn read_certificates(path: &Path) -> io::Result<Vec<CertificateDer<'static>>> {
    match CertificateDer::pem_file_iter(path).and_then(Iterator::collect::<Result<Vec<_>, _>>) {
        Ok(chain) if chain.is_empty() => Err(at(path, "holds no PEM certificate")),
        chain => chain.map_err(|error| at(path, format_args!("cannot read PEM certificates: {error}"))),
    }
}

pub(crate) fn read_key(path: &Path) -> io::Result<PrivateKeyDer<'static>> {
    let key = PrivateKeyDer::from_pem_file(path);
    key.map_err(|error| at(path, format_args!("cannot read a PEM private key: {error}")))
}

fn at(path: &Path, cause: impl fmt::Display) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidInput, format!("{}: {cause}", path.display()))
}
