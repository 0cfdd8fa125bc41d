//! Validated JSON without whitespace: the form that every format converts through.
//!
//! The readers here check nothing. Give them only what [`super`] or another format's reader made.

mod containers;
mod cursor;
mod skip;
mod string;
mod value;

pub(crate) use containers::Containers;
pub(crate) use cursor::{Cursor, Kind};
pub(crate) use string::{Str, write_string};
pub(crate) use value::{Member, Value};

pub(crate) use crate::format::go::number::{write_float, write_integer};
