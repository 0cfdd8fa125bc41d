//! Child processes, and what `/proc` says that they use.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};
use kubecodec_harness::Server;
use tokio::process::Command;

#[derive(Clone, Copy)]
pub struct Usage(pub u32);

impl Usage {
    pub fn of(server: &Server) -> Self {
        Self(server.process.id())
    }

    /// User and system time of the living threads, which the scheduler counts in nanoseconds.
    pub fn cpu_seconds(self) -> Result<f64> {
        let of_thread = |thread: fs::DirEntry| {
            fs::read_to_string(thread.path().join("schedstat")).ok()?.split(' ').next()?.parse::<f64>().ok()
        };
        let threads = fs::read_dir(format!("/proc/{}/task", self.0))?.flatten();
        let total = threads.filter_map(of_thread).reduce(|sum, thread| sum + thread);
        Ok(total.context("this kernel has no /proc/PID/schedstat")? / 1e9)
    }

    pub fn resident_bytes(self) -> Result<f64> {
        self.status("VmRSS:")
    }

    /// The resident bytes that are no file's, so that the kernel can neither share nor drop them.
    pub fn private_bytes(self) -> Result<f64> {
        self.status("RssAnon:")
    }

    pub fn peak_bytes(self) -> Result<f64> {
        self.status("VmHWM:")
    }

    pub fn reset_peak(self) -> Result<()> {
        Ok(fs::write(format!("/proc/{}/clear_refs", self.0), "5")?)
    }

    fn status(self, field: &str) -> Result<f64> {
        let status = fs::read_to_string(format!("/proc/{}/status", self.0))?;
        let value = status.lines().find_map(|line| line.strip_prefix(field)?.strip_suffix("kB"));
        Ok(value.with_context(|| format!("process {} has ended", self.0))?.trim().parse::<f64>()? * 1024.0)
    }
}

pub fn kubecodec_path() -> Result<PathBuf> {
    Ok(std::env::current_exe()?.with_file_name("kubecodec"))
}

/// A server of the `kubecodec` binary beside this one, on a free port.
pub fn kubecodec(subcommand: &str) -> Result<Command> {
    let mut command = Command::new(kubecodec_path()?);
    command.args([subcommand, "--listen=127.0.0.1:0"]);
    Ok(command)
}

pub fn this_program(subcommand: &str) -> Result<Command> {
    let mut command = Command::new(std::env::current_exe()?);
    command.arg(subcommand);
    Ok(command)
}
