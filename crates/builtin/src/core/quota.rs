//! ResourceQuotas.

use std::collections::HashSet;

use crate::form::*;
use crate::shared::*;

pub(super) const QUOTA: &[Rule] = &[
    field("spec").fields(SPEC),
    field("status").fields(&[field("hard").fields(AMOUNTS), field("used").fields(AMOUNTS)]),
];

const SPEC: &[Rule] = &[
    field("hard").fields(AMOUNTS),
    field("scopes").values(SCOPE),
    field("scopes").always().check(scopes_stay),
    pointer("scopeSelector").fields(&[field("matchExpressions").without_index().each(REQUIREMENT)]),
    check(scopes_suit_resources),
];

const AMOUNTS: &[Rule] = &[fill(round_up), check(resource_names), check(resource_amounts)];

const REQUIREMENT: &[Rule] = &[
    field("scopeName").always().is(SCOPE),
    field("operator").always().one_of(&["In", "NotIn", "Exists", "DoesNotExist"]).reason(Reason::Invalid),
    field("operator").when("scopeName", PLAIN_SCOPES).one_of(&["Exists"]).reason(Reason::Invalid),
    field("values").when("operator", &["In", "NotIn"]).required(),
    field("values")
        .when("operator", &["Exists", "DoesNotExist"])
        .forbidden("this operator takes none")
        .reason(Reason::Invalid),
];

const PLAIN_SCOPES: &[&str] =
    &["BestEffort", "NotBestEffort", "Terminating", "NotTerminating", "CrossNamespacePodAffinity"];
const SCOPE: Format = Format::new("a scope of quotas, such as BestEffort or PriorityClass", |scope| {
    PLAIN_SCOPES.contains(&scope) || matches!(scope, "PriorityClass" | "VolumeAttributesClass")
});

const OF_PODS: &[&str] =
    &["pods", "cpu", "memory", "limits.cpu", "limits.memory", "requests.cpu", "requests.memory"];
const OF_CLAIMS: &[&str] = &["persistentvolumeclaims", "requests.storage"];
const OF_NO_SCOPE: &[&str] = &[
    "configmaps",
    "ephemeral-storage",
    "limits.ephemeral-storage",
    "replicationcontrollers",
    "requests.ephemeral-storage",
    "resourcequotas",
    "secrets",
    "services",
    "services.loadbalancers",
    "services.nodeports",
];

fn is_standard(name: &str) -> bool {
    [OF_PODS, OF_CLAIMS, OF_NO_SCOPE].iter().any(|names| names.contains(&name))
        || name.strip_prefix("requests.").unwrap_or(name).starts_with(HUGE_PAGES)
}

pub(super) const QUOTA_RESOURCE: Format =
    Format::new("a standard resource, or have a domain before it", |name| {
        (name.contains('/') || is_standard(name)) && (QUALIFIED_NAME.test)(name)
    });

fn resource_names(resources: At<'_>) {
    for (name, amount) in resources.entries() {
        amount.with(&name.into()).must_be(QUOTA_RESOURCE);
    }
}

fn scopes_stay(scopes: At<'_>) {
    let [new, old] = [scopes, scopes.before()].map(|list| list.items().map(At::text).collect::<HashSet<_>>());
    if !scopes.is_create() && new != old {
        scopes.invalid("field is immutable");
    }
}

fn scopes_suit_resources(spec: At<'_>) {
    for (list, name) in [(spec.get("scopes"), ""), (spec.get("scopeSelector.matchExpressions"), "scopeName")]
    {
        let scopes: HashSet<_> = list.items().map(|element| element.get(name).text()).collect();
        for [one, other] in [["BestEffort", "NotBestEffort"], ["Terminating", "NotTerminating"]] {
            if scopes.contains(one) && scopes.contains(other) {
                list.invalid(format_args!("{one} and {other} exclude each other"));
            }
        }
        for scope in scopes.into_iter().filter(|scope| (SCOPE.test)(scope)) {
            let tracked = match scope {
                "BestEffort" => &["pods"],
                "VolumeAttributesClass" => OF_CLAIMS,
                _ => OF_PODS,
            };
            if spec.get("hard").entries().any(|(name, _)| is_standard(name) && !tracked.contains(&name)) {
                list.invalid("a scope does not apply to a resource in hard");
            }
        }
    }
}
