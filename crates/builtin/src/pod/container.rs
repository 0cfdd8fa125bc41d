//! Containers of every type.

use crate::form::*;
use crate::shared::*;

pub(super) const CONTAINER: &[Rule] = &[
    field("name").required().is(DNS_LABEL),
    field("image").required(),
    fill(default_pull_policy),
    field("imagePullPolicy").one_of(&["Always", "IfNotPresent", "Never"]),
    field("terminationMessagePath").default("/dev/termination-log"),
    field("terminationMessagePolicy").default("File").one_of(&["File", "FallbackToLogsOnError"]),
    field("ports").unique_by(&["name"]).each(PORT),
];

const PORT: &[Rule] = &[
    field("name").is(PORT_NAME),
    field("containerPort").required().range(1, 65535),
    field("hostPort").range(1, 65535),
    field("protocol").default("TCP").one_of(PROTOCOLS),
];

fn default_pull_policy(container: &mut Edit<'_>) {
    let image = container["image"].as_str().unwrap_or_default();
    let last = image.rsplit('/').next().unwrap_or_default();
    let is_latest = !image.is_empty() && (!last.contains(':') || last.ends_with(":latest"));
    container.fill("imagePullPolicy", if is_latest { "Always" } else { "IfNotPresent" });
}
