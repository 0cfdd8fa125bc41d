//! Bounds on input and output.

use crate::error::{Error, ErrorKind, Result};

/// Bounds on what is read, and on what is made of it. Past one comes an error that names it and its setter.
///
/// ```
/// let limits = kubecodec::Limits::new().with_request_body(1 << 20);
/// assert_eq!(limits.request_body(), 1 << 20);
/// assert_eq!(limits.nesting(), 10_000);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Limits {
    request_body: usize,
    object_size: usize,
    output_size: usize,
    nesting: usize,
    gzip_ratio: usize,
    gzip_items: usize,
    held_list: usize,
    list_aliases: usize,
    flag_prefix: Option<&'static str>,
    is_for_body: bool,
}

impl Limits {
    /// The defaults: 3 MiB for a request body, 16 MiB for an object and 256 MiB for its output, 10,000
    /// levels, gzip of 200 to 1 with a million items, 1 GiB for a held list, and 256 MiB for its aliases.
    pub const fn new() -> Self {
        Self {
            request_body: 3 << 20,
            object_size: 16 << 20,
            output_size: 256 << 20,
            nesting: 10_000,
            gzip_ratio: 200,
            gzip_items: 1_000_000,
            held_list: 1 << 30,
            list_aliases: 256 << 20,
            flag_prefix: None,
            is_for_body: false,
        }
    }

    /// The most bytes in a request body, after decompression.
    pub const fn request_body(&self) -> usize {
        self.request_body
    }

    /// The most bytes in one object or watch event, YAML aliases expanded. In a list, each item has this limit.
    pub const fn object_size(&self) -> usize {
        self.object_size
    }

    /// The most bytes that one object, Table row or watch event is turned into, in any format or on the way
    /// to it. Indentation and Go's zero values can make that thousands of times the object's own size.
    pub const fn output_size(&self) -> usize {
        self.output_size
    }

    /// The most levels of maps and arrays in one object, which counts as the first.
    pub const fn nesting(&self) -> usize {
        self.nesting
    }

    /// How many times its own size a gzip file may inflate to, once it is past the object size limit.
    pub const fn gzip_ratio(&self) -> usize {
        self.gzip_ratio
    }

    /// The most documents and list items, counted together, in a gzip file. Each costs memory however small it is.
    pub const fn gzip_items(&self) -> usize {
        self.gzip_items
    }

    /// The most bytes that a transformer holds of a list that it cannot write before the list has ended.
    pub const fn held_list(&self) -> usize {
        self.held_list
    }

    /// The most bytes that YAML aliases add to all the list items of one input together.
    pub const fn list_aliases(&self) -> usize {
        self.list_aliases
    }

    /// Sets [`request_body`](Self::request_body).
    #[must_use]
    pub const fn with_request_body(mut self, bytes: usize) -> Self {
        self.request_body = bytes;
        self
    }

    /// Sets [`object_size`](Self::object_size).
    #[must_use]
    pub const fn with_object_size(mut self, bytes: usize) -> Self {
        self.object_size = bytes;
        self
    }

    /// Sets [`output_size`](Self::output_size).
    #[must_use]
    pub const fn with_output_size(mut self, bytes: usize) -> Self {
        self.output_size = bytes;
        self
    }

    /// Sets [`nesting`](Self::nesting).
    #[must_use]
    pub const fn with_nesting(mut self, levels: usize) -> Self {
        self.nesting = levels;
        self
    }

    /// Sets [`gzip_ratio`](Self::gzip_ratio).
    #[must_use]
    pub const fn with_gzip_ratio(mut self, ratio: usize) -> Self {
        self.gzip_ratio = ratio;
        self
    }

    /// Sets [`gzip_items`](Self::gzip_items).
    #[must_use]
    pub const fn with_gzip_items(mut self, count: usize) -> Self {
        self.gzip_items = count;
        self
    }

