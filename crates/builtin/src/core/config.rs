//! ConfigMaps and Secrets.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Map, Value};

use crate::form::*;
use crate::shared::*;

const MAX_BYTES: usize = 1 << 20;

pub(super) const CONFIG_MAP: &[Rule] = &[
    field("data").check(keys_are_file_names),
    field("binaryData").check(keys_are_file_names),
    check(keys_differ),
    check(config_map_fits),
    check(immutable_data_stays).on_update(),
];

pub(super) const SECRET: &[Rule] = &[
    fill(move_string_data),
    field("type").default("Opaque").immutable(),
    field("data").check(keys_are_file_names),
    field("data").check(secret_fits),
    check(has_what_its_type_needs),
    check(immutable_data_stays).on_update(),
];

fn move_string_data(secret: &mut Edit<'_>) {
    let Value::Object(texts) = secret.take("stringData") else { return };
    for (key, text) in texts {
        secret.insert("data", &key, BASE64_STANDARD.encode(text.as_str().unwrap_or_default()));
    }
}

fn keys_are_file_names(data: At<'_>) {
    for (key, entry) in data.entries() {
        entry.with(&key.into()).must_be(CONFIG_KEY);
    }
}

fn keys_differ(map: At<'_>) {
    for (key, entry) in
        map.get("data").entries().filter(|(key, _)| map.value["binaryData"].get(key).is_some())
    {
        entry.with(&key.into()).invalid("binaryData has this key too");
    }
}

fn config_map_fits(map: At<'_>) {
    let text: usize = map.get("data").entries().map(|(_, entry)| entry.text().len()).sum();
    if text + decoded_length(map.get("binaryData")) > MAX_BYTES {
        map.key("").too_long(MAX_BYTES);
    }
}

fn secret_fits(data: At<'_>) {
    if decoded_length(data) > MAX_BYTES {
        data.too_long(MAX_BYTES);
    }
}

fn decoded_length(data: At<'_>) -> usize {
    data.entries().map(|(_, entry)| entry.text().trim_end_matches('=').len() * 3 / 4).sum()
}

fn immutable_data_stays(object: At<'_>) {
    if !object.get("immutable").before().is_true() {
        return;
    }
    // `is_changed` would read the values of some keys as quantities.
    for part in ["immutable", "data", "binaryData"].map(|name| object.get(name)) {
        if part.value != part.old && !(part.is_zero() && part.before().is_zero()) {
            part.forbidden("field is immutable when `immutable` is set");
        }
    }
}

fn has_what_its_type_needs(secret: At<'_>) {
    let data = secret.get("data");
    let lacks = |key: &&str| data.value.get(key).is_none();
    let require =
        |keys: &[&str]| keys.iter().copied().filter(lacks).for_each(|key| data.key(key).required(""));
    match secret.get("type").text() {
        "kubernetes.io/tls" => require(&["tls.crt", "tls.key"]),
        "kubernetes.io/basic-auth" if ["username", "password"].iter().all(lacks) => {
            require(&["username", "password"]);
        }
        "kubernetes.io/ssh-auth" => data.key("ssh-privatekey").apply(const { &[this().required()] }),
        "kubernetes.io/dockercfg" => is_json_object(data.key(".dockercfg")),
        "kubernetes.io/dockerconfigjson" => is_json_object(data.key(".dockerconfigjson")),
        "kubernetes.io/service-account-token" => {
            let account = secret.get("metadata.annotations").key("kubernetes.io/service-account.name");
            account.apply(const { &[this().required()] });
        }
        _ => {}
    }
}

fn is_json_object(entry: At<'_>) {
    let bytes = BASE64_STANDARD.decode(entry.text()).unwrap_or_default();
    if !entry.exists() {
        entry.required("");
    } else if serde_json::from_str::<Option<Map<_, _>>>(&String::from_utf8_lossy(&bytes)).is_err() {
        entry.with(&"<secret contents redacted>".into()).invalid("must be a JSON object");
    }
}
