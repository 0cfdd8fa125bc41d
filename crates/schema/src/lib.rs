//! Field tables of Kubernetes kinds.
