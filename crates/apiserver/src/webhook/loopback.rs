//! A test cluster may hold a dump whose webhooks name production hosts, so it dials only this machine.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};

use kubecodec::{Object, Status};
use serde_json::Value;

use super::CallError;
use super::address::{Address, Dial};
use crate::listen::loopback::is_loopback;
use crate::{WeakApiServer, items};

/// What is stored about one Service. Whatever is missing is null.
#[derive(Default)]
struct Records {
    service: Value,
    endpoints: Value,
    slices: Vec<Value>,
}

pub(super) async fn dial(server: &WeakApiServer, address: &Address) -> Result<Dial, CallError> {
    let Some((namespace, name)) = &address.service else {
        return dial_host(address.host(), address.port());
    };
    let found = match Records::read(server, namespace, name).await {
        Ok(records) => records.sockets(address.port()),
        Err(cause) => Err(format!("cannot be read ({cause})")),
    };
    found
        .map(Dial::Sockets)
        .map_err(|why| CallError::not_loopback(format_args!("the service \"{namespace}/{name}\" {why}")))
}

fn dial_host(host: &str, port: u16) -> Result<Dial, CallError> {
    match sockets(host, port) {
        none if none.is_empty() => Err(CallError::not_loopback(format_args!("its host is {host:?}"))),
        sockets => Ok(Dial::Sockets(sockets)),
    }
}

/// None unless the host is this machine. No resolver is asked, not even about `localhost`.
fn sockets(host: &str, port: u16) -> Vec<SocketAddr> {
    match host.parse::<IpAddr>() {
        _ if !is_loopback(host) => Vec::new(),
        Ok(address) => vec![(address.to_canonical(), port).into()],
        // The last one's error is reported, and a machine may have no IPv6.
        Err(_) => vec![(Ipv6Addr::LOCALHOST, port).into(), (Ipv4Addr::LOCALHOST, port).into()],
    }
}

impl Records {
    async fn read(server: &WeakApiServer, namespace: &str, name: &str) -> Result<Self, Status> {
        let server = server.upgrade().ok_or_else(|| Status::internal("the server has stopped"))?;
        let tree = |object: &Object| object.to_serde::<Value>().map_err(Status::internal);
        let mut records = Self::default();
        for (plural, record) in [("services", &mut records.service), ("endpoints", &mut records.endpoints)] {
            if let Some(objects) = server.objects("", "v1", plural)
                && let Some(found) = objects.get(Some(namespace), name).await?
            {
                *record = tree(&found)?;
            }
        }
        if let Some(slices) = server.objects("discovery.k8s.io", "v1", "endpointslices") {
            for slice in slices.list(Some(namespace)).await? {
                if slice.label("kubernetes.io/service-name").as_deref() == Some(name) {
                    records.slices.push(tree(&slice)?);
                }
            }
        }
        Ok(records)
    }

    /// The error continues a sentence about the Service.
    fn sockets(&self, port: u16) -> Result<Vec<SocketAddr>, String> {
        let spec = &self.service["spec"];
        if self.service.is_null() {
            return Err("is not found".into());
        }
        if spec["type"] == "ExternalName" {
            let host = spec["externalName"].as_str().unwrap_or_default();
            let found = sockets(host.trim_end_matches('.'), port);
            return if found.is_empty() { Err(format!("leads to {host:?}")) } else { Ok(found) };
        }
        let listed = items(&spec["ports"]).iter().find(|listed| listed["port"] == port);
        let port_name =
            listed.ok_or_else(|| format!("has no port {port}"))?["name"].as_str().unwrap_or_default();
        let mut found = Vec::new();
        let mut add = |host: &Value, ports: &Value| {
            let named =
                items(ports).iter().find(|port| port["name"].as_str().unwrap_or_default() == port_name);
            let port = named.and_then(|named| u16::try_from(named["port"].as_u64()?).ok());
            if let Some((host, port)) = host.as_str().zip(port) {
                found.extend(sockets(host, port));
            }
        };
        for subset in items(&self.endpoints["subsets"]) {
            items(&subset["addresses"]).iter().for_each(|address| add(&address["ip"], &subset["ports"]));
        }
        for slice in &self.slices {
            let ready = items(&slice["endpoints"]).iter().filter(|one| one["conditions"]["ready"] != false);
            ready.for_each(|endpoint| add(&endpoint["addresses"][0], &slice["ports"]));
        }
        if found.is_empty() { Err("has no ready endpoint on this machine".into()) } else { Ok(found) }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_this_machine_has_sockets() {
        for host in ["localhost", "LOCALHOST", "127.0.0.1", "127.8.8.8", "::1", "::ffff:127.0.0.1"] {
            let found = sockets(host, 443);
            assert!(!found.is_empty() && found.iter().all(|socket| socket.ip().is_loopback()), "{host}");
        }
        for host in ["example.com", "localhost.example.com", "192.0.2.1", "0.0.0.0", "::", "127.1", ""] {
            assert!(dial_host(host, 443).unwrap_err().is_not_loopback(), "{host}");
        }
    }

    #[test]
    fn a_service_leads_to_its_ready_endpoints_on_this_machine() {
        let ports = json!([{"name": "metrics", "port": 1}, {"name": "https", "port": 9443}]);
        let records = Records {
            service: json!({"spec": {"ports": [{"name": "https", "port": 443}]}}),
            endpoints: json!({"subsets": [{"addresses": [{"ip": "192.0.2.1"}, {"ip": "127.0.0.2"}], "ports": ports}]}),
            slices: vec![json!({"ports": ports, "endpoints": [
                {"addresses": ["127.0.0.3"], "conditions": {"ready": false}}, {"addresses": ["127.0.0.4"]},
            ]})],
        };
        let expected = ["127.0.0.2:9443", "127.0.0.4:9443"].map(|socket| socket.parse().unwrap());
        assert_eq!(records.sockets(443).unwrap(), expected);
        assert_eq!(records.sockets(80).unwrap_err(), "has no port 80");
        assert_eq!(Records::default().sockets(443).unwrap_err(), "is not found");
    }

    #[test]
    fn an_external_name_must_be_this_machine() {
        let named = |host: &str| Records {
            service: json!({"spec": {"type": "ExternalName", "externalName": host}}),
            ..Records::default()
        };
        assert_eq!(named("localhost.").sockets(8443).unwrap(), sockets("localhost", 8443));
        assert_eq!(named("example.com").sockets(8443).unwrap_err(), "leads to \"example.com\"");
    }
}
