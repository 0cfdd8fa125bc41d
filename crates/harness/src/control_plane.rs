//! kube-apiserver and its etcd, as `scripts/control-plane` runs them.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

use crate::etcd::chosen_etcd;
use crate::process::signal;

/// A running control plane.
#[derive(Debug)]
pub struct ControlPlane {
    folder: PathBuf,
    /// Set if this value started the programs, and so has to stop them.
    temporary: Option<TempDir>,
    options: Vec<String>,
}

impl ControlPlane {
    /// Starts one, which stops on drop. `options` are those of `control-plane up`, such as `--controllers`.
    /// The variable `ETCD` names another etcd than conda-forge's.
    pub fn start(options: &[&str]) -> Result<Self> {
        let temporary = TempDir::new()?;
        let etcd = chosen_etcd().map(|program| format!("--etcd={}", program.display()));
        let options = etcd.into_iter().chain(options.iter().map(|&option| option.to_owned())).collect();
        let plane = Self { folder: temporary.path().to_owned(), temporary: Some(temporary), options };
        plane.run_script("up", &plane.options)?;
        Ok(plane)
    }

    /// The one that already runs in `folder`. It goes on after the drop.
    pub fn running_in(folder: impl Into<PathBuf>) -> Self {
        Self { folder: folder.into(), temporary: None, options: Vec::new() }
    }

    /// A path in its folder. `control-plane --help` lists the files.
    pub fn file(&self, name: &str) -> PathBuf {
        self.folder.join(name)
    }

    /// The value of a variable in its file `env`, such as `KUBE_URL`, `KUBE_TOKEN` or `ETCD_URL`.
    /// This is not for paths, which may be quoted there.
    pub fn variable(&self, name: &str) -> Result<String> {
        let prefix = format!("export {name}=");
        let variables = self.read("env")?;
        let value = variables.lines().find_map(|line| line.strip_prefix(&prefix));
        value.map(str::to_owned).with_context(|| format!("the control plane sets no {name}"))
    }

    /// kube-apiserver's process id.
    pub fn apiserver_id(&self) -> Result<u32> {
        Ok(self.read("kube-apiserver.pid")?.trim().parse()?)
    }

    /// Sends kube-apiserver a signal, such as `STOP`.
    pub fn signal_apiserver(&self, name: &str) -> Result<()> {
        self.ensure_own()?;
        signal(self.apiserver_id()?, name)
    }

    /// Kills kube-apiserver and etcd, and starts them again with the same data and at the same URL.
    pub fn restart(&self) -> Result<()> {
        self.ensure_own()?;
        let url = self.variable("KUBE_URL")?;
        let (_, port) = url.rsplit_once(':').context("the control plane's URL has no port")?;
        self.run_script("down", &[])?;
        self.run_script("up", &[&[port.to_owned()], &self.options[..]].concat())
    }

    fn ensure_own(&self) -> Result<()> {
        ensure!(self.temporary.is_some(), "others use the control plane in {}", self.folder.display());
        Ok(())
    }

    fn read(&self, name: &str) -> Result<String> {
        let path = self.file(name);
        fs::read_to_string(&path).with_context(|| format!("cannot read {}", path.display()))
    }

    fn run_script(&self, action: &str, options: &[String]) -> Result<()> {
        let mut script = Command::new(project_path("scripts/control-plane"));
        script.arg(action).arg(&self.folder).args(options).stdout(Stdio::null());
        let status = script.status().context("cannot run scripts/control-plane")?;
        ensure!(status.success(), "control-plane {action} failed in {}", self.folder.display());
        Ok(())
    }
}

impl Drop for ControlPlane {
    fn drop(&mut self) {
        if self.temporary.is_some()
            && let Err(error) = self.run_script("down", &[])
        {
            eprintln!("{error:#}");
        }
    }
}

/// The absolute form of a path that is relative to the project's root.
pub fn project_path(relative: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(relative)
}
