//! The group `rbac.authorization.k8s.io`.

use crate::form::*;
use crate::shared::*;

pub(crate) const KINDS: &[Kind] = &[
    kind("rbac.authorization.k8s.io/v1", "ClusterRole", CLUSTER_ROLE),
    kind("rbac.authorization.k8s.io/v1", "ClusterRoleBinding", CLUSTER_ROLE_BINDING),
    kind("rbac.authorization.k8s.io/v1", "Role", ROLE),
    kind("rbac.authorization.k8s.io/v1", "RoleBinding", ROLE_BINDING),
];

const GROUP: &str = "rbac.authorization.k8s.io";

const ROLE: &[Rule] = &[field("rules").each(&[
    field("nonResourceURLs").forbidden("only a ClusterRole can have them").reason(Reason::Invalid),
    include(RULE),
])];

const CLUSTER_ROLE: &[Rule] = &[
    field("rules").each(RULE),
    pointer("aggregationRule").fields(&[field("clusterRoleSelectors").required().each(LABEL_SELECTOR)]),
];

const RULE: &[Rule] = &[
    field("verbs").required(),
    field("apiGroups").when("nonResourceURLs", &[""]).required(),
    field("resources").when("nonResourceURLs", &[""]).required(),
    check(is_not_about_both),
];

const ROLE_BINDING: &[Rule] = &[
    field("roleRef").fields(ROLE_REF).check(is_unchanged),
    field("roleRef").fields(&[field("kind").always().one_of(&["Role", "ClusterRole"])]),
    field("subjects").each(SUBJECT),
];

const CLUSTER_ROLE_BINDING: &[Rule] = &[
    field("roleRef").fields(ROLE_REF).check(is_unchanged),
    field("roleRef").fields(&[field("kind").always().one_of(&["ClusterRole"])]),
    field("subjects").each(SUBJECT),
    field("subjects").each(&[field("namespace").when("kind", &["ServiceAccount"]).required()]),
];

const ROLE_REF: &[Rule] =
    &[field("apiGroup").default(GROUP).one_of(&[GROUP]), field("name").required().is(PATH_SEGMENT)];

const SUBJECT: &[Rule] = &[
    field("kind").always().one_of(&["ServiceAccount", "User", "Group"]),
    field("name").required(),
    field("name").when("kind", &["ServiceAccount"]).is(DNS_SUBDOMAIN),
    field("apiGroup").when("kind", &["ServiceAccount"]).one_of(&[""]),
    field("apiGroup").when("kind", &["User", "Group"]).default(GROUP).one_of(&[GROUP]),
];

fn is_unchanged(role: At<'_>) {
    if role.is_changed() {
        role.invalid("cannot change roleRef");
    }
}

fn is_not_about_both(rule: At<'_>) {
    let urls = rule.get("nonResourceURLs");
    let has_resources =
        ["apiGroups", "resources", "resourceNames"].iter().any(|name| !rule.get(name).is_zero());
    if has_resources && !urls.is_zero() {
        urls.invalid("a rule is about either resources or URLs");
    }
}
