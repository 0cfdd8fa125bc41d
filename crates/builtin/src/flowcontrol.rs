//! The group `flowcontrol.apiserver.k8s.io`.

use crate::form::*;
use crate::shared::*;

pub(crate) const KINDS: &[Kind] = &[
    kind("flowcontrol.apiserver.k8s.io/v1", "FlowSchema", &[field("spec").fields(FLOW_SCHEMA), STATUS]),
    kind(
        "flowcontrol.apiserver.k8s.io/v1",
        "PriorityLevelConfiguration",
        &[field("spec").fields(LEVEL), STATUS],
    ),
];

/// The name of the schema and of the level whose requests never wait.
const EXEMPT_NAME: &str = "exempt";
const VERBS: &[&str] =
    &["create", "delete", "deletecollection", "get", "list", "patch", "proxy", "update", "watch"];

const STATUS: Rule =
    field("status").fields(&[field("conditions").unique_by(&["type"]).each(&[field("type").required()])]);

const FLOW_SCHEMA: &[Rule] = &[
    field("priorityLevelConfiguration").fields(&[field("name").required().is(DNS_SUBDOMAIN)]),
    field("matchingPrecedence").default_number(1000).range(1, 10_000).check(only_exempt_comes_first),
    pointer("distinguisherMethod").fields(&[field("type").always().one_of(&["ByNamespace", "ByUser"])]),
    field("rules").each(RULE),
];

const RULE: &[Rule] = &[
    field("subjects").required().each(SUBJECT),
    field("resourceRules").when("nonResourceRules", &[""]).required().at(""),
    field("resourceRules").each(RESOURCE_RULE),
    field("nonResourceRules").each(NON_RESOURCE_RULE),
];

const SUBJECT: &[Rule] = &[
    field("kind").always().one_of(&["Group", "ServiceAccount", "User"]),
    pointer("group").when("kind", &["Group"]).required().fields(&[field("name").required()]),
    pointer("user").when("kind", &["User"]).required().fields(&[field("name").required()]),
    pointer("serviceAccount").when("kind", &["ServiceAccount"]).required().fields(SERVICE_ACCOUNT),
    pointer("group").when("kind", &["ServiceAccount", "User"]).forbidden(OTHER_KIND),
    pointer("user").when("kind", &["Group", "ServiceAccount"]).forbidden(OTHER_KIND),
    pointer("serviceAccount").when("kind", &["Group", "User"]).forbidden(OTHER_KIND),
];

const OTHER_KIND: &str = "the subject is of another kind";

const SERVICE_ACCOUNT: &[Rule] = &[
    field("namespace").required().is(DNS_LABEL),
    field("name").unless("name", &["*"]).required().is(DNS_SUBDOMAIN),
];

const RESOURCE_RULE: &[Rule] = &[
    field("verbs").required().check(verbs_are_known),
    field("apiGroups").required().check(wildcard_is_alone),
    field("resources").required().check(wildcard_is_alone),
    field("namespaces").unless("clusterScope", &["true"]).required(),
    field("namespaces").check(wildcard_is_alone).each(&[this().is(NAMESPACE)]),
];

const NON_RESOURCE_RULE: &[Rule] = &[
    field("verbs").required().check(verbs_are_known),
    field("nonResourceURLs").required().check(wildcard_is_alone).each(&[this().is(URL_PATH)]),
];

const NAMESPACE: Format =
    Format::new("'*' or a DNS label in lower case", |name| name == "*" || (DNS_LABEL.test)(name));
const URL_PATH: Format =
    Format::new("'*' or an absolute path without spaces and '//', which may end in '/*'", |path| {
        let fixed = path.strip_suffix("/*").unwrap_or(path);
        path == "*" || (path.starts_with('/') && !path.contains("//") && !fixed.contains([' ', '*']))
    });

const LEVEL: &[Rule] = &[
    field("type").always().one_of(&["Exempt", "Limited"]).check(is_exempt_by_its_name),
    pointer("limited").when("type", &["Exempt"]).forbidden("the type is Exempt"),
    pointer("limited").when("type", &["Limited"]).required(),
    pointer("limited").fields(LIMITED),
    pointer("exempt").when("type", &["Limited"]).forbidden("the type is Limited"),
    pointer("exempt").fields(EXEMPT),
];

const LIMITED: &[Rule] = &[
    pointer("nominalConcurrencyShares").default_number(30).min(0),
    pointer("lendablePercent").default_number(0).range(0, 100),
    pointer("borrowingLimitPercent").min(0),
    field("limitResponse").fields(LIMIT_RESPONSE),
];

const EXEMPT: &[Rule] = &[
    pointer("nominalConcurrencyShares").default_number(0).min(0),
    pointer("lendablePercent").default_number(0).range(0, 100),
];

const LIMIT_RESPONSE: &[Rule] = &[
    field("type").always().one_of(&["Queue", "Reject"]),
    pointer("queuing").when("type", &["Queue"]).required(),
    pointer("queuing").when("type", &["Reject"]).forbidden("the type is Reject"),
    pointer("queuing").fields(QUEUING),
];

const QUEUING: &[Rule] = &[
    field("queues").default_number(64).range(1, 10_000_000),
    field("handSize").default_number(8).min(1),
    field("queueLengthLimit").default_number(50).min(1),
    check(hand_can_be_dealt),
];

fn is_named_exempt(place: At<'_>) -> bool {
    place.root().get("metadata.name").text() == EXEMPT_NAME
}

fn only_exempt_comes_first(precedence: At<'_>) {
    if precedence.number() == 1 && !is_named_exempt(precedence) {
        precedence.invalid(format_args!("only the schema {EXEMPT_NAME} may have 1"));
    }
}

fn is_exempt_by_its_name(level_type: At<'_>) {
    if (level_type.text() == "Exempt") != is_named_exempt(level_type) {
        level_type.invalid(format_args!("must be Exempt for the level {EXEMPT_NAME}, and for no other"));
    }
}

fn verbs_are_known(verbs: At<'_>) {
    if verbs.items().any(|verb| verb.text() == "*") {
        wildcard_is_alone(verbs);
    } else if !verbs.items().all(|verb| VERBS.contains(&verb.text())) {
        verbs.not_supported(VERBS);
    }
}

/// The queues of a flow are dealt from one hash.
fn hand_can_be_dealt(queuing: At<'_>) {
    const MAX_BITS: f64 = 60.0;
    let (queues, hand) = (queuing.get("queues").number(), queuing.get("handSize"));
    if hand.number() > queues {
        hand.invalid("must be at most queues");
    } else if (queues as f64).log2() * hand.number() as f64 > MAX_BITS {
        hand.invalid(format_args!("to choose so many of the queues must take at most {MAX_BITS} bits"));
    }
}
