//! The rules of create, update and delete that clients and controllers rely on.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::{FieldsV1, ManagedFieldsEntry, ObjectMeta, Time};
use kubecodec::{DeleteOptions, Object, Status};
use serde_json::json;
use uuid::Uuid;

use crate::gadget::{GADGETS, Gadget, parse};
use crate::store::{Key, Store};

const POLICY_FINALIZERS: [&str; 2] = ["orphan", "foregroundDeletion"];

pub struct Writer {
    pub manager: String,
    pub is_dry_run: bool,
}

impl Writer {
    pub fn create(&self, store: &mut Store, namespace: &str, mut gadget: Gadget) -> Result<Object, Status> {
        let (metadata, uid) = (&mut gadget.metadata, Uuid::new_v4().to_string());
        let generated = metadata.generate_name.as_ref().map(|prefix| format!("{prefix}{}", &uid[..5]));
        metadata.name = metadata.name.take().filter(|name| !name.is_empty()).or(generated);
        let key = (namespace.to_owned(), gadget.name().to_owned());
        place(&mut gadget, &key)?;
        if store.get(&key).is_ok() {
            return Err(GADGETS.already_exists(&key.1));
        }
        let fresh = ObjectMeta {
            uid: Some(uid),
            creation_timestamp: now(),
            generation: Some(1),
            ..Default::default()
        };
        keep_server_fields(&mut gadget.metadata, &fresh);
        self.sign(&mut gadget.metadata);
        if self.is_dry_run { gadget.to_object() } else { store.put(&key, gadget) }
    }

    pub fn update(&self, store: &mut Store, key: &Key, mut gadget: Gadget) -> Result<Object, Status> {
        place(&mut gadget, key)?;
        let stored = store.get(key)?;
        let old: Gadget = parse(&stored)?;
        let metadata = &mut gadget.metadata;
        check_preconditions(&old, metadata.uid.as_deref(), metadata.resource_version.as_deref())?;
        keep_server_fields(metadata, &old.metadata);
        // A client that read the object with omit sends no managedFields. `[]` and `[{}]` erase them.
        let erases = metadata.managed_fields.take_if(|sent| sent.iter().all(|entry| entry.manager.is_none()));
        if erases.is_none() && metadata.managed_fields.is_none() {
            metadata.managed_fields.clone_from(&old.metadata.managed_fields);
        }
        if parse::<Gadget>(&gadget.to_object()?)? == old {
            return Ok(stored);
        }
        if erases.is_none() {
            self.sign(&mut gadget.metadata);
        }
        if gadget.spec != old.spec {
            gadget.metadata.generation = old.metadata.generation.map(|generation| generation + 1);
        }
        save(store, key, gadget, self.is_dry_run)
    }

    /// One entry for each manager, which claims the spec as a whole.
    fn sign(&self, metadata: &mut ObjectMeta) {
        let entries = metadata.managed_fields.get_or_insert_default();
        entries.retain(|entry| entry.manager.as_ref().is_some_and(|manager| *manager != self.manager));
        entries.push(ManagedFieldsEntry {
            manager: Some(self.manager.clone()),
            operation: Some("Update".into()),
            api_version: Some(GADGETS.api_version().into()),
            time: now(),
            fields_type: Some("FieldsV1".into()),
            fields_v1: Some(FieldsV1(json!({"f:spec": {}}))),
            subresource: None,
        });
    }
}

/// An object with finalizers is only marked. It goes with the update that removes the last of them.
pub fn delete(store: &mut Store, key: &Key, options: &DeleteOptions) -> Result<Object, Status> {
    let stored = store.get(key)?;
    let old: Gadget = parse(&stored)?;
    check_preconditions(&old, options.required_uid(), options.required_resource_version())?;
    let mut gadget = old.clone();
    if let Some(policy) = options.propagation_policy() {
        let finalizers = gadget.metadata.finalizers.get_or_insert_default();
        finalizers.retain(|finalizer| !POLICY_FINALIZERS.contains(&finalizer.as_str()));
        finalizers.extend(policy.finalizer().map(String::from));
    }
    gadget.metadata.deletion_timestamp = old.metadata.deletion_timestamp.clone().or_else(now);
    gadget.metadata.deletion_grace_period_seconds = Some(0);
    if gadget == old { Ok(stored) } else { save(store, key, gadget, options.is_dry_run()) }
}

fn save(store: &mut Store, key: &Key, gadget: Gadget, is_dry_run: bool) -> Result<Object, Status> {
    let ObjectMeta { deletion_timestamp, finalizers, .. } = &gadget.metadata;
    if is_dry_run {
        gadget.to_object()
    } else if deletion_timestamp.is_some() && finalizers.as_ref().is_none_or(Vec::is_empty) {
        store.remove(key)
    } else {
        store.put(key, gadget)
    }
}

/// The URL is what was authorized, so the body may not name another object.
fn place(gadget: &mut Gadget, (namespace, name): &Key) -> Result<(), Status> {
    let stated = gadget.metadata.namespace.replace(namespace.clone());
    if gadget.name() != name || stated.is_some_and(|stated| !stated.is_empty() && stated != *namespace) {
        return Err(Status::bad_request("the name or the namespace in the body is not that in the URL"));
    }
    gadget.validate()
}

fn check_preconditions(stored: &Gadget, uid: Option<&str>, version: Option<&str>) -> Result<(), Status> {
    let differs = |required: Option<&str>, actual: &Option<String>| {
        required.is_some_and(|required| !required.is_empty() && Some(required) != actual.as_deref())
    };
    if differs(uid, &stored.metadata.uid) || differs(version, &stored.metadata.resource_version) {
        let why = "the object has changed; read it again and retry";
        return Err(GADGETS.conflict(stored.name(), why));
    }
    Ok(())
}

fn keep_server_fields(metadata: &mut ObjectMeta, stored: &ObjectMeta) {
    metadata.uid.clone_from(&stored.uid);
    metadata.resource_version.clone_from(&stored.resource_version);
    metadata.generation = stored.generation;
    metadata.creation_timestamp.clone_from(&stored.creation_timestamp);
    metadata.deletion_timestamp.clone_from(&stored.deletion_timestamp);
    metadata.deletion_grace_period_seconds = stored.deletion_grace_period_seconds;
}

fn now() -> Option<Time> {
    Some(Time(jiff::Timestamp::now()))
}
