//! The identity that fills the cache, and what must hold before it does.

use std::time::Duration;

use tokio::sync::OnceCell;
use tokio::time::timeout;

use super::{Cache, Resolved};
use crate::error::Error;
use crate::resolve::{check_same_cluster, is_ready, resolve};
use crate::upstream::Upstream;

/// How long a slow cluster may keep a program from listening.
const EARLY_CHECK: Duration = Duration::from_secs(10);

pub struct Filler {
    pub upstream: Upstream,
    /// Where callers are reviewed, unless that is `upstream` too.
    reviewing: Option<Upstream>,
    names: Vec<String>,
    resources: OnceCell<Vec<Resolved>>,
}

impl Filler {
    /// `upstream` is the one that requests are passed on to.
    pub async fn new(settings: &Cache, upstream: &Upstream, lends_identity: bool) -> Result<Self, Error> {
        let (upstream, reviewing) = match &settings.identity {
            Some(identity) => (Upstream::new(identity.clone()).await.map_err(Error)?, Some(upstream.clone())),
            None if lends_identity => (upstream.clone(), None),
            None => {
                return Err(Error::bad_usage("with --upstream, --cache needs an identity to fill the cache"));
            }
        };
        Ok(Self { upstream, reviewing, names: settings.resources.clone(), resources: OnceCell::new() })
    }

    /// What it fills the cache with. A cluster that does not answer is waited for.
    pub async fn resources(&self) -> Result<&Vec<Resolved>, Error> {
        let find = async || {
            let resources = resolve(&self.upstream, &self.names).await?;
            if let Some(reviewing) = &self.reviewing {
                check_same_cluster(reviewing, &self.upstream).await?;
            }
            Ok(resources)
        };
        self.resources.get_or_try_init(find).await
    }

    /// The error of [`resources`](Self::resources), if the cluster is ready and shows it soon.
    pub async fn check_early(&self) -> Result<(), Error> {
        let check = async {
            if is_ready(&self.upstream).await
                && is_ready(self.reviewing.as_ref().unwrap_or(&self.upstream)).await
            {
                self.resources().await?;
            }
            Ok(())
        };
        timeout(EARLY_CHECK, check).await.unwrap_or(Ok(()))
    }
}
