//! Where the cluster and the user are described, found as kubectl finds them.

use std::fmt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use kube::Config;
use kube::config::{AuthInfo, Cluster, Kubeconfig};

use crate::BadUsage;
use crate::credentials::parse_kubeconfig;

#[derive(Clone)]
pub struct Source {
    origin: Origin,
    pub(super) cluster: Cluster,
    pub(super) user: AuthInfo,
    pub namespace: Option<String>,
}

#[derive(Clone)]
enum Origin {
    Flags,
    Pod,
    /// The context stays the same, whichever becomes the current one.
    Kubeconfig {
        files: Vec<PathBuf>,
        context: String,
    },
}

impl Source {
    pub fn from_url(url: &http::Uri, authorities: Option<&Path>) -> Self {
        let cluster = cluster(url, authorities);
        Self { origin: Origin::Flags, cluster, user: AuthInfo::default(), namespace: None }
    }

    /// Without a file: `KUBECONFIG`, then `~/.kube/config`, then the pod's service account.
    pub fn find(file: Option<&Path>, context: Option<&str>) -> Result<Self> {
        let files = file.map_or_else(usual_files, |file| vec![file.to_owned()]);
        if !files.is_empty() {
            return Self::read(files, context);
        }
        let missing = "found no kubeconfig in KUBECONFIG or ~/.kube/config: give --kubeconfig or --upstream";
        let pod = Config::incluster().ok().filter(|_| context.is_none()).ok_or(BadUsage(missing.into()))?;
        let cluster = cluster(&pod.cluster_url, pod.root_cert_file.as_deref());
        Ok(Self { origin: Origin::Pod, cluster, user: pod.auth_info, namespace: Some(pod.default_namespace) })
    }

    pub fn has_proxy_url(&self) -> bool {
        self.cluster.proxy_url.as_ref().is_some_and(|url| !url.is_empty())
    }

    /// Takes what the kubeconfig says now, unless it is gone, is a pipe, or has come to name another server.
    pub(super) fn reload(&mut self) {
        if let Origin::Kubeconfig { files, context } = &self.origin
            && files.iter().all(|file| file.is_file())
            && let Ok(new) = Self::read(files.clone(), Some(context))
            && new.cluster.server == self.cluster.server
        {
            *self = new;
        }
    }

    fn read(files: Vec<PathBuf>, context: Option<&str>) -> Result<Self> {
        let merge = |all: Kubeconfig, file: &PathBuf| anyhow::Ok(all.merge(parse_kubeconfig(file)?)?);
        let all = files.iter().try_fold(Kubeconfig::default(), merge)?;
        let names = Vec::from_iter(all.contexts.iter().map(|context| &context.name));
        let name = context.or(all.current_context.as_deref()).unwrap_or_default();
        let found =
            all.contexts.iter().find(|context| context.name == name).and_then(|found| found.context.as_ref());
        let context = found.with_context(|| {
            format!("{} has no context {name:?}: choose one of {names:?} with --context", show(&files))
        })?;
        let cluster = all.clusters.iter().find(|cluster| cluster.name == context.cluster);
        let cluster = cluster.and_then(|found| found.cluster.clone()).with_context(|| {
            format!("{} has no cluster {:?}, which the context {name:?} names", show(&files), context.cluster)
        })?;
        let user = all.auth_infos.iter().find(|user| Some(&user.name) == context.user.as_ref());
        Ok(Self {
            cluster,
            user: user.and_then(|found| found.auth_info.clone()).unwrap_or_default(),
            namespace: context.namespace.clone(),
            origin: Origin::Kubeconfig { files, context: name.to_owned() },
        })
    }
}

fn cluster(url: &http::Uri, authorities: Option<&Path>) -> Cluster {
    let certificate_authority = authorities.map(|path| path.display().to_string());
    Cluster { server: Some(url.to_string()), certificate_authority, ..Cluster::default() }
}

fn usual_files() -> Vec<PathBuf> {
    let files = match std::env::var_os("KUBECONFIG").filter(|list| !list.is_empty()) {
        Some(list) => Vec::from_iter(std::env::split_paths(&list)),
        None => Vec::from_iter(std::env::home_dir().map(|home| home.join(".kube/config"))),
    };
    files.into_iter().filter(|file| file.exists()).collect()
}

fn show(files: &[PathBuf]) -> String {
    Vec::from_iter(files.iter().map(|file| file.display().to_string())).join(" with ")
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.origin {
            Origin::Flags => f.write_str("--upstream"),
            Origin::Pod => f.write_str("the pod's service account"),
            Origin::Kubeconfig { files, context } => write!(f, "the context {context:?} of {}", show(files)),
        }
    }
}
