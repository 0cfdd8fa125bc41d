//! Trims a JSON list with sonic-rs at its best: one validating pass that copies lazy values, with no tree.

use std::fmt;

use serde::de::{DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};
use sonic_rs::format::PrettyFormatter;
use sonic_rs::{LazyValue, Serializer, Value};

/// What becomes of a value.
#[derive(Clone, Copy, Debug)]
pub enum Rule {
    Keep,
    Skip,
    Each(&'static Rule),
    /// Rules for some members, and the rule for all others.
    Members(&'static [(&'static str, Rule)], &'static Rule),
    /// The rule for an object, and one more member for its end.
    Adding(&'static Rule, &'static str),
}

use Rule::{Adding, Each, Keep, Members, Skip};

pub const CUT: Rule = Members(
    &[("items", Each(&Members(&[("metadata", Members(&[("managedFields", Skip)], &Keep))], &Keep)))],
    &Keep,
);

pub const KEEP: Rule = Members(&[("items", Each(&KEPT_POD))], &Keep);
const KEPT_POD: Rule = Members(
    &[
        ("metadata", Adding(&IDENTITY, WRITE_GUARD)),
        ("spec", Members(&[("nodeName", Keep)], &Skip)),
        ("status", Members(&[("phase", Keep)], &Skip)),
    ],
    &Skip,
);
const IDENTITY: Rule =
    Members(&[("name", Keep), ("namespace", Keep), ("uid", Keep), ("resourceVersion", Keep)], &Skip);
const WRITE_GUARD: &str = r#""annotations":{"kubecodec/partial/do-not-write":"true"}"#;

pub fn apply(rule: Rule, json: &[u8], out: &mut Vec<u8>) -> sonic_rs::Result<()> {
    Apply { rule, out }.deserialize(&mut sonic_rs::Deserializer::from_slice(json))
}

/// Takes the white space out, through sonic-rs's own tree.
pub fn compact(json: &[u8], out: &mut Vec<u8>) -> sonic_rs::Result<()> {
    sonic_rs::to_writer(out, &sonic_rs::from_slice::<Value>(json)?)
}

/// With four spaces for each level, as kubectl writes it.
pub fn indent(json: &[u8]) -> sonic_rs::Result<Vec<u8>> {
    let mut serializer = Serializer::with_formatter(Vec::new(), PrettyFormatter::with_indent(b"    "));
    serde::Serialize::serialize(&sonic_rs::from_slice::<Value>(json)?, &mut serializer)?;
    Ok(serializer.into_inner())
}

struct Apply<'a> {
    rule: Rule,
    out: &'a mut Vec<u8>,
}

impl<'de> DeserializeSeed<'de> for Apply<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        match self.rule {
            Each(_) => deserializer.deserialize_seq(self),
            Members(..) => deserializer.deserialize_map(self),
            Adding(&rule, member) => {
                Apply { rule, out: self.out }.deserialize(deserializer)?;
                self.out.pop();
                self.out.extend((!self.out.ends_with(b"{")).then_some(b','));
                self.out.extend_from_slice(member.as_bytes());
                self.out.push(b'}');
                Ok(())
            }
            Keep | Skip => {
                let value: LazyValue<'de> = serde::Deserialize::deserialize(deserializer)?;
                if matches!(self.rule, Keep) {
                    self.out.extend_from_slice(value.as_raw_str().as_bytes());
                }
                Ok(())
            }
        }
    }
}

impl<'de> Visitor<'de> for Apply<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a part of a pod list")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut elements: A) -> Result<(), A::Error> {
        let Each(&rule) = self.rule else { unreachable!("only `Each` asks for an array") };
        self.out.push(b'[');
        while elements.next_element_seed(Apply { rule, out: self.out })?.is_some() {
            self.out.push(b',');
        }
        close(self.out, b']');
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<(), A::Error> {
        let Members(rules, &others) = self.rule else { unreachable!("only `Members` asks for an object") };
        self.out.push(b'{');
        while let Some(key) = members.next_key::<&str>()? {
            let rule = rules.iter().find(|(name, _)| *name == key).map_or(others, |&(_, rule)| rule);
            let kept = !matches!(rule, Skip);
            if kept {
                [b"\"", key.as_bytes(), b"\":"].iter().for_each(|part| self.out.extend_from_slice(part));
            }
            members.next_value_seed(Apply { rule, out: self.out })?;
            if kept {
                self.out.push(b',');
            }
        }
        close(self.out, b'}');
        Ok(())
    }
}

/// Ends a collection whose every child is followed by a comma.
pub fn close(out: &mut Vec<u8>, bracket: u8) {
    out.pop_if(|last| *last == b',');
    out.push(bracket);
}
