//! Kubernetes content negotiation.
