//! What `serve` tells a person once it listens.

use std::path::Path;

use super::files::{Collection, Logs};
use crate::input::Summary;
use crate::output::counted;

pub fn samples(url: &str, kubeconfig: Option<&Path>) -> String {
    let pods = format!("{url}/api/v1/namespaces/default/pods");
    let kubectl = kubectl(url, kubeconfig);
    format!(
        "Serving sample objects. In another terminal, try:

  curl -s {pods} | wc -c
  curl -s {pods} -H 'Accept: application/json;omit=metadata.managedFields' | wc -c
  curl -s {pods} -H 'Accept: application/yaml;omit=metadata.managedFields'
  {kubectl} get all,widgets

Press Ctrl-C to stop.
"
    )
}

pub struct Counts {
    objects: usize,
    kinds: usize,
    /// Those of the objects that could not be stored.
    pub skipped: usize,
}

impl Counts {
    pub fn of(collections: &[Collection]) -> Self {
        let count =
            |collection: &Collection| collection.entries().filter(|entry| !entry.is_implied()).count();
        let counts: Vec<_> = collections.iter().map(count).filter(|&count| count > 0).collect();
        Self { objects: counts.iter().sum(), kinds: counts.len(), skipped: 0 }
    }
}

pub fn what_was_loaded(counts: &Counts, logs: &Logs, summary: &Summary) -> String {
    let objects = counted(counts.objects - counts.skipped, "object");
    let kinds = match counts.skipped {
        0 => format!("of {}", counted(counts.kinds, "kind")),
        skipped => format!("({skipped} more skipped)"),
    };
    let logs = match logs.pods() {
        0 => String::new(),
        pods => format!(", and the logs of {}", counted(pods, "pod")),
    };
    format!("Serving {objects} {kinds} from {}{logs}", summary.describe())
}

pub fn files(loaded: &str, url: &str, kubeconfig: Option<&Path>) -> String {
    format!(
        "{loaded}. In another terminal, try:\n\n  {} get all -A\n\nPress Ctrl-C to stop.\n",
        kubectl(url, kubeconfig)
    )
}

fn kubectl(url: &str, kubeconfig: Option<&Path>) -> String {
    match kubeconfig.map(|path| std::path::absolute(path).unwrap_or(path.into())) {
        Some(path) => format!("kubectl --kubeconfig '{}'", path.display().to_string().replace('\'', r"'\''")),
        // Without its own kubeconfig, kubectl would send this server the credentials of the user's cluster.
        None => format!("kubectl --kubeconfig /dev/null --server {url}"),
    }
}
