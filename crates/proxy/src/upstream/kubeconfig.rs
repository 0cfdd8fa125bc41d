//! Reads a kubeconfig, with errors that never quote it.

use std::path::Path;

use anyhow::anyhow;
use kube::config::{Kubeconfig, KubeconfigError};

use crate::error::Error;

/// Reads a kubeconfig as kube does, whose own errors can quote the file, tokens included.
///
/// # Errors
/// The file cannot be read, or is no kubeconfig.
pub fn read_kubeconfig(path: &Path) -> Result<Kubeconfig, Error> {
    Kubeconfig::read_from(path).map_err(|error| match error {
        KubeconfigError::Parse(_) => Error(anyhow!("{} is not a valid kubeconfig", path.display())),
        _ => Error(anyhow!("cannot use the kubeconfig {}: {error}", path.display())),
    })
}
