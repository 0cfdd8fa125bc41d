//! Runs the control plane's kubectl.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use kubecodec_harness::{Process, command_line};
use tempfile::TempDir;
use tokio::process::Command;

use crate::environment::variable;
use crate::output::output;

/// kubectl with fixed leading arguments and a discovery cache of its own.
#[derive(Clone, Debug)]
pub struct Kubectl {
    kubeconfig: PathBuf,
    arguments: Vec<String>,
    home: Arc<TempDir>,
}

impl Kubectl {
    /// For the server and the user in a kubeconfig.
    pub fn from_kubeconfig(kubeconfig: &Path) -> Self {
        // Only the script puts the matching kubectl on the PATH.
        variable("E2E_CONTROL_PLANE");
        Self {
            kubeconfig: kubeconfig.to_owned(),
            arguments: Vec::new(),
            home: Arc::new(TempDir::new().expect("a temporary folder")),
        }
    }

    /// For a server that takes no credentials.
    pub fn from_url(url: &str) -> Self {
        Self::from_kubeconfig(Path::new("/dev/null")).with_arguments(&["--server", url])
    }

    /// A copy that adds `arguments` to every call, such as `--context=nobody`.
    pub fn with_arguments(&self, arguments: &[&str]) -> Self {
        let mut copy = self.clone();
        copy.arguments.extend(arguments.iter().map(|&argument| argument.to_owned()));
        copy
    }

    /// The command, for what the other methods do not cover. [`output`] runs it.
    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new("kubectl");
        command.env("HOME", self.home.path()).env("KUBECONFIG", &self.kubeconfig);
        command.args(&self.arguments).args(arguments);
        command
    }

    /// Standard output on success, and standard error on failure.
    pub async fn try_run(&self, arguments: &[&str]) -> Result<String, String> {
        self.try_run_with_stdin(arguments, "").await
    }

    /// As [`try_run`](Self::try_run), with input.
    pub async fn try_run_with_stdin(&self, arguments: &[&str], stdin: &str) -> Result<String, String> {
        let output = output(&mut self.command(arguments), stdin.as_bytes()).await;
        if output.status.success() {
            Ok(String::from_utf8(output.stdout).expect("kubectl prints UTF-8"))
        } else {
            Err(String::from_utf8_lossy(&output.stderr).into_owned())
        }
    }

    /// Standard output of a call that must succeed.
    pub async fn run(&self, arguments: &[&str]) -> String {
        self.run_with_stdin(arguments, "").await
    }

    /// As [`run`](Self::run), with input.
    pub async fn run_with_stdin(&self, arguments: &[&str], stdin: &str) -> String {
        let result = self.try_run_with_stdin(arguments, stdin).await;
        result.unwrap_or_else(|error| panic!("{} failed: {error}", command_line(&self.command(arguments))))
    }

    /// Applies YAML or JSON on the client side.
    pub async fn apply(&self, manifest: &str) -> String {
        self.run_with_stdin(&["apply", "--filename=-"], manifest).await
    }

    /// What a JSONPath without its braces selects in an object or a list.
    pub async fn field(&self, object: &str, path: &str) -> String {
        self.run(&["get", object, &format!("--output=jsonpath={{{path}}}")]).await
    }

    /// Standard error of a call that must fail.
    pub async fn fail(&self, arguments: &[&str]) -> String {
        match self.try_run(arguments).await {
            Ok(output) => panic!("{} succeeded: {output}", command_line(&self.command(arguments))),
            Err(error) => error,
        }
    }

    /// Starts a call such as `get --watch` in the background.
    pub fn start(&self, arguments: &[&str]) -> Process {
        Process::start(&mut self.command(arguments))
    }
}
