//! The formats and tables that several kinds have.

mod claim;
mod formats;
mod meta;
mod network;
mod numbers;
pub(crate) mod plugins;
mod scheduling;

pub(crate) use claim::*;
pub(crate) use formats::*;
pub(crate) use meta::*;
pub(crate) use network::*;
pub(crate) use numbers::*;
pub(crate) use scheduling::*;
