//! `kubecodec envtest`: the folder for `KUBEBUILDER_ASSETS`.

use std::env::consts::EXE_SUFFIX;
use std::io::{self, Write};
#[cfg(unix)]
use std::os::unix::fs::symlink;
#[cfg(windows)]
use std::os::windows::fs::symlink_file as symlink;
use std::path::{Path, PathBuf};
use std::{env, fs, process};

use anyhow::{Context, Result, ensure};

use super::{ETCD, KUBE_APISERVER};

#[derive(clap::Args)]
#[command(after_help = "Example:
  KUBEBUILDER_ASSETS=$(kubecodec envtest bin/envtest) go test ./...")]
pub struct Arguments {
    /// Gets the links kube-apiserver and etcd to this program, and one to the kubectl on the PATH
    #[arg(value_name = "DIR")]
    folder: PathBuf,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let program = env::current_exe().and_then(fs::canonicalize).context("cannot find this program's file")?;
    let folder = &arguments.folder;
    // Go runs each package's tests in that package's folder.
    let folder = fs::create_dir_all(folder)
        .and_then(|()| fs::canonicalize(folder))
        .with_context(|| format!("cannot make the folder {}", folder.display()))?;
    let path_of = |name: &str| folder.join(format!("{name}{EXE_SUFFIX}"));

    let links = [KUBE_APISERVER, ETCD].map(path_of);
    for link in &links {
        let advice = "it stays as it is, so choose another folder";
        ensure!(may_replace(link, &program), "{} is not a link to kubecodec; {advice}", link.display());
    }
    for link in &links {
        point(link, &program)?;
    }
    // envtest runs kubectl only for a suite that asks for it.
    if !path_of("kubectl").exists()
        && let Ok(kubectl) = which::which("kubectl")
    {
        point(&path_of("kubectl"), &std::path::absolute(kubectl)?)?;
    }
    let mut line = folder.into_os_string().into_encoded_bytes();
    line.push(b'\n');
    Ok(io::stdout().write_all(&line)?)
}

/// Whether nothing is there, or a link to this or another installation of kubecodec.
fn may_replace(link: &Path, program: &Path) -> bool {
    let is_ours = |target: PathBuf| {
        target == program
            || target.file_stem().is_some_and(|name| name == "kubecodec" || name == "kubectl-codec")
    };
    match fs::read_link(link) {
        Ok(target) => is_ours(target),
        Err(error) => error.kind() == io::ErrorKind::NotFound,
    }
}

/// Leaves no moment without a link, since another suite may be starting from the same folder.
fn point(link: &Path, target: &Path) -> Result<()> {
    if fs::read_link(link).is_ok_and(|present| present == target) {
        return Ok(());
    }
    let new = link.with_extension(format!("new-{}", process::id()));
    symlink(target, &new)
        .and_then(|()| fs::rename(&new, link))
        .with_context(|| format!("cannot make the link {}", link.display()))
}
