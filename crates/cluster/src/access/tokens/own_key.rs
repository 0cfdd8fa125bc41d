//! The signing key of a cluster that was given none.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use kubecodec::object::Reason;
use kubecodec::{Object, Resource, Status};
use kubecodec_apiserver::Kind;
use rustls::pki_types::PrivatePkcs8KeyDer;
use serde_json::json;

use super::keys::SigningKey;
use crate::controller::ignoring;
use crate::json::text;
use crate::lookup::{Lookup, field};

/// With no dot, so that no CRD can have this group and serve the key.
const GROUP: &str = "kubecodec";
const KIND: &str = "SigningKey";
const NAME: &str = "tokens";

pub(super) fn in_memory() -> Result<SigningKey, Status> {
    load(SigningKey::generate().map_err(Status::internal)?)
}

/// The first replica that needs a key stores it, as an object of a kind that is not served.
pub(super) async fn stored(lookup: &Lookup) -> Result<SigningKey, Status> {
    let keys = lookup.server()?.objects_of(Kind::new(Resource::builder(GROUP, "v1", KIND).namespaced(false)));
    let keys = keys.ok_or_else(|| Status::internal("the signing key cannot be stored"))?.without_admission();
    if keys.get(None, NAME).await?.is_none() {
        let key = BASE64_STANDARD.encode(SigningKey::generate().map_err(Status::internal)?);
        let new = json!({"apiVersion": format!("{GROUP}/v1"), "kind": KIND, "metadata": {"name": NAME}, "key": key});
        let new = Object::from_serde(&new).map_err(Status::internal)?;
        ignoring(Reason::AlreadyExists, keys.create(None, new).await)?;
    }
    let found = keys.get(None, NAME).await?;
    let found = found.ok_or_else(|| Status::internal("the signing key is gone from the storage"))?;
    load(BASE64_STANDARD.decode(text(&field(&found, &["key"])?)).map_err(Status::internal)?)
}

fn load(pkcs8: Vec<u8>) -> Result<SigningKey, Status> {
    SigningKey::from_der(PrivatePkcs8KeyDer::from(pkcs8).into()).map_err(Status::internal)
}
