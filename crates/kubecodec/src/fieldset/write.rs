//! FieldsV1 as structured-merge-diff writes it. That uses jsoniter, whose escapes are not `encoding/json`'s.

use std::fmt::Write;

use serde_json::Value;

use super::FieldSet;
use super::path::PathElement;
use crate::format::json::simd::find_escapable;
use crate::format::json::{compact, edit, tree};

impl FieldSet {
    /// FieldsV1, with the bytes that Go writes.
    pub fn to_json(&self) -> String {
        let mut json = String::new();
        self.write(&mut json);
        json
    }

    /// The same as Go writes it from maps: with the keys sorted as text, and with the escapes of `encoding/json`.
    pub(super) fn to_sorted_json(&self) -> Vec<u8> {
        let mut json = Vec::new();
        self.write_sorted(&mut json);
        json
    }

    fn write_sorted(&self, out: &mut Vec<u8>) {
        let mut children = Vec::from_iter(self.children.iter().map(|(step, child)| (key(step), child)));
        children.sort_by(|left, right| left.0.cmp(&right.0));
        out.push(b'{');
        if self.is_member && !children.is_empty() {
            out.extend_from_slice(br#"".":{},"#);
        }
        for (key, child) in children {
            compact::write_string(out, key.as_bytes());
            out.push(b':');
            child.write_sorted(out);
            out.push(b',');
        }
        edit::close(out, b'}');
    }

    fn write(&self, out: &mut String) {
        out.push('{');
        if self.is_member && !self.children.is_empty() {
            out.push_str(r#"".":{},"#);
        }
        for (step, child) in &self.children {
            match step {
                PathElement::Field(name) if find_escapable(name.as_bytes()) == name.len() => {
                    out.extend(["\"f:", name, "\""]);
                }
                _ => write_string(&key(step), false, out),
            }
            out.push(':');
            child.write(out);
            out.push(',');
        }
        close('}', out);
    }
}

fn key(step: &PathElement) -> String {
    let mut key = String::new();
    match step {
        PathElement::Field(name) => key.extend(["f:", name]),
        PathElement::Key(fields) => {
            key.push_str("k:");
            write_members(fields.iter().map(|(name, value)| (name, &value.0)), false, &mut key);
        }
        PathElement::Value(value) => {
            key.push_str("v:");
            write_value(&value.0, &mut key);
        }
        PathElement::Index(index) => _ = write!(key, "i:{index}"),
    }
    key
}

fn write_members<'a>(
    members: impl Iterator<Item = (&'a String, &'a Value)>,
    for_html: bool,
    out: &mut String,
) {
    out.push('{');
    for (name, value) in members {
        write_string(name, for_html, out);
        out.push(':');
        write_value(value, out);
        out.push(',');
    }
    close('}', out);
}

fn write_value(value: &Value, out: &mut String) {
    match value {
        Value::String(text) => write_string(text, true, out),
        Value::Object(members) => write_members(tree::sorted(members), true, out),
        Value::Array(elements) => {
            out.push('[');
            for element in elements {
                write_value(element, out);
                out.push(',');
            }
            close(']', out);
        }
        Value::Null | Value::Bool(_) | Value::Number(_) => {
            let text = String::from_utf8_lossy(&tree::to_vec(value)).into_owned();
            match text.split_once("e-") {
                Some((digits, exponent)) => _ = write!(out, "{digits}e-{exponent:0>2}"),
                None => out.push_str(&text),
            }
        }
    }
}

fn write_string(text: &str, for_html: bool, out: &mut String) {
    out.push('"');
    for character in text.chars() {
        match character {
            '"' | '\\' => out.extend(['\\', character]),
            '\n' => out.push_str(r"\n"),
            '\r' => out.push_str(r"\r"),
            '\t' => out.push_str(r"\t"),
            ..' ' | '<' | '>' | '&' | '\u{2028}' | '\u{2029}' if for_html || character < ' ' => {
                _ = write!(out, "\\u{:04x}", u32::from(character));
            }
            _ => out.push(character),
        }
    }
    out.push('"');
}

fn close(bracket: char, out: &mut String) {
    if out.ends_with(',') {
        out.pop();
    }
    out.push(bracket);
}
