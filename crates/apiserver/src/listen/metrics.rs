//! What a listener and its service count.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use http::StatusCode;
use kubecodec::{Cache, ResourcePath, Verb};
use prometheus::core::Collector;
use prometheus::{
    GaugeVec, HistogramOpts, HistogramVec, IntCounterVec, IntGauge, IntGaugeVec, Opts, TextEncoder,
};

use super::logs::Logs;

const SECONDS: [f64; 14] =
    [0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1.0, 2.5, 5.0, 10.0, 15.0, 60.0];
const NO_LABELS: &[&str] = &[];

/// A listener's counters, with those of the logs and of the global [`Cache`], and any that the service adds. It is
/// displayed in Prometheus's text format. The service decides who may see that.
#[derive(Clone)]
pub struct Metrics {
    registry: Registry,
    own: Arc<Own>,
}

struct Own {
    requests: IntCounterVec,
    seconds: HistogramVec,
    in_flight: IntGauge,
    connections: IntGauge,
}

/// Makes metrics and keeps them. Each name gets the prefix `kubecodec_`, and fails if it is malformed or taken.
#[derive(Clone, Debug, Default)]
pub struct Registry(prometheus::Registry);

/// Counts as one in a gauge until it is dropped.
#[derive(Debug)]
pub struct GaugeGuard(IntGauge);

impl Metrics {
    pub(super) fn new() -> Self {
        let registry = Registry::default();
        let own = Own::new(&registry).expect("the names are valid");
        Self { registry, own: Arc::new(own) }
    }

    /// Where the service adds its own.
    pub fn registry(&self) -> &Registry {
        &self.registry
    }

    pub(super) fn connection(&self) -> GaugeGuard {
        GaugeGuard::new(self.own.connections.clone())
    }

    pub(super) fn request(&self) -> GaugeGuard {
        GaugeGuard::new(self.own.in_flight.clone())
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
        self.own.requests.with_label_values(&[verb, resource, code.as_str()]).inc();
        self.own.seconds.with_label_values(&[verb]).observe(time.as_secs_f64());
    }

    fn text(&self) -> prometheus::Result<String> {
        let mut all = self.registry.0.gather();
        all.extend(of_process()?.0.gather());
        TextEncoder::new().encode_to_string(&all)
    }
}

impl Own {
    fn new(registry: &Registry) -> prometheus::Result<Self> {
        let gauge = |name, help| registry.gauge(name, help, &[])?.get_metric_with_label_values(NO_LABELS);
        Ok(Self {
            requests: registry.counter(
                "requests_total",
                "Responses begun.",
                &["verb", "resource", "code"],
            )?,
            seconds: registry.response_times("request_seconds", &["verb"])?,
            in_flight: gauge("requests_in_flight", "Requests with no response yet.")?,
            connections: gauge("connections", "Open connections.")?,
        })
    }
}

/// What the cache and the logs have counted so far.
fn of_process() -> prometheus::Result<Registry> {
    let registry = Registry::default();
    let cache = Cache::global();
    for (name, help, value) in [
        ("cache_budget_bytes", "The most bytes of encodings that are kept.", cache.budget()),
        ("cache_bytes", "Bytes of encodings that are kept now.", cache.bytes()),
    ] {
        registry
            .gauge(name, help, &[])?
            .with_label_values(NO_LABELS)
            .set(value.try_into().unwrap_or(i64::MAX));
    }
    for (name, help, value) in [
        ("cache_hits_total", "Encodings that were there already.", cache.hits()),
        ("cache_misses_total", "Encodings that had to be made.", cache.misses()),
        ("cache_evictions_total", "Encodings that gave way to others.", cache.evictions()),
        ("dropped_log_lines_total", "Lines that standard error did not take.", Logs::dropped()),
    ] {
        registry.counter(name, help, &[])?.with_label_values(NO_LABELS).inc_by(value);
    }
    Ok(registry)
}

impl Registry {
    /// Adds a counter.
    pub fn counter(&self, name: &str, help: &str, labels: &[&str]) -> prometheus::Result<IntCounterVec> {
        self.add(IntCounterVec::new(options(name, help), labels)?)
    }

    /// Adds a gauge.
    pub fn gauge(&self, name: &str, help: &str, labels: &[&str]) -> prometheus::Result<IntGaugeVec> {
        self.add(IntGaugeVec::new(options(name, help), labels)?)
    }

    /// Adds a gauge that takes fractions.
    pub fn float_gauge(&self, name: &str, help: &str, labels: &[&str]) -> prometheus::Result<GaugeVec> {
        self.add(GaugeVec::new(options(name, help), labels)?)
    }

    /// Adds a histogram of the seconds until a response began.
    pub fn response_times(&self, name: &str, labels: &[&str]) -> prometheus::Result<HistogramVec> {
        self.durations(name, "The time until a response began.", labels)
    }

    /// Adds a histogram of seconds, from a millisecond to a minute.
    pub fn durations(&self, name: &str, help: &str, labels: &[&str]) -> prometheus::Result<HistogramVec> {
        let options = HistogramOpts::from(options(name, help));
        self.add(HistogramVec::new(options.buckets(SECONDS.into()), labels)?)
    }

    fn add<C: Collector + Clone + 'static>(&self, family: C) -> prometheus::Result<C> {
        self.0.register(Box::new(family.clone()))?;
        Ok(family)
    }
}

fn options(name: &str, help: &str) -> Opts {
    Opts::new(name, help).namespace("kubecodec")
}

impl GaugeGuard {
    /// Adds one to `gauge`.
    pub fn new(gauge: IntGauge) -> Self {
        gauge.inc();
        Self(gauge)
    }
}

impl Drop for GaugeGuard {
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
