//! What a listener counts.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use http::StatusCode;
use kubecodec::{Cache, ResourcePath, Verb};
use prometheus::core::Collector;
use prometheus::{
    HistogramOpts, HistogramVec, IntCounter, IntCounterVec, IntGauge, Opts, Registry, TextEncoder,
};

use super::Logs;

const SECONDS: [f64; 12] = [0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1.0, 5.0, 15.0, 60.0];

/// A listener's counters, with those of the logs and of the global [`Cache`]. It is displayed in Prometheus's
/// text format. The service decides who may see that.
#[derive(Clone)]
pub struct Metrics(Arc<Inner>);

struct Inner {
    requests: IntCounterVec,
    seconds: HistogramVec,
    in_flight: IntGauge,
    connections: IntGauge,
}

/// Counts in a gauge until it is dropped.
pub(super) struct Open(IntGauge);

impl Metrics {
    pub(super) fn new() -> Self {
        let requests = Opts::new("kubecodec_requests_total", "Responses begun.");
        let seconds = HistogramOpts::new("kubecodec_request_seconds", "The time until a response began.");
        let inner = || {
            Ok::<_, prometheus::Error>(Inner {
                requests: IntCounterVec::new(requests, &["verb", "resource", "code"])?,
                seconds: HistogramVec::new(seconds.buckets(SECONDS.into()), &["verb"])?,
                in_flight: IntGauge::new("kubecodec_requests_in_flight", "Requests with no response yet.")?,
                connections: IntGauge::new("kubecodec_connections", "Open connections.")?,
            })
        };
        Self(Arc::new(inner().expect("the names are valid")))
    }

    pub(super) fn connection(&self) -> Open {
        Open::new(&self.0.connections)
    }

    pub(super) fn request(&self) -> Open {
        Open::new(&self.0.in_flight)
    }

    pub(super) fn count(
        &self,
        verb: Option<Verb>,
        path: Option<&ResourcePath>,
        code: StatusCode,
        time: Duration,
    ) {
        let verb = verb.map_or("", Verb::as_str);
        // Only a success shows that the resource exists. Clients must not be able to add labels at will.
        let resource = path.filter(|_| code.is_success()).map_or("", ResourcePath::resource);
        self.0.requests.with_label_values(&[verb, resource, code.as_str()]).inc();
        self.0.seconds.with_label_values(&[verb]).observe(time.as_secs_f64());
    }

    fn text(&self) -> prometheus::Result<String> {
        let (registry, cache, own) = (Registry::new(), Cache::global(), &*self.0);
        let add = |collector: Box<dyn Collector>| registry.register(collector);
        add(Box::new(own.requests.clone()))?;
        add(Box::new(own.seconds.clone()))?;
        add(Box::new(own.in_flight.clone()))?;
        add(Box::new(own.connections.clone()))?;
        for (name, help, value) in [
            ("cache_budget_bytes", "The most bytes of encodings that are kept.", cache.budget()),
            ("cache_bytes", "Bytes of encodings that are kept now.", cache.bytes()),
        ] {
            let gauge = IntGauge::new(format!("kubecodec_{name}"), help)?;
            gauge.set(value.try_into().unwrap_or(i64::MAX));
            add(Box::new(gauge))?;
        }
        for (name, help, value) in [
            ("cache_hits", "Encodings that were there already.", cache.hits()),
            ("cache_misses", "Encodings that had to be made.", cache.misses()),
            ("cache_evictions", "Encodings that gave way to others.", cache.evictions()),
            ("dropped_log_lines", "Lines that standard error did not take.", Logs::dropped()),
        ] {
            let counter = IntCounter::new(format!("kubecodec_{name}_total"), help)?;
            counter.inc_by(value);
            add(Box::new(counter))?;
        }
        TextEncoder::new().encode_to_string(&registry.gather())
    }
}

impl Open {
    fn new(gauge: &IntGauge) -> Self {
        gauge.inc();
        Self(gauge.clone())
    }
}

impl Drop for Open {
    fn drop(&mut self) {
        self.0.dec();
    }
}

impl fmt::Display for Metrics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text().map_err(|_| fmt::Error)?)
    }
}

impl fmt::Debug for Metrics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Metrics").finish_non_exhaustive()
    }
}
