//! The objects in which kube-apiserver publishes what its flags say.

use std::fs;
use std::net::{IpAddr, SocketAddr};

use anyhow::{Context, Result};
use jiff::Timestamp;
use kubecodec::Object;
use kubecodec_cluster::Builder;
use serde_json::{Value, json};

use super::flags::Flags;

const NAME: &str = "kubernetes";

/// The server listens at `address`.
pub fn add(mut cluster: Builder, flags: &Flags, address: SocketAddr) -> Result<Builder> {
    let range = json!({
        "apiVersion": "networking.k8s.io/v1", "kind": "ServiceCIDR", "metadata": {"name": NAME},
        "spec": {"cidrs": [flags.service_cluster_ip_range]},
    });
    let mut objects = vec![(range, "--service-cluster-ip-range")];
    if let Some(path) = &flags.access.client_ca_file {
        let authorities =
            fs::read_to_string(path).with_context(|| format!("--client-ca-file: {}", path.display()))?;
        objects.push((authentication(authorities.trim_start_matches('\u{feff}')), "--client-ca-file"));
    }
    if flags.endpoint_reconciler_type != "none" {
        let host = flags.advertise_address.filter(|host| !host.is_unspecified()).unwrap_or(address.ip());
        objects.extend(endpoints(host, address.port()).map(|object| (object, "--advertise-address")));
    }
    for (object, flag) in objects {
        cluster = cluster.object(Object::from_serde(&object)?, flag);
    }
    Ok(cluster)
}

/// Servers that delegate authentication read here whose client certificates to accept.
fn authentication(authorities: &str) -> Value {
    json!({
        "apiVersion": "v1", "kind": "ConfigMap",
        "metadata": {"name": "extension-apiserver-authentication", "namespace": "kube-system"},
        "data": {"client-ca-file": authorities},
    })
}

/// Those of the Service `kubernetes`. They have uids so that they are stored as they are, since a create would
/// refuse a loopback address.
fn endpoints(host: IpAddr, port: u16) -> [Value; 2] {
    let now = format!("{:.0}", Timestamp::now());
    let metadata =
        |uid, labels| json!({"name": NAME, "uid": uid, "creationTimestamp": now, "labels": labels});
    let ports = json!([{"name": "https", "port": port, "protocol": "TCP"}]);
    let not_mirrored = json!({"endpointslice.kubernetes.io/skip-mirror": "true"});
    let of_service = json!({"kubernetes.io/service-name": NAME});
    [
        json!({
            "apiVersion": "v1", "kind": "Endpoints",
            "metadata": metadata("00000000-0000-4000-8000-000000000001", not_mirrored),
            "subsets": [{"addresses": [{"ip": host}], "ports": ports}],
        }),
        json!({
            "apiVersion": "discovery.k8s.io/v1", "kind": "EndpointSlice",
            "metadata": metadata("00000000-0000-4000-8000-000000000002", of_service),
            "addressType": if host.is_ipv4() { "IPv4" } else { "IPv6" },
            "endpoints": [{"addresses": [host], "conditions": {"ready": true}}], "ports": ports,
        }),
    ]
}
