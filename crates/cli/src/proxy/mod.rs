//! `kubecodec proxy`: gives any cluster the modifiers.

mod access;
mod exposure;
mod forward;
mod headers;
mod meter;
mod metrics;
mod negotiate;
mod protobuf;
mod upstream;

use std::convert::Infallible;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use forward::Proxy;
use http::Uri;
use kubecodec::{AllowedFilters, Codec, Offer};
use tracing_subscriber::EnvFilter;
use upstream::Upstream;

use crate::{BadUsage, listen};

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("cluster").required(true))]
pub struct Arguments {
    #[command(flatten)]
    listener: listen::Arguments,
    /// Lend the identity of this file's current context to every caller. Listens on loopback only
    #[arg(long, value_name = "FILE", group = "cluster")]
    kubeconfig: Option<PathBuf>,
    /// Forward each caller's own token to this API server, and add no credentials
    #[arg(long, value_name = "URL", group = "cluster")]
    upstream: Option<Uri>,
    /// The PEM certificates that sign --upstream's, in place of the system's
    #[arg(long, value_name = "FILE", conflicts_with = "kubeconfig")]
    upstream_ca: Option<PathBuf>,
    /// Omit managedFields from lists and watches, unless a client asks with managedFields=v1
    #[arg(long)]
    trim_lists: bool,
    /// Let clients ask for any omit=, keep= and manager=
    #[arg(long)]
    allow_filters: bool,
    /// With --kubeconfig, pass exec, attach and port-forward too
    #[arg(long)]
    allow_exec: bool,
    #[command(flatten)]
    limits: crate::limits::Arguments,
}

pub fn run(arguments: Arguments) -> Result<()> {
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
    let lends_identity = arguments.kubeconfig.is_some();
    exposure::check(&arguments.listener, lends_identity)?;
    let upstream = match (&arguments.kubeconfig, arguments.upstream) {
        (Some(path), _) => Upstream::from_kubeconfig(path).await?,
        (None, Some(url)) => Upstream::from_url(url, arguments.upstream_ca.as_deref())?,
        (None, None) => return Err(BadUsage("give --kubeconfig or --upstream".into()).into()),
    };
    let listener = arguments.listener.bind().await?;
    let filters =
        if arguments.allow_filters { AllowedFilters::any() } else { AllowedFilters::managed_fields() };
    let proxy = Arc::new(Proxy {
        upstream,
        identity: lends_identity.then_some(access::LentIdentity { allows_exec: arguments.allow_exec }),
        negotiator: negotiate::Negotiator {
            offer: Offer::new().with_filters(filters),
            trims_lists: arguments.trim_lists,
            fallbacks: Default::default(),
        },
        codec: Codec::new().with_limits(arguments.limits.limits()),
        metrics: Arc::default(),
    });
    let service = tower::service_fn(move |request| {
        let proxy = proxy.clone();
        async move { Ok::<_, Infallible>(proxy.answer(request).await) }
    });
    listener.serve(service).await;
    Ok(())
}
