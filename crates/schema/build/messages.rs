//! Writes the messages of the default schema, and how each release differs from it.

use std::collections::BTreeMap;
use std::fmt::Write;

use crate::Result;
use crate::table::{Line, Mask, Message, Table, value, values};

/// The default schema writes this release's bytes for an object that has only this release's fields.
const BASELINE: &str = "1.34";
const SCALARS: [&str; 6] = ["bool", "int32", "int64", "double", "string", "bytes"];

struct Writer<'a> {
    table: &'a Table<'a>,
    baseline: Mask,
    /// Few fields have rules of their own, so each distinct set is one static.
    rules: BTreeMap<String, usize>,
}

pub fn releases(table: &Table<'_>) -> Result<String> {
    Ok(format!(
        "pub(crate) const RELEASES: [&str; {}] = {:?};\npub(crate) const BASELINE: Release = Release({});\n",
        table.releases.len(),
        table.releases,
        table.mask(BASELINE)?.ilog2(),
    ))
}

pub fn code(table: &Table<'_>) -> Result<String> {
    let mut writer = Writer { table, baseline: table.mask(BASELINE)?, rules: BTreeMap::new() };
    let (mut messages, mut variants) = (String::new(), String::new());
    for (index, message) in table.messages.iter().enumerate() {
        let Message { name, form, releases, .. } = message;
        let package = table.packages.get(name.rsplit_once('.').unwrap_or_default().0).ok_or("no package")?;
        let default = writer.content(message, None);
        writeln!(
            messages,
            "Message {{ name: Borrowed({name:?}), form: Form::{}, package: Some({package:?}), \
             releases: Releases({releases}), {default} }},",
            variant(form)
        )?;
        let mut others = BTreeMap::<_, Mask>::new();
        for release in (0..table.releases.len()).map(|bit| 1 << bit).filter(|bit| releases & bit != 0) {
            *others.entry(writer.content(message, Some(release))).or_default() |= release;
        }
        for (content, releases) in others.iter().filter(|(content, _)| **content != default) {
            writeln!(
                variants,
                "Variant {{ message: MessageId({index}), releases: Releases({releases}), {content} }},"
            )?;
        }
    }
    let mut code = format!(
        "pub(crate) static MESSAGES: &[Message] = &[\n{messages}];\n\
         static VARIANTS: &[Variant] = &[\n{variants}];\n",
    );
    for (rules, index) in &writer.rules {
        writeln!(code, "static RULES_{index}: Rules = Rules {{ {rules} }};")?;
    }
    Ok(code + &kinds(table)?)
}

impl Writer<'_> {
    /// The release whose facts the default schema takes: the baseline, or else the newest.
    fn preferred(&self, releases: Mask) -> Mask {
        if releases & self.baseline != 0 { self.baseline } else { 1 << releases.ilog2() }
    }

    /// The fields and map type in one release, or in the default schema.
    fn content(&mut self, message: &Message<'_>, release: Option<Mask>) -> String {
        let mut fields = String::new();
        for lines in message.lines.chunk_by(|a, b| a.number == b.number) {
            let releases = lines.iter().fold(0, |mask, line| mask | line.releases);
            let chosen = release.unwrap_or(self.preferred(releases));
            if let Some(line) = lines.iter().find(|line| line.releases & chosen != 0) {
                let is_usual = release.is_some() || chosen == self.baseline || releases == message.releases;
                fields += &self.field(line, releases, is_usual);
            }
        }
        let chosen = release.unwrap_or(self.preferred(message.releases));
        let map_type = message.map_types.iter().find(|(_, releases)| releases & chosen != 0);
        format!(
            "map_type: {}, fields: Borrowed(&[\n{fields}])",
            option("MapType", map_type.map(|found| found.0))
        )
    }

    /// A field that is not usual leaves no trace, in JSON or protobuf, in an object that lacks it.
    fn field(&mut self, line: &Line<'_>, releases: Mask, is_usual: bool) -> String {
        let Line { number, name, ty, options, .. } = line;
        let omitempty = options.contains(&"omitempty");
        let plain = match *ty {
            _ if options.contains(&"inline") => "Inline",
            _ if is_usual || (omitempty && SCALARS.contains(ty)) => "Plain",
            _ => "Optional",
        };
        let layouts = [("*", "Optional"), ("[]", "Repeated"), ("map[string]", "Map")];
        let prefixed = |(prefix, layout)| Some((ty.strip_prefix(prefix)?, layout));
        let (ty, layout) = layouts.into_iter().find_map(prefixed).unwrap_or((ty, plain));
        let ty = match self.table.messages.binary_search_by_key(&ty, |message| message.name) {
            Ok(index) => format!("Message(MessageId({index}))"),
            Err(_) => variant(ty),
        };
        let count = self.rules.len();
        let rules = *self.rules.entry(rules(options, is_usual)).or_insert(count);
        format!(
            "Field {{ number: {number}, name: Borrowed({name:?}), value_type: ValueType::{ty}, \
             layout: Layout::{layout}, omits_empty: {}, writes_zero: {}, releases: Releases({releases}), \
             rules: Static(&RULES_{rules}) }},\n",
            omitempty || !is_usual,
            layout == "Inline" || (is_usual && layout == "Plain"),
        )
    }
}

fn rules(options: &[&str], is_usual: bool) -> String {
    let borrowed = |text: &str| format!("Borrowed({text:?})");
    let text =
        |key| value(options, key).map_or("None".to_owned(), |text| format!("Some({})", borrowed(text)));
    let strategies =
        values(options, "patchStrategy").into_iter().map(|name| format!("PatchStrategy::{},", variant(name)));
    let keys = values(options, "listMapKeys").into_iter().map(|key| borrowed(key) + ",");
    format!(
        "is_required: {}, patch_strategies: Borrowed(&[{}]), patch_merge_key: {}, list_type: {}, \
         list_map_keys: Borrowed(&[{}]), map_type: {}, default_json: {}",
        is_usual && options.contains(&"required"),
        strategies.collect::<String>(),
        text("patchMergeKey"),
        option("ListType", value(options, "listType")),
        keys.collect::<String>(),
        option("MapType", value(options, "mapType")),
        text("default"),
    )
}

fn kinds(table: &Table<'_>) -> Result<String> {
    let mut kinds: Vec<_> = (table.messages.iter().enumerate())
        .filter_map(|(index, message)| Some((message.api_version?, message.name.rsplit('.').next()?, index)))
        .collect();
    kinds.sort_unstable();
    let mut code = String::from("pub(crate) static KINDS: &[(&str, &str, MessageId)] = &[\n");
    for (api_version, kind, index) in kinds {
        writeln!(code, "({api_version:?}, {kind:?}, MessageId({index})),")?;
    }
    Ok(code + "];\n")
}

fn option(enumeration: &str, word: Option<&str>) -> String {
    word.map_or("None".to_owned(), |word| format!("Some({enumeration}::{})", variant(word)))
}

fn variant(word: &str) -> String {
    word.chars().take(1).map(|first| first.to_ascii_uppercase()).chain(word.chars().skip(1)).collect()
}
