//! The OpenAPI documents have what kubectl looks for in them.

use http::StatusCode;
use kubecodec::Format;
use serde_json::{Value, json};

use crate::client::{Answer, Client, Request};
use crate::decode::parse;
use crate::discovery::version_path;
use crate::outcome::{Checked, Finding, NotPassed};
use crate::probe::Probe;

const JSON: &str = Format::Json.media_type();
const V2: &str = "/openapi/v2";
const V2_PROTOBUF: &str = "application/com.github.proto-openapi.spec.v2@v1.0+protobuf";

/// The index leads to a document with a schema of the kind.
pub async fn version_3(probe: &mut Probe<'_>) -> Checked {
    let resource = &probe.resource;
    let index = fetch(probe.client, "/openapi/v3", JSON).await?;
    // kube-apiserver calls it plain text.
    let index = parse(&index.request, &index.body)?;
    let entry = &index["paths"][&version_path(&resource.group, &resource.version)[1..]];
    let path = entry["serverRelativeURL"].as_str().filter(|path| path.starts_with('/'));
    let path = path.ok_or_else(|| NotPassed::not_offered("the index lacks the group version"))?;
    let answer = fetch(probe.client, path, JSON).await?;
    let document = answer.object()?;
    let kind = json!({"group": resource.group, "version": resource.version, "kind": resource.kind});
    let schemas = document["components"]["schemas"].as_object().into_iter().flatten();
    let mut kinds = schemas.filter_map(|(_, schema)| schema["x-kubernetes-group-version-kind"].as_array());
    if !kinds.any(|kinds| kinds.contains(&kind)) {
        return Err(answer.request.fail("no schema has the kind in x-kubernetes-group-version-kind"));
    }
    require_references(&answer.request, &document, &document)
}

/// There is one such document for the whole server. kubectl asks for it in protobuf.
pub async fn version_2(client: &Client) -> Finding {
    let check = async {
        let answer = fetch(client, V2, JSON).await?;
        let document = answer.object()?;
        if document["swagger"] != "2.0" {
            return Err(answer.request.fail("expected a Swagger 2.0 document"));
        }
        require_references(&answer.request, &document, &document)?;
        let answer = fetch(client, V2, V2_PROTOBUF).await?;
        if !answer.body.starts_with(b"\x0a\x032.0") {
            return Err(answer.request.fail("the body is no Swagger 2.0 document in protobuf"));
        }
        Ok(())
    };
    Finding::new(V2, "openapi/v2", check.await)
}

async fn fetch(client: &Client, path: &str, accept: &str) -> Checked<Answer> {
    let answer = client.send(Request::get(path).with_accept(accept)).await?;
    // An aggregator redirects when a document has changed since it wrote the index.
    if answer.status.is_redirection() || [403, 404, 406, 503].contains(&answer.status.as_u16()) {
        return Err(NotPassed::not_offered(answer.status.to_string()));
    }
    answer.require_status(StatusCode::OK).map(|()| answer)
}

/// serde_json reads at most 128 levels, which bounds the recursion.
fn require_references(request: &Request, document: &Value, part: &Value) -> Checked {
    if let Some(pointer) = part["$ref"].as_str().and_then(|reference| reference.strip_prefix('#'))
        && document.pointer(pointer).is_none()
    {
        return Err(request.fail(format!("the reference #{pointer} leads nowhere")));
    }
    let members = part.as_object().into_iter().flat_map(|members| members.values());
    let mut parts = members.chain(part.as_array().into_iter().flatten());
    parts.try_for_each(|part| require_references(request, document, part))
}
