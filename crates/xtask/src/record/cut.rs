//! Removes managedFields where the server cannot: from lists, Tables and watches.
//!
//! This is plain code that shares nothing with kubecodec and reads only what the server wrote.
//! The recorder checks it against the server on every single object.

use anyhow::{Context, Result};
use serde::de::IgnoredAny;

/// Where the objects lie in a body.
#[derive(Clone, Copy, PartialEq)]
pub enum Layout {
    Object,
    List,
    /// A v1beta1 metadata list, whose items are protobuf field 1.
    BetaList,
    Table,
    Watch,
    TableWatch,
}

/// Stands for every element in a JSON path.
const EACH: &str = "[]";
const MAGIC: &[u8] = b"k8s\0";

pub fn json(body: &[u8], layout: Layout) -> Result<Vec<u8>> {
    let objects: &[&str] = match layout {
        Layout::Object => &[],
        Layout::List | Layout::BetaList => &["items", EACH],
        Layout::Table => &["rows", EACH, "object"],
        Layout::Watch => &["object"],
        Layout::TableWatch => &["object", "rows", EACH, "object"],
    };
    let path = [objects, &["metadata", "managedFields"]].concat();
    let lines = str::from_utf8(body)?.lines().map(|line| Ok(without_path(line, &path)? + "\n"));
    Ok(lines.collect::<Result<String>>()?.into_bytes())
}

fn without_path(value: &str, path: &[&str]) -> Result<String> {
    let (open, close) = if path[0] == EACH { ('[', ']') } else { ('{', '}') };
    let Some(mut rest) = value.strip_prefix(open) else { return Ok(value.to_owned()) };
    let mut kept = Vec::new();
    while !rest.starts_with(close) {
        if path[0] == EACH {
            kept.push(without_path(take_json(&mut rest)?, &path[1..])?);
            continue;
        }
        let (key, member) = (take_json(&mut rest)?, take_json(&mut rest)?);
        if key != format!("\"{}\"", path[0]) {
            kept.push(format!("{key}:{member}"));
        } else if path.len() > 1 {
            kept.push(format!("{key}:{}", without_path(member, &path[1..])?));
        }
    }
    Ok(format!("{open}{}{close}", kept.join(",")))
}

/// Takes one value, and the separator after it.
fn take_json<'a>(text: &mut &'a str) -> Result<&'a str> {
    let mut values = serde_json::Deserializer::from_str(text).into_iter::<IgnoredAny>();
    values.next().context("the JSON ends early")??;
    let (value, rest) = text.split_at(values.byte_offset());
    *text = rest.strip_prefix([':', ',']).unwrap_or(rest);
    Ok(value)
}

/// Goes by indentation: the text of a scalar always lies deeper than its key.
pub fn yaml(body: &[u8], layout: Layout) -> Result<Vec<u8>> {
    let (margin, openers): (_, &[_]) = match layout {
        Layout::Object => (0, &["metadata:\n"]),
        _ => (2, &["  metadata:\n", "- metadata:\n"]),
    };
    let (mut in_metadata, mut dropping) = (false, false);
    let mut kept = String::new();
    for line in str::from_utf8(body)?.split_inclusive('\n') {
        let text = line.trim_start_matches(' ');
        let indent = line.len() - text.len();
        if text != "\n" && indent <= margin {
            (in_metadata, dropping) = (openers.contains(&line), false);
        } else if in_metadata && indent == margin + 2 && !text.starts_with("- ") {
            dropping = text == "managedFields:\n";
        }
        if !dropping {
            kept.push_str(line);
        }
    }
    Ok(kept.into_bytes())
}

pub fn protobuf(mut body: &[u8], layout: Layout) -> Result<Vec<u8>> {
    // Field 2 of the envelope is the object, its field 1 the metadata, and 17 there is managedFields.
    let path: &[u64] = match layout {
        Layout::List => &[2, 2, 1, 17],
        Layout::BetaList => &[2, 1, 1, 17],
        _ => &[2, 1, 17],
    };
    if layout != Layout::Watch {
        return without_field(body, path);
    }
    let mut frames = Vec::new();
    while let Some((length, rest)) = body.split_first_chunk() {
        let frame;
        (frame, body) = rest.split_at_checked(u32::from_be_bytes(*length) as usize).context("short frame")?;
        let frame = without_field(frame, &[&[2, 1], path].concat())?;
        frames.extend(u32::try_from(frame.len())?.to_be_bytes());
        frames.extend(frame);
    }
    Ok(frames)
}

fn without_field(message: &[u8], path: &[u64]) -> Result<Vec<u8>> {
    let mut rest = message.strip_prefix(MAGIC).unwrap_or(message);
    let mut kept = message[..message.len() - rest.len()].to_vec();
    while !rest.is_empty() {
        let field = rest;
        let (tag, number) = (take_varint(&mut rest)?, take_varint(&mut rest)?);
        // The messages on the path hold only varints and fields with a length.
        let length = if tag & 7 == 2 { usize::try_from(number)? } else { 0 };
        let content = rest.split_off(..length).context("a protobuf field ends early")?;
        if tag >> 3 != path[0] {
            kept.extend(&field[..field.len() - rest.len()]);
        } else if path.len() > 1 {
            let content = without_field(content, &path[1..])?;
            put_varint(tag, &mut kept);
            put_varint(content.len() as u64, &mut kept);
            kept.extend(content);
        }
    }
    Ok(kept)
}

fn take_varint(bytes: &mut &[u8]) -> Result<u64> {
    let last = bytes.iter().position(|byte| *byte < 0x80);
    let digits = last.and_then(|last| bytes.split_off(..=last)).context("a varint ends early")?;
    Ok(digits.iter().rfold(0, |number, digit| number << 7 | u64::from(digit & 0x7f)))
}

fn put_varint(mut number: u64, out: &mut Vec<u8>) {
    while number >= 0x80 {
        out.push(number as u8 | 0x80);
        number >>= 7;
    }
    out.push(number as u8);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cuts_yaml_items_wherever_their_metadata_comes() {
        let fields = "    managedFields:\n    - manager: m\n      time: t\n";
        let list = |fields| {
            format!(
                "items:\n- metadata:\n{fields}    name: a\n- data:\n    managedFields:\n    - decoy\n  \
                 metadata:\n{fields}kind: List\n"
            )
        };
        assert_eq!(yaml(list(fields).as_bytes(), Layout::List).unwrap(), list("").as_bytes());
    }
}
