//! `kubecodec proxy`: gives any cluster the modifiers.

mod exposure;

use std::convert::Infallible;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use http::Uri;
use kubecodec::{AllowedFilters, Codec, Offer};
use kubecodec_proxy::forward::{LONGEST_WAIT, Proxy};
use kubecodec_proxy::upstream::{Source, Upstream};
use kubecodec_proxy::{access, metrics, negotiate, writes};
use tracing_subscriber::EnvFilter;

use crate::limits::parse_size;
use crate::listen;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  kubecodec proxy --trim-lists --write-kubeconfig proxied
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
    let lends_identity = arguments.upstream.is_none();
    let source = match &arguments.upstream {
        Some(url) => Source::from_url(url, arguments.upstream_ca.as_deref()),
        None => Source::find(arguments.kubeconfig.as_deref(), arguments.context.as_deref())?,
    };
    exposure::check(&arguments.listener, lends_identity)?;
    if source.has_proxy_url() {
        tracing::warn!(
            "proxy-url is not supported: connecting to the cluster directly; if that fails, use a tunnel"
        );
    }
    let (namespace, timeout) = (source.namespace.clone(), arguments.listener.request_timeout());
    let filters =
        if arguments.allow_filters { AllowedFilters::any() } else { AllowedFilters::managed_fields() };
    let codec = Codec::new().with_limits(arguments.limits.for_responses());
    let proxy = Arc::new(Proxy {
        upstream: Upstream::new(source).await?,
        identity: lends_identity.then_some(access::LentIdentity { allows_exec: arguments.allow_exec }),
        negotiator: negotiate::Negotiator {
            offer: Offer::new().with_filters(filters),
            trims_lists: arguments.trim_lists,
            exempt_agents: arguments.no_trim_for,
            fallbacks: Default::default(),
        },
        writes: writes::Writes::new(codec.clone(), timeout, arguments.max_held_requests),
        codec,
        metrics: Arc::new(metrics::Metrics::new()?),
        // A little longer, so that the cluster's own timeout is heard first.
        patience: timeout + timeout / 10,
    });
    let service = tower::service_fn(move |request| {
        let proxy = proxy.clone();
        async move { Ok::<_, Infallible>(proxy.answer(request).await) }
    });
    // The proxy's own timeouts come first, since they can tell which side is late.
    let listener = arguments.listener.bind(namespace.as_deref()).await?;
    listener.with_request_timeout(LONGEST_WAIT + 3 * timeout).serve(service).await;
    Ok(())
}