    /// Sets [`held_list`](Self::held_list).
    #[must_use]
    pub const fn with_held_list(mut self, bytes: usize) -> Self {
        self.held_list = bytes;
        self
    }

    /// Sets [`list_aliases`](Self::list_aliases).
    #[must_use]
    pub const fn with_list_aliases(mut self, bytes: usize) -> Self {
        self.list_aliases = bytes;
        self
    }

    /// Has errors name a program's flags in place of the setters. With `--max-`, `Limits::with_object_size`
    /// becomes `--max-object-size`.
    #[must_use]
    pub const fn with_flag_prefix(mut self, prefix: &'static str) -> Self {
        self.flag_prefix = Some(prefix);
        self
    }

    /// For input that is not a gzip file, whose own size bounds the number of its items.
    pub(crate) const fn uncompressed(self) -> Self {
        self.with_gzip_items(usize::MAX)
    }

    pub(crate) fn check_gzip_items(&self, count: usize) -> Result<()> {
        self.check("gzip items", count, self.gzip_items, "documents and items")
    }

    pub(crate) fn check_held_list(&self, bytes: usize) -> Result<()> {
        self.check("held list", bytes, self.held_list, "bytes")
    }

    pub(crate) fn check_list_aliases(&self, bytes: usize) -> Result<()> {
        self.check("list aliases", bytes, self.list_aliases, "bytes")
    }

    pub(crate) fn check_object_size(&self, bytes: usize) -> Result<()> {
        if bytes > self.object_size { Err(self.object_too_large()) } else { Ok(()) }
    }

    #[inline]
    pub(crate) fn check_output_size(&self, bytes: usize) -> Result<()> {
        if bytes > self.output_size { Err(self.output_too_large()) } else { Ok(()) }
    }

    pub(crate) fn output_too_large(&self) -> Error {
        self.over("output size", self.output_size, "bytes")
    }

    /// Leaves room for an envelope, a separator or an event's own fields around the largest object.
    pub(crate) fn check_framed_size(&self, bytes: usize) -> Result<()> {
        self.check_object_size(bytes.saturating_sub(1024))
    }

    pub(crate) fn object_too_large(&self) -> Error {
        self.over("object size", self.object_size, "bytes")
    }

    /// For reading the body of a request, in which what YAML aliases add counts against its limit too.
    pub(crate) fn for_body(self) -> Self {
        Self { is_for_body: true, ..self }
    }

    pub(crate) fn check_aliases(&self, bytes: usize) -> Result<()> {
        if self.is_for_body && bytes > self.request_body {
            return Err(self.body_too_large());
        }
        self.check_object_size(bytes)
    }

    pub(crate) fn body_too_large(&self) -> Error {
        self.over("request body", self.request_body, "bytes")
    }

    pub(crate) fn inflates_too_much(&self) -> Error {
        let (ratio, size, setter) = (self.gzip_ratio, self.object_size, self.setter("gzip ratio"));
        let cause = format!(
            "inflates past the gzip ratio limit of {ratio} to 1 ({setter}) \
             and the object size limit of {size} bytes"
        );
        Error::new(ErrorKind::Limit, cause)
    }

    pub(crate) fn too_deep(&self) -> Error {
        self.over("nesting", self.nesting, "levels")
    }

    fn check(&self, name: &str, found: usize, limit: usize, unit: &str) -> Result<()> {
        if found > limit { Err(self.over(name, limit, unit)) } else { Ok(()) }
    }

    #[cold]
    fn over(&self, name: &str, limit: usize, unit: &str) -> Error {
        Error::new(
            ErrorKind::Limit,
            format!("over the {name} limit of {limit} {unit} ({})", self.setter(name)),
        )
    }

    fn setter(&self, name: &str) -> String {
        match self.flag_prefix {
            Some(prefix) => format!("{prefix}{}", name.replace(' ', "-")),
            None => format!("Limits::with_{}", name.replace(' ', "_")),
        }
    }
}

impl Default for Limits {
    fn default() -> Self {
        Self::new()
    }
}
