//! The pull policy that follows from the name of an image.

use crate::form::{Edit, is_zero};

pub(super) fn default_pull_policy(container: &mut Edit<'_>) {
    if is_zero(&container["imagePullPolicy"]) {
        let is_latest = is_latest(container["image"].as_str().unwrap_or_default());
        container.set("imagePullPolicy", if is_latest { "Always" } else { "IfNotPresent" });
    }
}

/// A malformed reference has no tag at all, and so is not the latest.
fn is_latest(image: &str) -> bool {
    let (tagged, digest) =
        image.split_once('@').map_or((image, None), |(tagged, digest)| (tagged, Some(digest)));
    match tagged.strip_suffix(":latest") {
        Some(name) => is_name(name) && digest.is_none_or(is_digest),
        None => digest.is_none() && is_name(tagged) && !is_hex(tagged, 64),
    }
}

fn is_name(name: &str) -> bool {
    // A name of one step is short for `library/NAME`.
    let room = if name.contains('/') { 255 } else { 255 - "library/".len() };
    let is_path = |path: &str| path.len() <= room && path.split('/').all(is_path_step);
    is_path(name)
        || name.split_once('/').is_some_and(|(registry, path)| is_registry(registry) && is_path(path))
}

fn is_path_step(step: &str) -> bool {
    let is_plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit();
    let is_joiner =
        |joiner: &str| matches!(joiner, "." | "_" | "__") || joiner.bytes().all(|byte| byte == b'-');
    step.starts_with(is_plain) && step.ends_with(is_plain) && step.split(is_plain).all(is_joiner)
}

fn is_registry(registry: &str) -> bool {
    let is_port = |port: &str| !port.is_empty() && port.bytes().all(|byte| byte.is_ascii_digit());
    let host = registry.rsplit_once(':').filter(|(_, port)| is_port(port)).map_or(registry, |(host, _)| host);
    if let Some(address) = host.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
        return !address.is_empty() && address.bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b':');
    }
    host.split('.').all(|label| {
        let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'-';
        !label.is_empty() && label.trim_matches('-') == label && label.bytes().all(is_allowed)
    })
}

fn is_digest(digest: &str) -> bool {
    match digest.split_once(':') {
        Some(("sha256", hex)) => is_hex(hex, 64),
        Some(("sha384", hex)) => is_hex(hex, 96),
        Some(("sha512", hex)) => is_hex(hex, 128),
        _ => false,
    }
}

fn is_hex(text: &str, length: usize) -> bool {
    text.len() == length && text.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
}
