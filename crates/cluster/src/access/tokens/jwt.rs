//! JSON Web Tokens in their compact form (RFC 7515, section 7.1).

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD as BASE64;
use kubecodec::Status;
use serde_json::{Value, json};

use super::keys::{PublicKey, SigningKey};
use crate::json::text;

pub(super) fn sign(claims: &Value, key: &SigningKey) -> Result<String, Status> {
    let header = json!({"alg": key.algorithm()});
    let message = format!("{}.{}", BASE64.encode(header.to_string()), BASE64.encode(claims.to_string()));
    let signature = key.sign(message.as_bytes()).map_err(Status::internal)?;
    Ok(format!("{message}.{}", BASE64.encode(signature)))
}

/// A token whose signature has not been checked.
pub(super) struct Unverified<'a> {
    pub claims: Value,
    header: &'a str,
    message: &'a str,
    signature: &'a str,
}

impl<'a> Unverified<'a> {
    pub(super) fn parse(token: &'a str) -> Option<Self> {
        let (message, signature) = token.rsplit_once('.')?;
        let (header, claims) = message.split_once('.')?;
        Some(Self { claims: decode(claims)?, header, message, signature })
    }

    pub(super) fn is_signed_by(&self, key: &PublicKey) -> bool {
        let (Some(header), Ok(signature)) = (decode(self.header), BASE64.decode(self.signature)) else {
            return false;
        };
        key.verifies(text(&header["alg"]), self.message.as_bytes(), &signature)
    }
}

fn decode(part: &str) -> Option<Value> {
    serde_json::from_slice(&BASE64.decode(part).ok()?).ok()
}
