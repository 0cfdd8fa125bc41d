//! Who is calling, and whether they may.

mod attributes;
mod authenticator;
mod authorities;
mod authorizer;
mod credentials;
#[cfg(feature = "kube5")]
mod delegation;
mod impersonation;
mod in_process;
mod user;

use std::fmt;

pub use attributes::Attributes;
pub use authenticator::Authenticator;
pub use authorities::ClientAuthorities;
pub use authorizer::{Authorizer, Decision};
pub use credentials::Credentials;
pub(crate) use credentials::text as header_text;
#[cfg(feature = "kube5")]
pub use delegation::AnswerCache;
use futures_util::future::BoxFuture;
use http::request::Parts;
pub(crate) use in_process::InProcess;
use kubecodec::Status;
pub use user::User;

use crate::listen::Peer;
use crate::without_panic;

type Boxed<Q, A> = Box<dyn Fn(Q) -> BoxFuture<'static, Result<A, Status>> + Send + Sync>;

/// The author's authenticators and authorizers in their order, and after them the cluster. With none of these,
/// anyone may do anything.
#[derive(Default)]
pub(crate) struct Access {
    authenticators: Vec<Boxed<Credentials, Option<User>>>,
    authorizers: Vec<Boxed<Attributes, Decision>>,
    #[cfg(feature = "kube5")]
    delegation: Option<delegation::Delegation>,
}

impl Access {
    pub(crate) fn add_authenticator(&mut self, authenticator: impl Authenticator) {
        let shared = std::sync::Arc::new(authenticator);
        self.authenticators.push(Box::new(move |credentials| {
            let authenticator = shared.clone();
            Box::pin(without_panic(
                "authenticator",
                async move { authenticator.authenticate(credentials).await },
            ))
        }));
    }

    pub(crate) fn add_authorizer(&mut self, authorizer: impl Authorizer) {
        let shared = std::sync::Arc::new(authorizer);
        self.authorizers.push(Box::new(move |attributes| {
            let authorizer = shared.clone();
            Box::pin(without_panic("authorizer", async move { authorizer.authorize(attributes).await }))
        }));
    }

    #[cfg(feature = "kube5")]
    pub(crate) fn delegate_to(&mut self, cluster: crate::remote::Cluster) {
        self.delegation = Some(delegation::Delegation::new(cluster));
    }

    /// The cluster that the server delegates to.
    #[cfg(feature = "kube5")]
    pub(crate) fn cluster(&self) -> Option<&crate::remote::Cluster> {
        self.delegation.as_ref().map(|delegation| &delegation.cluster)
    }

    /// Those of the cluster that the server delegates to.
    #[cfg(feature = "kube5")]
    pub(crate) fn namespaces(&self) -> Option<&std::sync::Arc<crate::remote::Namespaces>> {
        self.delegation.as_ref().map(|delegation| &delegation.namespaces)
    }

    /// If not, every caller is anonymous.
    pub(crate) fn authenticates(&self) -> bool {
        #[cfg(feature = "kube5")]
        if self.delegation.is_some() {
            return true;
        }
        !self.authenticators.is_empty()
    }

    fn is_open(&self) -> bool {
        !self.authenticates() && self.authorizers.is_empty()
    }

    pub(crate) async fn readiness(&self) -> Result<(), Status> {
        #[cfg(feature = "kube5")]
        if let Some(delegation) = &self.delegation {
            delegation.readiness().await?;
        }
        Ok(())
    }

    /// The caller, before any impersonation.
    pub(crate) async fn authenticate(&self, head: &Parts) -> Result<User, Status> {
        if let Some(InProcess(user)) = head.extensions.get() {
            return Ok(user.clone().authenticated());
        }
        if !self.authenticates() {
            return Ok(User::anonymous());
        }
        for authenticator in &self.authenticators {
            match authenticator(Credentials::of(head)).await? {
                Some(user) if user.name.is_empty() => {
                    return Err(Status::internal("the authenticator gave a user with no name"));
                }
                Some(user) => return Ok(user.authenticated()),
                None => {}
            }
        }
        #[cfg(feature = "kube5")]
        if let Some(delegation) = &self.delegation {
            return delegation.authenticate(head).await.map(User::authenticated);
        }
        log_refusal(head, "no authenticator knows the caller");
        Err(Status::unauthorized("this server does not know the caller"))
    }

