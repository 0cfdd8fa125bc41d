//! Runs and registers the example as its how-to does.

use std::fs;
use std::path::Path;

use k8s_openapi::ByteString;
use kubecodec_e2e::{
    Cluster, Kubectl, Namespace, Server, aggregated_example, eventually, project_path, stdout,
};
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::process::Command;

pub const API: &str = "/apis/workshop.example.com/v1";
pub const SERVER_NAME: &str = "gadgets.workshop.svc";

/// The registered server, and a fresh namespace.
pub struct Workshop {
    /// First, since an APIService whose server is gone stalls discovery and namespace deletion for everyone.
    _registration: Cleanup,
    pub namespace: Namespace,
    pub server: Server,
    pub cluster: Cluster,
    pub folder: TempDir,
}

/// Deletes objects that have no namespace when it is dropped. They are named as for kubectl.
pub struct Cleanup(Kubectl, String);

impl Cleanup {
    pub fn of(cluster: &Cluster, objects: &str) -> Self {
        Self(cluster.kubectl().clone(), objects.into())
    }
}

impl Drop for Cleanup {
    fn drop(&mut self) {
        let delete =
            [vec!["delete", "--ignore-not-found", "--timeout=30s"], self.1.split(' ').collect()].concat();
        let output = self.0.command(&delete).as_std_mut().output();
        let is_done = output.as_ref().is_ok_and(|output| output.status.success());
        assert!(is_done || std::thread::panicking(), "cannot delete {}: {output:?}", self.1);
    }
}

impl Workshop {
    pub async fn start() -> Self {
        Self::with_rights(&manifest("rbac.yaml")).await
    }

    pub async fn with_rights(rbac: &str) -> Self {
        let (cluster, folder) = (Cluster::connect().await, TempDir::new().unwrap());
        cluster.kubectl().apply(rbac).await;
        cluster.kubectl().apply(&manifest("local.yaml")).await;
        let server = start_server(&cluster, folder.path()).await;

        let registration =
            Cleanup::of(&cluster, "apiservice v1.workshop.example.com v1beta1.workshop.example.com");
        let ca_bundle = json!(ByteString(fs::read(cluster.ca()).unwrap())).to_string();
        let service = manifest("apiservice.yaml").replace("8443", &server.port().to_string());
        cluster.kubectl().apply(&service.replace("CA_BUNDLE", &ca_bundle)).await;

        let namespace = cluster.namespace("aggregated").await;
        let list = ["get", "gadgets"];
        eventually("Gadgets in discovery", async || namespace.kubectl().try_run(&list).await).await;
        let list = ["get", "gadgets.v1beta1.workshop.example.com"];
        eventually("v1beta1 in discovery", async || namespace.kubectl().try_run(&list).await).await;
        // Until the aggregator has fetched OpenAPI v3, kubectl validates by itself instead of asking the server.
        let explain = ["explain", "gadgets.spec"];
        eventually("Gadgets in OpenAPI", async || namespace.kubectl().try_run(&explain).await).await;
        Self { _registration: registration, namespace, server, cluster, folder }
    }

    pub fn kubectl(&self) -> &Kubectl {
        self.namespace.kubectl()
    }

    /// The path of the namespace's Gadgets.
    pub fn collection(&self) -> String {
        format!("{API}/namespaces/{}/gadgets", self.namespace.name())
    }

    pub async fn create(&self, object: &Value) -> Value {
        let create = ["create", "--filename=-", "--output=json"];
        serde_json::from_str(&self.kubectl().run_with_stdin(&create, &object.to_string()).await).unwrap()
    }

    pub async fn field(&self, object: &str, path: &str) -> String {
        self.kubectl().field(object, path).await
    }
}

pub fn gadget(name: &str, size: i32) -> Value {
    json!({
        "apiVersion": "workshop.example.com/v1", "kind": "Gadget",
        "metadata": {"name": name}, "spec": {"size": size, "color": "teal"},
    })
}

pub fn manifest(name: &str) -> String {
    fs::read_to_string(project_path("examples/aggregated/manifests").join(name)).unwrap()
}

/// Writes `NAME.crt` and `NAME.key` in `folder`, signed by one of the control plane's authorities.
pub async fn issue(cluster: &Cluster, folder: &Path, issuer: &str, name: &str) {
    let mut openssl = Command::new("openssl");
    openssl
        .current_dir(folder)
        .args("req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:prime256v1".split(' '));
    openssl.args([
        "-subj",
        &format!("/CN={name}"),
        "-keyout",
        &format!("{name}.key"),
        "-out",
        &format!("{name}.crt"),
    ]);
    openssl.args(["-addext", "basicConstraints=CA:FALSE", "-addext", &format!("subjectAltName=DNS:{name}")]);
    openssl.arg("-CA").arg(cluster.pki().join(format!("{issuer}.crt")));
    openssl.arg("-CAkey").arg(cluster.pki().join(format!("{issuer}.key")));
    stdout(&mut openssl, b"").await;
}

/// With only the rights that the manifests grant.
async fn start_server(cluster: &Cluster, folder: &Path) -> Server {
    issue(cluster, folder, "ca", SERVER_NAME).await;
    let token = cluster.kubectl().run(&["create", "token", "gadgets", "--namespace=workshop"]).await;
    let kubeconfig =
        fs::read_to_string(cluster.kubeconfig()).unwrap().replace(&cluster.token(), token.trim());
    fs::write(folder.join("kubeconfig"), kubeconfig).unwrap();

    let mut command = aggregated_example();
    // Without the environment, no proxy setting comes between it and loopback.
    command.current_dir(folder).env_clear().env("KUBECONFIG", folder.join("kubeconfig"));
    command.args(["--listen=127.0.0.1:0", &format!("--tls-cert-file={SERVER_NAME}.crt")]);
    Server::start(command.arg(format!("--tls-private-key-file={SERVER_NAME}.key"))).await
}
