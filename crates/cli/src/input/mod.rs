//! What the commands read.

mod archive;
mod blocks;
mod file;
mod folder;
mod lines;
mod logs;
mod member;
mod paths;
mod progress;

pub use file::{Input, Located, objects};
pub use logs::LogFile;
pub use paths::{Arguments, Reader, Summary, name};
