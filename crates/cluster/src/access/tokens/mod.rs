//! The tokens of service accounts.

mod jwt;
mod keys;
mod own_key;
mod request;

use std::fmt;

use jiff::Timestamp;
pub(super) use keys::{PublicKey, SigningKey};
use kubecodec::Status;
use kubecodec_apiserver::User;
pub(super) use request::add_subresource;
use serde_json::Value;
use tokio::sync::OnceCell;

use super::Access;
use crate::json::{strings, text};
use crate::lookup::{Lookup, NODES, PODS, Path, SECRETS, SERVICE_ACCOUNTS};

/// No real cluster has it, so their tokens are told apart from ours.
const DEFAULT_ISSUER: &str = "https://kubecodec.localhost";
const DEFAULT_AUDIENCE: &str = "https://kubernetes.default.svc";
/// The claim with the account and the object that a token is bound to.
const PRIVATE: &str = "kubernetes.io";
/// As in kube-apiserver, a token outlasts its expiry and the deletionTimestamp of its objects by this many seconds.
const LEEWAY: i64 = 60;

pub(super) struct Tokens {
    lookup: Lookup,
    issuers: Vec<String>,
    audiences: Vec<String>,
    signing_key: OnceCell<SigningKey>,
    other_keys: Vec<PublicKey>,
    stores_key: bool,
}

/// Why a token gives no user.
pub(super) enum Rejection {
    /// It does not claim to be from this cluster.
    Foreign,
    Invalid(String),
    /// It could not be checked.
    Failed(Status),
}

impl Tokens {
    pub(super) fn new(access: &Access, lookup: Lookup, stores_key: bool) -> Self {
        let issuers_or = |default: &str| match &access.issuers[..] {
            [] => vec![default.to_owned()],
            issuers => issuers.to_vec(),
        };
        Self {
            lookup,
            issuers: issuers_or(DEFAULT_ISSUER),
            audiences: match &access.audiences[..] {
                [] => issuers_or(DEFAULT_AUDIENCE),
                audiences => audiences.to_vec(),
            },
            signing_key: OnceCell::new_with(access.signing_key.clone()),
            other_keys: access.public_keys.clone(),
            stores_key,
        }
    }

    /// The cluster's own.
    pub(super) fn audiences(&self) -> &[String] {
        &self.audiences
    }

    async fn signing_key(&self) -> Result<&SigningKey, Status> {
        // The write is a large future, which every request would otherwise carry.
        let make = async || {
            if self.stores_key { Box::pin(own_key::stored(&self.lookup)).await } else { own_key::in_memory() }
        };
        self.signing_key.get_or_try_init(make).await
    }

    /// Gives the user, and those of the `wanted` audiences that the token is for.
    pub(super) async fn verify(
        &self,
        token: &str,
        wanted: &[String],
    ) -> Result<(User, Vec<String>), Rejection> {
        let token = jwt::Unverified::parse(token).ok_or(Rejection::Foreign)?;
        let claims = &token.claims;
        if !self.issuers.iter().any(|issuer| claims["iss"] == **issuer) {
            return Err(Rejection::Foreign);
        }
        let is_signed = self.other_keys.iter().any(|key| token.is_signed_by(key))
            || token.is_signed_by(&self.signing_key().await?.public);
        if !is_signed {
            return Err(Rejection::Invalid("no key of this cluster has signed it".into()));
        }
        let stated = claims["aud"].as_str().map_or_else(|| strings(&claims["aud"]), |one| vec![one.into()]);
        let audiences = self.shared_audiences(&stated, wanted)?;
        check_times(claims, Timestamp::now().as_second())?;
        let private = &claims[PRIVATE];
        let namespace = text(&private["namespace"]);
        self.check_alive(SERVICE_ACCOUNTS, namespace, &private["serviceaccount"]).await?;
        // A pod's token names the node too, but lasts as long as the pod.
        let bound = [(PODS, "pod"), (SECRETS, "secret"), (NODES, "node")];
        if let Some((path, claim)) = bound.into_iter().find(|(_, claim)| !private[claim].is_null()) {
            self.check_alive(path, namespace, &private[claim]).await?;
        }
        Ok((user_of(claims), audiences))
    }

