//! The cluster's users, and what they may do.

mod options;
pub(crate) mod rbac;
mod reviews;
mod tokens;

use std::fmt;
use std::sync::Arc;

use kubecodec::Status;
use kubecodec_apiserver::{Attributes, Builder, Credentials, Decision, Kind, User};
use options::Strangers;
pub use options::{Access, AuthorizationMode};
use rbac::Rbac;
pub(crate) use reviews::answer;
use tokens::{Rejection, Tokens};

use crate::lookup::Lookup;

const MASTERS: &str = "system:masters";

/// The authenticator and the authorizer of one cluster.
pub(crate) struct Users {
    access: Access,
    tokens: Tokens,
    pub rbac: Rbac,
}

impl Users {
    pub(crate) fn new(access: Access, lookup: &Lookup, owns_storage: bool, has_controllers: bool) -> Self {
        Self {
            tokens: Tokens::new(&access, lookup.clone(), owns_storage),
            rbac: Rbac::new(lookup.clone(), owns_storage && has_controllers),
            access,
        }
    }

    pub(crate) fn guard(self: &Arc<Self>, server: Builder<true>) -> Builder<true> {
        let (for_callers, for_rights) = (self.clone(), self.clone());
        let authenticator = move |credentials: Credentials| {
            let users = for_callers.clone();
            async move { users.authenticate(&credentials).await }
        };
        let authorizer = move |asked: Attributes| {
            let users = for_rights.clone();
            async move { users.authorize(&asked).await }
        };
        server.authenticator(authenticator).authorizer(authorizer)
    }

    /// Adds what the built-in kind `name` has to do with users.
    pub(crate) fn add_to(self: &Arc<Self>, kind: Kind, name: &str) -> Kind {
        match name {
            "ServiceAccount" => tokens::add_subresource(kind, self.clone()),
            "Role" | "ClusterRole" => rbac::escalation::check_roles(kind, self.clone(), name == "Role"),
            "RoleBinding" | "ClusterRoleBinding" => {
                rbac::escalation::check_bindings(kind, self.clone(), name == "RoleBinding")
            }
            _ => kind,
        }
    }

    /// Either a certificate or a token will do. Whoever shows a bad one is not taken for a stranger.
    async fn authenticate(&self, credentials: &Credentials) -> Result<Option<User>, Status> {
        let strangers = self.strangers();
        let mut refusal = None;
        let chain = credentials.unverified_certificates();
        if let Some(authorities) = self.access.authorities.as_ref().filter(|_| !chain.is_empty()) {
            match authorities.user(chain) {
                Ok(user) => return Ok(Some(user)),
                Err(cause) => refusal = Some(format!("client certificate: {cause}")),
            }
        }
        if let Some(token) = credentials.bearer_token() {
            match self.user_of_token(token, &[]).await {
                Ok((user, _)) => return Ok(Some(user)),
                // Some clients insist on sending a token.
                Err(Rejection::Foreign) if strangers == Strangers::AllPowerful => {}
                Err(Rejection::Failed(status)) => return Err(status),
                Err(rejection) => refusal = Some(rejection.to_string()),
            }
        }
        let cause = match (refusal, strangers) {
            (None, Strangers::AllPowerful) => return Ok(Some(User::anonymous().with_groups([MASTERS]))),
            (None, Strangers::Anonymous) => return Ok(Some(User::anonymous())),
            (None, Strangers::Refused) => "no credentials".to_owned(),
            (Some(cause), _) => cause,
        };
        tracing::warn!(cause, "a caller is refused");
        Err(Status::unauthorized("Unauthorized"))
    }

    fn strangers(&self) -> Strangers {
        match self.access.strangers {
            Strangers::Anonymous if self.has_mode(AuthorizationMode::AlwaysAllow) => Strangers::Refused,
            strangers => strangers,
        }
    }

    /// Also gives those of the `wanted` audiences that the token is for. None stands for the cluster's own.
    async fn user_of_token(&self, token: &str, wanted: &[String]) -> Result<(User, Vec<String>), Rejection> {
        match self.access.static_tokens.get(token) {
            Some(user) => Ok((user.clone(), self.tokens.shared_audiences(self.tokens.audiences(), wanted)?)),
            None => self.tokens.verify(token, wanted).await,
        }
    }

    fn has_mode(&self, mode: AuthorizationMode) -> bool {
        self.access.modes.contains(&mode)
    }

    async fn authorize(&self, asked: &Attributes) -> Result<Decision, Status> {
        if asked.user().is_in(MASTERS) {
            return Ok(Decision::allow());
        }
        let mut reasons = Vec::new();
        for mode in &self.access.modes {
            let decision = match mode {
                AuthorizationMode::AlwaysAllow => Decision::allow(),
                AuthorizationMode::AlwaysDeny => {
                    Decision::no_opinion().with_reason("Everything is forbidden.")
                }
                AuthorizationMode::Rbac => self.rbac.read().await?.decide(asked),
            };
            if decision.is_allowed() {
                return Ok(decision);
            }
            if !decision.reason().is_empty() {
                reasons.push(decision.reason().to_owned());
            }
        }
        Ok(Decision::no_opinion().with_reason(reasons.join("\n")))
    }
}

impl fmt::Debug for Users {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.access.fmt(f)
    }
}
