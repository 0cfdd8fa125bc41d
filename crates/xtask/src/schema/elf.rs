//! Finds sections in an ELF file.
//!
//! Relinked Go programs can have a malformed first section header, which strict parsers refuse.

use anyhow::{Context, Result, bail, ensure};

const HEADER_SIZE: usize = 64;
const MACHINE_AMD64: u16 = 62;

#[derive(Clone, Copy)]
pub struct Section<'a> {
    pub address: u64,
    pub bytes: &'a [u8],
}

pub fn slice(bytes: &[u8], start: usize, length: usize) -> Result<&[u8]> {
    let found = bytes.get(start..).and_then(|rest| rest.get(..length));
    found.with_context(|| format!("{length} bytes at offset {start} are out of bounds"))
}

pub fn array<const N: usize>(bytes: &[u8], start: usize) -> Result<[u8; N]> {
    Ok(slice(bytes, start, N)?.try_into()?)
}

fn size(bytes: &[u8], start: usize) -> Result<usize> {
    Ok(u64::from_le_bytes(array(bytes, start)?).try_into()?)
}

pub fn section<'a>(file: &'a [u8], name: &str) -> Result<Section<'a>> {
    let half = |start| array(file, start).map(u16::from_le_bytes);
    ensure!(file.starts_with(b"\x7fELF\x02\x01") && half(18)? == MACHINE_AMD64, "not a linux/amd64 program");
    let headers = slice(file, size(file, 40)?, usize::from(half(60)?) * HEADER_SIZE)?;
    let contents = |header| slice(file, size(header, 24)?, size(header, 32)?);
    let names = contents(slice(headers, usize::from(half(62)?) * HEADER_SIZE, HEADER_SIZE)?)?;
    let wanted = format!("{name}\0");
    for header in headers.chunks(HEADER_SIZE) {
        let name_start = u32::from_le_bytes(array(header, 0)?) as usize;
        if names.get(name_start..).is_some_and(|rest| rest.starts_with(wanted.as_bytes())) {
            return Ok(Section { address: u64::from_le_bytes(array(header, 16)?), bytes: contents(header)? });
        }
    }
    bail!("no section {name}; a position-independent Go program (-buildmode=pie) is needed")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn refuses_other_files_and_cut_ones() {
        let error = |file: &[u8]| section(file, ".text").err().unwrap().to_string();
        assert_eq!(error(b"#!/bin/sh"), "not a linux/amd64 program");
        assert_eq!(error(b"\x7fELF\x02\x01"), "2 bytes at offset 18 are out of bounds");
    }
}
