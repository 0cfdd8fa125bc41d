//! Child processes that cannot outlive their test.

use std::process::{Output, Stdio};

use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines};
use tokio::process::{Child, ChildStdout, Command};

use crate::within_timeout;

/// Runs `command` to its end with `stdin` as its input, whatever its exit status.
pub async fn output(command: &mut Command, stdin: &[u8]) -> Output {
    let name = name(command);
    let mut child = spawn(command.stdin(Stdio::piped()).stderr(Stdio::piped()));
    let mut pipe = child.stdin.take().expect("the input is piped");
    // A program may end without reading its input; its status and output tell the rest.
    let feed = async move { pipe.write_all(stdin).await.ok() };
    let (_, output) = within_timeout(&name, async { tokio::join!(feed, child.wait_with_output()) }).await;
    output.unwrap_or_else(|error| panic!("cannot wait for {name}: {error}"))
}

/// A program in the background, killed on drop. Its standard error is the test's.
#[derive(Debug)]
pub struct Process {
    name: String,
    child: Child,
    lines: Lines<BufReader<ChildStdout>>,
}

impl Process {
    /// Starts `command`.
    pub fn start(command: &mut Command) -> Self {
        let mut child = spawn(command.stdin(Stdio::null()));
        let lines = BufReader::new(child.stdout.take().expect("the output is piped")).lines();
        Self { name: name(command), child, lines }
    }

    /// The process id.
    pub fn id(&self) -> u32 {
        self.child.id().expect("nothing has waited for the process")
    }

    /// Ends it with no warning, and waits until it has gone.
    pub async fn kill(&mut self) {
        self.child.kill().await.unwrap_or_else(|error| panic!("cannot kill {}: {error}", self.name));
    }

    /// Sends it SIGTERM, on which it must end without an error.
    pub async fn terminate(&mut self) {
        output(Command::new("sh").args(["-c", &format!("kill {}", self.id())]), b"").await;
        assert!(within_timeout(&self.name, self.child.wait()).await.is_ok_and(|status| status.success()));
    }

    /// The next line of standard output.
    pub async fn line(&mut self) -> String {
        match within_timeout(&format!("a line from {}", self.name), self.lines.next_line()).await {
            Ok(Some(line)) => line,
            Ok(None) => panic!("{} ended its output: {:?}", self.name, self.child.try_wait()),
            Err(error) => panic!("cannot read from {}: {error}", self.name),
        }
    }

    /// The next line of standard output that contains `text`.
    pub async fn line_containing(&mut self, text: &str) -> String {
        let what = format!("{text:?} from {}", self.name);
        within_timeout(&what, async {
            loop {
                let line = self.line().await;
                if line.contains(text) {
                    return line;
                }
            }
        })
        .await
    }
}

/// A program that prints its URL on the first line of standard output, killed on drop.
#[derive(Debug)]
pub struct Server {
    process: Process,
    url: String,
}

impl Server {
    /// Starts `command` and waits for its URL.
    pub async fn start(command: &mut Command) -> Self {
        let mut process = Process::start(command);
        let line = process.line().await;
        let url = line
            .split_whitespace()
            .find(|word| word.starts_with("http://") || word.starts_with("https://"))
            .unwrap_or_else(|| panic!("the first line from {} has no URL: {line:?}", process.name));
        Self { url: url.trim_end_matches('/').to_owned(), process }
    }

    /// The URL, without a trailing slash.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// The port in the URL.
    pub fn port(&self) -> u16 {
        let uri: http::Uri = self.url.parse().expect("a valid URL");
        uri.port_u16().expect("a URL with a port")
    }

    /// The process, for its id and the rest of its output.
    pub fn process(&mut self) -> &mut Process {
        &mut self.process
    }
}

fn spawn(command: &mut Command) -> Child {
    let child = command.stdout(Stdio::piped()).kill_on_drop(true).spawn();
    child.unwrap_or_else(|error| panic!("cannot start {}: {error}", name(command)))
}

pub(crate) fn name(command: &Command) -> String {
    let command = command.as_std();
    let words = std::iter::once(command.get_program()).chain(command.get_args());
    format!("`{}`", words.map(|word| word.to_string_lossy()).collect::<Vec<_>>().join(" "))
}
