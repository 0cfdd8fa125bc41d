//! Priority: a pod gets the priority and the preemption policy of its class.

use kubecodec::Status;
use kubecodec_apiserver::{Admission, Proposal};
use kubecodec_builtin::SYSTEM_PRIORITY_CLASSES;
use serde_json::{Value, json};

use crate::json::{name, number, set, text};
use crate::lookup::{Lookup, PRIORITY_CLASSES};

/// Each field of a pod's spec, with that of the class which it comes from.
const FIELDS: [(&str, &str); 2] = [("priority", "value"), ("preemptionPolicy", "preemptionPolicy")];

pub(super) async fn resolve(write: &mut Proposal, lookup: &Lookup) -> Result<(), Status> {
    let class = match text(&write.object()["spec"]["priorityClassName"]) {
        "" => {
            let none = || json!({"value": 0, "preemptionPolicy": "PreemptLowerPriority"});
            default_class(lookup).await?.unwrap_or_else(none)
        }
        wanted => {
            let missing = || write.forbidden(format_args!("no PriorityClass with name {wanted} was found"));
            lookup.get(PRIORITY_CLASSES, None, wanted).await?.ok_or_else(missing)?
        }
    };
    for (field, source) in FIELDS {
        let (stated, given) = (&write.object()["spec"][field], &class[source]);
        if !stated.is_null() && !given.is_null() && stated != given {
            let why = format_args!("spec.{field} is {stated}, but the pod's PriorityClass gives it {given}");
            return Err(write.forbidden(why));
        }
        if !given.is_null() {
            write.object_mut()["spec"][field] = given.clone();
        }
    }
    set(&mut write.object_mut()["spec"], "priorityClassName", class["metadata"]["name"].clone());
    Ok(())
}

/// An update may leave out what the create was given.
pub(super) fn carry_over(write: &mut Proposal) {
    for (field, _) in FIELDS {
        let old = &write.old().unwrap_or_default()["spec"][field];
        if write.object()["spec"][field].is_null() && !old.is_null() {
            write.object_mut()["spec"][field] = old.clone();
        }
    }
}

/// A race can leave several, of which the lowest counts.
async fn default_class(lookup: &Lookup) -> Result<Option<Value>, Status> {
    let classes = lookup.list(PRIORITY_CLASSES, None).await?.into_iter();
    Ok(classes.filter(|class| class["globalDefault"] == true).min_by_key(|class| number(&class["value"])))
}

pub(super) async fn allow_one_default(write: &mut Proposal, lookup: Lookup) -> Result<(), Status> {
    let is_default = |class: &Value| class["globalDefault"] == true;
    if is_default(write.object())
        && !write.old().is_some_and(is_default)
        && let Some(other) = default_class(&lookup).await?
    {
        let why = format!("PriorityClass {} is already marked as default, and only one can be", name(&other));
        write.refuse_if_valid(write.forbidden(why));
    }
    Ok(())
}

pub(super) fn keep_system_classes(class: &mut Value, write: &Admission<'_>) -> Result<(), Status> {
    if SYSTEM_PRIORITY_CLASSES.iter().any(|system| system.name == name(class)) {
        return Err(write.forbidden("a system priority class cannot be deleted"));
    }
    Ok(())
}
