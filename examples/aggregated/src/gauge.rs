//! A computed kind: nothing is stored, and each read takes the values anew.

use std::time::{Duration, Instant};

use kubecodec::{Object, Resource, Status};
use kubecodec_apiserver::Kind;
use serde_json::json;

pub fn kind() -> Kind {
    let (gauges, start) = (Resource::builder("workshop.example.com", "v1", "Gauge"), Instant::now());
    let read = move |_| async move {
        let uptime = json!({"metadata": {"name": "uptime"}, "seconds": start.elapsed().as_secs()});
        Ok(vec![Object::from_serde(&uptime).map_err(Status::internal)?])
    };
    Kind::watched(gauges.namespaced(false), read, || tokio::time::sleep(Duration::from_secs(1)))
}
