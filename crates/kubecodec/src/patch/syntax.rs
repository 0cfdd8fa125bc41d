//! The syntax of Kubernetes' names, quantities and durations, for [`Rules`](super::Rules) and admission hooks. The
//! faults start with the words that kube-apiserver has for them.

pub use crate::format::go::name_faults::{label_key_faults, label_value_faults, name_faults, prefix_faults};
pub use crate::format::go::names::{
    is_dns_label, is_dns_subdomain, is_label_key, is_label_value, is_letter_label,
};
pub use crate::format::go::quantity::quantity_in_nanos;

/// Whether Go's `time.ParseDuration` takes the text, as it does `1h30m`.
pub fn is_duration(text: &str) -> bool {
    crate::format::go::duration::parse(text.as_bytes()).is_some()
}
