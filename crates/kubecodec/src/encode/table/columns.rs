//! The columns of a resource's Table, and where their cells come from.

use std::fmt;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, LazyLock};
use std::time::SystemTime;

use super::age::write_utc_timestamp;
use super::cell::write_found;
use super::jsonpath::{Document, JsonPath};
use super::{Cell, Column, ColumnType, builtin};
use crate::error::{Error, Result};
use crate::format::json::compact::{Kind, Value, write_string};
use crate::format::json::edit::close;
use crate::format::output::OutputLimit;
use crate::limits::Limits;
use crate::object::Object;

/// What `kubectl get` shows for a resource. Clones are cheap.
///
/// The default is that of a built-in kind without a printer: `Name` and `Created At`.
///
/// ```
/// use kubecodec::{Column, ColumnType, Columns};
///
/// let columns = Columns::from_paths([
///     (Column::new("Ready", ColumnType::String), r#".status.conditions[?(@.type=="Ready")].status"#),
///     (Column::new("Age", ColumnType::Date), ".metadata.creationTimestamp"),
/// ])?;
/// # Ok::<(), kubecodec::Error>(())
/// ```
#[derive(Clone)]
pub struct Columns(Arc<Shared>);

struct Shared {
    id: u64,
    columns: Vec<Column>,
    source: Source,
}

type Printer = dyn Fn(&Object) -> Vec<Cell> + Send + Sync;

enum Source {
    NameAndCreation,
    /// One path for each column after the name.
    Paths(Vec<JsonPath>),
    Printer(Box<Printer>),
    BuiltIn(builtin::Printer),
}

impl Columns {
    /// Those of a custom resource without printer columns: `Name` and `Age`.
    pub fn custom() -> Self {
        static CUSTOM: LazyLock<Columns> = LazyLock::new(|| {
            let age =
                Column::new("Age", ColumnType::Date).with_description("How long ago the object was created.");
            let creation = JsonPath::of_fields(["metadata", "creationTimestamp"]);
            Columns::new(vec![name_column(), age], Source::Paths(vec![creation]))
        });
        CUSTOM.clone()
    }

    /// `Name`, then these columns. A cell is the first match of the column's JSONPath.
    ///
    /// The dialect is that of kubectl and of CRDs, without the braces:
    ///
    /// | Syntax | Selects |
    /// |---|---|
    /// | `.a`, `['a']` | A field. A dot in a name is `\.`, in brackets too |
    /// | `.*`, `..a` | Every child; the field at any depth |
    /// | `[0]`, `[-1]`, `[1:5:2]`, `[*]` | Elements |
    /// | `[0,2]`, `['a','b']` | Each in turn |
    /// | `[?(@.a)]`, `[?(@.a=="x")]` | Elements that have a field, or pass `==`, `!=`, `<`, `<=`, `>` or `>=` |
    ///
    /// As in kube-apiserver, the cell is `null` if an index is out of range, or if a filter compares
    /// unlike types (an integer with a float too) in any element.
    ///
    /// # Errors
    ///
    /// A path is malformed, or longer than 4,096 bytes. A path that multiplies its matches until it takes
    /// more than 64 passes over an object is an error when that object's row is written, and so are columns that
    /// together take more than four steps for each of its bytes.
    pub fn from_paths(columns: impl IntoIterator<Item = (Column, impl AsRef<str>)>) -> Result<Self, Error> {
        let mut all = vec![name_column()];
        let mut paths = Vec::new();
        for (index, (mut column, path)) in columns.into_iter().enumerate() {
            let path = path.as_ref();
            paths.push(JsonPath::parse(path).map_err(|error| error.in_field("jsonPath").in_element(index))?);
            if column.description.is_empty() {
                column.description =
                    format!("Custom resource definition column (in JSONPath format): {path}");
            }
            all.push(column);
        }
        Ok(Self::new(all, Source::Paths(paths)))
    }

    /// From the JSON of a CRD version's `additionalPrinterColumns`. `[]` and `null` give [`custom`](Self::custom).
    ///
    /// ```
    /// let json = br#"[{"name": "Size", "type": "integer", "jsonPath": ".spec.size"}]"#;
    /// let columns = kubecodec::Columns::from_printer_columns(json)?;
    /// # Ok::<(), kubecodec::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// The JSON or a path is malformed, or a column lacks a name, a known type or a path.
    pub fn from_printer_columns(json: &[u8]) -> Result<Self, Error> {
        let mut compact = Vec::new();
        crate::format::json::compact(json, &Limits::new(), &mut compact)?;
        let definitions = Value::new(&compact);
        if !matches!(definitions.kind(), Kind::Array | Kind::Null) {
            return Err(definitions.kind().instead_of("an array of columns"));
        }
        let read = |(index, value)| Column::from_definition(value).map_err(|error| error.in_element(index));
        let columns = definitions.elements().enumerate().map(read).collect::<Result<Vec<_>>>()?;
        if columns.is_empty() { Ok(Self::custom()) } else { Self::from_paths(columns) }
    }

