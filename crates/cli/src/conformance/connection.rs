//! Which server to check, and as whom.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use http::Uri;
use kube::Config;
use kubecodec_proxy::Source;
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("server").required(true).args(["url", "kubeconfig"]))]
pub struct Connection {
    /// The server, such as http://127.0.0.1:8080
    #[arg(long)]
    url: Option<String>,
    /// A kubeconfig that names the server and the credentials
    #[arg(long, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,
    /// The kubeconfig's context, instead of its current one
    #[arg(long, value_name = "NAME", conflicts_with = "url")]
    context: Option<String>,
    /// PEM certificates that --url's must be signed by, instead of the system's
    #[arg(long, value_name = "FILE", conflicts_with = "kubeconfig")]
    ca: Option<PathBuf>,
    /// A file with the bearer token for --url
    #[arg(long, value_name = "FILE", conflicts_with = "kubeconfig")]
    token_file: Option<PathBuf>,
}

impl Connection {
    pub async fn config(&self) -> Result<Config> {
        let Some(path) = &self.kubeconfig else {
            return self.configure(self.url.as_deref().unwrap_or_default());
        };
        Ok(Source::find(Some(path), self.context.as_deref())?.client_config().await?)
    }

    fn configure(&self, url: &str) -> Result<Config> {
        let url: Uri = url.parse().context("--url is malformed")?;
        ensure!(
            matches!(url.scheme_str(), Some("http" | "https")),
            "--url must start with http:// or https://"
        );
        let has_user = url.authority().is_some_and(|authority| authority.as_str().contains('@'));
        ensure!(!has_user, "--url cannot hold credentials: use --token-file or --kubeconfig");
        let mut config = Config::new(url);
        config.root_cert = self.ca.as_deref().map(read_authorities).transpose()?;
        if let Some(path) = &self.token_file {
            let token = read_token(path).with_context(|| format!("cannot read {}", path.display()))?;
            config.auth_info.token = Some(token.into());
        }
        Ok(config)
    }
}

fn read_token(path: &Path) -> Result<String> {
    let token = std::fs::read_to_string(path)?.trim().to_owned();
    ensure!(!token.is_empty() && token.bytes().all(|byte| byte.is_ascii_graphic()), "it holds no token");
    Ok(token)
}

/// The certificates in the form that a kube [`Config`] trusts.
fn read_authorities(path: &Path) -> Result<Vec<Vec<u8>>> {
    let certificates: Vec<_> = CertificateDer::pem_file_iter(path)
        .and_then(Iterator::collect)
        .with_context(|| format!("{}: cannot read PEM certificates", path.display()))?;
    ensure!(!certificates.is_empty(), "{}: holds no PEM certificate", path.display());
    Ok(certificates.iter().map(|certificate| certificate.to_vec()).collect())
}
