//! The `kubecodec` command.

mod convert;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

/// Converts, inspects, serves and proxies Kubernetes objects, byte for byte as kube-apiserver writes them.
#[derive(Parser)]
#[command(name = "kubecodec", version)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Writes the response body that an API server would give for an Accept header
    Convert(convert::Arguments),
}

fn main() -> ExitCode {
    let result = match Arguments::parse().command {
        Command::Convert(arguments) => convert::run(&arguments),
    };
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("kubecodec: {error:#}");
            ExitCode::FAILURE
        }
    }
}
