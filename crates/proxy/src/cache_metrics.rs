//! What the cache counts and logs, for each resource.

use std::time::Duration;

use kubecodec_apiserver::Attributes;
use kubecodec_apiserver::listen::Registry;
use prometheus::{Gauge, GaugeVec, Histogram, HistogramVec, IntCounterVec, IntGauge, IntGaugeVec};

use crate::cache::{Pass, Resolved};

/// The families, in a listener's registry.
#[derive(Debug)]
pub struct CacheMetrics {
    hits: IntCounterVec,
    passed: IntCounterVec,
    barrier: HistogramVec,
    lag: GaugeVec,
    bytes: IntGaugeVec,
}

/// Those of one resource.
#[derive(Clone, Debug)]
pub struct ResourceMetrics {
    resource: String,
    hits: IntCounterVec,
    passed: IntCounterVec,
    barrier: Histogram,
    lag: Gauge,
    bytes: IntGauge,
}

impl CacheMetrics {
    /// Adds them to `registry`.
    pub fn new(registry: &Registry) -> prometheus::Result<Self> {
        let by = ["resource"];
        Ok(Self {
            hits: registry.counter(
                "proxy_cache_hits_total",
                "Requests that the cache answered.",
                &["resource", "verb"],
            )?,
            passed: registry.counter(
                "proxy_cache_passed_total",
                "Lists and watches that the cache left to the cluster.",
                &["resource", "reason"],
            )?,
            barrier: registry.durations(
                "proxy_cache_barrier_seconds",
                "How long a request waited for the cache to be shown current.",
                &by,
            )?,
            lag: registry.float_gauge(
                "proxy_cache_lag_seconds",
                "How far the cache may be behind the cluster.",
                &by,
            )?,
            bytes: registry.gauge("proxy_cache_bytes", "Bytes of objects that the cache holds.", &by)?,
        })
    }

    /// From now on the resource is shown, with zeros.
    pub fn of(&self, resource: &Resolved) -> ResourceMetrics {
        let resource = resource.to_string();
        for verb in ["list", "watch"] {
            self.hits.with_label_values(&[&*resource, verb]);
        }
        ResourceMetrics {
            hits: self.hits.clone(),
            passed: self.passed.clone(),
            barrier: self.barrier.with_label_values(&[&resource]),
            lag: self.lag.with_label_values(&[&resource]),
            bytes: self.bytes.with_label_values(&[&resource]),
            resource,
        }
    }
}

impl ResourceMetrics {
    /// Counts a read that its review `allowed`, and logs it, since the cluster's audit log will not have it.
    pub fn hit(&self, allowed: &Attributes) {
        self.hits.with_label_values(&[&*self.resource, allowed.verb()]).inc();
        tracing::info!(
            target: "kubecodec_proxy::reads",
            user = allowed.user().name(),
            verb = allowed.verb(),
            resource = self.resource,
            namespace = allowed.namespace(),
            name = allowed.name(),
            label_selector = allowed.label_selector(),
            field_selector = allowed.field_selector(),
            "read from the cache"
        );
    }

    /// Counts a request that the cluster is left to answer.
    pub fn passed(&self, reason: Pass) {
        self.passed.with_label_values(&[&*self.resource, reason.as_str()]).inc();
    }

    /// Records one request's wait.
    pub fn waited_at_barrier(&self, time: Duration) {
        self.barrier.observe(time.as_secs_f64());
    }

    /// Sets how far the cache may be behind.
    pub fn set_lag(&self, lag: Duration) {
        self.lag.set(lag.as_secs_f64());
    }

    /// Sets what the cache holds.
    pub fn set_bytes(&self, bytes: usize) {
        self.bytes.set(bytes.try_into().unwrap_or(i64::MAX));
    }
}