    /// Exactly these columns, with cells from `printer`. Writing a row fails unless it gives one cell for
    /// each column. In a watch it also gets bookmarks, which have nothing but a resource version.
    ///
    /// ```
    /// use kubecodec::{Column, ColumnType, Columns};
    ///
    /// let name = Column::new("Name", ColumnType::String).with_format("name");
    /// let columns = Columns::from_printer([name], |object| vec![object.name().into()]);
    /// ```
    pub fn from_printer(
        columns: impl IntoIterator<Item = Column>,
        printer: impl Fn(&Object) -> Vec<Cell> + Send + Sync + 'static,
    ) -> Self {
        Self::new(columns.into_iter().collect(), Source::Printer(Box::new(printer)))
    }

    pub(super) fn from_builtin(columns: Vec<Column>, printer: builtin::Printer) -> Self {
        Self::new(columns, Source::BuiltIn(printer))
    }

    /// What writes the cells in place of [`write_cells`](Self::write_cells), without the object's JSON.
    pub(super) fn builtin_printer(&self) -> Option<&builtin::Printer> {
        if let Source::BuiltIn(printer) = &self.0.source { Some(printer) } else { None }
    }

    fn new(columns: Vec<Column>, source: Source) -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        Self(Arc::new(Shared { id: NEXT_ID.fetch_add(1, Ordering::Relaxed), columns, source }))
    }

    /// A cache key: the same for clones and for each stock set, otherwise unique.
    pub(crate) fn id(&self) -> u64 {
        self.0.id
    }

    /// The `rows` of an empty Table.
    pub(crate) fn no_rows(&self) -> &'static str {
        if matches!(self.0.source, Source::NameAndCreation) { "null" } else { "[]" }
    }

    /// Appends the `columnDefinitions` array.
    pub(crate) fn write_definitions(&self, out: &mut Vec<u8>) {
        out.push(b'[');
        for column in &self.0.columns {
            column.write(out);
            out.push(b',');
        }
        close(out, b']');
    }

    /// Appends the `cells` array of one row. `json` is the whole of `object`.
    pub(crate) fn write_cells(
        &self,
        object: &Object,
        json: Value<'_>,
        now: SystemTime,
        limits: &Limits,
        out: &mut Vec<u8>,
    ) -> Result<()> {
        out.push(b'[');
        match &self.0.source {
            Source::NameAndCreation => {
                write_string(out, object.name().unwrap_or_default().as_bytes());
                out.push(b',');
                let created =
                    json.get("metadata").and_then(|metadata| metadata.get("creationTimestamp")?.as_text());
                write_utc_timestamp(&created.unwrap_or_default(), out);
            }
            Source::Paths(paths) => {
                write_string(out, object.name().unwrap_or_default().as_bytes());
                self.write_matches(paths, json, now, limits, out)?;
            }
            Source::Printer(printer) => self.write_printed(&printer(object), now, out)?,
            Source::BuiltIn(_) => unreachable!("a built-in printer writes its own cells"),
        }
        close(out, b']');
        Ok(())
    }

    fn write_matches(
        &self,
        paths: &[JsonPath],
        json: Value<'_>,
        now: SystemTime,
        limits: &Limits,
        out: &mut Vec<u8>,
    ) -> Result<()> {
        let (document, limit) = (Document::new(json), OutputLimit::after(out, limits));
        for (column, path) in self.0.columns[1..].iter().zip(paths) {
            out.push(b',');
            let found = path.first(&document).map_err(|error| in_column(error, column))?;
            write_found(found, column.column_type, &document, now, out);
            limit.check(out).map_err(|error| in_column(error, column))?;
        }
        Ok(())
    }

    fn write_printed(&self, cells: &[Cell], now: SystemTime, out: &mut Vec<u8>) -> Result<()> {
        let columns = &self.0.columns;
        if cells.len() != columns.len() {
            let cause = format!("the Table printer gave {} cells for {} columns", cells.len(), columns.len());
            return Err(Error::invalid(cause));
        }
        for (cell, column) in cells.iter().zip(columns) {
            cell.write(now, out).map_err(|error| in_column(error, column))?;
            out.push(b',');
        }
        Ok(())
    }
}

impl Default for Columns {
    fn default() -> Self {
        static BUILT_IN: LazyLock<Columns> = LazyLock::new(|| {
            let created = Column::new("Created At", ColumnType::Date)
                .with_description("When the object was created, in UTC.");
            Columns::new(vec![name_column(), created], Source::NameAndCreation)
        });
        BUILT_IN.clone()
    }
}

impl fmt::Debug for Columns {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Columns").field(&self.0.columns).finish()
    }
}

fn name_column() -> Column {
    Column::new("Name", ColumnType::String).with_format("name").with_description("The name of the object.")
}

fn in_column(error: Error, column: &Column) -> Error {
    error.in_field(&column.name).in_field("columns")
}