    /// The user whom the caller asks to act as, if any, and if they may.
    pub(crate) async fn impersonate(&self, caller: &User, head: &Parts) -> Result<Option<User>, Status> {
        let Some((user, rights)) = impersonation::asked(caller, &head.headers)? else { return Ok(None) };
        for right in rights {
            self.decide_in(head, &right).await?.enforce(&right)?;
        }
        Ok(Some(user))
    }

    /// So that no handler logs a token, passes it on, or trusts a header that anyone can send.
    pub(crate) fn remove_credentials(&self, head: &mut Parts) {
        credentials::remove(&mut head.headers);
        #[cfg(feature = "kube5")]
        if let Some(delegation) = &self.delegation {
            delegation.remove_headers(&mut head.headers);
        }
    }

    /// Answers any question. The first authorizer with an opinion decides.
    pub(crate) fn decide<'a>(
        &'a self,
        attributes: &'a Attributes,
    ) -> BoxFuture<'a, Result<Decision, Status>> {
        Box::pin(async move {
            if self.is_open() {
                return Ok(Decision::allow());
            }
            let mut reasons = Vec::new();
            let mut is_final = |decision: &Decision| {
                reasons.extend(Some(decision.reason().to_owned()).filter(|reason| !reason.is_empty()));
                decision.is_allowed() || decision.is_denied()
            };
            for authorizer in &self.authorizers {
                let decision = authorizer(attributes.clone()).await?;
                if is_final(&decision) {
                    return Ok(decision);
                }
            }
            #[cfg(feature = "kube5")]
            if let Some(delegation) = &self.delegation {
                let decision = delegation.decide(attributes).await?;
                if is_final(&decision) {
                    return Ok(decision);
                }
            }
            Ok(Decision::no_opinion().with_reason(reasons.join("\n")))
        })
    }

    /// Answers a question that a request raises.
    pub(crate) async fn decide_in(&self, head: &Parts, attributes: &Attributes) -> Result<Decision, Status> {
        if InProcess::is_all_powerful(attributes.user(), head) {
            return Ok(Decision::allow());
        }
        self.decide(attributes).await
    }

    /// `verb` takes the place of the request's own.
    pub(crate) async fn authorize(
        &self,
        user: &User,
        head: &Parts,
        verb: Option<&str>,
    ) -> Result<(), Status> {
        if self.is_open() {
            return Ok(());
        }
        let mut attributes = Attributes::of_request(user.clone(), head);
        if let Some(verb) = verb {
            attributes = attributes.with_verb(verb);
        }
        self.decide_in(head, &attributes).await?.enforce(&attributes)
    }

    /// `None` if there is no such namespace. With no cluster to ask, any will do.
    #[cfg_attr(not(feature = "kube5"), allow(unused_variables))]
    pub(crate) async fn is_terminating(&self, namespace: &str) -> Result<Option<bool>, Status> {
        #[cfg(feature = "kube5")]
        if let Some(namespaces) = self.namespaces() {
            return namespaces.is_terminating(namespace).await;
        }
        Ok(Some(false))
    }
}

/// The caller is nobody, so the cause goes to the log alone.
fn log_refusal(head: &Parts, cause: &str) {
    match head.extensions.get::<Peer>() {
        Some(peer) => tracing::warn!(peer = %peer.address(), cause, "a caller is refused"),
        None => tracing::warn!(
            cause,
            "a caller is refused; the request has no Peer extension, so no client certificate can be seen: \
             serve through a Listener, and let layers keep the extensions"
        ),
    }
}

impl fmt::Debug for Access {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Access").field("is_open", &self.is_open()).finish_non_exhaustive()
    }
}
