//! Credential plugins. kube runs them too, but neither again after a 401 nor for a new certificate.

use std::io::{IsTerminal, stdin};
use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use kube::config::ExecInteractiveMode;
use serde_json::{Value, json};
use tokio::process::Command;

use super::credential::Credential;
use super::settings::Settings;

/// Long enough to log in with a browser.
const TIMEOUT: Duration = Duration::from_secs(300);
const EXTENSION: &str = "client.authentication.k8s.io/exec";

/// Runs the user's plugin, if there is one. No error quotes its arguments or its output.
pub(super) async fn run(settings: &Settings) -> Result<Option<Credential>> {
    let Some(plugin) = settings.plugin()? else { return Ok(None) };
    let program = plugin.command.as_deref().context("the user's exec has no command")?;
    let is_interactive = plugin.interactive_mode != Some(ExecInteractiveMode::Never) && stdin().is_terminal();
    let mut request = json!({"kind": "ExecCredential", "apiVersion": plugin.api_version, "spec": {"interactive": is_interactive}});
    if plugin.provide_cluster_info {
        request["spec"]["cluster"] = cluster(settings);
    }
    let variables = plugin.env.iter().flatten();
    let variables = variables
        .filter_map(|entry| Some((entry.get("name")?, entry.get("value").map_or("", String::as_str))));
    let hint = plugin.install_hint.as_deref().unwrap_or("install it, or mend the user's exec");
    let cannot_run = || format!("cannot run {program} ({hint})");
    // Go searches its own PATH, where `Command` would search the one that the plugin's `env` sets.
    let mut command = Command::new(which::which(program).with_context(cannot_run)?);
    command
        .args(plugin.args.iter().flatten())
        .envs(variables)
        .env("KUBERNETES_EXEC_INFO", request.to_string());
    command.stdin(if is_interactive { Stdio::inherit() } else { Stdio::null() }).stdout(Stdio::piped());
    let child = command.kill_on_drop(true).spawn().with_context(cannot_run)?;
    let output = tokio::time::timeout(TIMEOUT, child.wait_with_output()).await;
    let output = output.with_context(|| format!("{program} gave no credential in {TIMEOUT:?}"))??;
    ensure!(output.status.success(), "{program} failed with {}; run it by hand to log in", output.status);
    Credential::parse(output.stdout)
        .with_context(|| format!("{program} printed no ExecCredential with a token or a certificate"))
        .map(Some)
}

fn cluster(Settings { url, tls, cluster, .. }: &Settings) -> Value {
    let extensions = cluster.get("extensions").and_then(Value::as_array);
    let own = extensions.into_iter().flatten().find(|entry| entry["name"] == EXTENSION);
    json!({
        "server": url.to_string().trim_end_matches('/'),
        "tls-server-name": tls.server_name.as_deref().unwrap_or_default(),
        "certificate-authority-data": tls.authorities.as_ref().map(|pem| BASE64_STANDARD.encode(pem)),
        "config": own.map(|entry| &entry["extension"]),
    })
}
