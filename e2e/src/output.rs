//! A program that runs to its end.

use std::process::{Output, Stdio};

use kubecodec_harness::{command_line, within_timeout};
use tokio::io::AsyncWriteExt;
use tokio::process::Command;

/// Runs `command` to its end with `stdin` as its input, whatever its exit status.
pub async fn output(command: &mut Command, stdin: &[u8]) -> Output {
    let name = command_line(command);
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).kill_on_drop(true);
    let mut child = command.spawn().unwrap_or_else(|error| panic!("cannot start {name}: {error}"));
    let mut pipe = child.stdin.take().expect("the input is piped");
    // A program may end without reading its input; its status and output tell the rest.
    let feed = async move { pipe.write_all(stdin).await.ok() };
    let (_, output) = within_timeout(&name, async { tokio::join!(feed, child.wait_with_output()) }).await;
    output.unwrap_or_else(|error| panic!("cannot wait for {name}: {error}"))
}

/// Standard output of a command that must succeed.
pub async fn stdout(command: &mut Command, stdin: &[u8]) -> Vec<u8> {
    let output = output(command, stdin).await;
    let stderr = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{} failed: {stderr}", command_line(command));
    output.stdout
}
