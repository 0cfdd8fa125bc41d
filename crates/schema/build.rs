//! Turns `builtin.txt` into static data, so that nothing is parsed at run time.

use std::error::Error;
use std::fmt::Write;
use std::path::Path;
use std::{env, fs};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

struct Message<'a> {
    name: &'a str,
    form: &'a str,
    api_version: Option<&'a str>,
    fields: Vec<&'a str>,
}

fn main() -> Result<()> {
    println!("cargo::rerun-if-changed=builtin.txt");
    let text = fs::read_to_string("builtin.txt")?;
    let messages = parse(&text)?;
    let code = message_table(&messages)? + &kind_table(&messages)?;
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("builtin.rs"), code)?)
}

fn parse(text: &str) -> Result<Vec<Message<'_>>> {
    let mut messages: Vec<Message<'_>> = Vec::new();
    for line in text.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
        if let Some(field) = line.strip_prefix("  ") {
            messages.last_mut().ok_or("a field comes before any message")?.fields.push(field);
        } else {
            let mut words = line.split(' ');
            let (name, form) = words.next().zip(words.next()).ok_or(format!("no form in `{line}`"))?;
            messages.push(Message { name, form, api_version: words.next(), fields: Vec::new() });
        }
    }
    messages.sort_by_key(|message| message.name);
    Ok(messages)
}

fn message_table(messages: &[Message<'_>]) -> Result<String> {
    let mut code = String::from("pub(crate) static MESSAGES: &[Message] = &[\n");
    for Message { name, form, fields, .. } in messages {
        writeln!(
            code,
            "Message {{ name: Borrowed({name:?}), form: Form::{}, fields: Borrowed(&[",
            variant(form)
        )?;
        for line in fields {
            code += &field(line, messages)?;
        }
        code += "]) },\n";
    }
    Ok(code + "];\n")
}

fn field(line: &str, messages: &[Message<'_>]) -> Result<String> {
    let words: Vec<_> = line.split(' ').collect();
    let [number, name, ty, options @ ..] = words.as_slice() else {
        return Err(format!("`{line}` is not a field").into());
    };
    let prefixed = |(prefix, layout)| Some((ty.strip_prefix(prefix)?, layout));
    let plain = if options.contains(&"inline") { "Inline" } else { "Plain" };
    let layouts = [("*", "Optional"), ("[]", "Repeated"), ("map[string]", "Map")];
    let (ty, layout) = layouts.into_iter().find_map(prefixed).unwrap_or((ty, plain));
    let ty = match messages.binary_search_by_key(&ty, |message| message.name) {
        Ok(index) => format!("Message(MessageId({index}))"),
        Err(_) => variant(ty),
    };
    Ok(format!(
        "Field {{ number: {number}, name: Borrowed({name:?}), value_type: ValueType::{ty}, \
         layout: Layout::{layout}, omits_empty: {} }},\n",
        options.contains(&"omitempty")
    ))
}

fn kind_table(messages: &[Message<'_>]) -> Result<String> {
    let mut kinds: Vec<_> = (messages.iter().enumerate())
        .filter_map(|(index, message)| Some((message.api_version?, message.name.rsplit('.').next()?, index)))
        .collect();
    kinds.sort_unstable();
    let mut code = String::from("pub(crate) static KINDS: &[(&str, &str, MessageId)] = &[\n");
    for (api_version, kind, index) in kinds {
        writeln!(code, "({api_version:?}, {kind:?}, MessageId({index})),")?;
    }
    Ok(code + "];\n")
}

fn variant(word: &str) -> String {
    word.chars().take(1).map(|first| first.to_ascii_uppercase()).chain(word.chars().skip(1)).collect()
}
