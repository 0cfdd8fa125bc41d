//! Which server to check, and as whom.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use http::Uri;
use kube::{Client, Config};

use kubecodec_proxy::credentials::{read_authorities, read_kubeconfig};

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
    /// A client that leaves requests and answers as they are, and the credentials to keep out of the report.
    pub async fn open(&self) -> Result<(Client, Vec<String>)> {
        let mut config = match (&self.kubeconfig, &self.url) {
            (Some(path), _) => read_kubeconfig(path, self.context.clone()).await?,
            (None, url) => self.configure(url.as_deref().unwrap_or_default())?,
        };
        config.default_retry = false;
        config.disable_compression = true;
        if config.cluster_url.scheme_str() == Some("http") {
            // Plain HTTP must work on a system without certificates.
            config.root_cert.get_or_insert_default();
        }
        let secrets = secrets(&config);
        let client = Client::try_from(config).map_err(|error| anyhow!(describe(error)))?;
        Ok((client, secrets))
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

/// The error and its innermost cause, without what a credential plugin printed.
pub fn describe(error: kube::Error) -> String {
    if matches!(error, kube::Error::Auth(_)) {
        return "cannot get the user's credentials; kubectl shows why".to_owned();
    }
    let error = anyhow!(error);
    let (outer, inner) = (error.to_string(), error.root_cause().to_string());
    if outer.contains(&inner) { outer } else { format!("{outer}: {inner}") }
}

fn read_token(path: &Path) -> Result<String> {
    let token = std::fs::read_to_string(path)?.trim().to_owned();
    ensure!(!token.is_empty() && token.bytes().all(|byte| byte.is_ascii_graphic()), "it holds no token");
    Ok(token)
}

fn secrets(config: &Config) -> Vec<String> {
    // Serializing is the one way to the secrets that needs no further crate.
    let user = serde_json::to_value(&config.auth_info).unwrap_or_default();
    let inline = ["token", "password"].into_iter().filter_map(|key| Some(user[key].as_str()?.to_owned()));
    let in_file = config.auth_info.token_file.as_ref().and_then(|path| read_token(path.as_ref()).ok());
    inline.chain(in_file).filter(|secret| !secret.is_empty()).collect()
}
