//! Events, whose fields have other names in each of their two groups.

use crate::encode::table::builtin::declare::CellSource::{Above, Several};
use crate::encode::table::builtin::declare::{CellSource, Declared, NAME, Printed, column};
use crate::encode::table::builtin::part::Part;
use crate::encode::table::builtin::row::Row;

pub(super) const CORE_EVENT: &[Declared] = &columns(Several(|row, printed| {
    let names = [
        "involvedObject",
        "message",
        "source",
        "reportingComponent",
        "firstTimestamp",
        "lastTimestamp",
        "count",
    ];
    print(row, row.root.pick(names), printed);
}));

pub(super) const EVENT: &[Declared] = &columns(Several(|row, printed| {
    let names = [
        "regarding",
        "note",
        "deprecatedSource",
        "reportingController",
        "deprecatedFirstTimestamp",
        "deprecatedLastTimestamp",
        "deprecatedCount",
    ];
    print(row, row.root.pick(names), printed);
}));

const fn columns(show: CellSource) -> [Declared; 10] {
    [
        column("Last Seen", "How long ago it last happened.", show),
        column("Type", "Normal or Warning.", Above),
        column("Reason", "What happened, in a word.", Above),
        column("Object", "The object that it happened to.", Above),
        column("Subobject", "The part of that object.", Above).wide(),
        column("Source", "Who reported it.", Above).wide(),
        column("Message", "What happened, for people.", Above),
        column("First Seen", "How long ago it first happened.", Above).wide(),
        column("Count", "How often it happened.", Above).wide(),
        NAME.wide(),
    ]
}

fn print<'a>(row: &Row<'a>, renamed: [Part<'a>; 7], printed: &mut Printed) {
    let [object, message, source, controller, first, last, count] = renamed;
    let [event_type, reason, time, series, instance] =
        row.root.pick(["type", "reason", "eventTime", "series", "reportingInstance"]);
    let first = if first.as_time().is_some() { first } else { time };
    let (last, count) = if series.is_struct() {
        (series.get("lastObservedTime"), series.get("count").integer())
    } else {
        let count = count.as_integer().filter(|&count| count != 0).unwrap_or(1);
        (if last.as_time().is_some() { last } else { first }, count)
    };
    let [kind, name, field_path] = object.pick(["kind", "name", "fieldPath"]).map(Part::text);
    let [component, host] = source.pick(["component", "host"]);
    let source = followed(&component.text_or(controller.text()), ", ", &host.text_or(instance.text()));
    printed.cells.extend([
        row.age(last),
        event_type.text().into(),
        reason.text().into(),
        followed(&kind.to_lowercase(), "/", &name).into(),
        field_path.into(),
        source.into(),
        message.text().trim().into(),
        row.age(first),
        count.into(),
    ]);
}

fn followed(text: &str, separator: &str, detail: &str) -> String {
    if detail.is_empty() { text.into() } else { [text, separator, detail].concat() }
}
