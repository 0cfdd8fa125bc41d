//! Metadata as Go's structs write it, whatever order it was stored in.

use crate::error::Result;
use crate::format::json::compact::{Kind, Member, Value};
use crate::format::json::edit::close;

/// A struct's fields in declaration order.
type Fields = &'static [(&'static str, Rule)];

#[derive(Clone, Copy)]
enum Rule {
    /// Left out only when null.
    Always,
    OmitEmpty,
    /// An array of structs, left out when empty.
    Each(Fields),
}

use Rule::{Always, Each, OmitEmpty};

const OBJECT_META: Fields = &[
    ("name", OmitEmpty),
    ("generateName", OmitEmpty),
    ("namespace", OmitEmpty),
    ("selfLink", OmitEmpty),
    ("uid", OmitEmpty),
    ("resourceVersion", OmitEmpty),
    ("generation", OmitEmpty),
    ("creationTimestamp", Always),
    ("deletionTimestamp", Always),
    ("deletionGracePeriodSeconds", Always),
    ("labels", OmitEmpty),
    ("annotations", OmitEmpty),
    ("ownerReferences", Each(OWNER_REFERENCE)),
    ("finalizers", OmitEmpty),
    ("managedFields", Each(MANAGED_FIELDS_ENTRY)),
];

const OWNER_REFERENCE: Fields = &[
    ("apiVersion", Always),
    ("kind", Always),
    ("name", Always),
    ("uid", Always),
    ("controller", Always),
    ("blockOwnerDeletion", Always),
];

const MANAGED_FIELDS_ENTRY: Fields = &[
    ("manager", OmitEmpty),
    ("operation", OmitEmpty),
    ("apiVersion", OmitEmpty),
    ("time", Always),
    ("fieldsType", OmitEmpty),
    ("fieldsV1", Always),
    ("subresource", OmitEmpty),
];

const LIST_META: Fields = &[
    ("selfLink", OmitEmpty),
    ("resourceVersion", OmitEmpty),
    ("continue", OmitEmpty),
    ("remainingItemCount", Always),
    ("shardInfo", Always),
];

pub(crate) fn write_object_meta(metadata: Option<Value<'_>>, out: &mut Vec<u8>) -> Result<()> {
    write_root(metadata, OBJECT_META, out)
}

pub(crate) fn write_list_meta(metadata: Option<Value<'_>>, out: &mut Vec<u8>) -> Result<()> {
    write_root(metadata, LIST_META, out)
}

fn write_root(metadata: Option<Value<'_>>, fields: Fields, out: &mut Vec<u8>) -> Result<()> {
    write_struct(metadata.unwrap_or(Value::new(b"{}")), fields, out)
        .map_err(|error| error.in_field("metadata"))
}

/// Fields that we do not know follow the others, so that nothing is lost.
fn write_struct(value: Value<'_>, fields: Fields, out: &mut Vec<u8>) -> Result<()> {
    if !matches!(value.kind(), Kind::Object | Kind::Null) {
        return Err(value.kind().instead_of("an object"));
    }
    let mut known: [Option<Member<'_>>; OBJECT_META.len()] = [None; _];
    let mut unknown = Vec::new();
    for member in value.members() {
        let key = member.key.bytes();
        match fields.iter().position(|(name, _)| name.as_bytes() == &*key) {
            Some(position) => known[position] = Some(member),
            None => unknown.push(member),
        }
    }
    out.push(b'{');
    for (member, &(name, rule)) in known.into_iter().zip(fields) {
        let Some(member) = member else { continue };
        match (rule, member.value.bytes()) {
            (_, b"null") | (OmitEmpty | Each(_), b"\"\"" | b"0" | b"{}" | b"[]") => continue,
            (Each(inner), [b'[', ..]) => {
                out.extend_from_slice(&member.text[..=member.text.len() - member.value.bytes().len()]);
                for (index, element) in member.value.elements().enumerate() {
                    write_struct(element, inner, out)
                        .map_err(|error| error.in_element(index).in_field(name))?;
                    out.push(b',');
                }
                close(out, b']');
            }
            _ => out.extend_from_slice(member.text),
        }
        out.push(b',');
    }
    for member in unknown {
        out.extend_from_slice(member.text);
        out.push(b',');
    }
    close(out, b'}');
    Ok(())
}
