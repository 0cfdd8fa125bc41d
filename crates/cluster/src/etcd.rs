//! The flags for etcd, and whether a prefix there is ours to write under.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use kubecodec_apiserver::storage::{ErrorKind, Etcd, GetOptions, ListOptions, PutOptions, Storage};

/// Under the prefix. No resource's keys start with a dot.
const MARKER: &str = ".kubecodec";
const LAYOUT_VERSION: &str = "1";

#[derive(clap::Args)]
#[group(id = "storage")]
pub struct Arguments {
    /// Serve what is in this etcd, in kube-apiserver's layout. Takes several, with commas. Listens on loopback only
    #[arg(long, value_name = "URL", value_delimiter = ',')]
    etcd: Vec<String>,
    /// What all keys start with
    #[arg(long, value_name = "PREFIX", default_value = "/registry", requires = "etcd")]
    etcd_prefix: String,
    /// With --writable, write under a prefix that another server made. Files then only describe custom kinds
    #[arg(long, requires = "etcd")]
    etcd_shared: bool,
    /// The PEM certificates that sign etcd's
    #[arg(long, value_name = "FILE", requires = "etcd")]
    etcd_ca: Option<PathBuf>,
    /// The PEM certificate to show etcd
    #[arg(long, value_name = "FILE", requires_all = ["etcd", "etcd_key"])]
    etcd_cert: Option<PathBuf>,
    /// The PEM private key of --etcd-cert
    #[arg(long, value_name = "FILE", requires = "etcd_cert")]
    etcd_key: Option<PathBuf>,
}

impl Arguments {
    pub fn is_given(&self) -> bool {
        !self.etcd.is_empty()
    }

    pub(super) fn is_shared(&self) -> bool {
        self.etcd_shared
    }

    pub(super) fn prefix(&self) -> &str {
        &self.etcd_prefix
    }

    /// Only an owner compacts.
    pub(super) async fn connect(&self, is_owner: bool) -> Result<Etcd> {
        let mut builder = Etcd::builder(&self.etcd);
        if let Some(authority) = &self.etcd_ca {
            builder = builder.authority(authority);
        }
        if let Some((certificate, key)) = self.etcd_cert.as_ref().zip(self.etcd_key.as_ref()) {
            builder = builder.identity(certificate, key);
        }
        let etcd = if is_owner { builder } else { builder.compaction(None) }.connect().await?;
        if is_owner {
            self.claim(&etcd).await?;
        }
        Ok(etcd)
    }

    async fn claim(&self, etcd: &Etcd) -> Result<()> {
        let prefix = format!("/{}/", self.etcd_prefix.trim_matches('/')).replace("//", "/");
        let marker = format!("{prefix}{MARKER}");
        // In this order, since a replica that starts at the same time writes the marker before all else.
        let is_empty = etcd.list(&prefix, ListOptions::new().with_limit(1)).await?.entries().is_empty();
        match etcd.get(&marker, GetOptions::new()).await? {
            Some(found) => ensure!(
                found.value() == LAYOUT_VERSION,
                "{marker}: a later kubecodec wrote under this prefix"
            ),
            None => {
                ensure!(
                    is_empty,
                    "another server has keys under {prefix} in this etcd: add --etcd-shared to write beside it, \
                     or choose another --etcd-prefix"
                );
                let made = etcd.put(&marker, LAYOUT_VERSION.into(), PutOptions::if_absent()).await;
                made.err().filter(|error| error.kind() != ErrorKind::Conflict).map_or(Ok(()), Err)?;
            }
        }
        Ok(())
    }
}
