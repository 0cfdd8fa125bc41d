//! A proxy's settings, and its start.

use std::convert::Infallible;
use std::fmt;
use std::net::SocketAddr;
use std::sync::Arc;

use kubecodec::{AllowedFilters, Codec, Limits, Offer};
use kubecodec_apiserver::listen::Listener;

use crate::access::LentIdentity;
use crate::cache::{Cache, Caches, Filler};
use crate::cache_metrics::CacheMetrics;
use crate::error::Error;
use crate::forward::{Forwarder, LONGEST_WAIT};
use crate::metrics::Metrics;
use crate::negotiate::Negotiator;
use crate::review::Reviews;
use crate::upstream::{Source, Upstream};
use crate::writes::Writes;

/// A proxy for one cluster. With no other setting, clients may ask it to omit managedFields.
#[must_use]
pub struct Proxy {
    upstream: Upstream,
    lends_identity: bool,
    allows_exec: bool,
    negotiator: Negotiator,
    limits: Limits,
    max_held_requests: usize,
    cache: Cache,
    /// Set once the cache has been checked.
    filler: Option<Filler>,
}

impl Proxy {
    /// Reads the source's certificates and credentials, and runs its credential plugin. It does not connect yet.
    ///
    /// # Errors
    /// One of those cannot be used, or tokens would travel to the cluster in clear.
    pub async fn new(source: Source) -> Result<Self, Error> {
        Ok(Self {
            lends_identity: source.lends_identity(),
            upstream: Upstream::new(source).await.map_err(Error)?,
            allows_exec: false,
            negotiator: Negotiator {
                offer: Offer::new().with_filters(AllowedFilters::managed_fields()),
                trims_lists: false,
                exempt_agents: Vec::new(),
                fallbacks: Default::default(),
            },
            // A cluster's lists can compress as well as they like: what is held of them has a limit of its own.
            limits: Limits::new().with_gzip_ratio(usize::MAX),
            max_held_requests: 64 << 20,
            cache: Cache::default(),
            filler: None,
        })
    }

    /// Omits managedFields from lists and watches, unless a client asks with `managedFields=v1`.
    pub fn with_trimmed_lists(mut self, trims: bool) -> Self {
        self.negotiator.trims_lists = trims;
        self
    }

    /// Trims only on request for the clients whose User-Agent starts with one of `prefixes`.
    pub fn with_untrimmed_agents(mut self, prefixes: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.negotiator.exempt_agents = prefixes.into_iter().map(Into::into).collect();
        self
    }

    /// Sets which filters clients may ask for.
    pub fn with_filters(mut self, filters: AllowedFilters) -> Self {
        self.negotiator.offer = Offer::new().with_filters(filters);
        self
    }

    /// With a lent identity, passes exec, attach and port-forward too.
    pub fn with_exec(self, allows_exec: bool) -> Self {
        Self { allows_exec, ..self }
    }

    /// Sets the limits on bodies. The default is that of [`Limits`], but with any gzip ratio.
    pub fn with_limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }

    /// Sets the most bytes that are held of all large request bodies together. The default is 64 MiB.
    pub fn with_max_held_requests(self, bytes: usize) -> Self {
        Self { max_held_requests: bytes, ..self }
    }

    /// Answers the lists and watches of some resources from a cache.
    pub fn with_cache(self, cache: Cache) -> Self {
        Self { cache, filler: None, ..self }
    }

    /// Asks the cluster whether the [`Cache`] can be filled. [`serve`](Self::serve) does that too, and this lets a
    /// program do so before it binds. If the cluster is down, or takes more than ten seconds, it is left to `serve`.
    ///
    /// # Errors
    /// Those of `serve` that concern the cache.
    pub async fn check_cache(&mut self) -> Result<(), Error> {
        self.filler = self.take_filler().await?;
        match &self.filler {
            Some(filler) => filler.check_early().await,
            None => Ok(()),
        }
    }

    /// `None` if nothing is cached.
    async fn take_filler(&mut self) -> Result<Option<Filler>, Error> {
        if self.filler.is_some() || self.cache.resources.is_empty() {
            return Ok(self.filler.take());
        }
        Filler::new(&self.cache, &self.upstream, self.lends_identity).await.map(Some)
    }

    /// Serves until the listener is stopped. The cluster has the listener's request timeout to answer.
    ///
    /// # Errors
    /// The listener fails [`Source::check_exposure`]. Or a resource of the [`Cache`] is unknown or aggregated, or
    /// the cache has no identity that may list and watch it, or that identity is of another cluster.
    pub async fn serve(mut self, listener: Listener) -> Result<(), Error> {
        check_exposure(self.lends_identity, listener.address(), listener.has_tls())?;
        let timeout = listener.request_timeout();
        let codec = Codec::new().with_limits(self.limits);
        let metrics = Metrics::new(listener.metrics().registry()).map_err(|error| Error(error.into()))?;
        let mut caches = None;
        if let Some(filler) = self.take_filler().await? {
            let metrics =
                CacheMetrics::new(listener.metrics().registry()).map_err(|error| Error(error.into()))?;
            let reviews = Reviews::new(self.upstream.clone(), self.lends_identity);
            caches = Some(Caches::new(&self.cache, filler, reviews, metrics));
        }
        let forwarder = Arc::new(Forwarder {
            caches,
            upstream: self.upstream,
            identity: self.lends_identity.then_some(LentIdentity { allows_exec: self.allows_exec }),
            negotiator: self.negotiator,
            writes: Writes::new(codec.clone(), timeout, self.max_held_requests),
            codec,
            metrics: Arc::new(metrics),
            // A little longer, so that the cluster's own timeout is heard first.
            cluster_timeout: timeout.saturating_add(timeout / 10),
        });
        let shared = forwarder.clone();
        let service = tower::service_fn(move |request| {
            let forwarder = shared.clone();
            async move { Ok::<_, Infallible>(forwarder.answer(request).await) }
        });
        // The proxy's own timeouts come first, since they can tell which side is late.
        let last_resort = timeout.saturating_mul(3).saturating_add(LONGEST_WAIT);
        let serving = listener.without_client_certificates().with_request_timeout(last_resort).serve(service);
        let Some(caches) = &forwarder.caches else {
            serving.await;
            return Ok(());
        };
        // Requests pass on until the cache has loaded.
        tokio::select! {
            () = serving => Ok(()),
            Err(error) = caches.fill(&forwarder.codec) => Err(error),
        }
    }
}

impl Source {
    /// Whether a proxy for this source may listen at `address`. [`Proxy::serve`] checks it too, and this lets a
    /// program do so before it binds.
    ///
    /// # Errors
    /// The address is not on loopback, and the proxy would lend its identity or take tokens without TLS.
    pub fn check_exposure(&self, address: SocketAddr, has_tls: bool) -> Result<(), Error> {
        check_exposure(self.lends_identity(), address, has_tls)
    }
}

fn check_exposure(lends_identity: bool, address: SocketAddr, has_tls: bool) -> Result<(), Error> {
    let why = if address.ip().to_canonical().is_loopback() {
        return Ok(());
    } else if lends_identity {
        "the proxy lends its identity to every caller; use --upstream to serve other machines"
    } else if !has_tls {
        "callers' tokens would travel in clear; add --tls-cert and --tls-key"
    } else {
        return Ok(());
    };
    Err(Error::bad_usage(format!("{address} is not a loopback address, and {why}")))
}

impl fmt::Debug for Proxy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Proxy")
            .field("lends_identity", &self.lends_identity)
            .field("cache", &self.cache)
            .finish_non_exhaustive()
    }
}
