//! The built-in kinds, with the few rules of their own without which kubectl would fail.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use kubecodec::schema::BuiltinResource;
use kubecodec::{ListMeta, Resource, Verb};
use kubecodec_apiserver::Kind;
use serde_json::Value;

use super::{convert, definitions, namespaces};
use crate::{Settings, reviews};

pub(super) fn kinds(settings: &Settings) -> impl Iterator<Item = Kind> {
    let served = move || served(settings);
    served().filter_map(move |resource| {
        let describe = |version| Resource::from_builtin(version, settings.release);
        let Some(prefix) = resource.storage_prefix() else {
            return Some(unstored(settings, settings.adjust(describe(resource))));
        };
        let mut versions: Vec<_> = served().filter(|other| other.storage_prefix() == Some(prefix)).collect();
        versions.sort_by_key(|version| version.stored_as().is_some());
        std::ptr::eq(versions[0], resource).then(|| {
            let others = versions[1..].iter().map(|&version| settings.stored(describe(version)));
            with_rules(
                others.fold(Kind::new(settings.stored(describe(resource))), Kind::version),
                resource,
                settings,
            )
        })
    })
}

pub(super) fn served(settings: &Settings) -> impl Iterator<Item = &'static BuiltinResource> + use<> {
    let release = settings.release;
    BuiltinResource::all().iter().filter(move |resource| resource.is_served_by_default(release))
}

fn unstored(settings: &Settings, resource: kubecodec::ResourceBuilder) -> Kind {
    let is_writable = settings.is_writable;
    Kind::custom(resource, move |call| async move {
        match (call.request().verb(), call.request().path().name()) {
            (Verb::List, _) => Ok(call.reply().list(ListMeta::default(), [])),
            (Verb::Get, Some(name)) => Err(call.resource().not_found(name)),
            _ => reviews::answer(&call, is_writable).await,
        }
    })
}

fn with_rules(kind: Kind, resource: &BuiltinResource, settings: &Settings) -> Kind {
    match resource.kind() {
        "Event" => kind.convert(convert::event),
        "HorizontalPodAutoscaler" => kind.convert(convert::autoscaler),
        _ if !settings.is_writable => kind,
        "CustomResourceDefinition" => definitions::with_rules(kind),
        "Namespace" => namespaces::with_rules(kind),
        "Secret" => kind.defaults(merge_string_data),
        "Pod" => filling(kind, ["status", "phase"], "Pending".into()),
        "Deployment" | "ReplicaSet" | "ReplicationController" | "StatefulSet" => {
            filling(kind, ["spec", "replicas"], 1.into())
        }
        _ => kind,
    }
}

fn filling(kind: Kind, [part, field]: [&'static str; 2], default: Value) -> Kind {
    kind.admit(move |object, _| {
        fill(&mut object[part][field], default.clone());
        Ok(())
    })
}

pub(super) fn fill(field: &mut Value, default: impl Into<Value>) {
    if field.is_null() || field == "" {
        *field = default.into();
    }
}

fn merge_string_data(secret: &mut Value) {
    let Some(Value::Object(texts)) = secret.as_object_mut().and_then(|secret| secret.remove("stringData"))
    else {
        return;
    };
    for (key, text) in texts {
        secret["data"][key] = BASE64_STANDARD.encode(text.as_str().unwrap_or_default()).into();
    }
}
