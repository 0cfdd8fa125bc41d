//! The field sets that writes have read lately, by their FieldsV1.

use std::sync::LazyLock;

use quick_cache::Weighter;
use quick_cache::sync::Cache;

use crate::budget;
use crate::error::Result;
use crate::fieldset::SharedSet;
use crate::format::json::compact;

/// For the whole process, so that it does not grow with the number of kinds or servers.
const CAPACITY: u64 = 4 << 20;
/// The cache has one part for so few, and a set can be as large as that part.
const EXPECTED_SETS: usize = 32;
/// A larger one would push out many others.
const MAX_JSON_BYTES: usize = 32 << 10;

static KNOWN: LazyLock<Cache<Box<[u8]>, Known, ByMemory>> =
    LazyLock::new(|| Cache::with_weighter(EXPECTED_SETS, CAPACITY, ByMemory));

#[derive(Clone)]
struct Known {
    set: SharedSet,
    memory: usize,
}

#[derive(Clone)]
struct ByMemory;

impl Weighter<Box<[u8]>, Known> for ByMemory {
    fn weight(&self, json: &Box<[u8]>, known: &Known) -> u64 {
        // The JSON is held as the key, and in the two forms that are written.
        (size_of::<Known>() + known.memory + 3 * json.len()) as u64
    }
}

pub(super) fn read(fields: compact::Value<'_>) -> Result<SharedSet> {
    if fields.bytes().len() > MAX_JSON_BYTES {
        return SharedSet::read(fields);
    }
    if let Some(known) = KNOWN.get(fields.bytes()) {
        // As much as below, since a write must not pass or fail by what others have read.
        budget::hold(2 * known.memory)?;
        return Ok(known.set);
    }
    let set = SharedSet::read(fields)?;
    // The write may have to copy it. With a spent budget it may have been cut short, and must not be kept.
    let memory = set.memory();
    budget::hold(memory)?;
    KNOWN.insert(fields.bytes().into(), Known { set: set.clone(), memory });
    Ok(set)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::budget::Budget;
    use crate::fieldset::{FieldSet, Path};

    #[test]
    fn neither_a_spent_budget_nor_a_change_reaches_the_next_reader() {
        let json = br#"{"f:only":{"f:in":{},"f:this":{"f:test":{}}}}"#;
        let (fields, whole) = (compact::Value::new(json), FieldSet::from_json(json).unwrap());
        assert!(Budget::new().with_memory(1000).run(|| read(fields)).is_err());
        let mut first = read(fields).unwrap();
        assert_eq!((&*first, first.json().as_bytes()), (&whole, &json[..]));
        first.subtract(&FieldSet::from_iter([Path::from_iter(["only", "in"])]));
        assert_eq!(first.json(), r#"{"f:only":{"f:this":{"f:test":{}}}}"#);
        assert_eq!(*read(fields).unwrap(), whole);
    }
}
