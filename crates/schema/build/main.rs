//! Turns the text tables into static data, so that nothing is parsed at run time.

mod messages;
mod resources;
mod table;

use std::error::Error;
use std::path::Path;
use std::{env, fs};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn main() -> Result<()> {
    let text = read("builtin.txt")?;
    let table = table::Table::parse(&text)?;
    write("releases.rs", &messages::releases(&table)?)?;
    write("builtin.rs", &messages::code(&table)?)?;
    write("resources.rs", &resources::code(&read("resources.txt")?, &table)?)
}

fn read(name: &str) -> Result<String> {
    println!("cargo::rerun-if-changed={name}");
    Ok(fs::read_to_string(name)?)
}

fn write(name: &str, code: &str) -> Result<()> {
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join(name), code)?)
}
