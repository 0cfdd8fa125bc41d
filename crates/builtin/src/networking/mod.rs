//! The group `networking.k8s.io`.

mod addresses;
mod ingress;
mod policy;

use crate::form::*;

pub(crate) const KINDS: &[Kind] = &[
    kind("networking.k8s.io/v1", "IPAddress", addresses::IP_ADDRESS),
    kind("networking.k8s.io/v1", "Ingress", ingress::INGRESS),
    kind("networking.k8s.io/v1", "IngressClass", ingress::CLASS),
    kind("networking.k8s.io/v1", "NetworkPolicy", policy::POLICY),
    kind("networking.k8s.io/v1", "ServiceCIDR", addresses::SERVICE_CIDR),
];
