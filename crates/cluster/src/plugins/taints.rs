//! TaintNodesByCondition and DefaultTolerationSeconds: the taints of a node that is not ready.

use kubecodec_apiserver::Proposal;
use serde_json::{Value, json};

use crate::json::{items, push, text};

const NOT_READY: &str = "node.kubernetes.io/not-ready";
const UNREACHABLE: &str = "node.kubernetes.io/unreachable";
const TOLERATED_SECONDS: i64 = 300;

pub(super) fn taint_new_node(write: &mut Proposal) {
    let is_there = |taint: &Value| taint["key"] == NOT_READY && taint["effect"] == "NoSchedule";
    if write.old().is_none() && !items(&write.object()["spec"]["taints"]).iter().any(is_there) {
        push(&mut write.object_mut()["spec"]["taints"], json!({"key": NOT_READY, "effect": "NoSchedule"}));
    }
}

pub(super) fn tolerate_by_default(write: &mut Proposal) {
    for key in [NOT_READY, UNREACHABLE] {
        let is_about_it = |toleration: &Value| {
            [key, ""].contains(&text(&toleration["key"]))
                && matches!(text(&toleration["effect"]), "NoExecute" | "")
        };
        if !items(&write.object()["spec"]["tolerations"]).iter().any(is_about_it) {
            let toleration = json!({
                "key": key, "operator": "Exists", "effect": "NoExecute", "tolerationSeconds": TOLERATED_SECONDS,
            });
            push(&mut write.object_mut()["spec"]["tolerations"], toleration);
        }
    }
}
