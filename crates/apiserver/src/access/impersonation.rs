//! A caller who asks to act as another user, as `kubectl --as` does.

use http::HeaderMap;
use kubecodec::Status;

use super::credentials::{IMPERSONATION, text};
use super::user::{ANONYMOUS, UNAUTHENTICATED};
use super::{Attributes, User};

const VERB: &str = "impersonate";
const AUTHENTICATION: &str = "authentication.k8s.io";

/// The user that the headers ask for, and the rights that the caller needs for that.
pub(super) fn asked(caller: &User, headers: &HeaderMap) -> Result<Option<(User, Vec<Attributes>)>, Status> {
    let mut user = User::default();
    for (name, value) in headers {
        let Some(part) = name.as_str().strip_prefix(IMPERSONATION) else { continue };
        match (part, part.strip_prefix("extra-")) {
            ("user", _) if user.name.is_empty() => user.name = text(value),
            ("uid", _) if user.uid.is_empty() => user.uid = text(value),
            // As in Go, the first counts.
            ("user" | "uid", _) => {}
            ("group", _) => user.groups.push(text(value)),
            (_, Some(key)) => user.add_escaped_extra(key, text(value)),
            // To ignore it might give the caller more rights than they asked for.
            _ => return Err(Status::bad_request(format!("the header {name} is not known"))),
        }
    }
    if user == User::default() {
        return Ok(None);
    }
    if user.name.is_empty() {
        return Err(Status::bad_request("to impersonate groups, a uid or extras needs Impersonate-User too"));
    }
    let rights = rights(caller, &user);
    if let Some((namespace, _)) = service_account(&user.name)
        && user.groups.is_empty()
    {
        user.groups = vec!["system:serviceaccounts".into(), format!("system:serviceaccounts:{namespace}")];
    }
    if user.name == ANONYMOUS && !user.is_in(UNAUTHENTICATED) {
        user.groups.push(UNAUTHENTICATED.into());
    }
    Ok(Some((user.authenticated(), rights)))
}

fn rights(caller: &User, user: &User) -> Vec<Attributes> {
    let right = |group, resource, name: &str| {
        let version = if group == AUTHENTICATION { "v1" } else { "" };
        Attributes::for_resource(caller.clone(), VERB, group, resource).with_version(version).with_name(name)
    };
    let mut rights = vec![match service_account(&user.name) {
        Some((namespace, name)) => right("", "serviceaccounts", name).with_namespace(namespace),
        None => right("", "users", &user.name),
    }];
    rights.extend(user.groups.iter().map(|group| right("", "groups", group)));
    for (key, values) in &user.extra {
        rights.extend(
            values.iter().map(|value| right(AUTHENTICATION, "userextras", value).with_subresource(key)),
        );
    }
    rights.extend(user.uid().map(|uid| right(AUTHENTICATION, "uids", uid)));
    rights
}

/// Its namespace and its name. A name that no service account can have is a plain user's.
fn service_account(user: &str) -> Option<(&str, &str)> {
    let (namespace, name) = user.strip_prefix("system:serviceaccount:")?.split_once(':')?;
    let is_label = |label: &str| {
        let is_allowed = |byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-');
        !label.is_empty() && label.trim_matches('-') == label && label.bytes().all(is_allowed)
    };
    let is_valid =
        namespace.len() <= 63 && is_label(namespace) && name.len() <= 253 && name.split('.').all(is_label);
    is_valid.then_some((namespace, name))
}
