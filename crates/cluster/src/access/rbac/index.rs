//! The roles by their names, and the bindings by their subjects.

use std::collections::{BTreeMap, HashMap};
use std::fmt;

use kubecodec::Status;
use kubecodec_apiserver::{Attributes, Decision, User};
use serde::Deserialize;
use serde_json::Value;

use super::aggregation::{Aggregation, are_same};
use super::seen::Key;
use super::{GROUP, Rule};
use crate::access::tokens::user_name;
use crate::json::{items, text};

#[derive(Default)]
pub(crate) struct Index {
    roles: HashMap<Key, Vec<Rule>>,
    pub(super) aggregation: Aggregation,
    /// Whom each binding names.
    bindings: HashMap<Key, Vec<Holder>>,
    /// Each by the name of its binding.
    grants: HashMap<Holder, BTreeMap<String, Grant>>,
}

/// A user or a group, within the namespace of a binding.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Holder {
    namespace: String,
    is_group: bool,
    name: String,
}

struct Grant {
    role: RoleRef,
    /// Names the binding, the role and the subject.
    description: String,
}

/// The role of a binding.
#[derive(Clone, PartialEq)]
pub(super) struct RoleRef(Key);

/// What a user may do in a namespace.
pub(crate) struct Held {
    pub rules: Vec<Rule>,
    pub missing: Missing,
}

/// The roles that are bound to a user, but do not exist.
#[derive(Default)]
pub(crate) struct Missing(Vec<RoleRef>);

impl Index {
    /// `None` removes it.
    pub(super) fn set_role(&mut self, key: &Key, role: Option<&Value>) -> Result<(), Status> {
        match role {
            Some(role) => self.roles.insert(key.clone(), rules_in(role)?),
            None => self.roles.remove(key),
        };
        Ok(())
    }

    /// `None` removes it.
    pub(super) fn set_binding(&mut self, key: &Key, binding: Option<&Value>) {
        let [namespace, name] = key;
        for holder in self.bindings.remove(key).unwrap_or_default() {
            if let Some(grants) = self.grants.get_mut(&holder) {
                grants.remove(name);
                if grants.is_empty() {
                    self.grants.remove(&holder);
                }
            }
        }
        let Some(binding) = binding else { return };
        let Some(role) = RoleRef::of(binding, namespace) else { return };
        let source = match namespace.as_str() {
            "" => format!("ClusterRoleBinding {name:?}"),
            _ => format!("RoleBinding {:?}", format!("{name}/{namespace}")),
        };
        let source = format!("{source} of {} {:?}", text(&binding["roleRef"]["kind"]), role.name());
        for subject in items(&binding["subjects"]) {
            let Some((holder, shown)) = Holder::of(subject, namespace) else { continue };
            let description = format!("{source} to {} {shown:?}", text(&subject["kind"]));
            let grants = self.grants.entry(holder.clone()).or_default();
            grants.entry(name.clone()).or_insert(Grant { role: role.clone(), description });
            self.bindings.entry(key.clone()).or_default().push(holder);
        }
    }

    /// Call it after ClusterRoles have changed.
    pub(super) fn aggregate(&mut self) {
        self.aggregation.gather(|name| self.roles.get(&[String::new(), name.to_owned()]));
    }

    /// The ClusterRoles whose stored rules are not those that they have gathered.
    pub(super) fn outdated(&self) -> Vec<String> {
        let is_stored = |name: &String, rules: &[Rule]| {
            self.roles.get(&[String::new(), name.clone()]).is_some_and(|stored| are_same(stored, rules))
        };
        let gathered = self.aggregation.gathered().iter();
        gathered.filter(|(name, rules)| !is_stored(name, rules)).map(|(name, _)| name.clone()).collect()
    }

    pub(super) fn rules(&self, RoleRef(key): &RoleRef) -> Option<&[Rule]> {
        let gathered = self.aggregation.gathered().get(&key[1]).filter(|_| key[0].is_empty());
        gathered.or_else(|| self.roles.get(key)).map(Vec::as_slice)
    }

