//! Continue tokens, in kube-apiserver's form, so that a list can go on from one kind of server to the other.

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use serde::{Deserialize, Serialize};

use crate::object::Status;

const VERSION: &str = "meta.k8s.io/v1";

#[derive(Debug, PartialEq)]
pub(super) struct Token {
    /// Without one, the list goes on at the latest.
    pub revision: Option<u64>,
    /// Where the source goes on. For kube-apiserver that is the next key, without the prefix that the path gives.
    pub start: String,
}

#[derive(Serialize, Deserialize)]
struct Written {
    v: String,
    rv: i64,
    start: String,
}

impl Token {
    pub(super) fn parse(text: &str) -> Result<Self, Status> {
        let json = BASE64_URL_SAFE_NO_PAD.decode(text).unwrap_or_default();
        let written = serde_json::from_slice(&json).ok().filter(|Written { v, rv, start }| {
            v == VERSION && *rv != 0 && start.split('/').all(|step| !matches!(step, "" | "." | ".."))
        });
        let written =
            written.ok_or_else(|| Status::bad_request("continue: this is no token that a list gave"))?;
        Ok(Self { revision: written.rv.try_into().ok(), start: written.start })
    }

    pub(super) fn text(self) -> String {
        let rv = self.revision.and_then(|revision| revision.try_into().ok()).unwrap_or(-1);
        let json = serde_json::to_vec(&Written { v: VERSION.into(), rv, start: self.start });
        BASE64_URL_SAFE_NO_PAD.encode(json.unwrap_or_default())
    }
}
