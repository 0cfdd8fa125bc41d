use serde_json::{Value, json};

use crate::{exists, get, object, pod, seeded, send, succeed, wait};

const PRIORITIES: &str = "/apis/scheduling.k8s.io/v1/priorityclasses";

fn priority(name: &str, value: i32, is_default: bool) -> Value {
    object(
        "scheduling.k8s.io/v1",
        "PriorityClass",
        name,
        json!({"value": value, "globalDefault": is_default}),
    )
}

fn claim(name: &str, size: &str) -> Value {
    let spec = json!({"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": size}}});
    object("v1", "PersistentVolumeClaim", name, json!({"spec": spec}))
}

#[tokio::test]
async fn a_pod_gets_what_its_classes_give_and_may_not_say_otherwise() {
    let scheduling =
        json!({"nodeSelector": {"jail": "yes"}, "tolerations": [{"key": "jail", "operator": "Exists"}]});
    let jail = json!({"handler": "jail", "overhead": {"podFixed": {"cpu": "1"}}, "scheduling": scheduling});
    let seeds = [
        pod("from-file", json!({"runtimeClassName": "jail"})),
        priority("usual", 5, true),
        object("node.k8s.io/v1", "RuntimeClass", "jail", jail),
    ];
    let cluster = seeded(&seeds).start().await.unwrap();
    let spec = get(&cluster, "pods/from-file").await["spec"].take();
    assert_eq!(
        json!([spec["priorityClassName"], spec["priority"], spec["overhead"], spec["nodeSelector"]]),
        json!(["usual", 5, {"cpu": "1"}, {"jail": "yes"}])
    );
    let keys = Vec::from_iter(spec["tolerations"].as_array().unwrap().iter().map(|entry| &entry["key"]));
    assert_eq!(keys, ["node.kubernetes.io/not-ready", "node.kubernetes.io/unreachable", "jail"]);
    let updated = succeed(&cluster, "PATCH", "pods/from-file", json!({"spec": {"priority": null}})).await;
    assert_eq!(updated["spec"], spec);

    for (spec, code) in [
        (json!({"priorityClassName": "system-node-critical", "priority": 2_000_001_000}), 201),
        (json!({"priorityClassName": "missing"}), 403),
        (json!({"priority": 6}), 403),
        (json!({"runtimeClassName": "missing"}), 403),
        (json!({"runtimeClassName": "jail", "overhead": {"cpu": "1000m"}}), 201),
        (json!({"runtimeClassName": "jail", "overhead": {"cpu": "2"}}), 403),
        (json!({"runtimeClassName": "jail", "nodeSelector": {"jail": "no"}}), 403),
        (json!({"overhead": {"cpu": "1"}}), 403),
    ] {
        assert_eq!(
            send(&cluster, "POST", "pods?dryRun=All", pod("new", spec.clone())).await.0,
            code,
            "{spec}"
        );
    }
    assert_eq!(send(&cluster, "POST", PRIORITIES, priority("second", 1, true)).await.0, 403);
    assert_eq!(
        send(&cluster, "DELETE", &format!("{PRIORITIES}/system-node-critical"), json!({})).await.0,
        403
    );
}

#[tokio::test]
async fn a_limit_range_fills_in_and_bounds() {
    let limits = json!([
        {
            "type": "Container", "default": {"cpu": "500m"}, "defaultRequest": {"cpu": "250m"},
            "min": {"cpu": "100m"}, "max": {"cpu": "2"}, "maxLimitRequestRatio": {"cpu": "4"},
        },
        {"type": "Pod", "max": {"cpu": "3"}},
        {"type": "PersistentVolumeClaim", "max": {"storage": "1Gi"}},
    ]);
    let range = object("v1", "LimitRange", "range", json!({"spec": {"limits": limits}}));
    let cluster = seeded(&[pod("plain", json!({})), range]).start().await.unwrap();
    let plain = get(&cluster, "pods/plain").await;
    let resources = json!({"requests": {"cpu": "250m"}, "limits": {"cpu": "500m"}});
    assert_eq!(plain["spec"]["containers"][0]["resources"], resources);
    assert_eq!(
        plain["metadata"]["annotations"]["kubernetes.io/limit-ranger"],
        "LimitRanger plugin set: cpu request for container app; cpu limit for container app"
    );

    let container = |name, request, limit| json!({"name": name, "image": "app:1", "resources": {"requests": {"cpu": request}, "limits": {"cpu": limit}}});
    let mut sidecar = container("side", "2", "2");
    sidecar["restartPolicy"] = "Always".into();
    for (main, init, refusal) in [
        (container("app", "2", "2"), container("init", "2", "2"), None),
        (container("app", "2", "2"), sidecar, Some("maximum cpu usage per Pod is 3, but limit is 4")),
        (container("app", "1", "1"), container("init", "1", "2500m"), Some("is 2, but limit is 2500m")),
        (container("app", "50m", "100m"), container("init", "1", "1"), Some("is 100m, but request is 50m")),
        (container("app", "200m", "1"), container("init", "1", "1"), Some("provided ratio is 5.0")),
    ] {
        let new = pod("new", json!({"containers": [main], "initContainers": [init]}));
        let (code, answer) = send(&cluster, "POST", "pods?dryRun=All", new).await;
        assert_eq!(code, if refusal.is_some() { 403 } else { 201 }, "{answer}");
        assert!(refusal.is_none_or(|words| answer["message"].as_str().unwrap().contains(words)), "{answer}");
    }
    let grown = json!({"spec": {"containers": [container("app", "3", "3")]}});
    assert_eq!(send(&cluster, "PATCH", "pods/plain/resize", grown).await.0, 403);
    assert_eq!(send(&cluster, "POST", "persistentvolumeclaims", claim("big", "1025Mi")).await.0, 403);
    assert_eq!(send(&cluster, "POST", "persistentvolumeclaims", claim("fits", "1Gi")).await.0, 201);
}

