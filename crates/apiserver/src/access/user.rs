//! A caller.

use std::collections::BTreeMap;

pub(super) const ANONYMOUS: &str = "system:anonymous";
pub(super) const UNAUTHENTICATED: &str = "system:unauthenticated";
const AUTHENTICATED: &str = "system:authenticated";
const MASTERS: &str = "system:masters";

/// Who sent a request. It serializes as Kubernetes' `UserInfo`.
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize)]
pub struct User {
    #[serde(rename = "username", skip_serializing_if = "String::is_empty")]
    pub(super) name: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub(super) uid: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) groups: Vec<String>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub(super) extra: BTreeMap<String, Vec<String>>,
}

impl User {
    /// A user in no group. The server adds those whom an authenticator gives to `system:authenticated`.
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), ..Self::default() }
    }

    /// Sets the [`uid`](Self::uid).
    #[must_use]
    pub fn with_uid(self, uid: impl Into<String>) -> Self {
        Self { uid: uid.into(), ..self }
    }

    /// Adds the user to groups.
    #[must_use]
    pub fn with_groups(mut self, groups: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.groups.extend(groups.into_iter().map(Into::into));
        self
    }

    /// Adds values to the [`extra`](Self::extra) under `key`.
    #[must_use]
    pub fn with_extra(mut self, key: &str, values: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.extra.entry(key.into()).or_default().extend(values.into_iter().map(Into::into));
        self
    }

    /// `system:anonymous`, in the group `system:unauthenticated`.
    pub fn anonymous() -> Self {
        Self { name: ANONYMOUS.into(), groups: vec![UNAUTHENTICATED.into()], ..Self::default() }
    }

    /// The server itself.
    pub(crate) fn server() -> Self {
        Self { name: "system:apiserver".into(), groups: vec![MASTERS.into()], ..Self::default() }
    }

    pub(crate) fn is_master(&self) -> bool {
        self.is_in(MASTERS)
    }

    /// A server that makes strangers all-powerful must still limit their requests.
    pub(crate) fn is_known_master(&self) -> bool {
        self.is_master() && self.name != ANONYMOUS
    }

    pub(super) fn authenticated(mut self) -> Self {
        if self.name != ANONYMOUS && !self.is_in(AUTHENTICATED) && !self.is_in(UNAUTHENTICATED) {
            self.groups.push(AUTHENTICATED.into());
        }
        self
    }

    /// `key` is as the name of a header has it.
    pub(super) fn add_escaped_extra(&mut self, key: &str, value: String) {
        let key = percent_encoding::percent_decode_str(key).decode_utf8_lossy();
        self.extra.entry(key.into()).or_default().push(value);
    }

    /// Whether the user is in a group.
    pub fn is_in(&self, group: &str) -> bool {
        self.groups.iter().any(|own| own == group)
    }

    /// Such as `system:serviceaccount:default:builder`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Tells apart users who had the same name, if the cluster knows it.
    pub fn uid(&self) -> Option<&str> {
        Some(&*self.uid).filter(|uid| !uid.is_empty())
    }

    /// The groups that the user is in.
    pub fn groups(&self) -> &[String] {
        &self.groups
    }

    /// What else the cluster's authenticator said under `key`, such as a token's scopes.
    pub fn extra(&self, key: &str) -> &[String] {
        self.extra.get(key).map_or(&[], Vec::as_slice)
    }

    /// Every [`extra`](Self::extra), by its key.
    pub fn extras(&self) -> &BTreeMap<String, Vec<String>> {
        &self.extra
    }
}
