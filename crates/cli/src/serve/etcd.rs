//! The flags for etcd.

use std::path::PathBuf;

use kubecodec_apiserver::storage::Etcd;
use kubecodec_cluster::Builder;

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

    /// Puts the cluster in etcd, if the flags name one.
    pub fn apply_to(&self, cluster: Builder) -> Builder {
        if !self.is_given() {
            return cluster;
        }
        let mut etcd = Etcd::builder(&self.etcd);
        if let Some(authority) = &self.etcd_ca {
            etcd = etcd.authority(authority);
        }
        if let (Some(certificate), Some(key)) = (&self.etcd_cert, &self.etcd_key) {
            etcd = etcd.identity(certificate, key);
        }
        cluster.etcd(etcd).key_prefix(&self.etcd_prefix).shared(self.etcd_shared)
    }
}
