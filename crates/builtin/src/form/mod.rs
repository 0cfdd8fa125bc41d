//! The form in which the rules are written, and the walker that runs them.
//!
//! A kind is a table of [`Rule`]s, with a line for each field that has any:
//!
//! ```text
//! const SPEC: &[Rule] = &[
//!     pointer("replicas").default_number(1).min(0),
//!     pointer("selector").required().immutable().fields(LABEL_SELECTOR),
//!     field("policy").default("Retain").one_of(&["Delete", "Retain"]),
//!     field("ports").unique_by(&["name"]).each(PORT),
//!     field("port").when("type", &["Remote"]).required().range(1, 65535),
//!     exactly_one(&["file", "url"]),
//!     check(deadline_is_after_readiness),
//! ];
//! ```
//!
//! As in Go, a [`field`] is unset if it is absent, null, `""`, 0, false or empty, and a [`pointer`] only if
//! it is absent or null. An unset value gets its default, fails `required`, and passes everything else unless
//! the line says `always`. A struct that is no pointer is always there. A test holds each line to the schema.
//!
//! Only rules between fields are code: [`check`] validates through an [`At`], and [`fill`] defaults through
//! an [`Edit`]. Neither can panic on a value of the wrong shape. No rule needs to spare an old object, since
//! the walker drops each fault that the stored object has too.

mod at;
mod edit;
mod keys;
mod kind;
mod report;
mod rule;
#[cfg(test)]
mod tests;
mod walk;

pub(crate) use at::{At, is_zero, same};
pub(crate) use edit::Edit;
pub(crate) use kind::{Kind, kind};
pub(crate) use rule::*;
