//! What the proxy counts, beside its listener.

use std::collections::HashSet;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use http::StatusCode;
use http::header::USER_AGENT;
use http::request::Parts;
use kubecodec::ResourcePath;
use prometheus::core::Collector;
use prometheus::{
    HistogramOpts, HistogramVec, IntCounter, IntCounterVec, IntGauge, IntGaugeVec, Opts, Registry,
};

const SECONDS: [f64; 9] = [0.0025, 0.01, 0.025, 0.1, 0.25, 1.0, 2.5, 10.0, 60.0];
const OTHER: &str = "other";
const MAX_NAME: usize = 100;

pub struct Metrics {
    registry: Registry,
    responses: IntCounterVec,
    requests: IntCounterVec,
    saved: IntCounterVec,
    seconds: HistogramVec,
    watches: IntGaugeVec,
    bytes_in: IntCounter,
    bytes_out: IntCounter,
    pub aborted: IntCounter,
    resources: Names,
    clients: Names,
}

/// The first names that are seen, since clients choose them.
struct Names(Mutex<HashSet<String>>, usize);

/// The bytes of one response, on both sides.
#[derive(Clone)]
pub struct Tally(Arc<Counts>);

struct Counts {
    metrics: Arc<Metrics>,
    received: AtomicU64,
    sent: AtomicU64,
    /// What `saved` has been told.
    reported: AtomicU64,
    saved: IntCounter,
    open_watch: Option<IntGauge>,
}

impl Metrics {
    pub fn new() -> prometheus::Result<Self> {
        fn add<C: Collector + Clone + 'static>(
            to: &Registry,
            made: prometheus::Result<C>,
        ) -> prometheus::Result<C> {
            made.and_then(|collector| to.register(Box::new(collector.clone())).map(|()| collector))
        }
        let (registry, by) =
            (Registry::new_custom(Some("kubecodec_proxy".into()), None)?, ["resource", "client"]);
        let counter = |name, help| add(&registry, IntCounter::new(name, help));
        let counters = |name, help, labels| add(&registry, IntCounterVec::new(Opts::new(name, help), labels));
        let seconds = HistogramOpts::new("response_seconds", "The time until a response began.");
        let responses = counters("responses_total", "Responses begun, by class of status code.", &["code"])?;
        (1..=5).for_each(|class| drop(responses.with_label_values(&[format!("{class}xx")])));
        Ok(Self {
            responses,
            requests: counters("requests_total", "Requests that were answered.", &by)?,
            saved: counters("bytes_saved_total", "Bytes from the cluster that a client was spared.", &by)?,
            seconds: add(&registry, HistogramVec::new(seconds.buckets(SECONDS.into()), &by[..1]))?,
            watches: add(
                &registry,
                IntGaugeVec::new(Opts::new("open_watches", "Watches that are open."), &by),
            )?,
            bytes_in: counter("bytes_in_total", "Bytes of response bodies read from the cluster.")?,
            bytes_out: counter("bytes_out_total", "Bytes of response bodies sent to clients.")?,
            aborted: counter("aborted_responses_total", "Responses that failed after they had begun.")?,
            resources: Names(Mutex::default(), 200),
            clients: Names(Mutex::default(), 50),
            registry,
        })
    }

    pub fn text(&self) -> prometheus::Result<String> {
        prometheus::TextEncoder::new().encode_to_string(&self.registry.gather())
    }

    /// For a response whose head has come from the cluster.
    pub fn tally(self: &Arc<Self>, head: &Parts, code: StatusCode, is_watch: bool) -> Tally {
        let labels = self.labels(head, code);
        let open_watch = (is_watch && code.as_u16() < 300).then(|| self.watches.with_label_values(&labels));
        open_watch.iter().for_each(IntGauge::inc);
        let ([received, sent, reported], saved) = (Default::default(), self.saved.with_label_values(&labels));
        Tally(Arc::new(Counts { metrics: self.clone(), received, sent, reported, saved, open_watch }))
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

impl Names {
    fn label(&self, name: &str, may_add: bool) -> String {
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let has_room = may_add && known.len() < self.1 && (1..=MAX_NAME).contains(&name.len());
        if known.contains(name) || (has_room && known.insert(name.into())) { name } else { OTHER }.into()
    }
}

impl Tally {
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

impl Drop for Counts {
    fn drop(&mut self) {
        self.open_watch.iter().for_each(IntGauge::dec);
    }
}
