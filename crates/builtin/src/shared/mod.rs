//! The formats and tables that several kinds have.

// A kind needs only some of them.
#![allow(dead_code)]

mod formats;
mod meta;
mod numbers;

pub(crate) use formats::*;
pub(crate) use meta::*;
pub(crate) use numbers::*;
