//! Roles, certificates and admission.

use crate::encode::table::Cell;
use crate::encode::table::age::Age;
use crate::encode::table::builtin::declare::CellSource::{Count, Labels, Text, TextOr, With};
use crate::encode::table::builtin::declare::{AGE, Declared, NAME, column};
use crate::encode::table::builtin::part::Part;
use crate::encode::table::builtin::row::Row;
use crate::encode::table::builtin::text::{NONE, UNSET, join, slashed, slashed_or};

pub(super) const ROLE_BINDING: &[Declared] = &[
    NAME,
    column(
        "Role",
        "The role that it grants.",
        With(|row| slashed(row.get("roleRef"), ["kind", "name"]).into()),
    ),
    AGE,
    column("Users", "The users that get it.", With(|row| subjects(row, "User"))).wide(),
    column("Groups", "The groups that get it.", With(|row| subjects(row, "Group"))).wide(),
    column("ServiceAccounts", "The accounts that get it.", With(|row| subjects(row, "ServiceAccount")))
        .wide(),
];

fn subjects(row: &Row<'_>, kind: &str) -> Cell {
    let subjects = row.get("subjects").elements().filter(|subject| subject.get("kind").text() == kind);
    let names = subjects.map(|subject| match kind {
        "ServiceAccount" => slashed(subject, ["namespace", "name"]).into(),
        _ => subject.get("name").text(),
    });
    join(names, ", ").into()
}

const SIGNER: Declared =
    column("SignerName", "The signer that it belongs to.", TextOr("spec.signerName", NONE));

pub(super) const TRUST_BUNDLE: &[Declared] = &[NAME, SIGNER];

pub(super) const SIGNING_REQUEST: &[Declared] = &[
    NAME,
    AGE,
    SIGNER,
    column("Requestor", "Who asked.", Text("spec.username")),
    column("RequestedDuration", "How long the certificate should last.", With(lifetime)),
    column("Condition", "Whether it was approved, and whether it was issued.", With(signing_state)),
];

fn lifetime(row: &Row<'_>) -> Cell {
    let seconds = row.get("spec.expirationSeconds").as_integer();
    seconds.map_or(NONE.into(), |seconds| Age::of_span(seconds).to_string().into())
}

fn signing_state(row: &Row<'_>) -> Cell {
    let [conditions, certificate] = row.status.pick(["conditions", "certificate"]);
    let has = |name: &&str| conditions.of_type(name).is_struct();
    let decision = ["Denied", "Approved"].into_iter().find(has).unwrap_or("Pending");
    let issued = (!certificate.text().is_empty()).then_some("Issued");
    join([Some(decision), Some("Failed").filter(has), issued].into_iter().flatten(), ",").into()
}

pub(super) const POD_CERTIFICATE_REQUEST: &[Declared] = &[
    NAME,
    column("PodName", "The pod that needs the certificate.", Text("spec.podName")),
    column("ServiceAccountName", "The account of that pod.", Text("spec.serviceAccountName")),
    column("NodeName", "The node of that pod.", Text("spec.nodeName")),
    column("SignerName", "The signer that is asked.", Text("spec.signerName")),
    column("State", "What the signer has decided.", With(pod_certificate_state)),
    column("UnverifiedUserAnnotations", "The pod's notes.", Labels("spec.unverifiedUserAnnotations"))
        .since(35),
];

fn pod_certificate_state(row: &Row<'_>) -> Cell {
    let types = row.get("status.conditions").elements().map(|condition| condition.get("type").text());
    let decisions = types.filter(|name| matches!(&**name, "Issued" | "Denied" | "Failed"));
    decisions.last().unwrap_or("Pending".into()).into()
}

pub(super) const WEBHOOKS: &[Declared] =
    &[NAME, column("Webhooks", "How many webhooks it has.", Count("webhooks")).integer(), AGE];

const PARAMETER_KIND: Declared = column(
    "ParamKind",
    "The kind of its parameters.",
    With(|row| slashed_or(row.get("spec.paramKind"), ["apiVersion", "kind"], UNSET).into()),
);

pub(super) const VALIDATING_POLICY: &[Declared] = &[
    NAME,
    column("Validations", "How many checks it has.", Count("spec.validations")).integer(),
    PARAMETER_KIND,
    AGE,
];

pub(super) const MUTATING_POLICY: &[Declared] = &[
    NAME,
    column("Mutations", "How many changes it has.", Count("spec.mutations")).integer(),
    PARAMETER_KIND,
    AGE,
];

pub(super) const POLICY_BINDING: &[Declared] = &[
    NAME,
    column("PolicyName", "The policy that it puts in force.", Text("spec.policyName")),
    column("ParamRef", "The objects with the parameters.", With(parameters)),
    AGE,
];

fn parameters(row: &Row<'_>) -> Cell {
    let [name, namespace, selector] = row.get("spec.paramRef").pick(["name", "namespace", "selector"]);
    match name.text() {
        name if !name.is_empty() => format!("{}/{name}", namespace.text_or("*")).into(),
        _ if selector.is_struct() => as_go_struct(selector).into(),
        _ => UNSET.into(),
    }
}

/// Upstream shows this one selector by its generated `String` method.
fn as_go_struct(selector: Part<'_>) -> String {
    let [labels, terms] = selector.pick(["matchLabels", "matchExpressions"]);
    let labels = join(labels.entries().iter().map(|(key, value)| format!("{key}: {},", value.text())), "");
    let terms = terms.elements().map(|term| {
        let [key, operator, values] = term.pick(["key", "operator", "values"]);
        let (key, operator, values) = (key.text(), operator.text(), join(values.texts(), " "));
        format!("LabelSelectorRequirement{{Key:{key},Operator:{operator},Values:[{values}],}},")
    });
    format!(
        "&LabelSelector{{MatchLabels:map[string]string{{{labels}}},\
         MatchExpressions:[]LabelSelectorRequirement{{{}}},}}",
        join(terms, "")
    )
}
