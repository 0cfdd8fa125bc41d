//! Reads kubeconfigs and certificates, with errors that never quote them.

use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};
use kube::Config;
use kube::config::{KubeConfigOptions, Kubeconfig, KubeconfigError};
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;

/// Without a `context`, takes the file's current one.
pub async fn read_kubeconfig(path: &Path, context: Option<String>) -> Result<Config> {
    let options = KubeConfigOptions { context, ..KubeConfigOptions::default() };
    let config = Config::from_custom_kubeconfig(parse_kubeconfig(path)?, &options).await;
    config.map_err(|error| anyhow!("cannot use the kubeconfig {}: {error}", path.display()))
}

pub fn parse_kubeconfig(path: &Path) -> Result<Kubeconfig> {
    match Kubeconfig::read_from(path) {
        // The parser's message quotes the file, tokens included.
        Err(KubeconfigError::Parse(_)) => bail!("{} is not a valid kubeconfig", path.display()),
        config => config.map_err(|error| anyhow!("cannot use the kubeconfig {}: {error}", path.display())),
    }
}

fn read_certificates(path: &Path) -> Result<Vec<CertificateDer<'static>>> {
    let certificates: Vec<_> = CertificateDer::pem_file_iter(path)
        .and_then(Iterator::collect)
        .with_context(|| format!("{}: cannot read PEM certificates", path.display()))?;
    ensure!(!certificates.is_empty(), "{}: holds no PEM certificate", path.display());
    Ok(certificates)
}

/// The certificates in the form that a kube [`Config`] trusts.
pub fn read_authorities(path: &Path) -> Result<Vec<Vec<u8>>> {
    Ok(read_certificates(path)?.iter().map(|certificate| certificate.to_vec()).collect())
}
