//! Secrets, namespaces and leases, and the kinds that are converted between versions.

use std::time::SystemTime;

use kubecodec::negotiation::PatchType;
use kubecodec::object::Reason;
use kubecodec::patch::{Write, Writer};
use kubecodec::schema::BuiltinResource;
use kubecodec::{Object, Resource};
use serde_json::{Value, json};

fn writer(group: &str, version: &str, plural: &str) -> Writer {
    kubecodec_builtin::writer(&Resource::builtin(group, version, plural).unwrap().build())
}

fn named(mut fields: Value) -> Object {
    fields["metadata"] = json!({"name": "a", "namespace": "shop"});
    Object::from_serde(&fields).unwrap()
}

fn create(writer: &Writer, fields: Value) -> Object {
    writer.write(None, &Write::create(named(fields)), SystemTime::now()).unwrap().object().clone()
}

fn tree(object: Object) -> Value {
    object.to_serde().unwrap()
}

#[test]
fn string_data_overrides_data() {
    let sent = json!({"data": {"kept": "YQ==", "both": "YQ=="}, "stringData": {"both": "b"}});
    let secret = tree(create(&writer("", "v1", "secrets"), sent));
    assert_eq!(secret["data"], json!({"kept": "YQ==", "both": "Yg=="}));
    assert_eq!(secret.get("stringData"), None);
}

#[test]
fn a_new_namespace_is_active_with_its_label_and_finalizer() {
    let sent = json!({"spec": {"finalizers": ["kubernetes", "example.com/mine"]}});
    let namespace = tree(create(&writer("", "v1", "namespaces"), sent));
    assert_eq!(namespace["metadata"]["labels"], json!({"kubernetes.io/metadata.name": "a"}));
    assert_eq!(namespace["spec"]["finalizers"], json!(["kubernetes", "example.com/mine"]));
    assert_eq!(namespace["status"]["phase"], "Active");
}

#[test]
fn an_event_is_read_in_the_other_group() {
    let core = create(
        &writer("", "v1", "events"),
        json!({"message": "hello", "count": 2, "involvedObject": {"namespace": "shop"}}),
    );
    let grouped = tree(writer("events.k8s.io", "v1", "events").read(&core).unwrap());
    assert_eq!([&grouped["note"], &grouped["deprecatedCount"]], [&json!("hello"), &json!(2)]);
}

#[test]
fn an_autoscaler_loses_nothing_on_its_way_through_v1() {
    let [v1, v2] = ["v1", "v2"].map(|version| writer("autoscaling", version, "horizontalpodautoscalers"));
    let target = json!({"type": "Utilization", "averageUtilization": 70});
    let scaled = json!({"apiVersion": "apps/v1", "kind": "Deployment", "name": "a"});
    let metric = |name| json!({"type": "Resource", "resource": {"name": name, "target": target}});
    let with_metrics = |names: &[&'static str]| {
        let metrics = Vec::from_iter(names.iter().copied().map(metric));
        create(&v2, json!({"spec": {"scaleTargetRef": scaled, "maxReplicas": 3, "metrics": metrics}}))
    };
    for names in [&["memory", "cpu"][..], &["cpu", "memory"], &["cpu"], &["cpu", "cpu"]] {
        let stored = with_metrics(names);
        let in_v1 = v1.read(&stored).unwrap();
        assert_eq!(tree(in_v1.clone())["spec"]["targetCPUUtilizationPercentage"], 70, "{names:?}");
        assert_eq!(tree(v2.read(&in_v1).unwrap()), tree(stored));
    }

    let mut in_v1 = tree(v1.read(&with_metrics(&["cpu", "memory"])).unwrap());
    let mut metrics_with = |percent| {
        in_v1["spec"]["targetCPUUtilizationPercentage"] = percent;
        tree(v2.read(&Object::from_serde(&in_v1).unwrap()).unwrap())["spec"]["metrics"].take()
    };
    assert_eq!(metrics_with(json!(50))[0]["resource"]["target"]["averageUtilization"], 50);
    assert_eq!(metrics_with(Value::Null), json!([metric("memory")]));
}

