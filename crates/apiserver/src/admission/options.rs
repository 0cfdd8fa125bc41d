//! The options of a write, as admission is shown them.

use kubecodec::DeleteOptions;
use kubecodec::endpoint::PropagationPolicy;
use serde_json::{Value, json};

/// Those of a create, an update or a patch that the query states.
pub(crate) fn of_query(query: Option<&str>, is_dry_run: bool) -> Value {
    let mut options = of_dry_run(is_dry_run);
    for (name, value) in form_urlencoded::parse(query.unwrap_or_default().as_bytes()) {
        if matches!(&*name, "fieldManager" | "fieldValidation")
            && !value.is_empty()
            && options[&*name].is_null()
        {
            options[&*name] = value.into();
        }
    }
    options
}

pub(crate) fn of_delete(stated: &DeleteOptions) -> Value {
    let mut options = of_dry_run(stated.is_dry_run());
    if let Some(period) = stated.grace_period() {
        options["gracePeriodSeconds"] = period.as_secs().into();
    }
    if let Some(uid) = stated.required_uid() {
        options["preconditions"]["uid"] = uid.into();
    }
    if let Some(version) = stated.required_resource_version() {
        options["preconditions"]["resourceVersion"] = version.into();
    }
    if let Some(policy) = stated.propagation_policy() {
        options["propagationPolicy"] = match policy {
            PropagationPolicy::Orphan => "Orphan".into(),
            PropagationPolicy::Foreground => "Foreground".into(),
            _ => "Background".into(),
        };
    }
    options
}

fn of_dry_run(is_dry_run: bool) -> Value {
    if is_dry_run { json!({"dryRun": ["All"]}) } else { json!({}) }
}
