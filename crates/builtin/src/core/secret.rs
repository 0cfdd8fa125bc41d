//! Secrets.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::Value;

use crate::form::*;

pub(super) const SECRET: &[Rule] = &[fill(move_string_data)];

fn move_string_data(secret: &mut Edit<'_>) {
    let Value::Object(texts) = secret.take("stringData") else { return };
    for (key, text) in texts {
        secret.insert("data", &key, BASE64_STANDARD.encode(text.as_str().unwrap_or_default()));
    }
}