    /// With none `wanted`, the cluster's own are.
    pub(super) fn shared_audiences(
        &self,
        stated: &[String],
        wanted: &[String],
    ) -> Result<Vec<String>, Rejection> {
        let wanted = if wanted.is_empty() { &self.audiences } else { wanted };
        let shared = Vec::from_iter(wanted.iter().filter(|audience| stated.contains(audience)).cloned());
        if shared.is_empty() {
            return Err(Rejection::Invalid(format!(
                "it is for the audiences {stated:?}, and not {wanted:?}"
            )));
        }
        Ok(shared)
    }

    async fn check_alive(&self, path: Path, namespace: &str, claim: &Value) -> Result<(), Rejection> {
        let (name, [.., plural]) = (text(&claim["name"]), path);
        let found = self.lookup.get(path, Some(namespace), name).await?.unwrap_or_default();
        let metadata = &found["metadata"];
        let deleted = text(&metadata["deletionTimestamp"]).parse::<Timestamp>();
        let is_overdue = deleted.is_ok_and(|time| time.as_second() + LEEWAY < Timestamp::now().as_second());
        if found.is_null() || metadata["uid"] != claim["uid"] || is_overdue {
            return Err(Rejection::Invalid(format!(
                "{plural} {name:?}, which it is bound to, has been deleted"
            )));
        }
        Ok(())
    }
}

fn check_times(claims: &Value, now: i64) -> Result<(), Rejection> {
    if claims["exp"].as_i64().is_none_or(|expiry| expiry < now - LEEWAY) {
        return Err(Rejection::Invalid("service account token has expired".into()));
    }
    if claims["nbf"].as_i64().is_some_and(|start| start > now + LEEWAY) {
        return Err(Rejection::Invalid("service account token is not valid yet".into()));
    }
    Ok(())
}

pub(super) fn user_name(namespace: &str, account: &str) -> String {
    format!("system:serviceaccount:{namespace}:{account}")
}

fn user_of(claims: &Value) -> User {
    let private = &claims[PRIVATE];
    let (namespace, account) = (text(&private["namespace"]), &private["serviceaccount"]);
    let mut user = User::new(user_name(namespace, text(&account["name"])))
        .with_uid(text(&account["uid"]))
        .with_groups(["system:serviceaccounts".to_owned(), format!("system:serviceaccounts:{namespace}")]);
    for (object, part) in [("pod", "name"), ("pod", "uid"), ("node", "name"), ("node", "uid")] {
        if let Some(value) = private[object][part].as_str() {
            user = user.with_extra(&format!("authentication.kubernetes.io/{object}-{part}"), [value]);
        }
    }
    match claims["jti"].as_str() {
        Some(id) => user.with_extra("authentication.kubernetes.io/credential-id", [format!("JTI={id}")]),
        None => user,
    }
}

impl From<Status> for Rejection {
    fn from(status: Status) -> Self {
        Self::Failed(status)
    }
}

impl fmt::Display for Rejection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Foreign => f.write_str("invalid bearer token"),
            Self::Invalid(why) => write!(f, "invalid bearer token: {why}"),
            Self::Failed(status) => status.fmt(f),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::check_times;

    #[test]
    fn a_token_is_valid_from_a_minute_before_its_start_to_a_minute_after_its_expiry() {
        let claims = json!({"nbf": 1000, "exp": 2000});
        assert_eq!(
            [939, 940, 2060, 2061].map(|now| check_times(&claims, now).is_ok()),
            [false, true, true, false]
        );
        assert!(check_times(&json!({}), 0).is_err());
    }
}