#[test]
fn an_autoscaler_of_any_shape_can_be_converted_and_shows_its_current_cpu_in_v1() {
    let resource = BuiltinResource::of_kind("autoscaling", "v2", "HorizontalPodAutoscaler").unwrap();
    let convert = kubecodec_builtin::conversion(resource).unwrap();
    let current = json!({"name": "cpu", "current": {"averageUtilization": 40, "averageValue": "200m"}});
    let status = json!({"currentMetrics": [{"type": "Resource", "resource": current}]});
    let in_v1 = convert(json!({"metadata": 1, "spec": "?", "status": status}), "autoscaling/v1").unwrap();
    assert_eq!(in_v1["status"], json!({"currentCPUUtilizationPercentage": 40}));
    assert_eq!(convert(in_v1, "autoscaling/v2").unwrap()["status"], status);
}

#[test]
fn an_autoscalers_policies_may_be_absent_but_not_empty() {
    const FIELD: &str = "spec.behavior.scaleDown.policies";
    let v2 = writer("autoscaling", "v2", "horizontalpodautoscalers");
    let scaled = json!({"apiVersion": "apps/v1", "kind": "Deployment", "name": "a"});
    let with = |policies: Value| {
        let spec = json!({"scaleTargetRef": scaled, "maxReplicas": 3, "behavior": {"scaleDown": {"policies": policies}}});
        json!({"apiVersion": "autoscaling/v2", "kind": "HorizontalPodAutoscaler", "spec": spec})
    };
    let live = create(&v2, with(Value::Null));
    let empty = named(with(json!([])));
    let patch = |patch_type, patch: Value| Write::patch(patch_type, patch.to_string()).with_manager("test");
    let removal = json!([{"op": "remove", "path": "/spec/behavior/scaleDown/policies/0"}]);
    for (live, write) in [
        (None, Write::create(empty.clone())),
        (Some(&live), Write::update(empty.clone())),
        (Some(&live), patch(PatchType::Merge, tree(empty.clone()))),
        (Some(&live), patch(PatchType::Strategic, tree(empty.clone()))),
        (Some(&live), patch(PatchType::Json, removal)),
        (None, patch(PatchType::ApplyYaml, tree(empty.clone()))),
    ] {
        let refusal = v2.write(live, &write, SystemTime::now()).unwrap_err();
        assert_eq!(refusal.causes().first().map(|cause| cause.field()), Some(FIELD), "{refusal}");
    }
    assert!(
        v2.write(Some(&live), &Write::update(empty).with_subresource("status"), SystemTime::now()).is_ok()
    );
}

#[test]
fn an_update_creates_a_lease_unless_that_is_switched_off() {
    let update = |writer: Writer| writer.write(None, &Write::update(named(json!({}))), SystemTime::now());
    let leases = writer("coordination.k8s.io", "v1", "leases");
    assert_eq!(update(leases.clone()).unwrap().object().name().unwrap(), "a");
    assert_eq!(update(leases.with_create_on_update(false)).unwrap_err().reason(), Reason::NotFound);
    assert_eq!(update(writer("", "v1", "configmaps")).unwrap_err().reason(), Reason::NotFound);
}

#[test]
fn a_stored_autoscaler_is_read_without_its_malformed_annotation() {
    for (stored, read) in [("v1", "v2"), ("v2", "v1")] {
        let metadata = json!({"name": "a", "annotations": {"kubecodec/autoscaling-v2": r#"{"metrics":3}"#}});
        let object = json!({"apiVersion": format!("autoscaling/{stored}"), "kind": "HorizontalPodAutoscaler", "metadata": metadata});
        let object = writer("autoscaling", read, "horizontalpodautoscalers")
            .read(&Object::from_serde(&object).unwrap());
        assert_eq!(tree(object.unwrap())["metadata"]["annotations"], Value::Null);
    }
}
