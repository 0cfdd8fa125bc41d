//! Random values of any message, written out by plain recursion: the oracle for both directions.

use kubecodec_schema::{Field, Layout, Message, ValueType};

use super::{SCHEMA, field, varint};
use crate::format::json::compact::write_string;
use crate::format::protobuf::wire::{Fields, write_varint};

/// A value, or a member, in Go's order and in a random one.
#[derive(Clone, Default)]
pub(crate) struct Sample {
    pub json: String,
    pub shuffled_json: String,
    pub protobuf: Vec<u8>,
    pub shuffled_protobuf: Vec<u8>,
}

pub(crate) struct Generator {
    state: u64,
    /// Once this many messages are made, only fields that must be there are added.
    budget: usize,
}

impl Sample {
    fn scalar(json: impl ToString, protobuf: Vec<u8>) -> Self {
        let json = json.to_string();
        Self { shuffled_json: json.clone(), shuffled_protobuf: protobuf.clone(), json, protobuf }
    }

    fn around(self, open: &str, close: &str) -> Self {
        let [json, shuffled_json] =
            [&self.json, &self.shuffled_json].map(|json| [open, json, close].concat());
        Self { json, shuffled_json, ..self }
    }

    fn keyed(self, key: &str) -> Self {
        self.around(&(quoted(key) + ":"), "")
    }

    fn in_field(self, number: u32) -> Self {
        Self {
            protobuf: field(number, &self.protobuf),
            shuffled_protobuf: field(number, &self.shuffled_protobuf),
            ..self
        }
    }

    fn without_json(self) -> Self {
        Self { json: String::new(), shuffled_json: String::new(), ..self }
    }

    fn joined(ordered: &[Self], shuffled: &[Self]) -> Self {
        let commas = |texts: Vec<&str>| {
            texts.into_iter().filter(|text| !text.is_empty()).collect::<Vec<_>>().join(",")
        };
        Self {
            json: commas(ordered.iter().map(|part| &*part.json).collect()),
            shuffled_json: commas(shuffled.iter().map(|part| &*part.shuffled_json).collect()),
            protobuf: ordered.iter().map(|part| &*part.protobuf).collect::<Vec<_>>().concat(),
            shuffled_protobuf: shuffled
                .iter()
                .map(|part| &*part.shuffled_protobuf)
                .collect::<Vec<_>>()
                .concat(),
        }
    }
}

fn quoted(text: &str) -> String {
    let mut out = Vec::new();
    write_string(&mut out, text.as_bytes());
    String::from_utf8(out).unwrap()
}

impl Generator {
    pub(crate) fn new(seed: u64) -> Self {
        Self { state: seed, budget: 30 }
    }

    pub(crate) fn below(&mut self, bound: usize) -> usize {
        self.state =
            self.state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.state >> 33) as usize % bound
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    fn shuffled(&mut self, mut parts: Vec<Sample>) -> Sample {
        let ordered = parts.clone();
        for index in 1..parts.len() {
            parts.swap(index, self.below(index + 1));
        }
        Sample::joined(&ordered, &parts)
    }

    pub(crate) fn message(&mut self, message: &Message) -> Sample {
        if !message.is_union() {
            return self.members(message).around("{", "}");
        }
        let chosen = &message.fields()[self.below(message.fields().len())];
        let mut sample = self.present(chosen);
        if message.name().ends_with("OrBool") && chosen.number() == 2 {
            sample = self.shuffled(vec![Sample::scalar("", varint(1, 1)), sample]);
        }
        sample
    }

    fn members(&mut self, message: &Message) -> Sample {
        self.budget = self.budget.saturating_sub(1);
        let members: Vec<_> = message.fields().iter().map(|field| self.member(message, field)).collect();
        let mut by_number: Vec<_> = message.fields().iter().map(Field::number).zip(&members).collect();
        by_number.sort_by_key(|&(number, _)| number);
        let protobuf = by_number.iter().map(|(_, member)| &*member.protobuf).collect::<Vec<_>>().concat();
        Sample { protobuf, ..self.shuffled(members) }
    }

