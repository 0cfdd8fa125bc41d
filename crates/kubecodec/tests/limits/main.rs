//! Each limit just below and just above, and the memory that it takes to get there.

mod accept;
mod bombs;
mod growth;
mod lengths;
mod lists;
mod nesting;
mod output;
mod size;
mod support;
mod watchers;
