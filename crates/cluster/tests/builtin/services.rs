use std::collections::HashSet;
use std::time::Duration;

use futures_util::future::join_all;
use kubecodec_apiserver::storage::{ListOptions, Memory, PutOptions, Storage};
use kubecodec_cluster::Cluster;
use serde_json::{Value, json};

use crate::{exists, get, object, seeded, send, succeed, wait};

fn service(name: &str, mut spec: Value) -> Value {
    if spec["ports"].is_null() {
        spec["ports"] = json!([{"port": 80}]);
    }
    object("v1", "Service", name, json!({"spec": spec}))
}

fn on_port(name: &str, node_port: u16) -> Value {
    service(name, json!({"type": "NodePort", "ports": [{"port": 80, "nodePort": node_port}]}))
}

fn allocated(service: &Value) -> Value {
    let spec = &service["spec"];
    json!([spec["clusterIPs"], spec["ports"][0]["nodePort"], spec["healthCheckNodePort"]])
}

#[tokio::test(start_paused = true)]
async fn a_new_service_gets_what_its_type_needs() {
    let cluster = seeded(&[on_port("first", 30001)]).start().await.unwrap();
    succeed(&cluster, "DELETE", "services/kubernetes", json!({})).await;
    wait(11).await;
    assert_eq!(get(&cluster, "services/kubernetes").await["spec"]["clusterIP"], "10.96.0.1");

    let both = json!(["IPv4", "IPv6"]);
    for (spec, pointer, expected) in [
        (json!({"clusterIP": "10.96.0.10"}), "/spec/clusterIPs", json!(["10.96.0.10"])),
        (json!({"ipFamilyPolicy": "PreferDualStack"}), "/spec/ipFamilies", json!(["IPv4"])),
        (on_port("new", 8080)["spec"].take(), "/spec/ports/0/nodePort", json!(8080)),
        (json!({"clusterIP": "None"}), "/spec/ipFamilies", both),
        (json!({"clusterIP": "None", "selector": {"a": "b"}}), "/spec/ipFamilyPolicy", json!("SingleStack")),
        (json!({"type": "ExternalName", "externalName": "localhost"}), "/spec/clusterIP", Value::Null),
        (
            json!({"type": "LoadBalancer", "allocateLoadBalancerNodePorts": false}),
            "/spec/ports/0/nodePort",
            Value::Null,
        ),
    ] {
        let made = succeed(&cluster, "POST", "services?dryRun=All", service("new", spec)).await;
        assert_eq!(made.pointer(pointer).unwrap_or_default(), &expected, "{made}");
    }
    for (new, field) in [
        (service("new", json!({"clusterIP": "10.96.0.1"})), "spec.clusterIPs"),
        (service("new", json!({"clusterIP": "10.97.0.1"})), "spec.clusterIPs"),
        (service("new", json!({"clusterIP": "ten"})), "spec.clusterIPs[0]"),
        (service("new", json!({"ipFamilies": ["IPv6"]})), "spec.ipFamilies[0]"),
        (service("new", json!({"ipFamilyPolicy": "RequireDualStack"})), "spec.ipFamilyPolicy"),
        (on_port("new", 30001), "spec.ports[0].nodePort"),
        (on_port("new", 8080), "spec.ports[0].nodePort"),
    ] {
        let (code, answer) = send(&cluster, "POST", "services", new).await;
        assert_eq!((code, &answer["details"]["causes"][0]["field"]), (422, &json!(field)), "{answer}");
    }
    let ports = json!([{"name": "a", "port": 53}, {"name": "b", "port": 53, "protocol": "UDP"}, {"name": "c", "port": 54}]);
    let dns =
        succeed(&cluster, "POST", "services", service("dns", json!({"type": "NodePort", "ports": ports})))
            .await;
    let [a, b, c] = [0, 1, 2].map(|index| dns["spec"]["ports"][index]["nodePort"].as_i64().unwrap());
    assert!(a == b && b != c, "{dns}");
}

#[tokio::test]
async fn values_outlast_an_update_and_go_with_the_type_or_the_service() {
    let balancer = service("shop", json!({"type": "LoadBalancer", "externalTrafficPolicy": "Local"}));
    let cluster = seeded(std::slice::from_ref(&balancer)).start().await.unwrap();
    let first = get(&cluster, "services/shop").await;
    assert!(allocated(&first).as_array().unwrap().iter().all(|value| !value.is_null()), "{first}");
    assert_eq!(allocated(&succeed(&cluster, "PUT", "services/shop", balancer).await), allocated(&first));
    let moved = json!({"spec": {"clusterIP": "10.96.0.9"}});
    assert_eq!(send(&cluster, "PATCH", "services/shop", moved).await.0, 422);

    let twin = service("twin", first["spec"].clone());
    assert_eq!(send(&cluster, "POST", "services", twin.clone()).await.0, 422);
    let external = json!({
        "type": "ExternalName", "externalName": "localhost",
        "externalTrafficPolicy": null, "allocateLoadBalancerNodePorts": null,
    });
    let alias = succeed(&cluster, "PATCH", "services/shop", json!({"spec": external})).await;
    assert_eq!(allocated(&alias), json!([null, null, null]));
    for _ in 0..2 {
        assert_eq!(allocated(&succeed(&cluster, "POST", "services", twin.clone()).await), allocated(&first));
        succeed(&cluster, "DELETE", "services/twin", json!({})).await;
    }
    let back = json!({"spec": {"type": "NodePort", "externalName": null}});
    let back = allocated(&succeed(&cluster, "PATCH", "services/shop", back).await);
    assert!(back[0][0].is_string() && back[1].is_number(), "{back}");
}

