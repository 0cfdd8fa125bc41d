//! JSONPath in Table columns. The first line is the path, and the rest, if any, is the object.

use kubecodec::negotiation::MetaVersion;
use kubecodec::{Column, ColumnType, Columns, Format, Representation, Resource, View};
use serde_json::Value;

use crate::filter::line_and_object;
use crate::tree;

const TYPES: [ColumnType; 5] =
    [ColumnType::String, ColumnType::Integer, ColumnType::Number, ColumnType::Boolean, ColumnType::Date];

pub fn check(input: &[u8]) {
    let Some((path, object)) = line_and_object(input) else { return };
    let Ok(columns) = Columns::from_paths(TYPES.map(|of| (Column::new("Cell", of), path))) else { return };
    let resource = Resource::builder("", "v1", "Pod").columns(columns).build();
    let encoder = resource.encoder(Representation::new(Format::Json).with_view(View::Table(MetaVersion::V1)));
    let Ok(table) = encoder.object(&object) else { return };
    tree::assert_well_formed(&table);

    let Some(table) = tree::parse(&table).filter(|_| !matches!(object.kind(), Some("Status" | "Table")))
    else {
        return;
    };
    let cells = table["rows"][0]["cells"].as_array().unwrap();
    assert_eq!(cells.len(), 1 + TYPES.len());
    let fits = [Value::is_string, Value::is_i64, Value::is_number, Value::is_boolean, Value::is_string];
    assert!(cells[1..].iter().zip(fits).all(|(cell, fits)| cell.is_null() || fits(cell)), "{cells:?}");
}
