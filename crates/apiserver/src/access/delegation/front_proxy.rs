//! The aggregator, which says in headers whom it has authenticated.

use http::HeaderMap;
use serde_json::Value;
use tower::BoxError;

use crate::access::authorities::common_name;
use crate::access::credentials::{self, text};
use crate::access::{ClientAuthorities, User};

/// What kube-apiserver publishes of its `--requestheader-*` flags.
pub(crate) struct FrontProxy {
    authorities: ClientAuthorities,
    /// The common names that its certificate may have. With none, any will do.
    allowed_names: Vec<String>,
    user_headers: Vec<String>,
    uid_headers: Vec<String>,
    group_headers: Vec<String>,
    extra_prefixes: Vec<String>,
}

impl FrontProxy {
    /// `None` if the cluster has no aggregator.
    pub(super) fn read(data: &Value) -> Result<Option<Self>, BoxError> {
        let text = |name| data[format!("requestheader-{name}")].as_str().filter(|text| !text.is_empty());
        let list = |name| serde_json::from_str(text(name).unwrap_or("null")).map(Option::unwrap_or_default);
        let Some(authorities) = text("client-ca-file") else { return Ok(None) };
        Ok(Some(Self {
            authorities: ClientAuthorities::from_pem(authorities)?,
            allowed_names: list("allowed-names")?,
            user_headers: list("username-headers")?,
            uid_headers: list("uid-headers")?,
            group_headers: list("group-headers")?,
            extra_prefixes: list("extra-headers-prefix")?,
        }))
    }

    /// Anyone can send the headers, so they count only with the aggregator's certificate.
    pub(super) fn user(&self, chain: &[Vec<u8>], headers: &HeaderMap) -> Result<User, String> {
        let own = self.authorities.verify(chain).and_then(|own| common_name(&own));
        let name = own.map_err(|cause| format!("client certificate: {cause}"))?;
        if !self.allowed_names.is_empty() && !self.allowed_names.contains(&name) {
            return Err(format!(
                "client certificate: its name {name:?} is not among {:?}",
                self.allowed_names
            ));
        }
        let no_user = || format!("the aggregator sent none of the headers {:?}", self.user_headers);
        let values = |names: &[String]| -> Vec<_> {
            names
                .iter()
                .flat_map(|name| headers.get_all(name))
                .filter(|value| !value.is_empty())
                .map(text)
                .collect()
        };
        let mut user = User {
            name: values(&self.user_headers).into_iter().next().ok_or_else(no_user)?,
            uid: values(&self.uid_headers).into_iter().next().unwrap_or_default(),
            groups: values(&self.group_headers),
            ..User::default()
        };
        for prefix in self.extra_prefixes.iter().map(|prefix| prefix.to_lowercase()) {
            for (name, value) in headers {
                let Some(key) = name.as_str().strip_prefix(&prefix) else { continue };
                user.add_escaped_extra(key, text(value));
            }
        }
        Ok(user)
    }

    pub(super) fn remove_headers(&self, headers: &mut HeaderMap) {
        for name in self.user_headers.iter().chain(&self.uid_headers).chain(&self.group_headers) {
            headers.remove(name);
        }
        for prefix in self.extra_prefixes.iter().map(|prefix| prefix.to_lowercase()) {
            credentials::remove_where(headers, |name| name.starts_with(&prefix));
        }
    }
}
