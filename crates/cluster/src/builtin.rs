//! The built-in kinds, with the few rules of their own without which kubectl would fail.

use kubecodec::schema::BuiltinResource;
use kubecodec::{ListMeta, Resource, Verb};
use kubecodec_apiserver::Kind;
use kubecodec_builtin::Rules;

use super::{definitions, namespaces};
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

fn with_rules(mut kind: Kind, resource: &BuiltinResource, settings: &Settings) -> Kind {
    let rules = Rules::of(resource);
    if let Some(convert) = rules.conversion {
        kind = kind.convert(convert);
    }
    // A server that only reads gives what is stored, with no defaults.
    if !settings.is_writable {
        return kind;
    }
    if let Some(defaults) = rules.defaults {
        kind = kind.defaults(defaults);
    }
    if let Some(admit) = rules.admission {
        kind = kind.admit(move |object, write| admit(object, write.old()));
    }
    match resource.kind() {
        "CustomResourceDefinition" => definitions::with_rules(kind),
        "Namespace" => namespaces::with_rules(kind),
        _ => kind,
    }
}
