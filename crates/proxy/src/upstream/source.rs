//! Where the cluster and the user are described, found as kubectl finds them.

use std::fmt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use kube::Config;

use super::kubeconfig::{Entry, Kubeconfig, text};
use crate::error::Error;

/// Which cluster a proxy stands in front of, and whose credentials it sends there.
#[derive(Clone)]
pub struct Source {
    origin: Origin,
    pub(super) cluster: Entry,
    pub(super) user: Entry,
    namespace: Option<String>,
}

#[derive(Clone)]
enum Origin {
    Url,
    Pod,
    /// The context stays the same, whichever becomes the current one.
    Kubeconfig {
        files: Vec<PathBuf>,
        context: String,
    },
}

impl Source {
    /// Each caller's own token goes to `url`, and the proxy adds no credentials. The PEM file of `authorities`
    /// takes the place of the system's.
    pub fn from_url(url: &http::Uri, authorities: Option<&Path>) -> Self {
        let cluster = cluster(url, authorities);
        Self { origin: Origin::Url, cluster, user: Entry::new(), namespace: None }
    }

    /// Every caller acts as the user of a kubeconfig's `context`, or of its current one. Without a `file`, it
    /// takes `KUBECONFIG`, then `~/.kube/config`, then the pod's service account.
    ///
    /// # Errors
    /// None of those is there, or the kubeconfig is malformed or lacks the context.
    pub fn find(file: Option<&Path>, context: Option<&str>) -> Result<Self, Error> {
        let files = file.map_or_else(usual_files, |file| vec![file.to_owned()]);
        if !files.is_empty() {
            return Self::read(files, context).map_err(Error);
        }
        let missing = "found no kubeconfig in KUBECONFIG or ~/.kube/config: give --kubeconfig or --upstream";
        Self::from_pod().filter(|_| context.is_none()).ok_or_else(|| Error::bad_usage(missing))
    }

    /// The pod's service account, whatever kubeconfig there is. Outside a pod there is none.
    pub fn from_pod() -> Option<Self> {
        let pod = Config::incluster().ok()?;
        let cluster = cluster(&pod.cluster_url, pod.root_cert_file.as_deref());
        let user = Entry::from_iter(pod.auth_info.token_file.map(|path| ("tokenFile".into(), path.into())));
        Some(Self { origin: Origin::Pod, cluster, user, namespace: Some(pod.default_namespace) })
    }

    /// The namespace of the context, or of the pod.
    pub fn namespace(&self) -> Option<&str> {
        self.namespace.as_deref()
    }

    pub(crate) fn lends_identity(&self) -> bool {
        !matches!(self.origin, Origin::Url)
    }

    pub(super) fn has_proxy_url(&self) -> bool {
        self.cluster.contains_key("proxy-url")
    }

    /// Takes what the kubeconfig says now, unless it is gone, is a pipe, or has come to name another server.
    pub(super) fn reload(&mut self) {
        if let Origin::Kubeconfig { files, context } = &self.origin
            && files.iter().all(|file| file.is_file())
            && let Ok(new) = Self::read(files.clone(), Some(context))
            && new.cluster.get("server") == self.cluster.get("server")
        {
            *self = new;
        }
    }

    fn read(files: Vec<PathBuf>, context: Option<&str>) -> Result<Self> {
        let mut all = Kubeconfig::read(&files)?;
        let chosen = context.filter(|name| !name.is_empty());
        let name = chosen.or(all.current_context.as_deref()).unwrap_or_default();
        let context = all.contexts.get(name).with_context(|| {
            let names = Vec::from_iter(all.contexts.keys());
            format!("{} has no context {name:?}: choose one of {names:?} with --context", show(&files))
        })?;
        let [cluster, user] = ["cluster", "user"].map(|field| text(context, field).unwrap_or_default());
        Ok(Self {
            cluster: all.clusters.remove(cluster).with_context(|| {
                format!("{} has no cluster {cluster:?}, which the context {name:?} names", show(&files))
            })?,
            user: all.users.remove(user).unwrap_or_default(),
            namespace: text(context, "namespace").map(Into::into),
            origin: Origin::Kubeconfig { files, context: name.to_owned() },
        })
    }
}

fn cluster(url: &http::Uri, authorities: Option<&Path>) -> Entry {
    let mut cluster = Entry::from_iter([("server".into(), url.to_string().into())]);
    cluster
        .extend(authorities.map(|path| ("certificate-authority".into(), path.display().to_string().into())));
    cluster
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

/// Shows no credential.
impl fmt::Debug for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Source").field(&self.to_string()).finish()
    }
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.origin {
            Origin::Url => f.write_str("--upstream"),
            Origin::Pod => f.write_str("the pod's service account"),
            Origin::Kubeconfig { files, context } => write!(f, "the context {context:?} of {}", show(files)),
        }
    }
}
