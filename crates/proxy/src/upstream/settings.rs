//! What a source says once its files have been read, by client-go's rules.

use anyhow::{Context, Result, anyhow, ensure};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use http::Uri;
use kube::config::{AuthInfo, ExecConfig};
use serde_json::Value;

use super::credential::Credential;
use super::kubeconfig::{Entry, text};
use super::source::Source;
use super::tls::TlsFiles;
use crate::error::BadUsage;
use kubecodec_apiserver::listen::loopback::is_loopback;

#[derive(PartialEq)]
pub(super) struct Settings {
    pub url: Uri,
    pub tls: TlsFiles,
    pub cluster: Entry,
    /// With one way to fill the Authorization header at most, and with the `token` of its `tokenFile`.
    pub user: Entry,
}

impl Settings {
    pub(super) fn read(Source { cluster, user, .. }: &Source) -> Result<Self> {
        let identity = match (pem(user, "client-certificate")?, pem(user, "client-key")?) {
            (Some(certificate), key) => {
                Some((certificate, key.context("client-certificate needs a client-key")?))
            }
            (None, _) => None,
        };
        let authorities = pem(cluster, "certificate-authority")?;
        let server_name = text(cluster, "tls-server-name").map(Into::into);
        let tls = TlsFiles { authorities, identity, server_name };
        let url = url(text(cluster, "server").context("the cluster has no server")?, &tls)?;
        let mut user = user.clone();
        read_token_file(&mut user)?;
        choose_credential(&mut user, tls.identity.is_some())?;
        Ok(Self { url, tls, cluster: cluster.clone(), user })
    }

    /// Whether a credential would cross a network unencrypted.
    pub(super) fn is_in_clear(&self) -> bool {
        self.url.scheme_str() == Some("http")
            && (self.cluster.contains_key("proxy-url") || !is_loopback(self.url.host().unwrap_or_default()))
    }

    /// Refuses a way to the cluster on which others could read what the proxy sends.
    pub(super) fn check_privacy(&self) -> Result<()> {
        if self.is_in_clear() {
            let why = "the cluster's URL needs https unless it is on loopback with no proxy-url, or tokens would travel in clear";
            return Err(BadUsage(why.into()).into());
        }
        let is_unverified = self.cluster.get("insecure-skip-tls-verify") == Some(&true.into());
        ensure!(
            self.url.scheme_str() == Some("http") || !is_unverified,
            "the proxy always verifies the cluster; replace insecure-skip-tls-verify with certificate-authority"
        );
        Ok(())
    }

    pub(super) fn plugin(&self) -> Result<Option<ExecConfig>> {
        let plugin = self.user.get("exec").cloned().map(serde_json::from_value).transpose();
        plugin.ok().context("the user's exec is malformed")
    }

    /// With what the plugin gave.
    pub(super) fn complete(&self, credential: Option<&Credential>) -> Result<(AuthInfo, TlsFiles)> {
        let mut user = self.user.clone();
        let mut tls = self.tls.clone();
        user.remove("exec");
        if let Some(credential) = credential {
            user.extend(credential.token().map(|token| ("token".into(), token.into())));
            tls.identity = credential.identity();
        }
        let token = text(&user, "token").unwrap_or_default();
        ensure!(
            !token.contains(char::is_control),
            "the token has a line break or the like in it; remove that"
        );
        // serde's message would quote the value.
        let user =
            serde_json::from_value(user.into()).ok().context("a field of the user has the wrong type")?;
        Ok((user, tls))
    }
}

/// The file goes before an inline token, if it has one.
fn read_token_file(user: &mut Entry) -> Result<()> {
    let Some(Value::String(path)) = user.remove("tokenFile") else { return Ok(()) };
    match std::fs::read_to_string(&path).map(|token| token.trim().to_owned()) {
        Ok(token) if !token.is_empty() => {
            user.insert("token".into(), token.into());
            Ok(())
        }
        _ if user.contains_key("token") => Ok(()),
        Ok(_) => Err(anyhow!("it is empty").context(path)),
        Err(error) => Err(error).context(path),
    }
}

/// A token or a password goes before a provider or a plugin, and so does a certificate before a plugin.
fn choose_credential(user: &mut Entry, has_certificate: bool) -> Result<()> {
    for [one, other] in [["token", "username"], ["token", "password"], ["auth-provider", "exec"]] {
        ensure!(
            !(user.contains_key(one) && user.contains_key(other)),
            "the user has both {one} and {other}; remove one"
        );
    }
    let has_header = user.contains_key("token") || user.contains_key("username");
    if has_header {
        user.remove("auth-provider");
    }
    if has_header || has_certificate {
        user.remove("exec");
    }
    // Without a password, kube would leave the name out.
    if user.contains_key("username") {
        user.entry("password").or_insert("".into());
    }
    Ok(())
}

/// From `NAME-data`, which may be wrapped, or else from the file `NAME`.
fn pem(entry: &Entry, name: &str) -> Result<Option<Vec<u8>>> {
    if let Some(data) = text(entry, &format!("{name}-data")) {
        let decoded = BASE64_STANDARD.decode(String::from_iter(data.split_whitespace()));
        return decoded.ok().map(Some).with_context(|| format!("{name}-data is not base64"));
    }
    text(entry, name)
        .map(|path| std::fs::read(path).with_context(|| format!("cannot read {path}")))
        .transpose()
}

fn url(server: &str, tls: &TlsFiles) -> Result<Uri> {
    let scheme = if tls.authorities.is_some() || tls.identity.is_some() { "https" } else { "http" };
    let url =
        if server.contains("://") { server.parse::<Uri>() } else { format!("{scheme}://{server}").parse() };
    let why = match url.as_ref().map(|url| (url.scheme_str(), url.authority(), url.query())) {
        Ok((_, Some(authority), _)) if authority.as_str().contains('@') => "must not hold credentials",
        Ok((.., Some(_))) => "must not have a query",
        Ok((Some("http" | "https"), Some(_), _)) => return Ok(url?),
        _ => "must be like https://HOST:PORT",
    };
    Err(BadUsage(format!("the cluster's URL {why}")).into())
}
