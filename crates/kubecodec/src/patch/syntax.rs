//! The syntax of Kubernetes' names and quantities, for [`Rules`](super::Rules) and admission hooks. The faults
//! start with the words that kube-apiserver has for them.

pub use crate::format::go::name_faults::{label_key_faults, label_value_faults, name_faults, prefix_faults};
pub use crate::format::go::names::{
    is_dns_label, is_dns_subdomain, is_label_key, is_label_value, is_letter_label,
};
pub use crate::format::go::quantity::quantity_in_nanos;
