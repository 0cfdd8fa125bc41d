//! OwnerReferencesPermissionEnforcement, which OpenShift runs: an owner reference must not let a user delete, or
//! hold back from deletion, what they otherwise could not.

use kubecodec::Status;
use kubecodec_apiserver::{Attributes, Kind, Review};
use serde_json::Value;

use crate::json::{items, name, text};
use crate::settings::Settings;

pub(crate) fn add(kind: Kind, group: &str, plural: &str, settings: &Settings) -> Kind {
    if !settings.disabled.runs("OwnerReferencesPermissionEnforcement") {
        return kind;
    }
    let (group, plural) = (group.to_owned(), plural.to_owned());
    kind.review(move |object, write| {
        let delete = Attributes::for_resource(write.user().clone(), "delete", &group, &plural);
        check(object, write, delete)
    })
}

fn owners(object: &Value) -> &[Value] {
    items(&object["metadata"]["ownerReferences"])
}

fn blocks(owner: &Value) -> bool {
    owner["blockOwnerDeletion"] == true
}

async fn check(object: Value, write: Review, delete: Attributes) -> Result<(), Status> {
    let earlier = write.old().map(owners).unwrap_or_default();
    if owners(&object) == earlier {
        return Ok(());
    }
    let namespace = text(&object["metadata"]["namespace"]);
    // The creator of an object may have it collected.
    if write.old().is_some() {
        let delete = delete.with_namespace(namespace).with_name(name(&object));
        let delete = delete.with_subresource(write.subresource().unwrap_or_default());
        if !write.server()?.authorize(&delete).await?.is_allowed() {
            return Err(write.forbidden("cannot set an ownerRef on a resource you can't delete"));
        }
    }
    let blocked_before = |owner: &Value| earlier.iter().any(|old| old["uid"] == owner["uid"] && blocks(old));
    for owner in owners(&object) {
        if blocks(owner) && !blocked_before(owner) {
            check_may_block(owner, namespace, &write).await?;
        }
    }
    Ok(())
}

async fn check_may_block(owner: &Value, namespace: &str, write: &Review) -> Result<(), Status> {
    let server = write.server()?;
    let finalize = |group: &str, plural: &str| {
        Attributes::for_resource(write.user().clone(), "update", group, plural).with_subresource("finalizers")
    };
    // Whoever may do it to anything need not wait for the owner's kind to be served.
    if server.authorize(&finalize("*", "*").with_name("*")).await?.is_allowed() {
        return Ok(());
    }
    let (api_version, kind) = (text(&owner["apiVersion"]), text(&owner["kind"]));
    let (group, _) = api_version.split_once('/').unwrap_or_default();
    let served = server.all_objects();
    let mut resources = served.iter().map(|objects| objects.resource());
    let Some(resource) = resources.find(|resource| resource.group() == group && resource.kind() == kind)
    else {
        let why = format_args!("cannot set blockOwnerDeletion, since no {kind} of {api_version} is served");
        return Err(write.forbidden(why));
    };
    let namespace = if resource.is_namespaced() { namespace } else { "" };
    let asked = finalize(group, resource.plural()).with_namespace(namespace).with_name(text(&owner["name"]));
    if server.authorize(&asked).await?.is_allowed() {
        return Ok(());
    }
    Err(write.forbidden(
        "cannot set blockOwnerDeletion if an ownerReference refers to a resource you can't set finalizers on",
    ))
}
