//! The control plane.

use std::path::PathBuf;
use std::sync::Arc;

use kube::config::{AuthInfo, KubeConfigOptions, Kubeconfig};
use kube::{Client, Config};
use kubecodec_harness::ControlPlane;
use serde_json::json;

use crate::environment::variable;
use crate::{Kubectl, Raw};

/// A control plane, seen by its administrator.
#[derive(Debug)]
pub struct Cluster {
    plane: Arc<ControlPlane>,
    config: Config,
    kubectl: Kubectl,
}

impl Cluster {
    /// Finds the control plane that all tests share.
    pub async fn connect() -> Self {
        Self::open(ControlPlane::running_in(variable("E2E_CONTROL_PLANE"))).await
    }

    /// Starts another control plane, with further kube-apiserver flags and no controllers. It stops on drop.
    pub async fn start(flags: &[&str]) -> Self {
        Self::open(ControlPlane::start(&[&["--"], flags].concat()).expect("a control plane")).await
    }

    async fn open(plane: ControlPlane) -> Self {
        let path = plane.file("kubeconfig");
        let kubeconfig = Kubeconfig::read_from(&path).expect("the control plane's kubeconfig");
        let config = Config::from_custom_kubeconfig(kubeconfig, &KubeConfigOptions::default()).await;
        let mut config = config.expect("a usable kubeconfig");
        // A proxy from the environment could not reach loopback.
        config.proxy_url = None;
        Self { plane: plane.into(), config, kubectl: Kubectl::from_kubeconfig(&path) }
    }

    /// Sends a signal, such as `STOP`, to the kube-apiserver of [`start`](Self::start).
    pub fn signal(&self, name: &str) {
        self.plane.signal_apiserver(name).expect("a signal to kube-apiserver");
    }

    /// Kills the programs of [`start`](Self::start), and starts them again. The test's other futures go on.
    pub async fn restart(&self) {
        let plane = self.plane.clone();
        let restart = tokio::task::spawn_blocking(move || plane.restart());
        restart.await.expect("no panic").expect("a restarted control plane");
    }

    /// kube-apiserver's URL.
    pub fn url(&self) -> String {
        self.config.cluster_url.to_string().trim_end_matches('/').to_owned()
    }

    /// The URL of its etcd.
    pub fn etcd_url(&self) -> String {
        self.plane.variable("ETCD_URL").expect("etcd's URL")
    }

    /// The administrator's bearer token.
    pub fn token(&self) -> String {
        self.plane.variable("KUBE_TOKEN").expect("a token")
    }

    /// The bearer token of a user with no rights.
    pub fn nobody_token(&self) -> String {
        self.plane.variable("KUBE_NOBODY_TOKEN").expect("a token")
    }

    /// The folder with `ca`, `front-ca` and `front-proxy`, each as `.crt` and `.key`.
    pub fn pki(&self) -> PathBuf {
        self.plane.file("pki")
    }

    /// The certificate that signs kube-apiserver's.
    pub fn ca(&self) -> PathBuf {
        self.pki().join("ca.crt")
    }

    /// The kubeconfig, with the contexts `admin` (the current one) and `nobody`.
    pub fn kubeconfig(&self) -> PathBuf {
        self.plane.file("kubeconfig")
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

    /// The same for the user of a bearer token.
    pub fn raw_as(&self, token: &str) -> Raw {
        let mut config = self.config();
        config.auth_info = AuthInfo { token: Some(token.to_owned().into()), ..AuthInfo::default() };
        Raw::from_config(config)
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
