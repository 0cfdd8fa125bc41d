//! ServiceAccount: a pod's account must exist, and gives it a token and its pull secrets.

use kubecodec::object::Reason;
use kubecodec::{Object, Status};
use kubecodec_apiserver::Proposal;
use serde_json::{Value, json};

use crate::controller::{self, Controller, ignoring, is_deleted};
use crate::json::{items, items_mut, push, set, text};
use crate::lookup::{Lookup, NAMESPACES, SERVICE_ACCOUNTS};

const DEFAULT: &str = "default";
const VOLUME_PREFIX: &str = "kube-api-access-";
const MOUNT_PATH: &str = "/var/run/secrets/kubernetes.io/serviceaccount";

/// For a new pod. If the cluster `makes_defaults`, a pod need not wait for the account of a new namespace.
pub(super) async fn admit_pod(
    write: &mut Proposal,
    lookup: &Lookup,
    makes_defaults: bool,
) -> Result<(), Status> {
    let pod = write.object();
    let stated = text(&pod["spec"]["serviceAccountName"]);
    // A kubelet runs such a pod from a file, and it cannot be changed here.
    if !pod["metadata"]["annotations"]["kubernetes.io/config.mirror"].is_null() {
        return match stated {
            "" => Ok(()),
            _ => Err(write.forbidden("a mirror pod may not reference service accounts")),
        };
    }
    let name = if stated.is_empty() { DEFAULT } else { stated }.to_owned();
    let namespace = write.namespace().unwrap_or_default();
    let account = match lookup.get(SERVICE_ACCOUNTS, Some(namespace), &name).await? {
        Some(account) => account,
        None if makes_defaults && name == DEFAULT => {
            if !write.is_dry_run() {
                make_default(lookup, namespace).await?;
            }
            Value::Null
        }
        None => {
            let why = format!(
                "error looking up service account {namespace}/{name}: serviceaccount {name:?} not found"
            );
            return Err(write.forbidden(why));
        }
    };
    let spec = &mut write.object_mut()["spec"];
    spec["serviceAccountName"] = name.into();
    let wish = |owner: &Value| owner["automountServiceAccountToken"].as_bool();
    if wish(spec).or(wish(&account)).unwrap_or(true) {
        mount_token(spec);
    }
    if items(&spec["imagePullSecrets"]).is_empty() {
        set(spec, "imagePullSecrets", account["imagePullSecrets"].clone());
    }
    Ok(())
}

/// In each container that has nothing at that path.
fn mount_token(spec: &mut Value) {
    let mut names = items(&spec["volumes"]).iter().map(|volume| text(&volume["name"]));
    let existing = names.find(|name| name.starts_with(VOLUME_PREFIX)).map(str::to_owned);
    let new_name = || format!("{VOLUME_PREFIX}{}", &uuid::Uuid::new_v4().to_string()[..5]);
    let name = existing.clone().unwrap_or_else(new_name);
    let mut is_mounted = false;
    for list in ["initContainers", "containers"] {
        for container in items_mut(spec, list) {
            if !items(&container["volumeMounts"]).iter().any(|mount| mount["mountPath"] == MOUNT_PATH) {
                push(
                    &mut container["volumeMounts"],
                    json!({"name": name, "readOnly": true, "mountPath": MOUNT_PATH}),
                );
                is_mounted = true;
            }
        }
    }
    if is_mounted && existing.is_none() {
        let namespace = json!({"apiVersion": "v1", "fieldPath": "metadata.namespace"});
        let sources = json!([
            {"serviceAccountToken": {"path": "token", "expirationSeconds": 3607}},
            {"configMap": {"name": "kube-root-ca.crt", "items": [{"key": "ca.crt", "path": "ca.crt"}]}},
            {"downwardAPI": {"items": [{"path": "namespace", "fieldRef": namespace}]}},
        ]);
        push(
            &mut spec["volumes"],
            json!({"name": name, "projected": {"sources": sources, "defaultMode": 0o644}}),
        );
    }
}

async fn make_default(lookup: &Lookup, namespace: &str) -> Result<(), Status> {
    let account = json!({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": DEFAULT}});
    let account = Object::from_serde(&account).map_err(Status::internal)?;
    ignoring(Reason::AlreadyExists, lookup.objects(SERVICE_ACCOUNTS)?.create(Some(namespace), account).await)
}

/// Gives each namespace its account `default`, as the controller manager would.
pub(crate) async fn follow_namespaces(lookup: Lookup) {
    if let Ok(namespaces) = lookup.objects(NAMESPACES) {
        controller::follow(&namespaces, &DefaultAccounts(lookup)).await;
    }
}

struct DefaultAccounts(Lookup);

impl Controller for DefaultAccounts {
    async fn survey(&self) -> Result<Vec<String>, Status> {
        let namespaces = self.0.objects(NAMESPACES)?.try_list(None).await?;
        Ok(namespaces.iter().flatten().filter_map(|namespace| namespace.name().map(String::from)).collect())
    }

    fn is_concerned(&self, namespace: &Object) -> bool {
        !is_deleted(namespace)
    }

    async fn reconcile(&self, name: &str) -> Result<bool, Status> {
        let namespace = self.0.objects(NAMESPACES)?.get(None, name).await?;
        if namespace.is_some_and(|namespace| !is_deleted(&namespace))
            && self.0.get(SERVICE_ACCOUNTS, Some(name), DEFAULT).await?.is_none()
        {
            make_default(&self.0, name).await?;
        }
        Ok(true)
    }
}
