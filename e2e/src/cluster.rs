//! The control plane.

use std::path::PathBuf;

use kube::config::{KubeConfigOptions, Kubeconfig};
use kube::{Client, Config};
use serde_json::json;
use tempfile::TempDir;
use tokio::process::Command;

use crate::environment::variable;
use crate::{Kubectl, Raw, output, project_path};

/// A control plane, seen by its administrator.
#[derive(Debug)]
pub struct Cluster {
    folder: PathBuf,
    config: Config,
    kubectl: Kubectl,
    _owned: Option<Owned>,
}

impl Cluster {
    /// Finds the control plane that all tests share.
    pub async fn connect() -> Self {
        Self::open(variable("E2E_CONTROL_PLANE").into(), None).await
    }

    /// Starts another control plane, with further kube-apiserver flags and no controllers. It stops on drop.
    pub async fn start(flags: &[&str]) -> Self {
        let owned = Owned(TempDir::new_in(variable("E2E_CONTROL_PLANE")).expect("a temporary folder"));
        let mut up = Command::new(project_path("scripts/control-plane"));
        let up = output(up.arg("up").arg(owned.0.path()).arg("--").args(flags), b"").await;
        assert!(up.status.success(), "{}", String::from_utf8_lossy(&up.stderr));
        Self::open(owned.0.path().to_owned(), Some(owned)).await
    }

    async fn open(folder: PathBuf, owned: Option<Owned>) -> Self {
        let path = folder.join("kubeconfig");
        let kubeconfig = Kubeconfig::read_from(&path).expect("the control plane's kubeconfig");
        let config = Config::from_custom_kubeconfig(kubeconfig, &KubeConfigOptions::default()).await;
        let mut config = config.expect("a usable kubeconfig");
        // A proxy from the environment could not reach loopback.
        config.proxy_url = None;
        Self { folder, config, kubectl: Kubectl::from_kubeconfig(&path), _owned: owned }
    }

    /// kube-apiserver's URL.
    pub fn url(&self) -> String {
        self.config.cluster_url.to_string().trim_end_matches('/').to_owned()
    }

    /// The URL of its etcd.
    pub fn etcd_url(&self) -> String {
        let variables =
            std::fs::read_to_string(self.folder.join("env")).expect("the control plane's variables");
        variables
            .lines()
            .find_map(|line| line.strip_prefix("export ETCD_URL="))
            .expect("etcd's URL")
            .to_owned()
    }

    /// The administrator's bearer token.
    pub fn token(&self) -> String {
        self.token_of("admin")
    }

    /// The bearer token of a user with no rights.
    pub fn nobody_token(&self) -> String {
        self.token_of("nobody")
    }

    fn token_of(&self, user: &str) -> String {
        let users = std::fs::read_to_string(self.pki().join("users.csv")).expect("the control plane's users");
        let mut users = users.lines().filter_map(|line| line.split_once(','));
        users.find(|(_, rest)| rest.starts_with(user)).expect("a known user").0.to_owned()
    }

    /// The folder with `ca`, `front-ca` and `front-proxy`, each as `.crt` and `.key`.
    pub fn pki(&self) -> PathBuf {
        self.folder.join("pki")
    }

    /// The certificate that signs kube-apiserver's.
    pub fn ca(&self) -> PathBuf {
        self.pki().join("ca.crt")
    }

    /// The kubeconfig, with the contexts `admin` (the current one) and `nobody`.
    pub fn kubeconfig(&self) -> PathBuf {
        self.folder.join("kubeconfig")
    }

    /// The client configuration, to change or to add layers to.
    pub fn config(&self) -> Config {
        self.config.clone()
    }

    /// A kube-rs client.
    pub fn client(&self) -> Client {
        Client::try_from(self.config()).expect("a usable client configuration")
    }

    /// A client for requests with any headers.
    pub fn raw(&self) -> Raw {
        Raw::from_config(self.config())
    }

    /// kubectl, in the namespace `default`.
    pub fn kubectl(&self) -> &Kubectl {
        &self.kubectl
    }

    /// Creates a namespace whose name starts with `prefix`.
    pub async fn namespace(&self, prefix: &str) -> Namespace {
        let manifest = json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"generateName": format!("{prefix}-")}});
        let create = ["create", "--filename=-", "--validate=false", "--output=jsonpath={.metadata.name}"];
        let name = self.kubectl.run_with_stdin(&create, &manifest.to_string()).await;
        Namespace { kubectl: self.kubectl.with_arguments(&["--namespace", &name]), name }
    }
}

/// The folder of a control plane that one test has to itself.
#[derive(Debug)]
struct Owned(TempDir);

impl Drop for Owned {
    fn drop(&mut self) {
        let down = std::process::Command::new(project_path("scripts/control-plane"))
            .arg("down")
            .arg(self.0.path())
            .status();
        if !down.is_ok_and(|status| status.success()) {
            eprintln!("cannot stop the control plane in {}", self.0.path().display());
        }
    }
}

/// A fresh namespace. Dropping it starts its deletion.
#[derive(Debug)]
pub struct Namespace {
    name: String,
    kubectl: Kubectl,
}

impl Namespace {
    /// The name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// kubectl, in this namespace.
    pub fn kubectl(&self) -> &Kubectl {
        &self.kubectl
    }
}

impl Drop for Namespace {
    fn drop(&mut self) {
        let delete = [
            "delete",
            "namespace",
            &self.name,
            "--wait=false",
            "--ignore-not-found",
            "--request-timeout=10s",
        ];
        let output = self.kubectl.command(&delete).as_std_mut().output();
        if !output.is_ok_and(|output| output.status.success()) {
            eprintln!("cannot delete the namespace {}", self.name);
        }
    }
}
