//! Runs the binary, and talks to its servers.

use std::io::{BufRead, BufReader, PipeWriter, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Command, Output, Stdio};
use std::thread;
use std::time::Duration;

use kubecodec_harness::Process;
use serde_json::Value;
use tempfile::NamedTempFile;

/// Only there so that a fault fails a test instead of hanging it.
pub const PATIENCE: Duration = Duration::from_secs(60);
pub const PROTOBUF: &str = "application/vnd.kubernetes.protobuf";

pub const SECRET: &str = concat!(
    r#"{"kind":"Secret","apiVersion":"v1","metadata":{"name":"key","namespace":"shop","#,
    r#""managedFields":[{"manager":"me"}]},"data":{"a":"YQ=="}}"#,
    "\n"
);
pub const TRIMMED_SECRET: &str = concat!(
    r#"{"kind":"Secret","apiVersion":"v1","metadata":{"name":"key","namespace":"shop"},"data":{"a":"YQ=="}}"#,
    "\n"
);
pub const WIDGET: &str = concat!(
    r#"{"apiVersion":"example.com/v1","kind":"Widget","metadata":{"name":"gear","namespace":"shop"},"#,
    r#""spec":{"size":3}}"#,
    "\n"
);

pub fn spawn(arguments: &[&str]) -> Child {
    let mut command = Command::new(env!("CARGO_BIN_EXE_kubecodec"));
    command
        .args(arguments)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap()
}

pub fn run(arguments: &[&str], input: impl AsRef<[u8]>) -> Output {
    let mut child = spawn(arguments);
    let (mut stdin, input) = (child.stdin.take().unwrap(), input.as_ref().to_vec());
    // A command may end without reading its input.
    thread::spawn(move || _ = stdin.write_all(&input));
    child.wait_with_output().unwrap()
}

/// Standard output of a run that succeeds without a message.
#[track_caller]
pub fn bytes(arguments: &[&str], input: impl AsRef<[u8]>) -> Vec<u8> {
    let output = run(arguments, input);
    assert_eq!((output.status.code(), &*String::from_utf8_lossy(&output.stderr)), (Some(0), ""));
    output.stdout
}

#[track_caller]
pub fn text(arguments: &[&str], input: impl AsRef<[u8]>) -> String {
    String::from_utf8(bytes(arguments, input)).unwrap()
}

/// Asserts that the run exits with `code`, writes no result, and says `message`.
#[track_caller]
pub fn assert_fails(arguments: &[&str], input: impl AsRef<[u8]>, code: i32, message: &str) {
    let output = run(arguments, input);
    let said = String::from_utf8_lossy(&output.stderr);
    assert!(said.contains(message), "{message:?} is not in {said:?}");
    assert_eq!((output.status.code(), output.stdout.len()), (Some(code), 0), "{said}");
}

pub fn file(content: impl AsRef<[u8]>) -> NamedTempFile {
    let mut file = NamedTempFile::new().unwrap();
    file.write_all(content.as_ref()).unwrap();
    file
}

pub fn path(file: &NamedTempFile) -> &str {
    file.path().to_str().unwrap()
}

/// A command to run in the background, and the pipe to its input.
pub fn piped(arguments: &[&str]) -> (tokio::process::Command, PipeWriter) {
    let (reader, writer) = std::io::pipe().unwrap();
    let mut command = tokio::process::Command::new(env!("CARGO_BIN_EXE_kubecodec"));
    command.args(arguments).stdin(reader).stderr(Stdio::piped());
    (command, writer)
}

/// On a thread of its own, since some tests are in a runtime already.
pub fn block_on<T: Send>(future: impl Future<Output = T> + Send) -> T {
    let runtime = || tokio::runtime::Builder::new_current_thread().enable_time().build().unwrap();
    thread::scope(|scope| scope.spawn(|| runtime().block_on(future)).join().unwrap())
}

/// A running `kubecodec serve`.
pub struct Server {
    pub process: Process,
    pub url: String,
}

pub struct Answer {
    pub code: u16,
    pub head: String,
    pub body: Vec<u8>,
}

impl Server {
    pub fn start(arguments: &[&str], input: impl AsRef<[u8]>) -> Self {
        let (mut command, mut stdin) = piped(&[&["serve", "--listen", "127.0.0.1:0"], arguments].concat());
        let input = input.as_ref().to_vec();
        thread::spawn(move || stdin.write_all(&input));
        let server = block_on(kubecodec_harness::Server::start(&mut command));
        Self { url: server.url().to_owned(), process: server.process }
    }

    pub fn over(input: impl AsRef<[u8]>) -> Self {
        Self::start(&["-"], input)
    }

    pub fn address(&self) -> &str {
        self.url.split_once("://").unwrap().1
    }

    pub fn send(&self, method: &str, target: &str, accept: &str) -> BufReader<TcpStream> {
        self.open(method, target, &format!("accept: {accept}"), "")
    }

    /// HTTP/1.0 has no chunks: the body is whatever comes before the connection closes.
    fn open(&self, method: &str, target: &str, header: &str, body: &str) -> BufReader<TcpStream> {
        let mut stream = TcpStream::connect(self.address()).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        let head = format!("{method} {target} HTTP/1.0\r\n{header}\r\ncontent-length: {}", body.len());
        stream.write_all(format!("{head}\r\n\r\n{body}").as_bytes()).unwrap();
        BufReader::new(stream)
    }

    pub fn request(&self, method: &str, target: &str, accept: &str) -> Answer {
        self.exchange(method, target, &format!("accept: {accept}"), "")
    }

    /// `header` is one whole line.
    pub fn exchange(&self, method: &str, target: &str, header: &str, body: &str) -> Answer {
        let mut stream = self.open(method, target, header, body);
        let (head, mut body) = (read_head(&mut stream), Vec::new());
        stream.read_to_end(&mut body).unwrap();
        Answer { code: head.split(' ').nth(1).unwrap().parse().unwrap(), head, body }
    }

    pub fn get(&self, target: &str) -> Answer {
        self.request("GET", target, "application/json")
    }
}

pub fn read_head(stream: &mut impl BufRead) -> String {
    stream.lines().map(Result::unwrap).take_while(|line| !line.is_empty()).map(|line| line + "\n").collect()
}

impl Answer {
    pub fn text(&self) -> &str {
        str::from_utf8(&self.body).unwrap()
    }

    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap()
    }

    /// The names of a list's items.
    pub fn names(&self) -> Vec<String> {
        let name = |item: &Value| item["metadata"]["name"].as_str().unwrap().to_owned();
        self.json()["items"].as_array().unwrap().iter().map(name).collect()
    }
}
