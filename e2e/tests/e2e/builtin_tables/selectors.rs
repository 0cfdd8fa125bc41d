//! Each selectable field, with each value that an object has for it.

use std::collections::BTreeSet;

use kubecodec_e2e::Raw;
use serde_json::Value;

use super::dump::Dumped;

const METADATA: &str = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1";

pub async fn differences(list: &Dumped, theirs: &Raw, ours: &[(&str, Raw)]) -> Vec<String> {
    let mut differences = Vec::new();
    for selector in selectors(list) {
        let query = String::from_iter(selector.bytes().map(|byte| format!("%{byte:02X}")));
        let expected = selected(theirs, &format!("{}&fieldSelector={query}", list.as_dumped())).await;
        for (form, ours) in ours {
            let found = selected(ours, &format!("{}?fieldSelector={query}", list.path)).await;
            if found != expected {
                differences
                    .push(format!("{} from {form}, {selector}: {found:?}, not {expected:?}", list.path));
            }
        }
    }
    differences
}

fn selectors(list: &Dumped) -> Vec<String> {
    let name = list.items().first().and_then(|first| first["metadata"]["name"].as_str()).unwrap_or("none");
    let mut selectors =
        vec![format!("metadata.name={name}"), "metadata.namespace=default".into(), "metadata.uid=a".into()];
    for (field, path) in &list.selectable_fields {
        // The last two are what `source` and `status.podIPs` might be taken for.
        let pointers = [&format!("/{}", path.replace('.', "/")), "/reportingComponent", "/status/podIP"];
        let found =
            list.items().iter().flat_map(|item| pointers.iter().filter_map(|pointer| item.pointer(pointer)));
        let texts = found.map(|value| value.as_str().map_or_else(|| value.to_string(), String::from));
        for text in BTreeSet::from_iter(texts.chain(["", "0", "false"].map(String::from))) {
            selectors.push(format!("{field}={}", text.replace(',', r"\,").replace('=', r"\=")));
        }
        selectors.push(format!("{field}!="));
    }
    selectors
}

/// The names, or the code of the refusal.
async fn selected(server: &Raw, path: &str) -> Result<Vec<String>, u16> {
    let response = server.get(path, METADATA).await;
    if !response.status().is_success() {
        return Err(response.status().as_u16());
    }
    let list: Value = serde_json::from_slice(response.body()).unwrap();
    Ok(list["items"]
        .as_array()
        .into_iter()
        .flatten()
        .map(|item| item["metadata"]["name"].to_string())
        .collect())
}
