mod from_json;
mod from_protobuf;
mod options;
mod round_trip;
pub(crate) mod sample;
mod size;

use std::sync::LazyLock;

use kubecodec_schema::FieldSpec;

use super::*;
use crate::format::protobuf::wire::{write_bytes_field, write_varint_field};

const JSON_SCHEMA: &str = "apiextensions.v1.JSONSchemaProps";

/// The built-in kinds, and a `Probe` with the types and layouts that they lack or hold far down.
pub(crate) static SCHEMA: LazyLock<Schema> = LazyLock::new(|| {
    let field = |number, name, type_name| FieldSpec::new(number, name, type_name).omit_empty();
    let probe = [
        field(1, "metadata", "meta.v1.ObjectMeta").optional(),
        field(2, "text", "string").optional(),
        field(3, "int32", "int32").optional(),
        field(4, "int64s", "int64").repeated(),
        field(5, "doubles", "double").repeated(),
        field(6, "bytes", "bytes"),
        field(7, "time", "Time").optional(),
        field(8, "micro", "MicroTime").optional(),
        field(9, "duration", "Duration").optional(),
        field(10, "quantity", "Quantity").optional(),
        field(11, "port", "IntOrString").optional(),
        field(12, "json", "Json").optional(),
        field(13, "counts", "int32").map(),
        field(14, "child", "Probe").optional(),
        field(15, "inner", "Inner").optional(),
        field(300, "a \"long\" name that is longer than a window <&>", "bool").optional(),
        field(536_870_911, "last", "string").optional(),
    ];
    let inner = [field(2, "reference", "core.v1.ConfigMapKeySelector").inline(), field(1, "ratio", "double")];
    let builder = Schema::builder().message("Probe", probe).message("Inner", inner);
    builder.kind("example.com/v1", "Probe", "Probe").build().unwrap()
});

fn strict() -> Transcoder<'static> {
    Transcoder { schema: &SCHEMA, unknown: Unknown::Refuse, limits: Limits::new() }
}

/// Both start with output that is already there, which has to stay.
impl Transcoder<'_> {
    fn protobuf(&mut self, message: &str, json: &str) -> Result<Vec<u8>> {
        let mut out = vec![b'!'];
        let result = self.to_protobuf(self.schema.message(message).unwrap(), json.as_bytes(), &mut out);
        assert!(out[0] == b'!' && (result.is_ok() || out.len() == 1));
        result.map(|()| out.split_off(1))
    }

    fn json(&mut self, message: &str, protobuf: &[u8]) -> Result<String> {
        let mut out = vec![b'!'];
        let result = self.to_json(self.schema.message(message).unwrap(), protobuf, &mut out);
        assert!(out[0] == b'!' && (result.is_ok() || out.len() == 1));
        result.map(|()| String::from_utf8(out.split_off(1)).unwrap())
    }
}

/// What kube-apiserver would answer after storing `json`.
fn stored(message: &str, json: &str) -> String {
    strict().json(message, &strict().protobuf(message, json).unwrap()).unwrap()
}

fn field(number: u32, content: impl AsRef<[u8]>) -> Vec<u8> {
    let mut out = Vec::new();
    write_bytes_field(&mut out, number, content.as_ref());
    out
}

fn varint(number: u32, value: i64) -> Vec<u8> {
    let mut out = Vec::new();
    write_varint_field(&mut out, number, value as u64);
    out
}