    fn member(&mut self, message: &Message, field: &Field) -> Sample {
        let is_list = field.name() == "items" && message.name().ends_with("List");
        let can_be_nil = !matches!(field.layout(), Layout::Plain | Layout::Inline)
            || field.value_type() == ValueType::Bytes;
        if can_be_nil && !is_list && (self.budget == 0 || self.below(2) == 0) {
            let null = Sample::scalar("null", Vec::new()).keyed(field.name());
            return if field.omits_empty() { null.without_json() } else { null };
        }
        let sample = self.present(field);
        let is_zero = matches!(&*sample.json, "false" | "0" | "null" | r#""""#);
        match field.layout() {
            Layout::Inline => sample,
            Layout::Plain if is_zero && !field.writes_zero() => Sample::default(),
            Layout::Plain if field.omits_empty() && is_zero => sample.without_json(),
            _ => sample.keyed(field.name()),
        }
    }

    fn present(&mut self, spec: &Field) -> Sample {
        let (number, count) = (spec.number(), 1 + self.below(3));
        match (spec.layout(), spec.value_type()) {
            (Layout::Repeated, value_type) => {
                let elements: Vec<_> = (0..count).map(|_| self.element(spec, value_type)).collect();
                Sample::joined(&elements, &elements).around("[", "]")
            }
            (Layout::Map, value_type) => {
                let entry = |index| {
                    let key = format!("{index}{}", self.short_text());
                    let parts = vec![Sample::scalar("", field(1, &key)), self.value(2, value_type)];
                    self.shuffled(parts).keyed(&key).in_field(number)
                };
                let entries = (0..count).map(entry).collect();
                self.shuffled(entries).around("{", "}")
            }
            (layout, ValueType::Message(id)) => {
                let sample = if layout == Layout::Inline {
                    self.members(&SCHEMA[id])
                } else {
                    self.message(&SCHEMA[id])
                };
                let shuffled_protobuf = self.split(number, &sample.shuffled_protobuf);
                Sample { shuffled_protobuf, ..sample.in_field(number) }
            }
            (_, value_type) => self.value(number, value_type),
        }
    }

    fn element(&mut self, spec: &Field, value_type: ValueType) -> Sample {
        let mut sample = self.value(spec.number(), value_type);
        let type_fields = match (spec.name(), value_type) {
            ("volumeClaimTemplates", _) => r#""kind":"PersistentVolumeClaim","apiVersion":"v1","#.to_owned(),
            ("items", ValueType::Message(id)) if SCHEMA[id].name() == "meta.v1.PartialObjectMetadata" => {
                let version = if spec.number() == 1 { "v1beta1" } else { "v1" };
                format!(r#""kind":"PartialObjectMetadata","apiVersion":"meta.k8s.io/{version}","#)
            }
            _ => return sample,
        };
        sample.json.insert_str(1, &type_fields);
        sample
    }

    /// A message as two fields, which a reader has to merge.
    fn split(&mut self, number: u32, message: &[u8]) -> Vec<u8> {
        let middle = Fields::new(message).nth(self.below(4)).map_or(0, |field| field.unwrap().end);
        [field(number, &message[..middle]), field(number, &message[middle..])].concat()
    }

    fn short_text(&mut self) -> String {
        let pieces = [
            "a",
            "yes",
            "0",
            " ",
            "plain-text",
            "sixteen-letters-",
            "\"",
            "\\",
            "\n",
            "<",
            "é",
            "😀",
            "\u{2028}",
        ];
        let variety = self.pick(&[6, pieces.len()]);
        (0..self.below(6)).map(|_| self.pick(&pieces[..variety])).collect()
    }

    /// Some are long enough for a two-byte length, and a few for their message to be parked.
    fn text(&mut self) -> String {
        let length = match self.below(300) {
            0 => 17_000,
            1..10 => 100,
            _ => 0,
        };
        self.short_text() + &"x".repeat(length)
    }

    fn value(&mut self, number: u32, value_type: ValueType) -> Sample {
        let (json, content) = match value_type {
            ValueType::Message(id) => return self.message(&SCHEMA[id]).in_field(number),
            ValueType::Bool => {
                let value = self.pick(&[false, true]);
                return Sample::scalar(value, varint(number, value.into()));
            }
            ValueType::Int32 | ValueType::Int64 => {
                let extreme = if value_type == ValueType::Int32 { i32::MIN.into() } else { i64::MIN };
                let value = self.pick(&[0, 1, -1, 128, extreme, -(extreme + 1)]);
                return Sample::scalar(value, varint(number, value));
            }
            ValueType::Double => {
                let (json, mut protobuf) = (self.pick(&["0", "-1.5", "3", "1e+21", "1e-7"]), Vec::new());
                write_varint(&mut protobuf, u64::from(number) << 3 | 1);
                protobuf.extend(json.parse::<f64>().unwrap().to_le_bytes());
                return Sample::scalar(json, protobuf);
            }
            ValueType::String => {
                let text = self.text();
                (quoted(&text), text.into_bytes())
            }
            special => self.special(special),
        };
        Sample::scalar(json, field(number, content))
    }

    fn special(&mut self, value_type: ValueType) -> (String, Vec<u8>) {
        let seconds = self.below(1 << 31) as i64 - (1 << 20);
        let time = |nanos| {
            (
                jiff::Timestamp::new(seconds, nanos).unwrap(),
                [varint(1, seconds), varint(2, nanos.into())].concat(),
            )
        };
        let json = self.pick(&[r#"{"a":[1,null,{}],"b":"c"}"#, "[]", "true", r#""text""#]);
        let (text, content) = match value_type {
            ValueType::Time => (time(0).0.to_string(), time(0).1),
            ValueType::MicroTime => (format!("{:.6}", time(1000).0), time(1000).1),
            ValueType::Bytes => {
                let (text, bytes) =
                    self.pick(&[("/w==", &b"\xff"[..]), ("YWI=", b"ab"), ("AAAA", b"\0\0\0")]);
                (text.to_owned(), bytes.to_vec())
            }
            ValueType::Duration => {
                let (text, nanos) = self.pick(&[("0s", 0), ("-1.5ms", -1_500_000), ("1m0s", 60_000_000_000)]);
                (text.to_owned(), varint(1, nanos))
            }
            ValueType::Quantity => {
                let text = self.pick(&["0", "100m", "-1536Mi", "12e6"]);
                (text.to_owned(), field(1, text))
            }
            ValueType::IntOrString if seconds % 2 == 0 => {
                return (seconds.to_string(), [varint(1, 0), varint(2, seconds), field(3, "")].concat());
            }
            ValueType::IntOrString => {
                let text = self.text();
                (text.clone(), [varint(1, 1), varint(2, 0), field(3, text)].concat())
            }
            ValueType::Json => return (json.to_owned(), field(1, json)),
            ValueType::TypedJson => {
                let type_fields = field(1, [field(1, ""), field(2, "")].concat());
                return (
                    json.to_owned(),
                    [type_fields, field(2, json), field(3, ""), field(4, "application/json")].concat(),
                );
            }
            other => panic!("no sample of {other:?}"),
        };
        (quoted(&text), content)
    }
}
