//! What the proxy counts, in its listener's registry.

use std::collections::HashSet;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use http::StatusCode;
use http::header::USER_AGENT;
use http::request::Parts;
use kubecodec::ResourcePath;
use kubecodec_apiserver::listen::{GaugeGuard, Registry};
use prometheus::{HistogramVec, IntCounter, IntCounterVec, IntGaugeVec};

const OTHER: &str = "other";
const MAX_NAME: usize = 100;

pub struct Metrics {
    responses: IntCounterVec,
    requests: IntCounterVec,
    saved: IntCounterVec,
    seconds: HistogramVec,
    watches: IntGaugeVec,
    bytes_in: IntCounter,
    bytes_out: IntCounter,
    pub aborted: IntCounter,
    resources: LabelValues,
    clients: LabelValues,
}

/// The first names that are seen, since clients choose them.
struct LabelValues {
    known: Mutex<HashSet<String>>,
    capacity: usize,
}

/// The bytes of one response, on both sides.
#[derive(Clone)]
pub struct Traffic(Arc<Counts>);

struct Counts {
    metrics: Arc<Metrics>,
    received: AtomicU64,
    sent: AtomicU64,
    /// What `saved` has been told.
    reported: AtomicU64,
    saved: IntCounter,
    open_watch: Option<GaugeGuard>,
}

impl Metrics {
    pub fn new(registry: &Registry) -> prometheus::Result<Self> {
        let by = ["resource", "client"];
        let total = |name, help| registry.counter(name, help, &[])?.get_metric_with_label_values::<&str>(&[]);
        let responses = registry.counter(
            "proxy_responses_total",
            "Responses begun, by class of status code.",
            &["code"],
        )?;
        // So that each is shown from the start.
        for class in 1..=5 {
            responses.with_label_values(&[format!("{class}xx")]);
        }
        Ok(Self {
            responses,
            requests: registry.counter("proxy_requests_total", "Requests that were answered.", &by)?,
            saved: registry.counter("proxy_bytes_saved_total", "Bytes that a client was spared.", &by)?,
            seconds: registry.response_times("proxy_response_seconds", &["resource"])?,
            watches: registry.gauge("proxy_open_watches", "Watches that are open.", &by)?,
            bytes_in: total("proxy_bytes_in_total", "Bytes of response bodies read from the cluster.")?,
            bytes_out: total("proxy_bytes_out_total", "Bytes of response bodies sent to clients.")?,
            aborted: total("proxy_aborted_responses_total", "Responses that failed after they had begun.")?,
            resources: LabelValues { known: Mutex::default(), capacity: 200 },
            clients: LabelValues { known: Mutex::default(), capacity: 50 },
        })
    }

    /// For a response whose head has come from the cluster.
    pub fn traffic(self: &Arc<Self>, head: &Parts, code: StatusCode, is_watch: bool) -> Traffic {
        let labels = self.labels(head, code);
        let is_open_watch = is_watch && code.as_u16() < 300;
        Traffic(Arc::new(Counts {
            metrics: self.clone(),
            received: AtomicU64::new(0),
            sent: AtomicU64::new(0),
            reported: AtomicU64::new(0),
            saved: self.saved.with_label_values(&labels),
            open_watch: is_open_watch.then(|| GaugeGuard::new(self.watches.with_label_values(&labels))),
        }))
    }

    pub fn count(&self, head: &Parts, code: StatusCode, time: Duration) {
        let labels = self.labels(head, code);
        self.responses.with_label_values(&[format!("{}xx", (code.as_u16() / 100).min(5))]).inc();
        self.requests.with_label_values(&labels).inc();
        self.seconds.with_label_values(&labels[..1]).observe(time.as_secs_f64());
    }

    /// Only one whom the cluster serves can add a name.
    fn labels(&self, head: &Parts, code: StatusCode) -> [String; 2] {
        let resource =
            ResourcePath::parse(head.uri.path()).map(|path| format!("{}.{}", path.resource(), path.group()));
        let may_add = resource.is_some() && code.as_u16() < 300;
        let agent = head.headers.get(USER_AGENT).and_then(|agent| agent.to_str().ok()).unwrap_or_default();
        [
            self.resources.label(resource.unwrap_or_default().trim_end_matches('.'), may_add),
            self.clients.label(agent.split(['/', ' ']).next().unwrap_or_default(), may_add),
        ]
    }
}

impl LabelValues {
    fn label(&self, name: &str, may_add: bool) -> String {
        let mut known = self.known.lock().unwrap_or_else(PoisonError::into_inner);
        let has_room = may_add && known.len() < self.capacity && (1..=MAX_NAME).contains(&name.len());
        if has_room && !known.contains(name) {
            known.insert(name.to_owned());
        }
        known.get(name).map_or(OTHER, String::as_str).to_owned()
    }
}

impl Traffic {
    pub fn received(&self, bytes: u64) {
        self.0.received.fetch_add(bytes, Relaxed);
        self.0.metrics.bytes_in.inc_by(bytes);
    }

    pub fn sent(&self, bytes: u64) {
        self.0.sent.fetch_add(bytes, Relaxed);
        self.0.metrics.bytes_out.inc_by(bytes);
        if self.0.open_watch.is_some() {
            self.report_saving();
        }
    }

    /// A list's saving is known only once all of it has been sent.
    pub fn report_saving(&self) {
        let saving = self.0.received.load(Relaxed).saturating_sub(self.0.sent.load(Relaxed));
        self.0.saved.inc_by(saving.saturating_sub(self.0.reported.fetch_max(saving, Relaxed)));
    }
}
