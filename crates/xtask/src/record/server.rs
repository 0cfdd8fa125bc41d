//! A control plane of the recorder's own, reached through curl and kubectl.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use kubecodec_harness::ControlPlane;
use serde_json::Value;

use super::corpus::JSON;

/// A running control plane, which stops when this is dropped.
pub struct Server {
    plane: ControlPlane,
    manifests: PathBuf,
}

/// One request, which can be sent with several Accept headers.
pub struct Request<'a> {
    method: &'a str,
    path: String,
    body: Option<Value>,
    status: &'a str,
}

impl<'a> Request<'a> {
    pub fn new(method: &'a str, path: impl Into<String>) -> Self {
        Self { method, path: path.into(), body: None, status: "20" }
    }

    pub fn get(path: impl Into<String>) -> Self {
        Self::new("GET", path)
    }

    pub fn with_body(self, body: Value) -> Self {
        Self { body: Some(body), ..self }
    }

    /// Expects this status code rather than a success.
    pub fn with_status(self, status: &'a str) -> Self {
        Self { status, ..self }
    }
}

impl Server {
    pub fn start(root: &Path) -> Result<Self> {
        Ok(Self { plane: ControlPlane::start(&[])?, manifests: root.join("conformance/objects") })
    }

    pub fn manifest(&self, name: &str) -> Result<String> {
        std::fs::read_to_string(self.manifests.join(name)).with_context(|| format!("cannot read {name}"))
    }

    /// Runs kubectl in the folder of the manifests. `arguments` are separated by spaces.
    pub fn kubectl(&self, arguments: &str) -> Result<()> {
        self.shell(&format!("kubectl --cache-dir \"$0/cache\" {arguments}"), &[], &[]).map(drop)
    }

    pub fn await_definitions(&self) -> Result<()> {
        self.kubectl("wait --for condition=Established --all customresourcedefinitions")
    }

    /// The body of the answer, as it was sent.
    pub fn send(&self, request: &Request<'_>, accept: &str) -> Result<Vec<u8>> {
        // The server indents its JSON for a user agent named curl.
        const CURL: &str = r#"curl --silent --show-error --globoff --noproxy '*' --max-time 60 \
            --user-agent recorder --cacert "$KUBE_CA" --header "Authorization: Bearer $KUBE_TOKEN" \
            --write-out '%{http_code}' --url "$KUBE_URL$1" --request "$2" --header "Accept: $3" "${@:4}""#;
        let Request { method, path, body, status } = request;
        let content_type = if *method == "PATCH" { "application/merge-patch+json" } else { JSON };
        let content_type = format!("Content-Type: {content_type}");
        let mut arguments = vec![path, *method, accept];
        if body.is_some() {
            arguments.extend(["--header", &content_type, "--data-binary", "@-"]);
        }
        let input = body.as_ref().map(Value::to_string).unwrap_or_default();
        let mut answer = self.shell(CURL, &arguments, input.as_bytes())?;
        let code = String::from_utf8(answer.split_off(answer.len().saturating_sub(3)))?;
        let text = String::from_utf8_lossy(&answer);
        ensure!(code.starts_with(status), "{method} {path} as {accept} gave {code}: {text}");
        Ok(answer)
    }

    pub fn json(&self, request: &Request<'_>) -> Result<Value> {
        Ok(serde_json::from_slice(&self.send(request, JSON)?)?)
    }

    pub fn write(&self, method: &str, path: &str, body: Value) -> Result<Value> {
        self.json(&Request::new(method, path).with_body(body))
    }

    fn shell(&self, command: &str, arguments: &[&str], input: &[u8]) -> Result<Vec<u8>> {
        let mut child = Command::new("bash")
            .args(["-c", &format!("source \"$0/env\" && exec {command}")])
            .arg(self.plane.file("."))
            .args(arguments)
            .current_dir(&self.manifests)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .context("cannot run bash")?;
        child.stdin.take().context("no standard input")?.write_all(input)?;
        let output = child.wait_with_output()?;
        ensure!(output.status.success(), "{command} {arguments:?} ended with {}", output.status);
        Ok(output.stdout)
    }
}
