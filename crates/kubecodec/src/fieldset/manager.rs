//! The names that a field manager may have.

use crate::format::go::quote::is_printable;
use crate::object::Cause;

const MAX_BYTES: usize = 128;

/// The name with which a User-Agent starts, made fit for a manager.
pub(crate) fn from_user_agent(agent: &[u8]) -> String {
    let agent = String::from_utf8_lossy(agent);
    let program = agent.chars().take_while(|&character| character != '/');
    let mut name: String = program.filter(|&character| is_printable(character)).collect();
    name.truncate(name.floor_char_boundary(MAX_BYTES));
    name
}

pub(crate) fn patch_fault(is_apply: bool, name: &str, states_force: bool) -> Option<Cause> {
    if is_apply {
        name.is_empty().then(|| Cause::required("fieldManager", "is required for apply patch"))
    } else {
        states_force.then(|| Cause::forbidden("force", "may not be specified for non-apply patch"))
    }
}

pub(crate) fn faults(name: &str) -> Vec<Cause> {
    let too_long = (name.len() > MAX_BYTES).then(|| Cause::too_long("fieldManager", MAX_BYTES));
    let unprintable = name.char_indices().find(|&(_, character)| !is_printable(character));
    let unprintable = unprintable.map(|(at, character)| {
        Cause::invalid_value(
            "fieldManager",
            &name.into(),
            format!("{character:?} at byte {at} is not printable"),
        )
    });
    too_long.into_iter().chain(unprintable).collect()
}
