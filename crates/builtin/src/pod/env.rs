//! Environment variables, and the references to a pod's own fields that volumes have too.

use kubecodec::patch::syntax::prefix_faults;
use kubecodec::schema::NameRule;

use crate::form::*;
use crate::shared::*;

pub(super) const ENV_VAR: &[Rule] = &[
    field("name").required().is(ENV_NAME),
    pointer("valueFrom").fields(VALUE_FROM),
    pointer("valueFrom").unless("value", &[""]).forbidden("value is set already").reason(Reason::Invalid),
];

/// For a container.
pub(super) const ENV_FROM: &[Rule] = &[
    field("envFrom").each(ENV_SOURCE),
    field("envFrom").without_index().each(&[exactly_one(ENV_SOURCES).as_a_whole().reason(Reason::Invalid)]),
];

const ENV_SOURCES: &[&str] = &["configMapRef", "secretRef"];

const ENV_SOURCE: &[Rule] = &[
    field("prefix").is(ENV_NAME),
    pointer("configMapRef").fields(&[field("name").required().is(NAME_PREFIX)]),
    pointer("secretRef").fields(&[field("name").required().is(NAME_PREFIX)]),
];

const VALUE_SOURCES: &[&str] =
    &["fieldRef", "resourceFieldRef", "configMapKeyRef", "secretKeyRef", "fileKeyRef"];

const VALUE_FROM: &[Rule] = &[
    exactly_one(VALUE_SOURCES).as_a_whole().reason(Reason::Invalid),
    pointer("fieldRef").fields(FIELD_REF).check(|reference| field_is_among(reference, ENV_FIELDS)),
    pointer("resourceFieldRef").fields(RESOURCE_FIELD_REF),
    pointer("configMapKeyRef").fields(KEY_REF),
    pointer("secretKeyRef").fields(KEY_REF),
    pointer("fileKeyRef").disabled(),
];

const KEY_REF: &[Rule] = &[field("name").always().is(DNS_SUBDOMAIN), field("key").required().is(CONFIG_KEY)];

pub(super) const FIELD_REF: &[Rule] = &[field("apiVersion").default("v1"), field("fieldPath").required()];

pub(super) const RESOURCE_FIELD_REF: &[Rule] = &[field("resource").required(), check(resource_suits_divisor)];

const ENV_FIELDS: &[&str] = &[
    "metadata.name",
    "metadata.namespace",
    "metadata.uid",
    "spec.nodeName",
    "spec.serviceAccountName",
    "status.hostIP",
    "status.hostIPs",
    "status.podIP",
    "status.podIPs",
];

pub(super) const FILE_FIELDS: &[&str] =
    &["metadata.annotations", "metadata.labels", "metadata.name", "metadata.namespace", "metadata.uid"];

/// Go knows them, but no container can have them.
const OTHER_FIELDS: &[&str] = &["spec.restartPolicy", "spec.schedulerName", "status.phase"];

const RESOURCES: &[&str] = &[
    "limits.cpu",
    "limits.ephemeral-storage",
    "limits.memory",
    "requests.cpu",
    "requests.ephemeral-storage",
    "requests.memory",
];

const BYTE_DIVISORS: &[&str] =
    &["1", "1k", "1M", "1G", "1T", "1P", "1E", "1Ki", "1Mi", "1Gi", "1Ti", "1Pi", "1Ei"];

const ENV_NAME: Format = Format::new("printable ASCII characters other than '='", |name| {
    name.bytes().all(|byte| matches!(byte, b' '..=b'~') && byte != b'=')
});

/// Go checks such a name as if it were a `generateName`.
const NAME_PREFIX: Format =
    Format::new(DNS_SUBDOMAIN.expected, |name| prefix_faults(NameRule::Subdomain, name).is_empty());

pub(super) fn field_is_among(reference: At<'_>, supported: &[&str]) {
    let at = reference.get("fieldPath");
    let path = if at.text() == "spec.host" { "spec.nodeName" } else { at.text() };
    if path.is_empty() {
        return;
    }
    if reference.value["apiVersion"] != "v1" {
        return at.invalid("the apiVersion must be v1");
    }
    match path.strip_suffix("']").and_then(|rest| rest.split_once("['")) {
        Some(("metadata.annotations", key)) => _ = reference.with(&key.into()).must_be(ANNOTATION_KEY),
        Some(("metadata.labels", key)) => _ = reference.with(&key.into()).must_be(QUALIFIED_NAME),
        _ if supported.contains(&path) => {}
        _ if [ENV_FIELDS, FILE_FIELDS, OTHER_FIELDS].concat().contains(&path) => at.not_supported(supported),
        _ => at.invalid("must be a field of a pod that a container can read"),
    }
}

fn resource_suits_divisor(reference: At<'_>) {
    let (resource, divisor) = (reference.get("resource"), reference.get("divisor"));
    let divisors = match resource.text().split_once('.') {
        Some(("limits" | "requests", "cpu")) => &["1m", "1"],
        Some(("limits" | "requests", "memory" | "ephemeral-storage")) => BYTE_DIVISORS,
        Some(("limits" | "requests", name)) if name.starts_with(HUGE_PAGES) => BYTE_DIVISORS,
        _ if resource.is_zero() => return,
        _ => return resource.not_supported(RESOURCES),
    };
    if divisor.quantity() != 0 && !divisors.contains(&divisor.text()) {
        divisor.invalid(format_args!("must be one of {} for this resource", divisors.join(", ")));
    }
}
