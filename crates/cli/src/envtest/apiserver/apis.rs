//! `--runtime-config`.

use anyhow::Result;
use kubecodec::schema::{BuiltinResource, Release};

use crate::BadUsage;
use crate::envtest::go_flags;

/// The versions to switch on. What the release has on or off anyway may be stated too.
pub fn to_enable(list: &[String], release: Release) -> Result<Vec<&str>> {
    let mut apis = Vec::new();
    for (key, is_on) in go_flags::settings("runtime-config", list)? {
        let is_served = (BuiltinResource::all().iter())
            .any(|resource| is_named_by(key, resource) && resource.is_served_by_default(release));
        let why = if is_on && ["api/all", "api/alpha", "api/beta"].contains(&key) {
            "the stand-in cannot serve every alpha or beta version"
        } else if is_served && !is_on {
            "the stand-in cannot switch off what is served by default"
        } else {
            if is_on && !is_served {
                apis.push(key);
            }
            continue;
        };
        return Err(BadUsage(format!("--runtime-config={key}={is_on}: {why}")).into());
    }
    Ok(apis)
}

fn is_named_by(key: &str, resource: &BuiltinResource) -> bool {
    let version = resource.version();
    let is_at = |stage: &str| version.contains(stage);
    match Vec::from_iter(key.split('/'))[..] {
        ["api", "all"] => true,
        ["api", "ga"] => !is_at("alpha") && !is_at("beta"),
        ["api", stage @ ("alpha" | "beta")] => is_at(stage),
        ["api", "v1"] | ["v1"] => resource.group().is_empty(),
        [group, stated] => (group, stated) == (resource.group(), version),
        [group, stated, plural] => (group, stated, plural) == (resource.group(), version, resource.plural()),
        _ => false,
    }
}
