//! An etcd that one test has to itself.

use std::ffi::OsString;
use std::net::TcpListener;
use std::process::Stdio;
use std::sync::atomic::{AtomicU16, Ordering};

use tempfile::TempDir;
use tokio::process::Command;

use crate::process::Process;
use crate::wait::eventually;

/// One member, killed on drop.
#[derive(Debug)]
pub struct EtcdServer {
    program: OsString,
    arguments: Vec<String>,
    url: String,
    /// Before the folder, so that it stops before its files go.
    process: Option<Process>,
    folder: TempDir,
}

impl EtcdServer {
    /// Starts one with plain HTTP.
    pub async fn start() -> Self {
        Self::start_with("http", &[]).await
    }

    /// Starts the program that the variable `ETCD` names, or else the `etcd` on the PATH, with further flags.
    pub async fn start_with(scheme: &str, flags: &[String]) -> Self {
        let program = chosen_etcd().unwrap_or("etcd".into());
        let folder = TempDir::new().expect("a temporary folder");
        let [client, peer] = free_ports();
        let (url, peer) = (format!("{scheme}://127.0.0.1:{client}"), format!("http://127.0.0.1:{peer}"));
        let mut arguments = vec![
            format!("--data-dir={}", folder.path().join("data").display()),
            format!("--initial-cluster=default={peer}"),
            format!("--listen-peer-urls={peer}"),
            format!("--initial-advertise-peer-urls={peer}"),
            format!("--listen-client-urls={url}"),
            format!("--advertise-client-urls={url}"),
        ];
        arguments.extend_from_slice(flags);
        let mut server = Self { program, arguments, url, folder, process: None };
        server.restart().await;
        server
    }

    /// Where clients reach it.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// Ends it with no warning.
    pub fn kill(&mut self) {
        self.process.take().expect("etcd runs").kill();
    }

    /// Starts it on the same data and ports.
    pub async fn restart(&mut self) {
        let path = self.folder.path().join("etcd.log");
        let log = Stdio::from(std::fs::File::create(&path).expect("a log file"));
        self.process = Some(Process::start(Command::new(&self.program).args(&self.arguments).stderr(log)));
        eventually("etcd", async || {
            let log = std::fs::read_to_string(&path).expect("etcd's log");
            if log.contains("ready to serve client requests") { Ok(()) } else { Err(log) }
        })
        .await;
    }
}

pub(crate) fn chosen_etcd() -> Option<OsString> {
    std::env::var_os("ETCD").filter(|path| !path.is_empty())
}

/// Ports below the range of outgoing connections, so that none is taken while its server is down.
pub fn free_ports<const COUNT: usize>() -> [u16; COUNT] {
    let first = 10_000 + (std::process::id() % 9_000) as u16;
    // No port is tried twice, since another test of this process may be about to bind it.
    static TRIED: AtomicU16 = AtomicU16::new(0);
    let untried = std::iter::repeat_with(|| first + TRIED.fetch_add(1, Ordering::Relaxed));
    let mut free = untried
        .take_while(|&port| port < 20_000)
        .filter(|&port| TcpListener::bind(("127.0.0.1", port)).is_ok());
    std::array::from_fn(|_| free.next().expect("a free port"))
}
