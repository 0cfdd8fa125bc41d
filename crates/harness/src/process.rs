//! Child processes that cannot outlive their owner.
//!
//! They are the standard library's, which belong to no runtime and are gone when the drop returns.

use std::io::{self, BufRead, BufReader};
use std::net::SocketAddr;
use std::process::{Child, ChildStderr, ExitStatus, Stdio};
use std::time::Duration;

use tokio::process::Command;
use tokio::sync::mpsc;

use crate::wait::within_timeout;

/// A program in the background, killed on drop. Its input and its standard error are as the command has them.
#[derive(Debug)]
pub struct Process {
    name: String,
    child: Child,
    lines: mpsc::Receiver<io::Result<String>>,
}

impl Process {
    /// Starts `command`.
    pub fn start(command: &mut Command) -> Self {
        let name = command_line(command);
        let child = command.as_std_mut().stdout(Stdio::piped()).spawn();
        let mut child = child.unwrap_or_else(|error| panic!("cannot start {name}: {error}"));
        let output = BufReader::new(child.stdout.take().expect("the output is piped"));
        let (sender, lines) = mpsc::channel(1);
        std::thread::spawn(move || output.lines().try_for_each(|line| sender.blocking_send(line)));
        Self { name, child, lines }
    }

    /// The process id.
    pub fn id(&self) -> u32 {
        self.child.id()
    }

    /// Its standard error, which the command must have piped.
    pub fn take_stderr(&mut self) -> ChildStderr {
        self.child.stderr.take().expect("standard error is piped")
    }

    /// Ends it with no warning, and waits until it has gone.
    pub fn kill(&mut self) {
        if let Err(error) = self.child.kill().and_then(|()| self.child.wait()) {
            eprintln!("cannot kill {}: {error}", self.name);
        }
    }

    /// Sends it a signal, such as `TERM`.
    pub fn signal(&self, name: &str) {
        signal(self.id(), name).unwrap_or_else(|error| panic!("{}: {error}", self.name));
    }

    /// Waits for its end.
    pub async fn wait(&mut self) -> ExitStatus {
        within_timeout(&format!("the end of {}", self.name), async {
            loop {
                match self.child.try_wait() {
                    Ok(Some(status)) => return status,
                    Ok(None) => tokio::time::sleep(Duration::from_millis(10)).await,
                    Err(error) => panic!("cannot wait for {}: {error}", self.name),
                }
            }
        })
        .await
    }

    /// Sends it SIGTERM, on which it must end without an error.
    pub async fn terminate(&mut self) {
        self.signal("TERM");
        let status = self.wait().await;
        assert!(status.success(), "{} ended with {status}", self.name);
    }

    /// The next line of standard output.
    pub async fn line(&mut self) -> String {
        match self.next_line().await {
            Some(line) => line,
            None => panic!("{} ended its output: {:?}", self.name, self.child.try_wait()),
        }
    }

    /// The next line of standard output, or `None` at its end.
    pub async fn next_line(&mut self) -> Option<String> {
        let line = within_timeout(&format!("a line from {}", self.name), self.lines.recv()).await?;
        Some(line.unwrap_or_else(|error| panic!("cannot read from {}: {error}", self.name)))
    }

    /// The next line of standard output that contains `text`.
    pub async fn line_containing(&mut self, text: &str) -> String {
        within_timeout(&format!("{text:?} from {}", self.name), async {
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

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
    }
}

/// A program that prints its URL on the first line of standard output, killed on drop.
#[derive(Debug)]
pub struct Server {
    pub process: Process,
    url: String,
}

impl Server {
    /// Starts `command` and waits for its URL.
    pub async fn start(command: &mut Command) -> Self {
        let server = Self::try_start(command).await;
        server.unwrap_or_else(|| panic!("{} printed no URL", command_line(command)))
    }

    /// `None` if the program prints no URL, for a caller that has its log to show.
    pub async fn try_start(command: &mut Command) -> Option<Self> {
        let mut process = Process::start(command);
        let line = process.next_line().await?;
        let is_url = |word: &&str| word.starts_with("http://") || word.starts_with("https://");
        let url = line.split_whitespace().find(is_url)?.trim_end_matches('/').to_owned();
        Some(Self { process, url })
    }

    /// The URL, without a trailing slash.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// The address in the URL.
    pub fn address(&self) -> SocketAddr {
        let address = self.url.split('/').nth(2).and_then(|address| address.parse().ok());
        address.unwrap_or_else(|| panic!("{} has no IP address and port", self.url))
    }

    /// The port in the URL.
    pub fn port(&self) -> u16 {
        self.address().port()
    }
}

pub(crate) fn signal(process_id: u32, name: &str) -> anyhow::Result<()> {
    let kill = format!("kill -s {name} {process_id}");
    let status = std::process::Command::new("sh").args(["-c", &kill]).status()?;
    anyhow::ensure!(status.success(), "cannot send {name} to process {process_id}");
    Ok(())
}

/// The program and its arguments, for a message.
pub fn command_line(command: &Command) -> String {
    let command = command.as_std();
    let words = std::iter::once(command.get_program()).chain(command.get_args());
    format!("`{}`", words.map(|word| word.to_string_lossy()).collect::<Vec<_>>().join(" "))
}
