//! The flags of a command that listens.

use std::io::{self, Write};
use std::net::{SocketAddr, TcpStream, ToSocketAddrs};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use kubecodec_apiserver::listen::{Listener, Tls};

#[derive(clap::Args)]
#[group(id = "listener")]
pub struct Arguments {
    /// Where to listen: HOST:PORT, or a port on loopback. Port 0 takes a free one
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:8080", value_parser = address)]
    listen: String,
    /// Serve HTTPS with this PEM certificate chain, which is read again when it changes
    #[arg(long, value_name = "FILE", requires = "tls_key")]
    tls_cert: Option<PathBuf>,
    /// The PEM private key of --tls-cert
    #[arg(long, value_name = "FILE", requires = "tls_cert")]
    tls_key: Option<PathBuf>,
    /// Write a kubeconfig for this server to FILE. It replaces only one that was written this way
    #[arg(long, value_name = "FILE")]
    write_kubeconfig: Option<PathBuf>,
    /// Answer 504 if a response has not begun after this long
    #[arg(long, value_name = "SECONDS", default_value_t = 60, value_parser = clap::value_parser!(u32).range(1..))]
    request_timeout: u32,
    /// Answer 429 while this many reads wait for their response. Watches do not count
    #[arg(long, value_name = "COUNT", default_value_t = 400)]
    max_reads_in_flight: usize,
    /// The same for writes
    #[arg(long, value_name = "COUNT", default_value_t = 200)]
    max_writes_in_flight: usize,
}

fn address(text: &str) -> Result<String, &'static str> {
    let (host, port) = text.rsplit_once(':').unwrap_or(("", text));
    let port: u16 = port.parse().map_err(|_| "expected HOST:PORT, such as 127.0.0.1:8080")?;
    Ok(format!("{}:{port}", if host.is_empty() { "127.0.0.1" } else { host }))
}

impl Arguments {
    pub fn address(&self) -> &str {
        &self.listen
    }

    pub fn has_tls(&self) -> bool {
        self.tls_cert.is_some()
    }

    pub fn resolve(&self) -> Result<impl Iterator<Item = SocketAddr>> {
        self.listen.to_socket_addrs().with_context(|| format!("cannot listen on {}", self.listen))
    }

    pub fn is_loopback(&self) -> Result<bool> {
        Ok(self.resolve()?.all(|address| address.ip().to_canonical().is_loopback()))
    }

    pub fn kubeconfig(&self) -> Option<&Path> {
        self.write_kubeconfig.as_deref()
    }

    /// Succeeds if something listens at the address.
    pub fn probe(&self) -> Result<()> {
        TcpStream::connect(&self.listen)
            .map(drop)
            .with_context(|| format!("nothing listens on {}", self.listen))
    }

    /// Binds the address, and prints the server's URL as the first line of standard output. The `namespace` is for
    /// the kubeconfig.
    pub async fn bind(&self, namespace: Option<&str>) -> Result<Listener> {
        let files = self.tls_cert.as_deref().zip(self.tls_key.as_deref());
        let tls = files.map(|(certificate, key)| Tls::from_pem_files(certificate, key)).transpose()?;
        let mut listener = Listener::bind(&self.listen)
            .await
            .with_context(|| format!("cannot listen on {} (choose another with --listen)", self.listen))?
            .with_request_timeout(Duration::from_secs(self.request_timeout.into()))
            .with_max_in_flight(self.max_reads_in_flight, self.max_writes_in_flight);
        if let Some(tls) = tls {
            listener = listener.with_tls(tls);
        }
        // Whoever has read the URL may send a signal at once.
        let listener = listener.stop_on_signal().context("cannot handle signals")?;
        if let Some(path) = &self.write_kubeconfig {
            crate::kubeconfig::write(path, &listener.url(), self.tls_cert.as_deref(), namespace)
                .with_context(|| format!("cannot write {}", path.display()))?;
        }
        writeln!(io::stdout(), "{}", listener.url())?;
        Ok(listener)
    }
}
