//! `kubecodec completions`.

use anyhow::Result;
use clap_complete::Shell;

use crate::output::Output;

#[derive(clap::Args)]
#[command(after_help = "Example:
  source <(kubecodec completions bash)")]
pub struct Arguments {
    /// The shell that will read the script
    shell: Shell,
}

pub fn run(arguments: &Arguments, mut command: clap::Command) -> Result<()> {
    let mut script = Vec::new();
    clap_complete::generate(arguments.shell, &mut command, "kubecodec", &mut script);
    Output::print(&script)
}
