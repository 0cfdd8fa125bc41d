//! What a caching proxy says of its cache.

use anyhow::Result;

use crate::connection::Endpoint;

pub struct CacheMetrics(String);

impl CacheMetrics {
    pub async fn read(proxy: &Endpoint) -> Result<Self> {
        Ok(Self(String::from_utf8(proxy.fetch("/kubecodec/metrics", "text/plain").await?.into())?))
    }

    /// Over all labels of `kubecodec_proxy_cache_NAME`.
    pub fn sum(&self, name: &str) -> f64 {
        let prefix = format!("kubecodec_proxy_cache_{name}{{");
        let series = self.0.lines().filter(|line| line.starts_with(&prefix));
        let values = series.filter_map(|line| line.rsplit(' ').next()?.parse::<f64>().ok());
        // `sum` starts from a negative zero, which would be printed.
        values.fold(0.0, |sum, value| sum + value)
    }
}