    /// One for each binding that names the user: those of the cluster and then those of the namespace, by their names.
    fn grants(&self, user: &User, namespace: &str) -> Vec<&Grant> {
        let scopes = if namespace.is_empty() { &[""][..] } else { &["", namespace] };
        let groups = user.groups().iter().map(|group| (true, group.as_str()));
        let mut found = BTreeMap::new();
        for (is_group, name) in [(false, user.name())].into_iter().chain(groups) {
            for &scope in scopes {
                let holder = Holder { namespace: scope.into(), is_group, name: name.into() };
                for (binding, grant) in self.grants.get(&holder).into_iter().flatten() {
                    found.entry((scope, binding)).or_insert(grant);
                }
            }
        }
        found.into_values().collect()
    }

    pub(crate) fn decide(&self, asked: &Attributes) -> Decision {
        let mut missing = Missing::default();
        for grant in self.grants(asked.user(), asked.namespace()) {
            match self.rules(&grant.role) {
                Some(rules) if rules.iter().any(|rule| rule.allows(asked)) => {
                    return Decision::allow().with_reason(format!("RBAC: allowed by {}", grant.description));
                }
                Some(_) => {}
                None => missing.add(&grant.role),
            }
        }
        Decision::no_opinion()
            .with_reason(missing.message().map(|why| format!("RBAC: {why}")).unwrap_or_default())
    }

    pub(crate) fn rules_of(&self, user: &User, namespace: &str) -> Held {
        let mut held = Held { rules: Vec::new(), missing: Missing::default() };
        for grant in self.grants(user, namespace) {
            match self.rules(&grant.role) {
                Some(rules) => held.rules.extend_from_slice(rules),
                None => held.missing.add(&grant.role),
            }
        }
        held
    }
}

pub(super) fn rules_in(role: &Value) -> Result<Vec<Rule>, Status> {
    // Go writes a list that is nil as null.
    let stated = items(&role["rules"]).iter().filter(|rule| !rule["verbs"].is_null());
    stated.map(|rule| Rule::deserialize(rule).map_err(Status::internal)).collect()
}

impl Holder {
    /// Also gives the name that a reason has for the subject.
    fn of(subject: &Value, namespace: &str) -> Option<(Self, String)> {
        let stated = text(&subject["name"]);
        let (is_group, name, shown) = match text(&subject["kind"]) {
            "User" => (false, stated.to_owned(), stated.to_owned()),
            "Group" => (true, stated.to_owned(), stated.to_owned()),
            "ServiceAccount" => {
                let home =
                    [text(&subject["namespace"]), namespace].into_iter().find(|home| !home.is_empty())?;
                (false, user_name(home, stated), format!("{stated}/{home}"))
            }
            _ => return None,
        };
        Some((Self { namespace: namespace.into(), is_group, name }, shown))
    }
}

impl RoleRef {
    /// `None` if it is of no kind that the binding can have.
    pub(super) fn of(binding: &Value, namespace: &str) -> Option<Self> {
        let name = text(&binding["roleRef"]["name"]).to_owned();
        match text(&binding["roleRef"]["kind"]) {
            "ClusterRole" => Some(Self([String::new(), name])),
            "Role" if !namespace.is_empty() => Some(Self([namespace.to_owned(), name])),
            _ => None,
        }
    }

    pub(super) fn name(&self) -> &str {
        &self.0[1]
    }

    pub(super) fn plural(&self) -> &'static str {
        if self.0[0].is_empty() { "clusterroles" } else { "roles" }
    }
}

impl fmt::Display for RoleRef {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{GROUP} {:?}", self.plural().trim_end_matches('s'), self.name())
    }
}

impl Missing {
    fn add(&mut self, role: &RoleRef) {
        if !self.0.contains(role) {
            self.0.push(role.clone());
        }
    }

    pub(crate) fn message(&self) -> Option<String> {
        let list = Vec::from_iter(self.0.iter().map(|role| format!("{role} not found"))).join(", ");
        match self.0.len() {
            0 => None,
            1 => Some(list),
            _ => Some(format!("[{list}]")),
        }
    }
}
