mod fast;
mod properties;
mod reading;
mod sample;
mod writing;

use crate::error::Error;
use crate::limits::Limits;

fn written(json: &str) -> String {
    let mut out = Vec::new();
    super::write_document(json.as_bytes(), &Limits::new(), &mut out).unwrap();
    String::from_utf8(out).unwrap()
}

fn read_within(yaml: &str, limits: Limits) -> Result<Vec<String>, Error> {
    Ok(super::read(yaml, &limits)?.into_iter().map(|json| String::from_utf8(json).unwrap()).collect())
}

/// The JSON of the documents, joined by spaces.
fn read(yaml: &str) -> String {
    read_within(yaml, Limits::new()).unwrap().join(" ")
}
