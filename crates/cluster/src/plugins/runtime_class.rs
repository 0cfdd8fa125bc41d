//! RuntimeClass: a pod gets the overhead, the node selector and the tolerations of its class.

use kubecodec::Status;
use kubecodec::patch::syntax::quantity_in_nanos;
use kubecodec_apiserver::Proposal;
use serde_json::Value;

use crate::json::{entries, items, number, set, text};
use crate::lookup::{Lookup, RUNTIME_CLASSES};

pub(super) async fn apply(write: &mut Proposal, lookup: &Lookup) -> Result<(), Status> {
    let class = match write.object()["spec"]["runtimeClassName"].as_str() {
        Some(name) => {
            let missing = || write.forbidden(format_args!("pod rejected: RuntimeClass {name:?} not found"));
            lookup.get(RUNTIME_CLASSES, None, name).await?.ok_or_else(missing)?
        }
        None => Value::Null,
    };
    set_overhead(write, &class["overhead"]["podFixed"])?;
    for (key, value) in entries(&class["scheduling"]["nodeSelector"]) {
        let stated = &write.object()["spec"]["nodeSelector"][key];
        if !stated.is_null() && stated != value {
            let why = format_args!("spec.nodeSelector[{key}] is {stated}, but the RuntimeClass has {value}");
            return Err(write.forbidden(why));
        }
        write.object_mut()["spec"]["nodeSelector"][key] = value.clone();
    }
    for added in items(&class["scheduling"]["tolerations"]) {
        let spec = &mut write.object_mut()["spec"];
        let mut tolerations = items(&spec["tolerations"]).to_vec();
        if !tolerations.iter().any(|stated| covers(stated, added)) {
            tolerations.retain(|stated| !covers(added, stated));
            tolerations.push(added.clone());
            spec["tolerations"] = tolerations.into();
        }
    }
    Ok(())
}

fn set_overhead(write: &mut Proposal, overhead: &Value) -> Result<(), Status> {
    let amounts = |list| entries(list).map(|(name, amount)| (name, quantity_in_nanos(text(amount))));
    let stated = &write.object()["spec"]["overhead"];
    if stated.is_null() || amounts(stated).eq(amounts(overhead)) {
        set(&mut write.object_mut()["spec"], "overhead", overhead.clone());
    } else if overhead.is_null() {
        write.refuse_if_valid(
            write.forbidden("pod rejected: it has an overhead that no RuntimeClass defines"),
        );
    } else {
        return Err(write.forbidden("pod rejected: its overhead is not that of its RuntimeClass"));
    }
    Ok(())
}

/// Whether `wide` tolerates all that `narrow` does, and for as long.
fn covers(wide: &Value, narrow: &Value) -> bool {
    let is_same = |field: &str| wide[field] == narrow[field];
    let seconds = |toleration: &Value| match &toleration["tolerationSeconds"] {
        Value::Null => i64::MAX,
        stated => number(stated),
    };
    let takes_any_value = wide["operator"] == "Exists";
    wide == narrow
        || ((is_same("key") || (wide["key"].is_null() && takes_any_value))
            && (is_same("effect") || wide["effect"].is_null())
            && (wide["effect"] != "NoExecute" || seconds(wide) >= seconds(narrow))
            && (takes_any_value || (narrow["operator"] == "Equal" && is_same("value"))))
}
