//! The group `flowcontrol.apiserver.k8s.io`.

use crate::form::*;
use crate::shared::*;

pub(crate) const KINDS: &[Kind] = &[
    kind("flowcontrol.apiserver.k8s.io/v1", "FlowSchema", &[field("spec").fields(FLOW_SCHEMA)]),
    kind("flowcontrol.apiserver.k8s.io/v1", "PriorityLevelConfiguration", &[field("spec").fields(LEVEL)]),
];

const FLOW_SCHEMA: &[Rule] = &[
    field("priorityLevelConfiguration").fields(&[field("name").required().is(DNS_SUBDOMAIN)]),
    field("matchingPrecedence").default_number(1000).range(1, 10_000),
    pointer("distinguisherMethod").fields(&[field("type").always().one_of(&["ByNamespace", "ByUser"])]),
    field("rules").each(RULE),
];

const RULE: &[Rule] = &[
    field("subjects").required().each(SUBJECT),
    field("resourceRules").when("nonResourceRules", &[""]).required().at(""),
    field("resourceRules").each(RESOURCE_RULE),
    field("nonResourceRules").each(&[field("verbs").required(), field("nonResourceURLs").required()]),
];

const SUBJECT: &[Rule] = &[
    field("kind").always().one_of(&["Group", "ServiceAccount", "User"]),
    pointer("group").when("kind", &["Group"]).required().fields(&[field("name").required()]),
    pointer("user").when("kind", &["User"]).required().fields(&[field("name").required()]),
    pointer("serviceAccount").when("kind", &["ServiceAccount"]).required(),
    pointer("serviceAccount")
        .fields(&[field("namespace").required().is(DNS_LABEL), field("name").required()]),
];

const RESOURCE_RULE: &[Rule] = &[
    field("verbs").required(),
    field("apiGroups").required(),
    field("resources").required(),
    field("namespaces").unless("clusterScope", &["true"]).required(),
];

const LEVEL: &[Rule] = &[
    field("type").always().one_of(&["Exempt", "Limited"]),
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
    pointer("queuing").fields(QUEUING),
];

const QUEUING: &[Rule] = &[
    field("queues").default_number(64).range(1, 10_000_000),
    field("handSize").default_number(8).min(1),
    field("queueLengthLimit").default_number(50).min(1),
];
