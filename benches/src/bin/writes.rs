//! Times writes to a long keyed list and to an object with many managers, at sizes that double.

use std::time::{Duration, Instant, SystemTime};

use kubecodec::negotiation::PatchType;
use kubecodec::patch::{Write, Writer};
use kubecodec::{Object, Resource};
use serde_json::{Value, json};

const RUNS: usize = 5;

fn main() {
    let writer = Resource::builtin("", "v1", "pods").expect("a built-in resource").build().writer();
    table(&writer, "Elements", [1_250, 2_500, 5_000, 10_000], |count| {
        let created = writer.write(None, &apply("first", pod(0..count, "a")), SystemTime::now());
        created.expect("a valid apply").object().clone()
    });
    table(&writer, "Managers", [125, 250, 500, 1_000], shared_pod);
}

/// A pod whose container has these variables.
fn pod(names: impl Iterator<Item = usize>, value: &str) -> Value {
    let env: Vec<_> = names.map(|name| json!({"name": format!("V{name}"), "value": value})).collect();
    json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "p"}, "spec": {"containers": [{"name": "c", "env": env}]}})
}

/// Each variable has a manager of its own.
fn shared_pod(count: usize) -> Object {
    let entry = |index| {
        let env = json!({format!(r#"k:{{"name":"V{index}"}}"#): {".": {}, "f:name": {}, "f:value": {}}});
        let fields =
            json!({"f:spec": {"f:containers": {r#"k:{"name":"c"}"#: {".": {}, "f:name": {}, "f:env": env}}}});
        let manager = if index == 0 { "first".to_owned() } else { format!("m{index}") };
        json!({"manager": manager, "operation": "Apply", "apiVersion": "v1", "fieldsType": "FieldsV1", "fieldsV1": fields})
    };
    let mut pod = pod(0..count, "a");
    pod["metadata"]["managedFields"] = (0..count).map(entry).collect();
    Object::from_serde(&pod).expect("a valid object")
}

fn apply(manager: &str, pod: Value) -> Write {
    Write::patch(PatchType::ApplyYaml, pod.to_string()).with_manager(manager)
}

/// Each with whether it is to succeed.
fn writes(count: usize) -> [(&'static str, Write, bool); 5] {
    let reversed = || pod((0..count).rev(), "b");
    [
        ("Apply that prunes", apply("first", pod((0..count).step_by(2), "a")), true),
        ("Conflict", apply("second", reversed()), false),
        ("Forced apply", apply("second", reversed()).with_force(true), true),
        ("Update", Write::update(Object::from_serde(&reversed()).expect("a valid object")), true),
        ("Strategic patch", Write::patch(PatchType::Strategic, reversed().to_string()), true),
    ]
}

fn table(writer: &Writer, unit: &str, sizes: [usize; 4], live: impl Fn(usize) -> Object) {
    println!("| {unit} | {} |", writes(0).map(|(name, ..)| name).join(" | "));
    println!("{}|", "|---".repeat(1 + writes(0).len()));
    for count in sizes {
        let live = live(count);
        let times = writes(count).map(|(name, write, succeeds)| {
            let run = |_| {
                let start = Instant::now();
                assert_eq!(writer.write(Some(&live), &write, SystemTime::now()).is_ok(), succeeds, "{name}");
                start.elapsed()
            };
            format!("{:.1} ms", (0..RUNS).map(run).min().unwrap_or(Duration::ZERO).as_secs_f64() * 1e3)
        });
        println!("| {count} | {} |", times.join(" | "));
    }
    println!();
}
