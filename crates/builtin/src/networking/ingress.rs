//! Ingresses and their classes.

use crate::form::*;
use crate::shared::*;

pub(super) const INGRESS: &[Rule] = &[
    field("spec").fields(SPEC),
    field("status").fields(&[field("loadBalancer").fields(&[field("ingress").each(BALANCER)])]),
    check(class_annotation_agrees).on_create(),
];

const SPEC: &[Rule] = &[
    pointer("ingressClassName").is(DNS_SUBDOMAIN),
    pointer("defaultBackend").fields(BACKEND),
    field("tls")
        .each(&[field("hosts").each(&[this().is(HOST_PATTERN)]), field("secretName").is(DNS_SUBDOMAIN)]),
    field("rules").each(RULE),
    check(leads_somewhere),
];

const RULE: &[Rule] =
    &[field("host").is(RULE_HOST), pointer("http").fields(&[field("paths").required().each(PATH)])];

const PATH: &[Rule] = &[
    pointer("pathType").required().one_of(&["Exact", "ImplementationSpecific", "Prefix"]),
    field("path").when("pathType", &["Exact", "Prefix"]).always().is(PLAIN_PATH),
    field("path").when("pathType", &["ImplementationSpecific"]).is(ABSOLUTE_PATH),
    field("backend").fields(BACKEND),
];

const BACKEND: &[Rule] = &[
    exactly_one(&["resource", "service"]).as_a_whole().reason(Reason::Invalid),
    pointer("resource").fields(REFERENCE),
    pointer("service").fields(SERVICE),
    check(has_one_port).unless("service", &[""]),
];

const SERVICE: &[Rule] = &[
    field("name").required().is(LETTER_LABEL),
    field("port").fields(&[field("name").is(PORT_NAME), field("number").range(1, 65535)]),
];

const REFERENCE: &[Rule] = &[
    pointer("apiGroup").is(DNS_SUBDOMAIN),
    field("kind").required().is(PATH_SEGMENT),
    field("name").required().is(PATH_SEGMENT),
];

const BALANCER: &[Rule] = &[field("ip").is(IP), field("hostname").is(HOST_NAME)];

pub(super) const CLASS: &[Rule] = &[field("spec").fields(&[
    field("controller").required().immutable().max_length(250).is(DOMAIN_PREFIXED_PATH),
    pointer("parameters").fields(PARAMETERS),
])];

const PARAMETERS: &[Rule] = &[
    include(REFERENCE),
    pointer("scope").default("Cluster").one_of(&["Cluster", "Namespace"]),
    pointer("namespace").when("scope", &["Namespace"]).required().is(DNS_LABEL),
    pointer("namespace").when("scope", &["Cluster"]).forbidden("the scope is Cluster"),
];

const HOST_PATTERN: Format =
    Format::new("a DNS subdomain in lower case, which may start with '*.'", |host| {
        host.len() <= 253 && (DNS_SUBDOMAIN.test)(host.strip_prefix("*.").unwrap_or(host))
    });
const RULE_HOST: Format =
    Format::new("a DNS subdomain in lower case, which may start with '*.', and no IP address", |host| {
        (HOST_PATTERN.test)(host) && !(IP.test)(host)
    });
const PLAIN_PATH: Format =
    Format::new("an absolute path without '//', '%2F', and the steps '.' and '..'", |path| {
        path.starts_with('/')
            && !["//", "%2f", "%2F"].iter().any(|part| path.contains(part))
            && !path.split('/').any(|step| matches!(step, "." | ".."))
    });

fn leads_somewhere(spec: At<'_>) {
    if spec.get("rules").is_zero() && !spec.get("defaultBackend").exists() {
        spec.with(&spec.value["rules"]).invalid("must have defaultBackend or rules");
    }
}

fn has_one_port(backend: At<'_>) {
    match (backend.get("service.port.name").is_zero(), backend.get("service.port.number").is_zero()) {
        (true, true) => backend.required("the port must have a name or a number"),
        (false, false) => backend.invalid("the port must not have both a name and a number"),
        _ => {}
    }
}

fn class_annotation_agrees(ingress: At<'_>) {
    let annotation = ingress.get("metadata.annotations").key("kubernetes.io/ingress.class");
    let class = ingress.get("spec.ingressClassName");
    if annotation.exists() && !class.exists() {
        annotation.warn("it is deprecated, so use spec.ingressClassName");
    } else if annotation.exists() && annotation.value != class.value {
        let reported = ingress.get("annotations.kubernetes.io/ingress.class");
        reported.with(annotation.value).invalid("must equal ingressClassName");
    }
}
