//! Support for tests against a real control plane.
