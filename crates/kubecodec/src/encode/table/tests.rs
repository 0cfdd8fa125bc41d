use std::time::{Duration, SystemTime};

use serde_json::{Value as Tree, json};

use super::{Cell, Column, ColumnType, Columns};
use crate::error::Result;
use crate::format::json::compact::Value;
use crate::object::Object;

const WIDGET: &str = r#"{"apiVersion":"v1","kind":"Widget","metadata":{"name":"w","creationTimestamp":"2029-12-31T23:55:30Z"}}"#;
const BOOKMARK: &str = r#"{"apiVersion":"v1","kind":"Widget","metadata":{"resourceVersion":"7"}}"#;

/// 2030-01-01T00:00:00Z
fn now() -> SystemTime {
    SystemTime::UNIX_EPOCH + Duration::from_secs(1_893_456_000)
}

fn cells(columns: &Columns, json: &str) -> Result<String> {
    let mut out = Vec::new();
    columns.write_cells(
        &Object::from_json(json.to_owned())?,
        Value::new(json.as_bytes()),
        now(),
        &crate::limits::Limits::new(),
        &mut out,
    )?;
    Ok(String::from_utf8(out).unwrap())
}

fn recorded(name: &str) -> String {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/../../conformance/recorded");
    std::fs::read_to_string(format!("{folder}/{name}")).unwrap()
}

fn member<'a>(json: &'a str, name: &str) -> Value<'a> {
    Value::new(json.trim_end().as_bytes()).get(name).unwrap()
}

fn text(value: Value<'_>) -> &str {
    str::from_utf8(value.bytes()).unwrap()
}

#[test]
fn printer_columns_give_the_table_of_kube_apiserver() {
    let crd: Tree = serde_json::from_str(&recorded("gauge-crd.json")).unwrap();
    let definitions = &crd["spec"]["versions"][0]["additionalPrinterColumns"];
    let columns = Columns::from_printer_columns(format!("{definitions:#}").as_bytes()).unwrap();
    let (list, table) = (recorded("gauges.json"), recorded("gauges.table.json"));

    let mut ours = Vec::new();
    columns.write_definitions(&mut ours);
    // The description of the name is our own.
    let after_name = |definitions| Vec::from_iter(Value::elements(definitions).skip(1).map(text));
    assert_eq!(after_name(Value::new(&ours)), after_name(member(&table, "columnDefinitions")));

    let rows: Vec<_> = member(&table, "rows").elements().collect();
    assert!(!rows.is_empty() && rows.len() == member(&list, "items").elements().count());
    for (item, row) in member(&list, "items").elements().zip(rows) {
        let ours = cells(&columns, text(item)).unwrap();
        let theirs = row.get("cells").unwrap();
        for (index, (ours, theirs)) in
            Value::new(ours.as_bytes()).elements().zip(theirs.elements()).enumerate().skip(1)
        {
            assert_eq!(text(ours), text(theirs), "{} on {}", definitions[index - 1], text(item));
        }
        assert_eq!(ours, text(theirs));
    }
}

#[test]
fn stock_columns_show_the_name_and_the_creation() {
    let (built_in, custom) = (Columns::default(), Columns::custom());
    assert_eq!(cells(&built_in, WIDGET).unwrap(), r#"["w","2029-12-31T23:55:30Z"]"#);
    assert_eq!(cells(&built_in, BOOKMARK).unwrap(), r#"["","0001-01-01T00:00:00Z"]"#);
    assert_eq!(cells(&custom, WIDGET).unwrap(), r#"["w","4m30s"]"#);
    assert_eq!(cells(&custom, BOOKMARK).unwrap(), r#"["",null]"#);
    assert_eq!([built_in.no_rows(), custom.no_rows()], ["null", "[]"]);
}

#[test]
fn only_clones_and_stock_sets_share_an_id() {
    let own = || Columns::from_paths([(Column::new("A", ColumnType::String), ".a")]).unwrap();
    let first = own();
    assert_eq!(first.id(), first.clone().id());
    assert_ne!(first.id(), own().id());
    assert_eq!(Columns::default().id(), Columns::default().id());
    assert_ne!(Columns::default().id(), Columns::custom().id());
    assert_eq!(Columns::from_printer_columns(b"[ ]").unwrap().id(), Columns::custom().id());
}

#[test]
fn a_printer_gives_one_writable_cell_for_each_column() {
    let print = |count, row: Vec<Cell>| {
        let columns = vec![Column::new("A", ColumnType::String); count];
        cells(&Columns::from_printer(columns, move |_| row.clone()), WIDGET)
            .map_err(|error| error.to_string())
    };
    let age = Cell::age(now() - Duration::from_secs(7200));
    let row = vec!["<".into(), 3.into(), 1e21.into(), true.into(), None::<i64>.into(), age];
    assert_eq!(print(6, row.clone()).unwrap(), r#"["\u003c",3,1e+21,true,null,"120m"]"#);
    assert_eq!(print(2, row).unwrap_err(), "the Table printer gave 6 cells for 2 columns");
    assert_eq!(print(1, vec![f64::NAN.into()]).unwrap_err(), "columns.A: JSON has no number NaN");
}

#[test]
fn a_bad_definition_is_named() {
    for (key, value, message) in [
        ("name", json!(null), "[1].name: a value is required"),
        ("type", json!("int"), r#"[1].type: "int" is not one of string, integer, number, boolean, date"#),
        ("format", json!(1), "[1].format: expected a string, found a number"),
        ("priority", json!(1_i64 << 31), "[1].priority: expected a 32-bit integer"),
        ("jsonPath", json!(".a["), "[1].jsonPath: an unclosed `[` in the JSONPath at byte offset 2"),
    ] {
        let good = json!({"name": "A", "type": "string", "jsonPath": ".a"});
        let mut definitions = json!([good, good]);
        definitions[1][key] = value;
        let error = Columns::from_printer_columns(definitions.to_string().as_bytes()).unwrap_err();
        assert_eq!(error.to_string(), message);
    }
    let error = Columns::from_printer_columns(b"{}").unwrap_err();
    assert_eq!(error.to_string(), "expected an array of columns, found an object");
}
