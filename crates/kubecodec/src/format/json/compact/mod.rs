//! Validated JSON without whitespace: the form that every format converts through.
//!
//! The readers here check nothing. Give them only what [`crate::json`] or another format's reader made.

mod containers;
mod cursor;
mod number;
mod skip;
mod string;
mod value;

pub(crate) use containers::Containers;
pub(crate) use cursor::{Cursor, Kind};
pub(crate) use number::{Float, shortest_decimal, shortest_scientific, write_float, write_integer};
pub(crate) use string::{Str, write_string};
pub(crate) use value::{Member, Value};
