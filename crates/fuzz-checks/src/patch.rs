//! What the targets for patches share. The first line is the patch, and the rest, if any, is the live object.

use std::sync::LazyLock;
use std::time::UNIX_EPOCH;

use kubecodec::negotiation::PatchType;
use kubecodec::patch::{Write, Writer};
use kubecodec::{Object, Resource};
use serde_json::{Value, json};

use crate::tree;

const LIVE: &str = r#"{"metadata":{"name":"a","labels":{"a":"1"},"finalizers":["a","b"]},"spec":{"containers":[
    {"name":"a","args":["x"],"env":[{"name":"x","value":"1"},{"name":"y"}]},{"name":"b","ports":[{"containerPort":80}]}
],"volumes":[{"name":"a","emptyDir":{}}]}}"#;

pub(crate) static POD: LazyLock<Writer> =
    LazyLock::new(|| Resource::builder("", "v1", "Pod").build().writer());

/// A kind that keeps any JSON, and has rules for `ruled` alone.
pub(crate) static CUSTOM: LazyLock<Writer> = LazyLock::new(|| {
    let formats = ["cidr", "date-time", "duration", "email", "hostname", "isbn", "uri", "uuid4"];
    let text = json!({"type": "string", "anyOf": formats.map(|format| json!({"format": format}))});
    let number = json!({"type": "number", "default": 3, "multipleOf": 1.5, "maximum": 9});
    let inner =
        json!({"type": "object", "x-kubernetes-embedded-resource": true, "properties": {"n": number}});
    let items = json!({"type": "object", "properties": {"n": number, "text": text, "inner": inner}});
    let ruled = json!({"type": "array", "items": items, "x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["n"]});
    let schema = json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true, "properties": {"ruled": ruled}});
    let crd = json!({"spec": {
        "group": "example.com",
        "scope": "Namespaced",
        "names": {"kind": "Widget", "plural": "widgets"},
        "versions": [{"name": "v1", "served": true, "schema": {"openAPIV3Schema": schema}}],
    }});
    Resource::from_crd(&crd).unwrap()[0].writer()
});

pub(crate) struct Case<'a> {
    pub patch: &'a [u8],
    pub live: Object,
}

impl<'a> Case<'a> {
    pub(crate) fn read(input: &'a [u8]) -> Option<Self> {
        let mut parts = input.splitn(2, |&byte| byte == b'\n');
        let patch = parts.next()?;
        let live = parts.next().filter(|rest| !rest.is_empty()).unwrap_or(LIVE.as_bytes());
        Some(Self { patch, live: Object::from_json(live.to_vec()).ok()? })
    }
}

/// The patched object. A refusal must say why, and a result must be well formed.
pub(crate) fn apply(writer: &Writer, live: &Object, patch_type: PatchType, patch: &[u8]) -> Option<Object> {
    match writer.write(Some(live), &Write::patch(patch_type, patch.to_vec()).with_manager("fuzz"), UNIX_EPOCH)
    {
        Ok(written) => {
            tree::assert_well_formed(&written.object().to_json().unwrap());
            Some(written.object().clone())
        }
        Err(status) => {
            assert!(matches!(status.code().as_u16(), 400 | 409 | 413 | 422 | 500), "{status:?}");
            assert!(!status.message().is_empty());
            None
        }
    }
}

/// Everything but the metadata, which a write keeps books in.
pub(crate) fn content(object: &Object) -> Option<Value> {
    let mut content = tree::parse(&object.to_json().ok()?)?;
    content["metadata"].take();
    Some(content)
}

/// A result is already pruned, defaulted and valid, so the `empty` patch leaves it as it is.
pub(crate) fn assert_settled(writer: &Writer, result: &Object, patch_type: PatchType, empty: &[u8]) {
    let again = apply(writer, result, patch_type, empty).expect("an empty patch applies to a result");
    assert_eq!(content(&again), content(result));
}
