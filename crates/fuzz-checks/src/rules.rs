//! CEL rules. The first line is a rule on `spec`, and the rest is that `spec`.

use std::time::SystemTime;

use kubecodec::Object;
use kubecodec::endpoint::CustomResourceDefinition;
use kubecodec::patch::{Budget, Write};
use serde_json::{Value, json};

const SCHEMA: &str = include_str!("../../kubecodec/tests/rules/schema.json");

pub fn check(input: &[u8]) {
    let Some((rule, spec)) = str::from_utf8(input).ok().and_then(|text| text.split_once('\n')) else {
        return;
    };
    let mut schema: Value = serde_json::from_str(SCHEMA).unwrap();
    schema["x-kubernetes-validations"] = json!([{"rule": rule}]);
    let schema = json!({"openAPIV3Schema": {"type": "object", "properties": {"spec": schema}}});
    let definition = Object::from_serde(&json!({"spec": {
        "group": "example.com", "scope": "Cluster", "names": {"kind": "Bell", "plural": "bells"},
        "versions": [{"name": "v1", "served": true, "storage": true, "schema": schema}],
    }}))
    .unwrap();
    let compiles = CustomResourceDefinition::from_object(&definition).is_ok();
    let writer =
        CustomResourceDefinition::from_stored(&definition).unwrap().builder("v1").unwrap().build().writer();

    let Ok(object) = Object::from_json(format!(r#"{{"metadata":{{"name":"brass"}},"spec":{spec}}}"#)) else {
        return;
    };
    let budget = || Budget::new().with_steps(1_000_000).with_memory(64 << 20);
    match writer.write(None, &Write::create(object.clone()).with_budget(budget()), SystemTime::UNIX_EPOCH) {
        Ok(created) => {
            assert!(compiles, "a rule that cannot run let a write pass");
            let update = Write::update(object).with_budget(budget());
            _ = writer.write(Some(created.object()), &update, SystemTime::UNIX_EPOCH);
        }
        Err(status) => assert!(status.code().is_client_error(), "{status}"),
    }
}
