//! A proxy process, and a cluster that writes whatever bytes a test gives it.

use std::process::Stdio;
use std::time::Duration;

use bytes::Bytes;
use http::{Request, Response};
use http_body_util::{BodyExt, Full};
use hyper::body::Incoming;
use hyper_util::rt::TokioIo;
use kubecodec_harness::{Process, Server};
use tempfile::NamedTempFile;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::process::Command;
use tokio::sync::mpsc;

pub const PODS: &str = "/api/v1/namespaces/a/pods";
pub const OMIT: (&str, &str) = ("accept", "application/json;omit=metadata.managedFields");
pub const CHUNKED_JSON: &[u8] =
    b"HTTP/1.1 200 OK\r\ncontent-type: application/json\r\ntransfer-encoding: chunked\r\n\r\n";

pub fn recorded(name: &str) -> Vec<u8> {
    std::fs::read(format!("{}/../../conformance/recorded/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

pub async fn in_time<T>(future: impl Future<Output = T>) -> T {
    tokio::time::timeout(Duration::from_secs(300), future).await.expect("timed out")
}

pub async fn until(mut holds: impl AsyncFnMut() -> bool) {
    in_time(async {
        while !holds().await {
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
    })
    .await;
}

pub fn chunk(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    [format!("{:x}\r\n", bytes.as_ref().len()).as_bytes(), bytes.as_ref(), b"\r\n"].concat()
}

pub struct Cluster {
    pub url: String,
    requests: mpsc::UnboundedReceiver<String>,
}

impl Cluster {
    /// Gives `script` each connection once the head of its request has been read.
    pub async fn scripted<F>(script: impl Fn(TcpStream) -> F + Clone + Send + 'static) -> Self
    where
        F: Future<Output = std::io::Result<()>> + Send,
    {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let (sender, requests) = mpsc::unbounded_channel();
        tokio::spawn(async move {
            while let Ok((mut stream, _)) = listener.accept().await {
                let (script, sender) = (script.clone(), sender.clone());
                tokio::spawn(async move {
                    let mut head = Vec::new();
                    while !head.ends_with(b"\r\n\r\n") {
                        head.push(stream.read_u8().await?);
                    }
                    _ = sender.send(String::from_utf8_lossy(&head).into_owned());
                    script(stream).await
                });
            }
        });
        Self { url, requests }
    }

    /// Answers every request alike. Each of `headers` ends in CRLF.
    pub async fn answering(headers: &str, body: &[u8]) -> Self {
        let head = format!(
            "HTTP/1.1 200 OK\r\n{headers}connection: close\r\ncontent-length: {}\r\n\r\n",
            body.len()
        );
        let response = Bytes::from([head.as_bytes(), body].concat());
        Self::scripted(move |mut stream| {
            let response = response.clone();
            async move {
                stream.write_all(&response).await?;
                stream.read_to_end(&mut Vec::new()).await.map(drop)
            }
        })
        .await
    }

    pub async fn with_json(body: &[u8]) -> Self {
        Self::answering("content-type: application/json\r\n", body).await
    }

    /// The head of the oldest request that no test has looked at.
    pub fn request(&mut self) -> Option<String> {
        self.requests.try_recv().ok()
    }
}

pub fn command(arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_kubecodec"));
    command.arg("proxy").args(arguments).env_remove("RUST_LOG").kill_on_drop(true);
    // So that no test can find somebody's real cluster.
    command.env_remove("KUBECONFIG").env_remove("KUBERNETES_SERVICE_HOST").env("HOME", "/absent");
    command
}

/// `kubecodec serve` as a cluster that speaks TLS and HTTP/2. Its certificate is its own authority.
pub struct Secure {
    pub server: Proxy,
    pub authority: NamedTempFile,
    /// The certificate and the key.
    pub files: [NamedTempFile; 2],
    url: String,
}

impl Secure {
    pub fn identity() -> [String; 2] {
        let mut parameters = rcgen::CertificateParams::new(["127.0.0.1".to_owned()]).unwrap();
        parameters.is_ca = rcgen::IsCa::Ca(rcgen::BasicConstraints::Unconstrained);
        let key = rcgen::KeyPair::generate().unwrap();
        [parameters.self_signed(&key).unwrap().pem(), key.serialize_pem()]
    }

    pub async fn start() -> Self {
        let (identity, mut serve) = (Self::identity(), Command::new(env!("CARGO_BIN_EXE_kubecodec")));
        let (authority, files) = (file(&identity[0]), identity.map(|pem| file(&pem)));
        serve
            .args(["serve", "--writable", "--tls-cert"])
            .arg(files[0].path())
            .arg("--tls-key")
            .arg(files[1].path());
        serve.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/samples.json")).kill_on_drop(true);
        let server = Proxy::spawn(serve, None).await;
        Self { url: format!("https://{}", server.address), server, authority, files }
    }

    pub fn flags(&self) -> [&str; 4] {
        ["--upstream", &self.url, "--upstream-ca", self.authority.path().to_str().unwrap()]
    }

    pub async fn proxy(&self, flags: &[&str]) -> Proxy {
        Proxy::start(&[&self.flags(), flags].concat()).await
    }
}

pub fn file(content: &str) -> NamedTempFile {
    let file = NamedTempFile::new().unwrap();
    std::fs::write(&file, content).unwrap();
    file
}

pub fn kubeconfig(url: &str) -> NamedTempFile {
    kubeconfig_with(url, serde_json::json!({"token": "lent-token"}))
}

pub fn kubeconfig_with(url: &str, user: serde_json::Value) -> NamedTempFile {
    let config = serde_json::json!({
        "current-context": "c",
        "contexts": [{"name": "c", "context": {"cluster": "c", "user": "u", "namespace": "shop"}}],
        "clusters": [{"name": "c", "cluster": {"server": url}}],
        "users": [{"name": "u", "user": user}],
    });
    file(&config.to_string())
}

pub struct Proxy {
    pub process: Process,
    pub address: String,
    log: NamedTempFile,
}

impl Proxy {
    pub async fn forwarding(url: &str, flags: &[&str]) -> Self {
        Self::start(&[&["--upstream", url], flags].concat()).await
    }

    pub async fn lending(url: &str, flags: &[&str]) -> Self {
        let file = kubeconfig(url);
        Self::start(&[&["--kubeconfig", file.path().to_str().unwrap()], flags].concat()).await
    }

    pub async fn start(arguments: &[&str]) -> Self {
        Self::spawn(command(arguments), None).await
    }

    /// Without `stderr`, that goes to the log.
    pub async fn spawn(mut command: Command, stderr: Option<Stdio>) -> Self {
        let log = file("");
        command.args(["--listen", "127.0.0.1:0"]);
        command.stderr(stderr.unwrap_or_else(|| log.reopen().unwrap().into()));
        let server = Server::try_start(&mut command).await;
        let server = server.unwrap_or_else(|| panic!("{}", std::fs::read_to_string(&log).unwrap()));
        Self { address: server.address().to_string(), process: server.process, log }
    }

    pub async fn ready(self) -> Self {
        until(async || self.get("/kubecodec/readyz", &[]).await.status() == 200).await;
        self
    }

    pub async fn metric(&self, name: &str) -> usize {
        self.metric_at("/kubecodec/metrics", name).await
    }

    pub async fn metric_at(&self, path: &str, name: &str) -> usize {
        let text = String::from_utf8(self.get(path, &[]).await.body().to_vec()).unwrap();
        text.lines().find_map(|line| line.strip_prefix(name)?.trim().parse().ok()).expect(&text)
    }

    pub fn log(&self) -> String {
        std::fs::read_to_string(&self.log).unwrap()
    }

    pub async fn open(
        &self,
        method: &str,
        path: &str,
        headers: &[(&str, &str)],
        body: &str,
    ) -> Response<Incoming> {
        let stream = TokioIo::new(TcpStream::connect(&self.address).await.unwrap());
        let (mut sender, connection) = hyper::client::conn::http1::handshake(stream).await.unwrap();
        tokio::spawn(connection.with_upgrades());
        let mut request = Request::builder().method(method).uri(path);
        let own_host = headers.iter().all(|(name, _)| *name != "host").then_some(("host", &*self.address));
        for (name, value) in headers.iter().copied().chain(own_host) {
            request = request.header(name, value);
        }
        let request = request.body(Full::new(Bytes::from(body.to_owned()))).unwrap();
        in_time(sender.send_request(request)).await.unwrap()
    }

    pub async fn get(&self, path: &str, headers: &[(&str, &str)]) -> Response<Bytes> {
        let (head, body) = self.open("GET", path, headers, "").await.into_parts();
        Response::from_parts(head, in_time(body.collect()).await.unwrap().to_bytes())
    }
}
