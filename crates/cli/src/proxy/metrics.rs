//! Counters, in the Prometheus text format.

use std::fmt;
use std::sync::atomic::{AtomicU64, Ordering};

use http::StatusCode;

#[derive(Default)]
pub struct Counter(AtomicU64);

impl Counter {
    pub fn add(&self, amount: u64) {
        self.0.fetch_add(amount, Ordering::Relaxed);
    }

    fn get(&self) -> u64 {
        self.0.load(Ordering::Relaxed)
    }
}

#[derive(Default)]
pub struct Metrics {
    /// By the first digit of the status code, from 1.
    responses: [Counter; 5],
    pub bytes_in: Counter,
    pub bytes_out: Counter,
    pub aborted: Counter,
}

impl Metrics {
    pub fn count_response(&self, code: StatusCode) {
        self.responses[usize::from(code.as_u16() / 100).min(self.responses.len()) - 1].add(1);
    }
}

impl fmt::Display for Metrics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = describe(f, "responses", "Responses begun, by class of status code.")?;
        for (class, counter) in (1..).zip(&self.responses) {
            writeln!(f, "{name}{{code=\"{class}xx\"}} {}", counter.get())?;
        }
        for (name, help, counter) in [
            ("bytes_in", "Bytes of response bodies read from the cluster.", &self.bytes_in),
            ("bytes_out", "Bytes of response bodies sent to clients.", &self.bytes_out),
            ("aborted_responses", "Responses that failed after they had begun.", &self.aborted),
        ] {
            let name = describe(f, name, help)?;
            writeln!(f, "{name} {}", counter.get())?;
        }
        Ok(())
    }
}

/// Writes a counter's heading, and gives its full name.
fn describe(f: &mut fmt::Formatter<'_>, name: &str, help: &str) -> Result<String, fmt::Error> {
    let name = format!("kubecodec_proxy_{name}_total");
    writeln!(f, "# HELP {name} {help}\n# TYPE {name} counter")?;
    Ok(name)
}
