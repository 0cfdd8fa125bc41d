//! The flags that say who may call, and what they may do.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use kubecodec_apiserver::User;
use kubecodec_cluster::{Access, AuthorizationMode};

use crate::envtest::go_flags::{self, SWITCH};

#[derive(clap::Args)]
#[group(id = "access")]
pub struct Flags {
    /// RBAC, AlwaysAllow or AlwaysDeny. One of them must allow a request
    #[arg(long, value_name = "MODES", value_delimiter = ',', default_value = "AlwaysAllow", value_parser = mode)]
    authorization_mode: Vec<AuthorizationMode>,
    /// Whether a caller with no credentials is system:anonymous, or gets 401
    #[arg(long, value_name = SWITCH, value_parser = go_flags::boolean, default_value = "true")]
    anonymous_auth: bool,
    /// The PEM authorities of users' certificates
    #[arg(long, value_name = "FILE")]
    pub client_ca_file: Option<PathBuf>,
    /// Users' tokens, in lines of token,name,uid,"group,group"
    #[arg(long, value_name = "FILE")]
    token_auth_file: Option<PathBuf>,
    /// The PEM key that signs the tokens of service accounts
    #[arg(long, value_name = "FILE")]
    service_account_signing_key_file: Option<PathBuf>,
    /// PEM keys or certificates whose tokens are accepted
    #[arg(long, value_name = "FILE")]
    service_account_key_file: Vec<PathBuf>,
    /// An issuer whose tokens are accepted. New tokens name the first
    #[arg(long, value_name = "URL")]
    service_account_issuer: Vec<String>,
    /// A token must be for one of these [default: the issuers]
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    api_audiences: Vec<String>,
}

fn mode(name: &str) -> Result<AuthorizationMode, &'static str> {
    match name {
        "RBAC" => Ok(AuthorizationMode::Rbac),
        "AlwaysAllow" => Ok(AuthorizationMode::AlwaysAllow),
        "AlwaysDeny" => Ok(AuthorizationMode::AlwaysDeny),
        _ => Err("the stand-in has only RBAC, AlwaysAllow and AlwaysDeny"),
    }
}

impl Flags {
    pub fn access(&self) -> Result<Access> {
        let mut access = Access::strict()
            .anonymous(self.anonymous_auth)
            .authorization_modes(self.authorization_mode.iter().copied())
            .api_audiences(go_flags::items(&self.api_audiences));
        if let Some(path) = &self.client_ca_file {
            access = access.client_ca_file(path).context("--client-ca-file")?;
        }
        if let Some(path) = &self.token_auth_file {
            access = with_tokens(access, path)
                .with_context(|| format!("--token-auth-file: {}", path.display()))?;
        }
        if let Some(path) = &self.service_account_signing_key_file {
            access = access
                .service_account_signing_key_file(path)
                .context("--service-account-signing-key-file")?;
        }
        for path in &self.service_account_key_file {
            access = access.service_account_key_file(path).context("--service-account-key-file")?;
        }
        for issuer in &self.service_account_issuer {
            access = access.service_account_issuer(issuer);
        }
        Ok(access)
    }
}

fn with_tokens(mut access: Access, path: &Path) -> Result<Access> {
    let text = fs::read_to_string(path)?;
    for (number, line) in (1..).zip(text.trim_start_matches('\u{feff}').lines()) {
        if line.is_empty() {
            continue;
        }
        let columns = columns(line);
        let [token, name, uid, rest @ ..] = &columns[..] else {
            bail!("line {number} needs a token, a name and a uid");
        };
        let groups =
            rest.iter().take(1).flat_map(|groups| groups.split(',')).filter(|group| !group.is_empty());
        access = access.token(token, User::new(name).with_uid(uid).with_groups(groups));
    }
    Ok(access)
}

/// One line of CSV.
fn columns(line: &str) -> Vec<String> {
    let mut is_quoted = false;
    let columns = line.split(|character| {
        is_quoted ^= character == '"';
        character == ',' && !is_quoted
    });
    let unquote = |column: &str| match column.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
        Some(quoted) => quoted.replace("\"\"", "\""),
        None => column.to_owned(),
    };
    columns.map(unquote).collect()
}
