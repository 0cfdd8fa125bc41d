//! `kubecodec proxy`: gives any cluster the modifiers, and takes readers off it.

use std::path::PathBuf;

use anyhow::Result;
use http::Uri;
use kubecodec::AllowedFilters;
use kubecodec_proxy::{Cache, Proxy, Source};
use tracing_subscriber::EnvFilter;

use crate::limits::parse_size;
use crate::{BadUsage, listen};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  kubecodec proxy --trim-lists --write-kubeconfig proxied
  kubecodec proxy --cache pods,deployments.apps
  kubecodec proxy --upstream https://kubernetes.default.svc --upstream-ca ca.crt")]
pub struct Arguments {
    #[command(flatten)]
    listener: listen::Arguments,
    /// Lend this file's identity to every caller, on loopback only [default: KUBECONFIG, ~/.kube/config, or the
    /// pod's service account]
    #[arg(long, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,
    /// The kubeconfig's context [default: the current one]
    #[arg(long, value_name = "NAME")]
    context: Option<String>,
    /// Forward each caller's own token to this API server, and add no credentials
    #[arg(long, value_name = "URL", conflicts_with_all = ["kubeconfig", "context", "write_kubeconfig"])]
    upstream: Option<Uri>,
    /// The PEM certificates that sign --upstream's, in place of the system's
    #[arg(long, value_name = "FILE", requires = "upstream", conflicts_with_all = ["kubeconfig", "context"])]
    upstream_ca: Option<PathBuf>,
    /// Answer lists and watches of these resources from a cache, separated by commas
    #[arg(long, value_name = "RESOURCE[.GROUP]", value_delimiter = ',')]
    cache: Vec<String>,
    /// With --upstream, the identity that fills the cache. No caller acts as it [default: the pod's service account]
    #[arg(long, value_name = "FILE", requires_all = ["cache", "upstream"], conflicts_with_all = ["kubeconfig", "context"])]
    cache_kubeconfig: Option<PathBuf>,
    /// The most that the cache holds. Requests for a resource that does not fit go to the cluster [default: 2Gi, or
    /// half of the process's memory limit if that is less]
    #[arg(long, value_name = "SIZE", value_parser = parse_size, requires = "cache")]
    memory_budget: Option<usize>,
    /// Omit managedFields from lists and watches, unless a client asks with managedFields=v1
    #[arg(long)]
    trim_lists: bool,
    /// Leave clients whose User-Agent starts with this out of --trim-lists. May be repeated
    #[arg(long, value_name = "PREFIX", requires = "trim_lists")]
    no_trim_for: Vec<String>,
    /// Let clients ask for any omit=, keep= and manager=
    #[arg(long)]
    allow_filters: bool,
    /// With a lent identity, pass exec, attach and port-forward too
    #[arg(long)]
    allow_exec: bool,
    /// Start no proxy, and only succeed if one listens at --listen. For a sidecar's startup probe
    #[arg(long)]
    probe: bool,
    #[command(flatten)]
    limits: crate::limits::Arguments,
    /// The most that is held of all large request bodies together. One more is a 429
    #[arg(long, value_name = "SIZE", value_parser = parse_size, default_value = "64Mi")]
    max_held_requests: usize,
}

pub fn run(arguments: Arguments) -> Result<()> {
    if arguments.probe {
        return arguments.listener.probe();
    }
    let filter = EnvFilter::try_from_default_env().unwrap_or_else(|_| EnvFilter::new("info"));
    _ = tracing_subscriber::fmt()
        .json()
        .flatten_event(true)
        .with_env_filter(filter)
        .with_writer(kubecodec_apiserver::listen::Logs::new)
        .try_init();
    crate::block_on(serve(arguments))
}

async fn serve(arguments: Arguments) -> Result<()> {
    let source = match &arguments.upstream {
        Some(url) => Source::from_url(url, arguments.upstream_ca.as_deref()),
        None => Source::find(arguments.kubeconfig.as_deref(), arguments.context.as_deref())?,
    };
    for address in arguments.listener.resolve()? {
        source.check_exposure(address, arguments.listener.has_tls())?;
    }
    let cache = cache(&arguments)?;
    let namespace = source.namespace().map(str::to_owned);
    let filters =
        if arguments.allow_filters { AllowedFilters::any() } else { AllowedFilters::managed_fields() };
    let mut proxy = Proxy::new(source)
        .await?
        .with_cache(cache)
        .with_trimmed_lists(arguments.trim_lists)
        .with_untrimmed_agents(arguments.no_trim_for)
        .with_filters(filters)
        .with_exec(arguments.allow_exec)
        .with_limits(arguments.limits.for_responses())
        .with_max_held_requests(arguments.max_held_requests);
    // Whoever reads the URL takes the proxy for started.
    proxy.check_cache().await?;
    let listener = arguments.listener.bind(namespace.as_deref()).await?;
    Ok(proxy.serve(listener).await?)
}

fn cache(arguments: &Arguments) -> Result<Cache> {
    let mut cache = Cache::new(&arguments.cache);
    if let Some(bytes) = arguments.memory_budget {
        cache = cache.with_memory_budget(bytes);
    }
    if arguments.cache.is_empty() || arguments.upstream.is_none() {
        return Ok(cache);
    }
    let identity = match &arguments.cache_kubeconfig {
        Some(file) => Source::find(Some(file), None)?,
        None => Source::from_pod().ok_or_else(|| {
            BadUsage(
                "outside a pod, --cache with --upstream needs --cache-kubeconfig to fill the cache".into(),
            )
        })?,
    };
    Ok(cache.with_identity(identity))
}
