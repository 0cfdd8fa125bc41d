//! A subresource that streams, over a socket.

use std::net::SocketAddr;
use std::time::Duration;

use futures_util::stream;
use kubecodec::{Subresource, Verb};
use kubecodec_apiserver::listen::Listener;
use kubecodec_apiserver::storage::Memory;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::sync::{Mutex, mpsc, oneshot};
use tokio::time::timeout;

use crate::support::*;

const LAST_CHUNK: &str = "\r\n0\r\n\r\n";
const REQUEST_TIMEOUT: Duration = Duration::from_secs(3600);

type Lines = mpsc::UnboundedSender<&'static str>;

struct Logs {
    address: SocketAddr,
    /// Each request gives its way into the stream.
    opened: Mutex<mpsc::UnboundedReceiver<Lines>>,
    stop: oneshot::Sender<()>,
}

struct Reader(TcpStream);

impl Logs {
    async fn start() -> Self {
        let (open, opened) = mpsc::unbounded_channel();
        let kind = gears().subresource(Subresource::new("log").with_verbs([Verb::Get]), move |call| {
            let (lines, mut written) = mpsc::unbounded_channel();
            open.send(lines).unwrap();
            let lines = stream::poll_fn(move |context| {
                written.poll_recv(context).map(|line| match line? {
                    "panic" => panic!("on purpose"),
                    "fail" => Some(Err("the disk has gone")),
                    line => Some(Ok(line)),
                })
            });
            std::future::ready(Ok(call.stream(lines)))
        });
        let client = Client::over(Memory::new(), kind);
        client.create("a").await;
        let (stop, stopped) = oneshot::channel();
        let listener = Listener::bind("127.0.0.1:0").await.unwrap().with_max_in_flight(1, 1);
        let listener = listener.with_request_timeout(REQUEST_TIMEOUT).with_drain_timeout(10 * PATIENCE);
        let listener = listener.stop_when(async { _ = stopped.await });
        Self { address: client.serve(listener), opened: Mutex::new(opened), stop }
    }

    /// The head comes before any line.
    async fn follow(&self) -> (Lines, Reader) {
        let mut reader = Reader(TcpStream::connect(self.address).await.unwrap());
        let headers = "Host: localhost\r\nAccept: text/plain\r\nAccept-Encoding: gzip";
        reader
            .0
            .write_all(format!("GET {GEARS}/a/log HTTP/1.1\r\n{headers}\r\n\r\n").as_bytes())
            .await
            .unwrap();
        let head = reader.until("\r\n\r\n").await;
        assert!(head.starts_with("HTTP/1.1 200") && !head.contains("gzip"), "{head}");
        (self.opened.lock().await.recv().await.unwrap(), reader)
    }
}

impl Reader {
    /// It stops early if the connection ends.
    async fn until(&mut self, end: &str) -> String {
        let mut text = String::new();
        while !text.ends_with(end) {
            let Ok(byte) = timeout(PATIENCE, self.0.read_u8()).await.unwrap() else { break };
            text.push(byte.into());
        }
        text
    }
}

#[tokio::test]
async fn each_line_is_sent_at_once_whatever_the_limits_of_short_requests() {
    let logs = Logs::start().await;
    let mut streams = [logs.follow().await, logs.follow().await];
    tokio::time::pause();
    tokio::time::advance(2 * REQUEST_TIMEOUT).await;
    tokio::time::resume();
    for line in ["one\n", "two\n"] {
        for (lines, reader) in &mut streams {
            lines.send(line).unwrap();
            assert!(reader.until(line).await.ends_with(line));
        }
    }
}

#[tokio::test]
async fn a_stream_is_dropped_when_its_client_goes_and_ends_when_the_server_stops() {
    let logs = Logs::start().await;
    let (lines, reader) = logs.follow().await;
    drop(reader);
    timeout(PATIENCE, lines.closed()).await.unwrap();

    let (lines, mut reader) = logs.follow().await;
    lines.send("one").unwrap();
    reader.until("one").await;
    logs.stop.send(()).unwrap();
    assert_eq!(reader.until(LAST_CHUNK).await, LAST_CHUNK);
}

#[tokio::test]
async fn a_stream_that_fails_or_panics_is_aborted_alone() {
    let logs = Logs::start().await;
    let (other_lines, mut other) = logs.follow().await;
    for fault in ["fail", "panic"] {
        let (lines, mut reader) = logs.follow().await;
        lines.send("last words").unwrap();
        lines.send(fault).unwrap();
        assert!(reader.until(LAST_CHUNK).await.ends_with("last words\r\n"));
    }
    other_lines.send("well").unwrap();
    assert!(other.until("well").await.ends_with("well"));
}
