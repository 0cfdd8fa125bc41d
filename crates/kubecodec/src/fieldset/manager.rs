//! The names that a field manager may have.

use crate::format::go::quote::is_printable;
use crate::object::Cause;

pub(crate) const MAX_BYTES: usize = 128;

pub(crate) fn faults(name: &str) -> Vec<Cause> {
    let too_long = (name.len() > MAX_BYTES).then(|| {
        Cause::new("FieldValueTooLong", "fieldManager", format!("Too long: over {MAX_BYTES} bytes"))
    });
    let unprintable = name.char_indices().find(|&(_, character)| !is_printable(character));
    let unprintable = unprintable.map(|(at, character)| {
        Cause::invalid("fieldManager", format!("{character:?} at byte {at} is not printable"))
    });
    too_long.into_iter().chain(unprintable).collect()
}
