//! CBOR in and out, against minicbor's decoder.

use kubecodec::object::Document;
use kubecodec::{ErrorKind, Format};
use minicbor::Decoder;
use minicbor::data::Type;
use serde_json::{Map, Value};

use crate::encode::{self, codec};
use crate::tree;

const SELF_DESCRIBE: u64 = 55799;
/// A tag that means nothing. The fast reader declines it, and leaves the item to the general one.
const DECLINED: [u8; 2] = [0xd8, 0x64];

pub fn check(input: &[u8]) {
    let [fast, general] =
        [input, &[&DECLINED, input].concat()].map(|body| encode::readings(body, Format::Cbor));
    assert_eq!(fast[0], general[0]);
    let document = match codec().read_object(input.to_vec(), Format::Cbor) {
        Ok(object) => Document::Object(object),
        Err(error) => return assert!(error.kind() != ErrorKind::Truncated || decode(input).is_none()),
    };
    let mut decoder = Decoder::new(input);
    decoder.skip().unwrap();
    assert_eq!(decoder.position(), input.len());

    let json = encode::plain(&document, Format::Json).unwrap();
    tree::assert_well_formed(&json);
    let Some(found) = tree::parse(&json) else { return };
    let written = encode::plain(&document, Format::Cbor).unwrap();
    for expected in [decode(input), decode(&written)].into_iter().flatten() {
        tree::assert_same(&found, &expected);
    }
    let back = encode::read_like(&document, written, Format::Cbor).unwrap();
    tree::assert_same(&tree::parse(&encode::plain(&back, Format::Json).unwrap()).unwrap(), &found);
}

/// `None` also for items that have no plain meaning in JSON.
fn decode(input: &[u8]) -> Option<Value> {
    let mut decoder = Decoder::new(input);
    item(&mut decoder, 100).filter(|_| decoder.position() == input.len())
}

fn item(decoder: &mut Decoder<'_>, levels: usize) -> Option<Value> {
    let levels = levels.checked_sub(1)?;
    Some(match decoder.datatype().ok()? {
        Type::Null => decoder.null().map(|()| Value::Null).ok()?,
        Type::Bool => decoder.bool().ok()?.into(),
        Type::F16 | Type::F32 | Type::F64 => decoder.f64().ok()?.into(),
        Type::String | Type::StringIndef => {
            decoder.str_iter().ok()?.collect::<Result<String, _>>().ok()?.into()
        }
        Type::Bytes | Type::BytesIndef => {
            let pieces = decoder.bytes_iter().ok()?.collect::<Result<Vec<_>, _>>().ok()?;
            String::from_utf8(pieces.concat()).ok()?.into()
        }
        Type::Tag => (decoder.tag().ok()?.as_u64() == SELF_DESCRIBE).then(|| item(decoder, levels))??,
        Type::Array | Type::ArrayIndef => {
            let (length, mut elements) = (decoder.array().ok()?, Vec::new());
            while has_more(decoder, length, elements.len())? {
                elements.push(item(decoder, levels)?);
            }
            elements.into()
        }
        Type::Map | Type::MapIndef => {
            let (length, mut members) = (decoder.map().ok()?, Map::new());
            while has_more(decoder, length, members.len())? {
                let key = item(decoder, levels)?.as_str()?.to_owned();
                members.insert(key, item(decoder, levels)?).is_none().then_some(())?;
            }
            members.into()
        }
        _ => decoder.i64().ok()?.into(),
    })
}

fn has_more(decoder: &mut Decoder<'_>, length: Option<u64>, read: usize) -> Option<bool> {
    if let Some(length) = length {
        return Some((read as u64) < length);
    }
    let ends = decoder.datatype().ok()? == Type::Break;
    decoder.set_position(decoder.position() + usize::from(ends));
    Some(!ends)
}
