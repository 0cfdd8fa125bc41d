//! `etcd`, which only answers probes, since the stand-in for kube-apiserver keeps its own data.

use std::convert::Infallible;
use std::ffi::OsString;
use std::io::{self, Write};
use std::net::SocketAddr;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use bytes::Bytes;
use futures_util::future::{join_all, try_join_all};
use http::header::CONTENT_TYPE;
use http::{HeaderValue, Request, Response, StatusCode, Uri};
use http_body_util::Full;
use hyper::body::Incoming;

use super::go_flags::{self, Accepted, SWITCH};
use super::socket;

const ACCEPTED: Accepted = Accepted {
    values: "advertise-client-urls auto-compaction-mode auto-compaction-retention backend-batch-interval
        backend-batch-limit election-timeout experimental-watch-progress-notify-interval heartbeat-interval
        initial-advertise-peer-urls initial-cluster initial-cluster-state initial-cluster-token listen-peer-urls
        log-format log-level log-outputs logger max-request-bytes max-snapshots max-txn-ops max-wals name
        quota-backend-bytes snapshot-count wal-dir watch-progress-notify-interval",
    switches: "debug enable-pprof unsafe-no-fsync",
    fixed: &[],
};
const NO_STORE: &str = "this is kubecodec in etcd's place: it answers probes and stores nothing";

/// kubecodec in the place of etcd, for envtest. It answers probes and stores nothing.
#[derive(clap::Parser)]
#[command(name = super::ETCD)]
struct Flags {
    /// Where to answer probes, on loopback
    #[arg(long, value_name = "URLS", value_delimiter = ',', default_value = "http://localhost:2379")]
    #[arg(value_parser = client_address, action = clap::ArgAction::Set)]
    listen_client_urls: Vec<SocketAddr>,
    /// Stays empty. One with the data of a real etcd is refused
    #[arg(long, value_name = "DIR")]
    data_dir: Option<PathBuf>,
    /// Print the version
    #[arg(long, value_name = SWITCH, value_parser = go_flags::boolean, default_value = "false")]
    version: bool,
}

fn client_address(text: &str) -> Result<SocketAddr, &'static str> {
    let url = text.parse::<Uri>().ok().filter(|url| url.scheme_str() == Some("http"));
    let parts = url.as_ref().and_then(|url| url.host().zip(url.port_u16()));
    let (host, port) = parts.ok_or("expected http://HOST:PORT")?;
    Ok(SocketAddr::new(socket::loopback_address(host)?, port))
}

pub fn run(arguments: impl Iterator<Item = OsString>) -> Result<()> {
    let flags: Flags = go_flags::parse(arguments, &ACCEPTED)?;
    if flags.version {
        return Ok(writeln!(io::stdout(), "kubecodec {} in etcd's place", env!("CARGO_PKG_VERSION"))?);
    }
    if let Some(folder) = &flags.data_dir {
        let has_data = folder.join("member").exists();
        ensure!(
            !has_data,
            "{} has the data of a real etcd, which the stand-in cannot serve",
            folder.display()
        );
    }
    crate::block_on(async {
        let listeners = try_join_all(flags.listen_client_urls.into_iter().map(socket::bind)).await?;
        for listener in &listeners {
            _ = writeln!(io::stdout(), "{}", listener.url());
        }
        join_all(listeners.into_iter().map(|listener| listener.serve(tower::service_fn(respond)))).await;
        Ok(())
    })
}

async fn respond(request: Request<Incoming>) -> Result<Response<Full<Bytes>>, Infallible> {
    let (code, media_type, body) = match request.uri().path() {
        "/health" => (StatusCode::OK, "application/json", r#"{"health":"true"}"#),
        "/livez" | "/readyz" => (StatusCode::OK, "text/plain", "ok\n"),
        path => {
            tracing::warn!(path, "{NO_STORE}");
            (StatusCode::NOT_IMPLEMENTED, "text/plain", NO_STORE)
        }
    };
    let mut response = Response::new(Full::from(body));
    *response.status_mut() = code;
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static(media_type));
    Ok(response)
}
