//! The body of a write: it is refused as the client's fault, or gives an object that can be stored.

use http::request::Parts;
use kubecodec::negotiation::PatchType;
use kubecodec::{Format, Object, Representation, RequestBody, Resource, Status};

use crate::body::{in_chunks, run};
use crate::encode::{self, codec};
use crate::tree;

const PATCH_TYPES: [PatchType; 5] =
    [PatchType::Json, PatchType::Merge, PatchType::Strategic, PatchType::ApplyYaml, PatchType::ApplyCbor];

pub fn check(input: &[u8]) {
    for (group, kind) in [("", "Pod"), ("example.com", "Widget")] {
        let resource = Resource::builder(group, "v1", kind).codec(codec()).build();
        for format in Format::all() {
            let head = head("PUT", format.media_type(), input);
            let Some(body) = receive(&resource, &head, input) else { return };
            accepted(body.delete_options());
            if let Some((object, _)) = accepted(body.object()) {
                check_stored(&resource, &object);
            }
        }
        for patch_type in PATCH_TYPES {
            let head = head("PATCH", patch_type.media_type(), input);
            let Some(body) = receive(&resource, &head, input) else { return };
            if let Some(patch) = accepted(body.patch(&PATCH_TYPES)) {
                tree::assert_well_formed(patch.json());
                let again = self::head("PATCH", PatchType::Merge.media_type(), patch.json());
                assert!(codec().check_write_guard(&again, patch.json().clone()).is_ok());
            }
        }
    }
}

/// It has the resource's type and no write guard, and can be sent back as it was served.
fn check_stored(resource: &Resource, object: &Object) {
    assert_eq!((object.api_version(), object.kind()), (Some(resource.api_version()), Some(resource.kind())));
    assert!(!object.is_partial());
    let json = encode::object(object, Representation::new(Format::Json)).unwrap();
    tree::assert_well_formed(&json);
    let head = head("PUT", Format::Json.media_type(), &json);
    let (_, warnings) = receive(resource, &head, &json).unwrap().object().unwrap();
    assert!(warnings.is_empty(), "{warnings:?}");
}

fn head(method: &str, content_type: &str, body: &[u8]) -> Parts {
    let coding = if body.starts_with(&[0x1f, 0x8b]) { "gzip" } else { "identity" };
    let request = http::Request::builder().method(method).uri("/?fieldManager=me");
    let request = request.header("content-type", content_type).header("content-encoding", coding);
    request.body(()).unwrap().into_parts().0
}

fn receive<'a>(resource: &'a Resource, head: &'a Parts, input: &[u8]) -> Option<RequestBody<'a>> {
    accepted(run(resource.receive(head, in_chunks(input, 1 + input.len() / 3))))
}

fn accepted<T>(result: Result<T, Status>) -> Option<T> {
    result.inspect_err(|status| assert!(status.code().is_client_error(), "{status:?}")).ok()
}