#[tokio::test]
async fn new_objects_get_the_default_class_and_a_node_its_taint() {
    let storage = |name, year: u32| {
        let metadata = json!({
            "uid": name, "creationTimestamp": format!("{year}-01-01T00:00:00Z"),
            "annotations": {"storageclass.kubernetes.io/is-default-class": "true"},
        });
        let fields =
            json!({"metadata": metadata, "provisioner": "example.com/disk", "allowVolumeExpansion": true});
        object("storage.k8s.io/v1", "StorageClass", name, fields)
    };
    let marked = json!({"annotations": {"ingressclass.kubernetes.io/is-default-class": "true"}});
    let edge = json!({"metadata": marked, "spec": {"controller": "example.com/edge"}});
    let backend = json!({"service": {"name": "shop", "port": {"number": 80}}});
    let mut classless = claim("classless", "1Gi");
    classless["spec"]["storageClassName"] = "".into();
    let seeds = [
        claim("data", "1Gi"),
        classless,
        object("networking.k8s.io/v1", "Ingress", "shop", json!({"spec": {"defaultBackend": backend}})),
        object("networking.k8s.io/v1", "IngressClass", "edge", edge),
        object("v1", "Node", "one", json!({})),
        storage("early", 2020),
        storage("late", 2021),
    ];
    let cluster = seeded(&seeds).start().await.unwrap();
    for (path, pointer, expected) in [
        ("persistentvolumeclaims/data", "/spec/storageClassName", "late"),
        ("persistentvolumeclaims/classless", "/spec/storageClassName", ""),
        ("/apis/networking.k8s.io/v1/namespaces/default/ingresses/shop", "/spec/ingressClassName", "edge"),
        ("/api/v1/nodes/one", "/spec/taints/0/key", "node.kubernetes.io/not-ready"),
    ] {
        assert_eq!(get(&cluster, path).await.pointer(pointer).unwrap(), expected, "{path}");
    }
    for (name, code) in [("data", 200), ("classless", 403)] {
        let path = format!("persistentvolumeclaims/{name}");
        succeed(&cluster, "PATCH", &format!("{path}/status"), json!({"status": {"phase": "Bound"}})).await;
        assert_eq!(send(&cluster, "PATCH", &path, claim(name, "2Gi")).await.0, code, "{name}");
    }
}

#[tokio::test(start_paused = true)]
async fn deleted_storage_stays_until_its_finalizer_or_its_namespace_goes() {
    const PATHS: [&str; 3] = [
        "/apis/storage.k8s.io/v1/volumeattributesclasses/fast",
        "/api/v1/persistentvolumes/disk",
        "/api/v1/namespaces/brief/persistentvolumeclaims/data",
    ];
    let volume = json!({
        "accessModes": ["ReadWriteOnce"], "capacity": {"storage": "1Gi"},
        "csi": {"driver": "example.com", "volumeHandle": "1"},
    });
    let class = json!({"driverName": "example.com", "parameters": {"iops": "9"}});
    let mut seeds = [
        object("storage.k8s.io/v1", "VolumeAttributesClass", "fast", class),
        object("v1", "PersistentVolume", "disk", json!({"spec": volume})),
        claim("data", "1Gi"),
        pod("user", json!({"nodeName": "one"})),
    ];
    seeds[2]["metadata"]["namespace"] = "brief".into();
    seeds[3]["metadata"]["namespace"] = "brief".into();
    let cluster = seeded(&seeds).start().await.unwrap();
    for path in PATHS {
        succeed(&cluster, "DELETE", path, json!({})).await;
        wait(5).await;
        assert!(exists(&cluster, path).await, "{path}");
    }

    succeed(&cluster, "PATCH", PATHS[1], json!({"metadata": {"finalizers": null}})).await;
    succeed(&cluster, "DELETE", "/api/v1/namespaces/brief", json!({})).await;
    wait(5).await;
    for path in [PATHS[1], PATHS[2], "/api/v1/namespaces/brief"] {
        assert!(!exists(&cluster, path).await, "{path}");
    }
}
