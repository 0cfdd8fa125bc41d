//! The cache's counters, in the Prometheus text format.

use kubecodec::Cache;

pub fn of(cache: &Cache) -> String {
    let metrics = [
        ("budget_bytes", "gauge", "The most bytes of encodings that are kept.", cache.budget() as u64),
        ("bytes", "gauge", "Bytes of encodings that are kept now.", cache.bytes() as u64),
        ("hits_total", "counter", "Encodings that were there already.", cache.hits()),
        ("misses_total", "counter", "Encodings that had to be made.", cache.misses()),
        ("evictions_total", "counter", "Encodings that gave way to others.", cache.evictions()),
    ];
    let lines = |(name, kind, help, value)| {
        let name = format!("kubecodec_cache_{name}");
        format!("# HELP {name} {help}\n# TYPE {name} {kind}\n{name} {value}\n")
    };
    metrics.map(lines).concat()
}
