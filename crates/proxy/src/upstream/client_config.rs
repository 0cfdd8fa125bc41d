//! A source for kube's own client, which by itself reads a kubeconfig otherwise than kubectl does.

use anyhow::{Context, Result, anyhow};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use kube::Config;
use kube::config::KubeConfigOptions;
use serde_json::json;

use super::plugin;
use super::settings::Settings;
use super::source::Source;
use crate::error::Error;

impl Source {
    /// The same cluster and user for a kube client. A credential plugin runs once, now. Plain HTTP to another
    /// machine gets no credentials.
    ///
    /// # Errors
    /// A certificate, a token or the plugin cannot be used.
    pub async fn client_config(&self) -> Result<Config, Error> {
        build(self).await.with_context(|| format!("cannot use {self}")).map_err(Error)
    }
}

async fn build(source: &Source) -> Result<Config> {
    let mut settings = Settings::read(source)?;
    if settings.is_in_clear() {
        settings.user.clear();
    }
    let (mut user, tls) = settings.complete(plugin::run(&settings).await?.as_ref())?;
    if let Some((certificate, key)) = tls.identity {
        user.client_certificate_data = Some(BASE64_STANDARD.encode(certificate));
        user.client_key_data = Some(BASE64_STANDARD.encode(key).into());
    }
    let mut cluster = settings.cluster;
    cluster.insert("server".into(), settings.url.to_string().into());
    cluster.insert(
        "certificate-authority-data".into(),
        tls.authorities.map(|pem| BASE64_STANDARD.encode(pem)).into(),
    );
    let kubeconfig = json!({
        "current-context": "only",
        "contexts": [{"name": "only", "context": {"cluster": "only", "user": "only", "namespace": source.namespace()}}],
        "clusters": [{"name": "only", "cluster": cluster}],
        "users": [{"name": "only", "user": user}],
    });
    let kubeconfig =
        serde_json::from_value(kubeconfig).ok().context("a field of the cluster has the wrong type")?;
    Config::from_custom_kubeconfig(kubeconfig, &KubeConfigOptions::default())
        .await
        .map_err(|error| anyhow!("{error}"))
}
