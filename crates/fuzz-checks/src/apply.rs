//! Server-side apply: each line is a configuration, which two managers apply in turns to one object.

use std::time::UNIX_EPOCH;

use kubecodec::fieldset::ManagedFields;
use kubecodec::negotiation::PatchType;
use kubecodec::patch::{Write, Writer};
use kubecodec::{Object, Status};
use serde_json::Value;

use crate::patch::{CUSTOM, POD};
use crate::tree;

pub fn check(input: &[u8]) {
    history(&POD, "v1", "Pod", input);
    history(&CUSTOM, "example.com/v1", "Widget", input);
}

fn history(writer: &Writer, api_version: &str, kind: &str, input: &[u8]) {
    let mut live: Option<Object> = None;
    let configurations = input.split(|&byte| byte == b'\n').filter_map(tree::parse).filter(Value::is_object);
    for (mut configuration, manager) in configurations.take(8).zip(["kubectl", "other"].into_iter().cycle()) {
        (configuration["apiVersion"], configuration["kind"]) = (api_version.into(), kind.into());
        let write = Write::patch(PatchType::ApplyYaml, configuration.to_string()).with_manager(manager);
        let apply = |force| {
            let written = writer.write(live.as_ref(), &write.clone().with_force(force), UNIX_EPOCH)?;
            Ok::<_, Status>(written.object().clone())
        };
        let is_conflict =
            |status: &Status| status.causes().iter().any(|cause| cause.reason() == "FieldManagerConflict");
        // Force settles conflicts, and does nothing else.
        match (apply(false), apply(true)) {
            (unforced, Ok(forced)) => {
                let json = forced.to_json().unwrap();
                tree::assert_well_formed(&json);
                match unforced {
                    Ok(unforced) => assert_eq!(unforced.to_json().unwrap(), json),
                    Err(status) => assert!(is_conflict(&status), "{status}"),
                }
                let managed = ManagedFields::of(&forced).unwrap();
                assert!(managed.entries().iter().all(|entry| !entry.fields().is_empty()));
                live = Some(forced);
            }
            (unforced, Err(status)) => assert!(unforced.is_err() && !is_conflict(&status), "{status}"),
        }
    }
}
