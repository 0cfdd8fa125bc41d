//! The built-in kinds, with their versions and rules.

use kubecodec::schema::BuiltinResource;
use kubecodec::{ListMeta, Resource, ResourceBuilder, Verb};
use kubecodec_apiserver::Kind;
use kubecodec_builtin::Rules;

use crate::reviews::answer_review;
use crate::settings::Settings;
use crate::{access, certificates, definitions, namespaces, plugins, pods, services};

/// Those that the release serves by default, and those that are switched on.
pub(crate) fn builtin(settings: &Settings) -> Vec<Kind> {
    let served = || BuiltinResource::all().iter().filter(|found| settings.serves(found));
    let is_storage_version = |resource: &BuiltinResource| {
        let same =
            |other: &&BuiltinResource| (other.group(), other.kind()) == (resource.group(), resource.kind());
        let first = served().filter(same).find(|other| other.stored_as().is_none());
        first.is_some_and(|first| first.version() == resource.version())
    };
    let describe = |version| Resource::from_builtin(version, settings.release);
    let mut kinds = Vec::new();
    for resource in served().filter(|resource| is_storage_version(resource)) {
        if resource.kind() == "Binding" && settings.is_writable {
            kinds.push(pods::bindings(settings.adjust(describe(resource)), &settings.lookup));
            continue;
        }
        let Some(prefix) = resource.storage_prefix() else {
            kinds.push(with_warning(
                unstored(settings.adjust(describe(resource)), settings),
                resource,
                settings,
            ));
            continue;
        };
        let mut kind = Kind::new(settings.adjust_stored(describe(resource)));
        for other in
            served().filter(|other| other.storage_prefix() == Some(prefix) && !is_storage_version(other))
        {
            kind = kind.version(settings.adjust_stored(describe(other)));
        }
        // An earlier start may have had one of these switched on.
        for other in BuiltinResource::all().iter().filter(|other| other.storage_prefix() == Some(prefix)) {
            if settings.can_enable(other) && !settings.serves(other) {
                kind = kind.unserved_version(settings.adjust_stored(describe(other)));
            }
        }
        kinds.push(with_warning(with_rules(kind, resource, settings), resource, settings));
    }
    kinds
}

/// The stable versions that are deprecated.
fn with_warning(kind: Kind, resource: &BuiltinResource, settings: &Settings) -> Kind {
    let warning = match (resource.group(), resource.kind()) {
        ("", "ComponentStatus") => "v1 ComponentStatus is deprecated in v1.19+",
        ("", "Endpoints") if "1.33".parse().is_ok_and(|first| settings.release >= first) => {
            "v1 Endpoints is deprecated in v1.33+; use discovery.k8s.io/v1 EndpointSlice"
        }
        _ => return kind,
    };
    kind.deprecate(resource.version(), warning)
}

/// The reviews and component statuses.
fn unstored(resource: ResourceBuilder, settings: &Settings) -> Kind {
    let users = settings.users.clone();
    Kind::custom(resource, move |call| {
        let users = users.clone();
        async move {
            match (call.request().verb(), call.request().path().name(), users) {
                (Verb::List, ..) => Ok(call.reply().list(ListMeta::default(), [])),
                (Verb::Get, Some(name), _) => Err(call.resource().not_found(name)),
                (.., Some(users)) if call.resource().kind().ends_with("Review") => {
                    access::answer(&call, &users).await
                }
                _ => answer_review(&call).await,
            }
        }
    })
}

fn with_rules(mut kind: Kind, resource: &BuiltinResource, settings: &Settings) -> Kind {
    if let Some(convert) = kubecodec_builtin::conversion(resource) {
        kind = kind.convert(convert);
    }
    // A server that only reads gives what is stored, with no defaults.
    if !settings.is_writable {
        return kind;
    }
    kind = plugins::add(kind.rules(Rules::of), resource.kind(), settings);
    kind = plugins::owner_rights::add(kind, resource.group(), resource.plural(), settings);
    if let Some(users) = &settings.users {
        kind = users.add_to(kind, resource.kind());
    }
    match resource.kind() {
        "CustomResourceDefinition" => definitions::with_rules(kind),
        "Namespace" => namespaces::with_rules(kind, settings.disabled.runs("NamespaceLifecycle")),
        "CertificateSigningRequest" => certificates::add(kind),
        "Pod" => pods::add(kind, &settings.lookup),
        "Service" => services::add(kind, &settings.lookup, settings.is_shared),
        _ => kind,
    }
}
