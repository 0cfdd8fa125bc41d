//! Reads `builtin.txt`.

use std::collections::BTreeMap;

use crate::Result;

/// One bit for each release, the oldest lowest.
pub type Mask = u32;

#[derive(Default)]
pub struct Table<'a> {
    pub releases: Vec<&'a str>,
    pub packages: BTreeMap<&'a str, &'a str>,
    /// Sorted by name.
    pub messages: Vec<Message<'a>>,
}

pub struct Message<'a> {
    pub name: &'a str,
    pub form: &'a str,
    pub api_version: Option<&'a str>,
    pub releases: Mask,
    pub map_types: Vec<(&'a str, Mask)>,
    /// Where releases differ on a field, it has several lines in a row.
    pub lines: Vec<Line<'a>>,
}

pub struct Line<'a> {
    pub number: &'a str,
    pub name: &'a str,
    pub ty: &'a str,
    pub options: Vec<&'a str>,
    pub releases: Mask,
}

impl<'a> Table<'a> {
    pub fn parse(text: &'a str) -> Result<Self> {
        let mut table = Self::default();
        for line in text.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
            table.add(line).map_err(|cause| format!("in `{line}`: {cause}"))?;
        }
        table.messages.sort_by_key(|message| message.name);
        Ok(table)
    }

    fn add(&mut self, line: &'a str) -> Result<()> {
        let (words, releases) = self.split(line)?;
        if line.starts_with(' ') {
            let message = self.messages.last_mut().ok_or("a field comes before any message")?;
            let releases = releases.unwrap_or(message.releases);
            match words[..] {
                [word] => message.map_types.push((word.trim_start_matches("mapType="), releases)),
                [number, name, ty, ref options @ ..] => {
                    message.lines.push(Line { number, name, ty, options: options.to_vec(), releases });
                }
                _ => return Err("not a field".into()),
            }
            return Ok(());
        }
        match words[..] {
            ["releases", ref releases @ ..] => self.releases = releases.to_vec(),
            ["package", prefix, path] => {
                self.packages.insert(prefix, path);
            }
            [name, form, ref rest @ ..] => self.messages.push(Message {
                name,
                form,
                api_version: rest.first().copied(),
                releases: releases.unwrap_or(self.all()),
                map_types: Vec::new(),
                lines: Vec::new(),
            }),
            _ => return Err("not a message".into()),
        }
        Ok(())
    }

    /// The words of a line, and the releases after its `@`.
    pub fn split<'b>(&self, line: &'b str) -> Result<(Vec<&'b str>, Option<Mask>)> {
        let (words, ranges) =
            line.rsplit_once(" @").map_or((line, None), |(words, ranges)| (words, Some(ranges)));
        Ok((words.split_whitespace().collect(), ranges.map(|ranges| self.mask(ranges)).transpose()?))
    }

    pub fn all(&self) -> Mask {
        (1 << self.releases.len()) - 1
    }

    /// Reads ranges such as `1.33,1.35-1.36` and `1.36+`.
    pub fn mask(&self, ranges: &str) -> Result<Mask> {
        let index = |name| self.releases.iter().position(|known| *known == name).ok_or("unknown release");
        let mut mask = 0;
        for range in ranges.split(',') {
            let (first, last) = match (range.strip_suffix('+'), range.split_once('-')) {
                (Some(first), _) => (index(first)?, self.releases.len() - 1),
                (_, Some((first, last))) => (index(first)?, index(last)?),
                _ => (index(range)?, index(range)?),
            };
            mask |= (2 << last) - (1 << first);
        }
        Ok(mask)
    }
}

/// The value of the word `key=VALUE`.
pub fn value<'a>(words: &[&'a str], key: &str) -> Option<&'a str> {
    words.iter().find_map(|word| word.strip_prefix(key)?.strip_prefix('='))
}

/// The parts of the word `key=A,B`.
pub fn values<'a>(words: &[&'a str], key: &str) -> Vec<&'a str> {
    value(words, key).iter().flat_map(|list| list.split(',')).collect()
}
