//! Nobody may grant a right that they lack, unless they may `escalate` the role or `bind` it.

use std::sync::Arc;

use futures_util::FutureExt;
use kubecodec::Status;
use kubecodec_apiserver::{Attributes, Kind, Proposal, User};
use serde_json::Value;

use super::aggregation::selectors_in;
use super::coverage::lacking;
use super::index::{Held, RoleRef, rules_in};
use super::{GROUP, Rule};
use crate::access::Users;
use crate::json::{name, set};

// Both are `allocate` hooks, since kube-apiserver checks after mutating admission and before validation.

pub(in crate::access) fn check_roles(kind: Kind, users: Arc<Users>, is_namespaced: bool) -> Kind {
    kind.allocate(move |write| check_role(write, users.clone(), is_namespaced).boxed())
}

pub(in crate::access) fn check_bindings(kind: Kind, users: Arc<Users>, is_namespaced: bool) -> Kind {
    kind.allocate(move |write| check_binding(write, users.clone(), is_namespaced).boxed())
}

async fn check_role(write: &mut Proposal, users: Arc<Users>, is_namespaced: bool) -> Result<(), Status> {
    let namespace = namespace_of(write, is_namespaced);
    let plural = if namespace.is_empty() { "clusterroles" } else { "roles" };
    // A POST has no name in its path, so a right to some names does not cover it.
    let role = if write.is_named_in_path() { name(write.object()) } else { "" };
    let escalate = Attributes::for_resource(write.user().clone(), "escalate", GROUP, plural);
    if users.authorize(&escalate.with_namespace(namespace).with_name(role)).await?.is_allowed()
        || only_serves_deletion(write)
    {
        return Ok(());
    }
    let held = users.rbac.read().await?.rules_of(write.user(), namespace);
    if let Some(why) = excess(write.user(), &held, &rules_in(write.object())?) {
        return Err(write.forbidden(why));
    }
    // Selectors can gather any rule.
    let aggregates =
        [Some(write.object()), write.old()].into_iter().flatten().any(|role| !selectors_in(role).is_empty());
    if aggregates && !lacking(&held.rules, &Rule::everything()).is_empty() {
        return Err(write.forbidden("must have cluster-admin privileges to use the aggregationRule"));
    }
    Ok(())
}

async fn check_binding(write: &mut Proposal, users: Arc<Users>, is_namespaced: bool) -> Result<(), Status> {
    let namespace = namespace_of(write, is_namespaced);
    // Validation refuses any other reference, and a stored one grants nothing.
    let Some(role) = RoleRef::of(write.object(), namespace) else { return Ok(()) };
    let bind = Attributes::for_resource(write.user().clone(), "bind", GROUP, role.plural());
    if users.authorize(&bind.with_namespace(namespace).with_name(role.name())).await?.is_allowed()
        || only_serves_deletion(write)
    {
        return Ok(());
    }
    // kube-apiserver names the missing role, but the resource of the request.
    let own_plural = if is_namespaced { "rolebindings" } else { "clusterrolebindings" };
    let index = users.rbac.read().await?;
    let wanted =
        index.rules(&role).ok_or_else(|| Status::not_found(GROUP, own_plural, role.name()))?.to_vec();
    let held = index.rules_of(write.user(), namespace);
    drop(index);
    match excess(write.user(), &held, &wanted) {
        Some(why) => Err(write.forbidden(why)),
        None => Ok(()),
    }
}

/// A namespace that an object of the cluster scope states must not lend it the user's rights there.
fn namespace_of(write: &Proposal, is_namespaced: bool) -> &str {
    write.namespace().filter(|_| is_namespaced).unwrap_or_default()
}

/// Whether it changes no more than owners and finalizers, as a garbage collector does.
fn only_serves_deletion(write: &Proposal) -> bool {
    let rest = |object: &Value| {
        let mut object = object.clone();
        for field in ["ownerReferences", "finalizers", "resourceVersion"] {
            set(&mut object["metadata"], field, Value::Null);
        }
        object
    };
    write.old().is_some_and(|old| rest(old) == rest(write.object()))
}

/// In kube-apiserver's words, from which people and programs read the rights that are lacking.
fn excess(user: &User, held: &Held, wanted: &[Rule]) -> Option<String> {
    let lines = Vec::from_iter(lacking(&held.rules, wanted));
    if lines.is_empty() {
        return None;
    }
    let groups = Vec::from_iter(user.groups().iter().map(|group| format!("{group:?}"))).join(" ");
    let missing =
        held.missing.message().map(|roles| format!("; resolution errors: [{roles}]")).unwrap_or_default();
    Some(format!(
        "user {:?} (groups=[{groups}]) is attempting to grant RBAC permissions not currently held:\n{}{missing}",
        user.name(),
        lines.join("\n"),
    ))
}
