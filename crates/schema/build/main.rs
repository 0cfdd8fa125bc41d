//! Turns the text tables into static data, so that nothing is parsed at run time.

mod messages;
mod table;

use std::error::Error;
use std::path::Path;
use std::{env, fs};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn main() -> Result<()> {
    println!("cargo::rerun-if-changed=builtin.txt");
    let text = fs::read_to_string("builtin.txt")?;
    let table = table::Table::parse(&text)?;
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("builtin.rs"), messages::code(&table)?)?)
}
