//! `etcd` and `kube-apiserver` from one folder, started with envtest's flags and in its order.

use std::fs::{self, File};
use std::path::Path;

use anyhow::{Context, Result};
use http::Request;
use kube::{Client, Config};
use kubecodec_harness::{Process, free_ports};
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use tempfile::TempDir;
use tokio::process::Command;

use super::pki::Pki;
use super::poll;
use crate::connection::{Endpoint, JSON, Protocol};

/// They stop on drop.
pub struct Programs {
    etcd: Command,
    etcd_endpoint: Endpoint,
    apiserver: Command,
    client: Client,
    /// Before the folder, so that they stop before their files go.
    processes: Vec<Process>,
    work: TempDir,
}

impl Programs {
    /// Does all that is no part of their start.
    pub fn new(folder: &Path, pki: &Pki) -> Result<Self> {
        let work = TempDir::new()?;
        let log = File::create(work.path().join("log"))?;
        let [etcd_port, peer_port, port] = free_ports();
        let etcd_url = format!("http://127.0.0.1:{etcd_port}");

        let mut etcd = Command::new(folder.join("etcd"));
        etcd.stderr(log.try_clone()?).arg("--data-dir").arg(work.path().join("data")).args([
            format!("--listen-client-urls={etcd_url}"),
            format!("--advertise-client-urls={etcd_url}"),
            format!("--listen-peer-urls=http://127.0.0.1:{peer_port}"),
            "--unsafe-no-fsync=true".into(),
        ]);

        let mut apiserver = Command::new(folder.join("kube-apiserver"));
        apiserver.stderr(log).arg("--cert-dir").arg(pki.folder()).args([
            &format!("--etcd-servers={etcd_url}"),
            &format!("--secure-port={port}"),
            "--bind-address=127.0.0.1",
            "--allow-privileged=true",
            "--authorization-mode=RBAC",
            "--disable-admission-plugins=ServiceAccount",
            "--service-account-issuer=https://localhost",
            "--service-cluster-ip-range=127.96.0.0/24",
            // Unlike envtest's, so that the machine needs no other address than loopback.
            "--advertise-address=127.0.0.1",
            "--endpoint-reconciler-type=none",
        ]);
        for (flag, file) in [
            ("--client-ca-file", "ca.crt"),
            ("--service-account-key-file", "sa-signer.crt"),
            ("--service-account-signing-key-file", "sa-signer.key"),
        ] {
            apiserver.arg(flag).arg(pki.file(file));
        }

        let etcd_endpoint = Endpoint::new(([127, 0, 0, 1], etcd_port).into(), Protocol::Http1);
        Ok(Self { etcd, etcd_endpoint, apiserver, client: admin(port, pki)?, processes: Vec::new(), work })
    }

    /// Gives a client once both have passed their probes.
    pub async fn start(&mut self) -> Result<Client> {
        self.processes.push(Process::start(&mut self.etcd));
        poll(async || self.etcd_endpoint.fetch("/health", JSON).await).await.with_context(|| self.log())?;
        self.processes.push(Process::start(&mut self.apiserver));
        let probe = async || {
            let request = Request::get("/healthz").body(Vec::new())?;
            anyhow::Ok(self.client.request_text(request).await?)
        };
        poll(probe).await.with_context(|| self.log())?;
        Ok(self.client.clone())
    }

    pub fn processes(&self) -> &[Process] {
        &self.processes
    }

    pub fn log(&self) -> String {
        fs::read_to_string(self.work.path().join("log")).unwrap_or_else(|error| format!("no log: {error}"))
    }
}

fn admin(port: u16, pki: &Pki) -> Result<Client> {
    let mut config = Config::new(format!("https://127.0.0.1:{port}").parse()?);
    config.root_cert = Some(vec![CertificateDer::from_pem_file(pki.file("ca.crt"))?.to_vec()]);
    config.auth_info.client_certificate = Some(pki.file("admin.crt").display().to_string());
    config.auth_info.client_key = Some(pki.file("admin.key").display().to_string());
    // Its pauses would be counted as the server's.
    config.default_retry = false;
    Ok(config.try_into()?)
}
