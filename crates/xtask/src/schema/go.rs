//! The Go runtime's type data, as `internal/abi` lays it out on amd64.

use anyhow::{Context, Result, bail, ensure};

use super::elf::{self, Section, array, slice};

/// The layout is private to the runtime, so each release has to be checked before it is added.
const KNOWN_RELEASES: [&str; 2] = ["go1.25", "go1.26"];
const BUILD_INFO_VERSION: usize = 32;

const TYPE_FLAGS: usize = 20;
const TYPE_KIND: usize = 23;
const TYPE_NAME: usize = 40;
const TYPE_ELEMENT: usize = 48;
const MAP_VALUE: usize = 56;
const STRUCT_FIELDS: usize = 56;
const STRUCT_FIELD_COUNT: usize = 64;
const FIELD_SIZE: usize = 24;
const METHOD_SIZE: usize = 16;

const TYPE_HAS_METHODS: u8 = 1;
const NAME_HAS_TAG: u8 = 2;
const NAME_IS_EMBEDDED: u8 = 8;

#[derive(Clone, Copy)]
pub struct Program<'a> {
    types: Section<'a>,
    links: &'a [u8],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Bool,
    Int32,
    Int64,
    Uint8,
    Float64,
    Map,
    Pointer,
    Slice,
    String,
    Struct,
    Other,
}

#[derive(Clone, Copy)]
pub struct Type<'a> {
    program: Program<'a>,
    start: usize,
}

pub struct StructField<'a> {
    pub name: &'a str,
    pub is_embedded: bool,
    pub ty: Type<'a>,
    tags: &'a str,
}

impl<'a> Program<'a> {
    pub fn parse(file: &'a [u8]) -> Result<Self> {
        let (version, _) = text(elf::section(file, ".go.buildinfo")?.bytes, BUILD_INFO_VERSION)?;
        ensure!(
            KNOWN_RELEASES.iter().any(|release| version.starts_with(release)),
            "built with {version}, but only the type data of {KNOWN_RELEASES:?} is known"
        );
        let links = elf::section(file, ".data.rel.ro.typelink")?.bytes;
        Ok(Self { types: elf::section(file, ".data.rel.ro")?, links })
    }

    /// The types that reflection can look up, which include the pointer to each kind.
    pub fn roots(self) -> Result<Vec<Type<'a>>> {
        self.links.chunks(4).map(|link| Ok(Type { program: self, start: offset(link, 0)? })).collect()
    }

    fn byte(self, at: usize) -> Result<u8> {
        array(self.types.bytes, at).map(|[byte]| byte)
    }

    fn word(self, at: usize) -> Result<u64> {
        array(self.types.bytes, at).map(u64::from_le_bytes)
    }

    fn follow(self, at: usize) -> Result<usize> {
        let position = self.word(at)?.checked_sub(self.types.address);
        Ok(position.context("a pointer leads out of the type data")?.try_into()?)
    }

    fn type_at(self, pointer: usize) -> Result<Type<'a>> {
        Ok(Type { program: self, start: self.follow(pointer)? })
    }

    fn name_at(self, reference: usize) -> Result<&'a str> {
        Ok(text(self.types.bytes, offset(self.types.bytes, reference)? + 1)?.0)
    }

    fn field_at(self, start: usize) -> Result<StructField<'a>> {
        let name_start = self.follow(start)?;
        let flags = self.byte(name_start)?;
        let (name, end) = text(self.types.bytes, name_start + 1)?;
        let tags = if flags & NAME_HAS_TAG == 0 { "" } else { text(self.types.bytes, end)?.0 };
        Ok(StructField {
            name,
            tags,
            is_embedded: flags & NAME_IS_EMBEDDED != 0,
            ty: self.type_at(start + 8)?,
        })
    }
}

impl<'a> Type<'a> {
    pub fn kind(self) -> Result<Kind> {
        Ok(match self.program.byte(self.start + TYPE_KIND)? & 31 {
            1 => Kind::Bool,
            5 => Kind::Int32,
            6 => Kind::Int64,
            8 => Kind::Uint8,
            14 => Kind::Float64,
            21 => Kind::Map,
            22 => Kind::Pointer,
            23 => Kind::Slice,
            24 => Kind::String,
            25 => Kind::Struct,
            _ => Kind::Other,
        })
    }

    /// The name without its package.
    pub fn name(self) -> Result<&'a str> {
        let qualified = self.program.name_at(self.start + TYPE_NAME)?;
        Ok(qualified.rsplit(['.', '*']).next().unwrap_or(qualified))
    }

    /// The import path, or nothing for an unnamed or predeclared type.
    pub fn package(self) -> Result<&'a str> {
        match self.method_block()? {
            Some(block) if offset(self.program.types.bytes, block)? != 0 => self.program.name_at(block),
            _ => Ok(""),
        }
    }

    /// What a pointer points at, or what a slice or map holds.
    pub fn element(self) -> Result<Self> {
        self.program.type_at(self.start + if self.kind()? == Kind::Map { MAP_VALUE } else { TYPE_ELEMENT })
    }

    pub fn fields(self) -> Result<Vec<StructField<'a>>> {
        let count = usize::try_from(self.program.word(self.start + STRUCT_FIELD_COUNT)?)?;
        let field = |index| self.program.field_at(self.program.follow(self.start + STRUCT_FIELDS)? + index);
        (0..count).map(|index| field(index * FIELD_SIZE)).collect()
    }

    pub fn has_method(self, name: &str) -> Result<bool> {
        let Some(block) = self.method_block()? else { return Ok(false) };
        let bytes = self.program.types.bytes;
        let first = block + offset(bytes, block + 8)?;
        for index in 0..usize::from(u16::from_le_bytes(array(bytes, block + 4)?)) {
            if self.program.name_at(first + index * METHOD_SIZE)? == name {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Where `abi.UncommonType` lies: after the part that depends on the kind.
    fn method_block(self) -> Result<Option<usize>> {
        let size = match self.kind()? {
            Kind::Struct => 80,
            Kind::Pointer | Kind::Slice => 56,
            Kind::Map => 112,
            Kind::Other => return Ok(None),
            _ => 48,
        };
        Ok((self.program.byte(self.start + TYPE_FLAGS)? & TYPE_HAS_METHODS != 0).then_some(self.start + size))
    }
}

impl<'a> StructField<'a> {
    pub fn tag(&self, key: &str) -> Option<&'a str> {
        let (_, rest) = self.tags.split_once(&format!("{key}:\""))?;
        rest.split('"').next()
    }
}

fn offset(bytes: &[u8], at: usize) -> Result<usize> {
    Ok(u32::from_le_bytes(array(bytes, at)?).try_into()?)
}

/// Reads text that follows its varint length, and says where it ends.
fn text(bytes: &[u8], at: usize) -> Result<(&str, usize)> {
    let mut length = 0;
    for index in 0..4 {
        let [byte] = array(bytes, at + index)?;
        length |= usize::from(byte & 0x7f) << (7 * index);
        if byte < 0x80 {
            let start = at + index + 1;
            return Ok((str::from_utf8(slice(bytes, start, length)?)?, start + length));
        }
    }
    bail!("the name at offset {at} is too long")
}
