//! What a source says once its files have been read, by client-go's rules.

use anyhow::{Context, Result, anyhow, ensure};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use http::Uri;
use kube::Config;
use kube::config::ExecConfig;
use serde_json::{Map, Value};

use super::credential::Credential;
use super::source::Source;
use super::tls::TlsFiles;
use crate::error::BadUsage;
use kubecodec_apiserver::listen::loopback::is_loopback;

#[derive(PartialEq)]
pub(super) struct Settings {
    pub url: Uri,
    pub tls: TlsFiles,
    /// Its entry in a kubeconfig, with no empty text, and with the `token` that counts in place of `tokenFile`.
    pub user: Map<String, Value>,
    /// The cluster's `extensions`, of which a plugin may get one.
    pub extensions: Value,
}

impl Settings {
    pub(super) fn read(Source { cluster, user, .. }: &Source) -> Result<Self> {
        let cluster = stated(serde_json::to_value(cluster)?);
        let mut user = stated(serde_json::to_value(user)?);
        let text = |name: &str| cluster.get(name).and_then(Value::as_str);
        let identity = match (pem(&user, "client-certificate")?, pem(&user, "client-key")?) {
            (Some(certificate), key) => {
                Some((certificate, key.context("client-certificate needs a client-key")?))
            }
            (None, _) => None,
        };
        let authorities = pem(&cluster, "certificate-authority")?;
        let tls = TlsFiles { authorities, identity, server_name: text("tls-server-name").map(Into::into) };
        let url = url(text("server").context("the cluster has no server")?, &tls)?;
        ensure!(
            url.scheme_str() == Some("http") || cluster.get("insecure-skip-tls-verify") != Some(&true.into()),
            "the proxy always verifies the cluster; replace insecure-skip-tls-verify with certificate-authority"
        );
        if let Some(Value::String(path)) = user.remove("tokenFile") {
            match std::fs::read_to_string(&path).map(|token| token.trim().to_owned()) {
                Ok(token) if !token.is_empty() => {
                    user.insert("token".into(), token.into());
                }
                _ if user.contains_key("token") => {}
                Ok(_) => return Err(anyhow!("it is empty").context(path)),
                Err(error) => return Err(error).context(path),
            }
        }
        Ok(Self { url, tls, user, extensions: cluster.get("extensions").cloned().unwrap_or_default() })
    }

    /// Other credentials go before a plugin.
    pub(super) fn plugin(&self) -> Result<Option<ExecConfig>> {
        let has_other = self.tls.identity.is_some()
            || ["token", "username"].iter().any(|&name| self.user.contains_key(name));
        Ok(self.user.get("exec").filter(|_| !has_other).cloned().map(serde_json::from_value).transpose()?)
    }

    /// With what the plugin gave.
    pub(super) fn complete(&self, credential: Option<&Credential>) -> Result<(Config, TlsFiles)> {
        let mut user = self.user.clone();
        let mut tls = self.tls.clone();
        user.remove("exec");
        if let Some(credential) = credential {
            user.extend(credential.token().map(|token| ("token".into(), token.into())));
            tls.identity = credential.identity();
        }
        let token = user.get("token").and_then(Value::as_str).unwrap_or_default();
        ensure!(
            !token.contains(char::is_control),
            "the token has a line break or the like in it; remove that"
        );
        let mut config = Config::new(self.url.clone());
        config.auth_info = serde_json::from_value(user.into())?;
        Ok((config, tls))
    }
}

fn stated(entry: Value) -> Map<String, Value> {
    let Value::Object(mut members) = entry else { return Map::new() };
    members.retain(|_, value| !value.is_null() && value != "");
    members
}

/// From `NAME-data`, which may be wrapped, or else from the file `NAME`.
fn pem(entry: &Map<String, Value>, name: &str) -> Result<Option<Vec<u8>>> {
    let text = |name: &str| entry.get(name).and_then(Value::as_str);
    if let Some(data) = text(&format!("{name}-data")) {
        let decoded = BASE64_STANDARD.decode(String::from_iter(data.split_whitespace()));
        return decoded.ok().map(Some).with_context(|| format!("{name}-data is not base64"));
    }
    text(name).map(|path| std::fs::read(path).with_context(|| format!("cannot read {path}"))).transpose()
}

fn url(server: &str, tls: &TlsFiles) -> Result<Uri> {
    let scheme = if tls.authorities.is_some() || tls.identity.is_some() { "https" } else { "http" };
    let url =
        if server.contains("://") { server.parse::<Uri>() } else { format!("{scheme}://{server}").parse() };
    let why = match url.as_ref().map(|url| (url.scheme_str(), url.authority(), url.query())) {
        Ok((_, Some(authority), _)) if authority.as_str().contains('@') => "must not hold credentials",
        Ok((.., Some(_))) => "must not have a query",
        Ok((Some("http"), Some(authority), _)) if !is_loopback(authority.host()) => {
            "needs https unless it is on loopback, or tokens would travel in clear"
        }
        Ok((Some("http" | "https"), Some(_), _)) => return Ok(url?),
        _ => "must be like https://HOST:PORT",
    };
    Err(BadUsage(format!("the cluster's URL {why}")).into())
}
