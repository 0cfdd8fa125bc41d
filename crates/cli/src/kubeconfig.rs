//! A kubeconfig for one of our own servers.

use std::io::ErrorKind;
use std::path::Path;

use anyhow::{Result, ensure};
use kubecodec::{Codec, Format, Object, Representation};
use serde_json::json;

const MARK: &str = "# Written by kubecodec, which replaces it at each start.\n";
const NAME: &str = "kubecodec";

pub fn write(path: &Path, url: &str, certificate: Option<&Path>, namespace: Option<&str>) -> Result<()> {
    let existing = match std::fs::read(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
        read => read?,
    };
    ensure!(
        existing.is_empty() || existing.starts_with(MARK.as_bytes()),
        "it has other content; choose a new file"
    );
    let cluster = match certificate {
        Some(path) => json!({"server": url, "certificate-authority": std::path::absolute(path)?}),
        // The JavaScript client takes plain HTTP only with this.
        None => json!({"server": url, "insecure-skip-tls-verify": true}),
    };
    let context = json!({"cluster": NAME, "user": NAME, "namespace": namespace.unwrap_or("default")});
    let config = json!({
        "apiVersion": "v1", "kind": "Config", "current-context": NAME,
        "clusters": [{"name": NAME, "cluster": cluster}],
        "contexts": [{"name": NAME, "context": context}],
        // Some clients want a user, and kubectl would ask for a password.
        "users": [{"name": NAME, "user": {"token": "unused"}}],
    });
    let yaml =
        Codec::new().encoder(Representation::new(Format::Yaml)).object(&Object::from_serde(&config)?)?;
    Ok(std::fs::write(path, [MARK.as_bytes(), &yaml].concat())?)
}
