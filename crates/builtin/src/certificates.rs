//! The group `certificates.k8s.io`. Requests and certificates must be PEM, but what is in them is not read.

use std::collections::HashMap;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use kubecodec::patch::Context;
use serde_json::Value;

use crate::form::*;
use crate::shared::*;

pub(crate) const KINDS: &[Kind] =
    &[kind("certificates.k8s.io/v1", "CertificateSigningRequest", REQUEST).strategy(prepare)];

const REQUEST: &[Rule] = &[field("spec").fields(SPEC), field("status").fields(STATUS)];

const SPEC: &[Rule] = &[
    field("request").always().is(PEM_REQUEST),
    field("signerName").required().is(SIGNER),
    field("usages").required().unique().each(&[this().one_of(USAGES)]),
    pointer("expirationSeconds").min(600),
];

const STATUS: &[Rule] = &[
    field("conditions").unique_by(&["type"]).each(CONDITION).check(is_not_approved_and_denied),
    field("conditions").always().on_update().check(verdicts_stay),
    field("certificate").is(PEM_CERTIFICATE),
    field("certificate").always().check(is_issued_once),
];

const CONDITION: &[Rule] = &[
    field("type").required(),
    field("status").required().one_of(&["False", "True", "Unknown"]),
    field("status").when("type", &["Approved", "Denied", "Failed"]).one_of(&["True"]),
];

const USAGES: &[&str] = &[
    "any",
    "cert sign",
    "client auth",
    "code signing",
    "content commitment",
    "crl sign",
    "data encipherment",
    "decipher only",
    "digital signature",
    "email protection",
    "encipher only",
    "ipsec end system",
    "ipsec tunnel",
    "ipsec user",
    "key agreement",
    "key encipherment",
    "microsoft sgc",
    "netscape sgc",
    "ocsp signing",
    "s/mime",
    "server auth",
    "signing",
    "timestamping",
];

const PEM_REQUEST: Format =
    Format::new("a PEM block of the type CERTIFICATE REQUEST", |data| has_block(data, "CERTIFICATE REQUEST"));
const PEM_CERTIFICATE: Format =
    Format::new("PEM blocks of the type CERTIFICATE", |data| has_block(data, "CERTIFICATE"));
const SIGNER: Format = Format::new(
    "a domain and a name, such as example.com/signer, other than kubernetes.io/legacy-unknown",
    |signer| {
        let (domain, name) = signer.split_once('/').unwrap_or_default();
        (FULL_DOMAIN.test)(domain)
            && name.split('.').all(DNS_SUBDOMAIN.test)
            && signer.len() <= 571
            && signer != "kubernetes.io/legacy-unknown"
    },
);

fn has_block(data: &str, label: &str) -> bool {
    let bytes = BASE64_STANDARD.decode(data).unwrap_or_default();
    let text = String::from_utf8_lossy(&bytes);
    ["BEGIN", "END"].iter().all(|edge| text.contains(&format!("-----{edge} {label}-----")))
}

/// No update changes the spec. `approval` decides, and `status` issues the certificate.
fn prepare(request: &mut Edit<'_>, write: &Context<'_>) {
    let Some(old) = write.old() else { return };
    request.set("spec", old["spec"].clone());
    let old = &old["status"];
    match write.subresource() {
        "approval" => request.set("status.certificate", old["certificate"].clone()),
        "status" => {
            for verdict in ["Approved", "Denied"].into_iter().filter_map(|name| find_condition(old, name)) {
                let sent = request.each("status.conditions").find(|sent| sent["type"] == verdict["type"]);
                if let Some(mut sent) = sent {
                    sent.set("", verdict.clone());
                }
            }
        }
        _ => return,
    }
    let earlier: HashMap<_, _> =
        conditions(old).map(|old| ([&old["type"], &old["status"]].map(Value::clone), old)).collect();
    for mut condition in request.each("status.conditions") {
        condition.fill("lastUpdateTime", write.timestamp());
        if let Some(earlier) = earlier.get(&[&condition["type"], &condition["status"]].map(Value::clone)) {
            condition.fill("lastTransitionTime", earlier["lastTransitionTime"].clone());
        }
        condition.fill("lastTransitionTime", write.timestamp());
    }
}

fn conditions(status: &Value) -> impl Iterator<Item = &Value> {
    status["conditions"].as_array().into_iter().flatten()
}

fn find_condition<'a>(status: &'a Value, name: &str) -> Option<&'a Value> {
    conditions(status).find(|condition| condition["type"] == name)
}

fn has(conditions: At<'_>, name: &str) -> bool {
    conditions.items().any(|condition| condition.get("type").text() == name)
}

fn is_not_approved_and_denied(conditions: At<'_>) {
    let types = conditions.items().map(|condition| condition.get("type"));
    if has(conditions, "Approved")
        && has(conditions, "Denied")
        && let Some(later) = types.filter(|name| matches!(name.text(), "Approved" | "Denied")).last()
    {
        later.invalid("Approved and Denied conditions are mutually exclusive");
    }
}

fn verdicts_stay(conditions: At<'_>) {
    for name in ["Approved", "Denied", "Failed"] {
        let may_add = name == "Failed" || conditions.subresource() == "approval";
        match (has(conditions.before(), name), has(conditions, name)) {
            (true, false) => {
                conditions.forbidden(format_args!("updates may not remove a condition of type {name:?}"))
            }
            (false, true) if !may_add => {
                conditions.forbidden(format_args!("updates may not add a condition of type {name:?}"));
            }
            _ => {}
        }
    }
}

fn is_issued_once(certificate: At<'_>) {
    if !certificate.before().is_zero() && certificate.is_changed() {
        certificate.forbidden("updates may not modify existing certificate content");
    }
}
