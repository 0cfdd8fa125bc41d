//! Starts both stand-ins with the files and flags that envtest gives them.

use std::fs;
use std::path::PathBuf;
use std::process::{Output, Stdio};

use bytes::Bytes;
use http::Request;
use http_body_util::{BodyExt, Full};
use hyper_util::client::legacy::Client;
use hyper_util::rt::TokioExecutor;
use kubecodec_harness::Server;
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use serde_json::Value;
use tempfile::TempDir;
use tokio::process::Command;

use crate::support::text;

/// The links, and the certificates and keys that envtest writes.
pub struct Files {
    folder: TempDir,
    users: CertifiedIssuer<'static, KeyPair>,
}

pub struct Plane {
    pub etcd: Server,
    pub apiserver: Server,
    pub files: Files,
}

/// A client, with the credentials that it shows.
pub struct Caller {
    url: String,
    tls: rustls::ClientConfig,
    token: Option<String>,
}

fn authority() -> CertifiedIssuer<'static, KeyPair> {
    let mut parameters = CertificateParams::default();
    parameters.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    parameters.distinguished_name.push(DnType::CommonName, "envtest-environment");
    CertifiedIssuer::self_signed(parameters, KeyPair::generate().unwrap()).unwrap()
}

impl Files {
    pub fn new() -> Self {
        let files = Self { folder: tempfile::tempdir().unwrap(), users: authority() };
        text(&["envtest", files.path("bin").to_str().unwrap()], "");
        let serving = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
        let signer = authority();
        files.write("apiserver.crt", &serving.cert.pem());
        files.write("apiserver.key", &serving.signing_key.serialize_pem());
        files.write("sa-signer.crt", &signer.pem());
        files.write("sa-signer.key", &signer.key().serialize_pem());
        files.write("client-cert-auth-ca.crt", &files.users.pem());
        files
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, content: &str) {
        fs::write(self.path(name), content).unwrap();
    }

    /// It runs in the folder, so flags name its files by their names.
    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new(self.path("bin").join(program));
        command.current_dir(self.folder.path()).stdin(Stdio::null()).kill_on_drop(true);
        command
    }

    /// For a program that ends by itself.
    pub async fn run(&self, program: &str, flags: &str) -> Output {
        let mut command = self.command(program);
        kubecodec_harness::within_timeout(flags, command.args(flags.split_whitespace()).output())
            .await
            .unwrap()
    }

    /// The flags are envtest's, and then `more`.
    pub async fn start(self, more: &str) -> Plane {
        let flags = "--advertise-client-urls=http://127.0.0.1:0 --data-dir=data --unsafe-no-fsync=true
            --listen-client-urls=http://127.0.0.1:0 --listen-peer-urls=http://127.0.0.1:0";
        let etcd = Server::start(self.command("etcd").args(flags.split_whitespace())).await;
        let flags = format!(
            "--allow-privileged=true --authorization-mode=RBAC --bind-address=127.0.0.1 --cert-dir=.
            --client-ca-file=client-cert-auth-ca.crt --etcd-servers={} --secure-port=0
            --service-account-issuer=https://127.0.0.1:6443/ --service-account-key-file=sa-signer.crt
            --service-account-signing-key-file=sa-signer.key --service-cluster-ip-range=10.0.0.0/24 {more}",
            etcd.url()
        );
        let apiserver = Server::start(self.command("kube-apiserver").args(flags.split_whitespace())).await;
        Plane { etcd, apiserver, files: self }
    }
}

impl Plane {
    /// With no flag of a suite's own.
    pub async fn start() -> Self {
        Files::new().start("--disable-admission-plugins=ServiceAccount").await
    }

    pub fn admin(&self) -> Caller {
        self.user("admin", "system:masters")
    }

    /// As envtest's `AddUser`.
    pub fn user(&self, name: &str, group: &str) -> Caller {
        let (mut parameters, key) = (CertificateParams::default(), KeyPair::generate().unwrap());
        parameters.distinguished_name.push(DnType::CommonName, name);
        parameters.distinguished_name.push(DnType::OrganizationName, group);
        parameters.extended_key_usages.push(rcgen::ExtendedKeyUsagePurpose::ClientAuth);
        let chain = vec![parameters.signed_by(&key, &self.files.users).unwrap().der().clone()];
        let key = PrivateKeyDer::Pkcs8(key.serialize_der().into());
        let tls = self.tls().with_client_auth_cert(chain, key).unwrap();
        Caller { tls, ..self.stranger() }
    }

    pub fn stranger(&self) -> Caller {
        Caller { url: self.apiserver.url().to_owned(), tls: self.tls().with_no_client_auth(), token: None }
    }

    pub fn holder_of(&self, token: &str) -> Caller {
        Caller { token: Some(token.to_owned()), ..self.stranger() }
    }

    pub fn etcd_client(&self) -> Caller {
        Caller { url: self.etcd.url().to_owned(), ..self.stranger() }
    }

    fn tls(&self) -> rustls::ConfigBuilder<rustls::ClientConfig, rustls::client::WantsClientCert> {
        let mut roots = rustls::RootCertStore::empty();
        roots.add(CertificateDer::from_pem_file(self.files.path("apiserver.crt")).unwrap()).unwrap();
        rustls::ClientConfig::builder_with_provider(rustls::crypto::aws_lc_rs::default_provider().into())
            .with_safe_default_protocol_versions()
            .unwrap()
            .with_root_certificates(roots)
    }
}

impl Caller {
    /// The code, and the body as JSON or else as a string.
    pub async fn send(&self, method: &str, target: &str, body: Value) -> (u16, Value) {
        let connector = hyper_rustls::HttpsConnectorBuilder::new().with_tls_config(self.tls.clone());
        let connector = connector.https_or_http().enable_all_versions().build();
        let mut request = Request::builder().method(method).uri(format!("{}{target}", self.url));
        if let Some(token) = &self.token {
            request = request.header("authorization", format!("Bearer {token}"));
        }
        let body = if body.is_null() { String::new() } else { body.to_string() };
        let request = request.header("content-type", "application/json").body(Full::<Bytes>::from(body));
        let client = Client::builder(TokioExecutor::new()).build(connector);
        let (head, body) = client.request(request.unwrap()).await.unwrap().into_parts();
        let body = body.collect().await.unwrap().to_bytes();
        let json = serde_json::from_slice(&body).unwrap_or_else(|_| String::from_utf8_lossy(&body).into());
        (head.status.as_u16(), json)
    }

    pub async fn get(&self, target: &str) -> (u16, Value) {
        self.send("GET", target, Value::Null).await
    }

    pub async fn create(&self, target: &str, object: Value) -> Value {
        let (code, created) = self.send("POST", target, object).await;
        assert_eq!(code, 201, "{created}");
        created
    }
}
