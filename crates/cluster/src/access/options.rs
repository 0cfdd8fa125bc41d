//! The choices of who may call a cluster.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;
use std::{fmt, io};

use kubecodec_apiserver::{ClientAuthorities, User};

use super::tokens::{PublicKey, SigningKey};

/// Who may call a [`Cluster`](crate::Cluster), and what decides their rights. The methods follow kube-apiserver's flags.
///
/// ```
/// use kubecodec_apiserver::User;
/// use kubecodec_cluster::{Access, Cluster};
///
/// let access = Access::strict().token("secret", User::new("admin").with_groups(["system:masters"]));
/// let builder = Cluster::builder().access(access);
/// ```
#[derive(Clone)]
#[must_use]
pub struct Access {
    pub(super) strangers: Strangers,
    pub(super) modes: Vec<AuthorizationMode>,
    pub(super) authorities: Option<Arc<ClientAuthorities>>,
    pub(super) static_tokens: HashMap<String, User>,
    pub(super) signing_key: Option<SigningKey>,
    pub(super) public_keys: Vec<PublicKey>,
    pub(super) issuers: Vec<String>,
    pub(super) audiences: Vec<String>,
}

/// What becomes of a caller with no credentials.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Strangers {
    AllPowerful,
    Anonymous,
    Refused,
}

/// A value of kube-apiserver's `--authorization-mode`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum AuthorizationMode {
    /// Allows everything.
    AlwaysAllow,
    /// Allows nothing, and leaves the question to the next mode.
    AlwaysDeny,
    /// Allows what the stored roles and bindings allow.
    Rbac,
}

impl Access {
    /// The default. A caller with no credentials, or with a token that is not from this cluster, may do anything.
    /// Whoever is impersonated or has credentials of this cluster is under RBAC.
    pub fn open() -> Self {
        Self {
            strangers: Strangers::AllPowerful,
            modes: vec![AuthorizationMode::Rbac],
            authorities: None,
            static_tokens: HashMap::new(),
            signing_key: None,
            public_keys: Vec::new(),
            issuers: Vec::new(),
            audiences: Vec::new(),
        }
    }

    /// As in kube-apiserver: every caller is under RBAC, one with no credentials as `system:anonymous`, and credentials
    /// that are not known get 401.
    pub fn strict() -> Self {
        Self::open().anonymous(true)
    }

    /// Makes it [strict](Self::strict), and sets whether a caller with no credentials is `system:anonymous` or gets
    /// 401. As in kube-apiserver, [`AuthorizationMode::AlwaysAllow`] always makes that a 401.
    pub fn anonymous(self, is_admitted: bool) -> Self {
        Self { strangers: if is_admitted { Strangers::Anonymous } else { Strangers::Refused }, ..self }
    }

    /// Sets the modes, of which one must allow a request. The group `system:masters` needs none. The default is RBAC.
    pub fn authorization_modes(self, modes: impl IntoIterator<Item = AuthorizationMode>) -> Self {
        Self { modes: modes.into_iter().collect(), ..self }
    }

    /// Knows the users of client certificates from the authorities in this PEM file. The common name is the user's
    /// name, and the organizations are the groups. Give the cluster to a
    /// [`Listener`](kubecodec_apiserver::listen::Listener) with TLS, which passes the certificates on.
    ///
    /// # Errors
    /// The file cannot be read, or has no certificate. The message names it.
    pub fn client_ca_file(self, path: impl AsRef<Path>) -> io::Result<Self> {
        let authorities = read_pem(path.as_ref(), ClientAuthorities::from_pem)?;
        Ok(Self { authorities: Some(Arc::new(authorities)), ..self })
    }

    /// Knows a user by a bearer token, as by a line of `--token-auth-file`.
    pub fn token(mut self, token: impl Into<String>, user: User) -> Self {
        self.static_tokens.insert(token.into(), user);
        self
    }

    /// Signs the tokens of service accounts with the RSA or ECDSA key in this PEM file. By default the cluster makes a
    /// key when it first needs one, and keeps it in the storage unless that is [shared](crate::Builder::shared).
    ///
    /// # Errors
    /// The file cannot be read, or has no such key. The message names it.
    pub fn service_account_signing_key_file(self, path: impl AsRef<Path>) -> io::Result<Self> {
        Ok(Self { signing_key: Some(read_pem(path.as_ref(), SigningKey::from_pem)?), ..self })
    }

    /// Also accepts tokens that were signed with the keys in this PEM file, which may be public keys, private keys or
    /// certificates.
    ///
    /// # Errors
    /// The file cannot be read, or has no key. The message names it.
    pub fn service_account_key_file(mut self, path: impl AsRef<Path>) -> io::Result<Self> {
        self.public_keys.extend(read_pem(path.as_ref(), PublicKey::all_from_pem)?);
        Ok(self)
    }

    /// Adds an issuer whose tokens are accepted. New tokens name the first. The default is
    /// `https://kubecodec.localhost`.
    pub fn service_account_issuer(mut self, issuer: impl Into<String>) -> Self {
        self.issuers.push(issuer.into());
        self
    }

    /// Adds audiences, of which a token must have one to call the cluster. The default is the issuers, and
    /// `https://kubernetes.default.svc` if none is given.
    pub fn api_audiences(mut self, audiences: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.audiences.extend(audiences.into_iter().map(Into::into));
        self
    }
}

impl Default for Access {
    fn default() -> Self {
        Self::open()
    }
}

fn read_pem<T, E: fmt::Display>(path: &Path, parse: impl Fn(&str) -> Result<T, E>) -> io::Result<T> {
    let at = |kind, cause: &dyn fmt::Display| io::Error::new(kind, format!("{}: {cause}", path.display()));
    let text = std::fs::read_to_string(path).map_err(|error| at(error.kind(), &error))?;
    parse(text.trim_start_matches('\u{feff}')).map_err(|error| at(io::ErrorKind::InvalidInput, &error))
}

/// Shows no tokens and no keys.
impl fmt::Debug for Access {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut shown = f.debug_struct("Access");
        shown.field("strangers", &self.strangers).field("modes", &self.modes).finish_non_exhaustive()
    }
}
