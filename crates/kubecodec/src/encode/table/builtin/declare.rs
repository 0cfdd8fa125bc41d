//! The words in which a kind's columns are declared.

use super::row::{Minor, Row};
use super::text::{join, label_selector, labels};
use crate::encode::table::{Cell, Column, ColumnType};

/// Field names joined by dots.
type Path = &'static str;

/// Where a cell comes from. A field of the wrong type counts as absent.
#[derive(Clone, Copy)]
pub(super) enum CellSource {
    /// A string, empty if it is absent.
    Text(Path),
    /// A string, or the placeholder if it is absent or empty.
    TextOr(Path, &'static str),
    /// A string that is a pointer in Go, or the placeholder if it is absent.
    Optional(Path, &'static str),
    /// An integer, 0 if it is absent.
    Integer(Path),
    /// A boolean, false if it is absent.
    Flag(Path),
    /// The length of an array.
    Count(Path),
    /// One string of each element of an array.
    Each(Path, &'static str),
    /// A map, as `a=b,c=d`.
    Labels(Path),
    /// A `metav1.LabelSelector`.
    Selector(Path),
    /// The age of a time, or the placeholder if it is absent.
    AgeOr(Path, &'static str),
    With(fn(&Row<'_>) -> Cell),
    /// Prints this cell and those of the columns that follow as [`Above`](Self::Above).
    Several(fn(&Row<'_>, &mut Printed)),
    Above,
}

pub(super) struct Printed {
    pub cells: Vec<Cell>,
    /// The reason and message of the row's condition `Completed`.
    pub completed: Option<(&'static str, &'static str)>,
}

#[derive(Clone, Copy)]
pub(super) struct Declared {
    name: &'static str,
    description: &'static str,
    show: CellSource,
    column_type: ColumnType,
    format: &'static str,
    priority: i32,
    has_heading: bool,
    since: Minor,
    until: Minor,
}

pub(super) const NAME: Declared = name(CellSource::With(|row| row.name.text().into()));
pub(super) const AGE: Declared =
    column("Age", "How long ago the object was created.", CellSource::With(|row| row.age(row.created)));

pub(super) const fn name(show: CellSource) -> Declared {
    column("Name", "The name of the object.", show).format("name")
}

/// A column of the type `string`, which upstream also gives to many that hold numbers.
pub(super) const fn column(name: &'static str, description: &'static str, show: CellSource) -> Declared {
    Declared {
        name,
        description,
        show,
        column_type: ColumnType::String,
        format: "",
        priority: 0,
        has_heading: true,
        since: Minor::MIN,
        until: Minor::MAX,
    }
}

impl Declared {
    pub(super) const fn of_type(self, column_type: ColumnType) -> Self {
        Self { column_type, ..self }
    }

    pub(super) const fn integer(self) -> Self {
        self.of_type(ColumnType::Integer)
    }

    pub(super) const fn boolean(self) -> Self {
        self.of_type(ColumnType::Boolean)
    }

    pub(super) const fn format(self, format: &'static str) -> Self {
        Self { format, ..self }
    }

    /// Only for `-o wide`.
    pub(super) const fn wide(self) -> Self {
        Self { priority: 1, ..self }
    }

    /// A last cell that has no column.
    pub(super) const fn without_heading(self) -> Self {
        Self { has_heading: false, ..self }
    }

    pub(super) const fn since(self, since: Minor) -> Self {
        Self { since, ..self }
    }

    pub(super) const fn until(self, until: Minor) -> Self {
        Self { until, ..self }
    }

    pub(super) fn is_in(&self, release: Minor) -> bool {
        (self.since..=self.until).contains(&release)
    }

    pub(super) fn heading(&self) -> Option<Column> {
        self.has_heading.then(|| {
            Column::new(self.name, self.column_type)
                .with_format(self.format)
                .with_description(self.description)
                .with_priority(self.priority)
        })
    }

    pub(super) fn print(&self, row: &Row<'_>, printed: &mut Printed) {
        let cell = match self.show {
            CellSource::Text(path) => row.get(path).text().into(),
            CellSource::TextOr(path, placeholder) => row.get(path).text_or(placeholder).into(),
            CellSource::Optional(path, placeholder) => {
                row.get(path).as_text().unwrap_or(placeholder.into()).into()
            }
            CellSource::Integer(path) => row.get(path).integer().into(),
            CellSource::Flag(path) => row.get(path).is_true().into(),
            CellSource::Count(path) => row.get(path).count().into(),
            CellSource::Each(path, name) => {
                join(row.get(path).elements().map(|it| it.get(name).text()), ",").into()
            }
            CellSource::Labels(path) => labels(row.get(path)).into(),
            CellSource::Selector(path) => match label_selector(row.get(path)) {
                None => "<error>".into(),
                Some(text) if text.is_empty() => "<none>".into(),
                Some(text) => text.into(),
            },
            CellSource::AgeOr(path, placeholder) => match row.get(path) {
                time if time.as_time().is_some() => row.age(time),
                _ => placeholder.into(),
            },
            CellSource::With(print) => print(row),
            CellSource::Several(print) => return print(row, printed),
            CellSource::Above => return,
        };
        printed.cells.push(cell);
    }
}
