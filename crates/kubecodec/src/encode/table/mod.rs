//! The columns and cells of Tables.

mod age;
mod builtin;
mod cell;
mod column;
mod columns;
mod jsonpath;
#[cfg(test)]
mod tests;
mod undated;
mod write;

pub use cell::Cell;
pub use column::{Column, ColumnType};
pub use columns::Columns;
pub(super) use write::Table;