#[tokio::test]
async fn replicas_share_a_range_to_its_last_address_with_restored_services() {
    let range = json!({"spec": {"cidrs": ["10.1.0.0/27"]}});
    let range = object("networking.k8s.io/v1", "ServiceCIDR", "kubernetes", range);
    let addresses = json!({"clusterIP": "fd00::7", "clusterIPs": ["fd00::7", "10.1.0.7"]});
    let mut restored = service("restored", addresses);
    restored["metadata"]["uid"] = "1".into();
    let seeds = [service("any", json!({})), on_port("fixed", 31000), restored, range];
    let storage = Memory::new();
    let start = async || seeded(&seeds).storage(storage.clone()).start().await.unwrap();
    let replicas = join_all([start(), start()]).await;

    let create = async |index: usize| {
        let new = service(&format!("s{index}"), json!({"type": "NodePort"}));
        send(&replicas[index % 2], "POST", "services", new).await.0
    };
    let codes = join_all((0..30).map(create)).await;
    assert_eq!(codes.iter().filter(|&&code| code == 201).count(), 26, "{codes:?}");
    let all = get(&replicas[0], "services").await["items"].take();
    let last_address = |service: &Value| service["spec"]["clusterIPs"].as_array().unwrap().last().cloned();
    assert_eq!(all.as_array().unwrap().iter().map(last_address).collect::<HashSet<_>>().len(), 30);
    assert!(storage.list("/registry/.claims/", ListOptions::new()).await.unwrap().entries().is_empty());
    succeed(&replicas[1], "PATCH", "services/restored", json!({"metadata": {"labels": {"a": "b"}}})).await;
}

/// The oracle is a plain list of the Services.
#[tokio::test]
async fn a_port_is_free_exactly_when_no_stored_service_has_it() {
    let twins = ["s0", "s1"].map(|name| {
        let mut restored = on_port(name, 30000);
        restored["metadata"]["uid"] = name.into();
        restored
    });
    let storage = Memory::new();
    let start = async || seeded(&twins).storage(storage.clone()).start().await.unwrap();
    let replicas = [start().await, start().await];
    let mut seed = 7_u64;
    let mut random = |below: u64| {
        seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (seed >> 33) % below
    };
    for _ in 0..150 {
        let replica = &replicas[random(2) as usize];
        let (name, port) = (format!("s{}", random(5)), 30000 + random(4) as u16);
        let path = format!("services/{name}");
        if random(4) == 0 {
            send(replica, "DELETE", &path, json!({})).await;
            continue;
        }
        let stored = get(replica, "services").await["items"].take();
        let holders =
            stored.as_array().unwrap().iter().filter(|one| one["spec"]["ports"][0]["nodePort"] == port);
        let holders = Vec::from_iter(holders.map(|one| one["metadata"]["name"].as_str().unwrap()));
        let (code, answer) = send(replica, "PUT", &path, on_port(&name, port)).await;
        assert_eq!(code < 300, holders.is_empty() || holders.contains(&&*name), "{holders:?} {answer}");
    }
}

#[tokio::test(start_paused = true)]
async fn the_claim_of_a_server_that_died_lapses() {
    let storage = Memory::new();
    let cluster = Cluster::builder().storage(storage.clone()).start().await.unwrap();
    let options = PutOptions::if_absent().with_time_to_live(Some(Duration::from_secs(120)));
    storage.put("/registry/.claims/nodeports/30007", "1".into(), options).await.unwrap();
    for code in [422, 201] {
        assert_eq!(send(&cluster, "POST", "services", on_port("shop", 30007)).await.0, code);
        wait(120).await;
    }
}

#[tokio::test]
async fn a_shared_storage_gets_no_service_that_needs_an_allocation() {
    let storage = Memory::new();
    seeded(&[on_port("shop", 30001)]).storage(storage.clone()).start().await.unwrap();
    let cluster = Cluster::builder().storage(storage).shared(true).start().await.unwrap();
    for (method, path, body, code) in [
        ("POST", "services", service("new", json!({})), 403),
        ("POST", "services", service("new", json!({"clusterIP": "10.96.0.9"})), 403),
        ("PUT", "services/shop", on_port("shop", 30002), 403),
        ("PUT", "services/shop", service("shop", json!({"type": "NodePort", "selector": {"a": "b"}})), 200),
        ("POST", "services", service("headless", json!({"clusterIP": "None"})), 201),
    ] {
        assert_eq!(send(&cluster, method, path, body.clone()).await.0, code, "{body}");
    }
    assert!(!exists(&cluster, "services/new").await);
}

#[tokio::test]
async fn a_dry_run_counts_on_from_a_node_port_beyond_the_range() {
    let cluster = Cluster::builder().start().await.unwrap();
    for (port, field) in [
        (40_000, None),
        (70_000, Some("spec.healthCheckNodePort")),
        (i32::MAX, Some("spec.healthCheckNodePort")),
    ] {
        let ports = json!([{"port": 80, "nodePort": port}]);
        let new =
            service("new", json!({"type": "LoadBalancer", "externalTrafficPolicy": "Local", "ports": ports}));
        let (code, answer) = send(&cluster, "POST", "services?dryRun=All", new.clone()).await;
        assert_eq!(code, if field.is_some() { 422 } else { 201 }, "{answer}");
        assert_eq!(answer["details"]["causes"][0]["field"].as_str(), field);
        let (_, answer) = send(&cluster, "POST", "services", new).await;
        assert_eq!(answer["details"]["causes"][0]["field"], "spec.ports[0].nodePort");
    }
}
