//! What a credential plugin prints.

use jiff::Timestamp;
use kubecodec::{Codec, Format};
use serde::Deserialize;
use serde_json::Value;

use super::kubeconfig::drop_unstated;

#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Credential {
    token: String,
    client_certificate_data: String,
    client_key_data: String,
    #[serde(skip)]
    expiry: Option<Timestamp>,
}

impl Credential {
    pub(super) fn parse(output: Vec<u8>) -> Option<Self> {
        let mut status: Value =
            Codec::new().read_object(output, Format::Yaml).ok()?.field(&["status"]).ok()??;
        drop_unstated(&mut status);
        let expiry = status["expirationTimestamp"].as_str().map(str::parse).transpose().ok()?;
        let credential = Self { expiry, ..Self::deserialize(status).ok()? };
        (credential.token().is_some() || credential.identity().is_some()).then_some(credential)
    }

    pub(super) fn token(&self) -> Option<&str> {
        Some(&*self.token).filter(|token| !token.is_empty())
    }

    pub(super) fn identity(&self) -> Option<(Vec<u8>, Vec<u8>)> {
        let Self { client_certificate_data: certificate, client_key_data: key, .. } = self.clone();
        (!certificate.is_empty()).then(|| (certificate.into(), key.into()))
    }

    pub(super) fn has_expired(&self) -> bool {
        self.expiry.is_some_and(|expiry| expiry <= Timestamp::now())
    }
}
