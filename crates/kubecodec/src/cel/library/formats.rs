//! Named formats, such as `format.dns1123Label()`, whose `validate` says what is wrong with a string.

use crate::cel::call::{Call, Declaration};
use crate::cel::types::Kind;
use crate::cel::value::{Outcome, Value};
use crate::format::go::names::{
    is_dns_label, is_dns_subdomain, is_label_key, is_label_value, is_letter_label,
};
use crate::format::go::strfmt;

#[derive(Clone, Copy)]
struct Format {
    name: &'static str,
    accepts: fn(&str) -> bool,
    description: &'static str,
}

macro_rules! formats {
    ($($name:literal, $accepts:expr, $description:literal;)*) => {
        const FORMATS: &[Format] = &[$(Format { name: $name, accepts: $accepts, description: $description }),*];
        pub(super) const FUNCTIONS: &[Declaration] = &[
            ("format.named(string) optional:format", |call| Value::optional(named(call.text(0)))),
            (".validate(format, string) optional:list:string", validate),
            $((concat!("format.", $name, "() format"), |_| Ok(named($name).unwrap_or(Value::Null)))),*
        ];
    };
}

formats! {
    "dns1123Label", is_dns_label, "a lowercase RFC 1123 label of at most 63 characters";
    "dns1123Subdomain", is_dns_subdomain, "a lowercase RFC 1123 subdomain of at most 253 characters";
    "dns1035Label", is_letter_label, "a DNS-1035 label of at most 63 characters";
    "qualifiedName", is_label_key, "a name of at most 63 characters, perhaps after a subdomain and a slash";
    "dns1123LabelPrefix", |text| is_dns_label(&completed(text)), "the start of a lowercase RFC 1123 label";
    "dns1123SubdomainPrefix", |text| is_dns_subdomain(&completed(text)), "the start of a lowercase RFC 1123 subdomain";
    "dns1035LabelPrefix", |text| is_letter_label(&completed(text)), "the start of a DNS-1035 label";
    "labelValue", is_label_value, "the value of a label, of at most 63 characters";
    "uri", strfmt::is_uri, "an absolute URI or path";
    "uuid", |text| has_format("uuid", text), "a UUID";
    "byte", |text| has_format("byte", text), "base64";
    "date", |text| has_format("date", text), "a date";
    "datetime", |text| has_format("datetime", text), "a date and a time";
}

fn named<'a>(name: &str) -> Option<Value<'a>> {
    let format = FORMATS.iter().find(|format| format.name == name)?;
    Some(Value::opaque(Kind::Format, name.to_owned(), *format))
}

fn has_format(name: &str, text: &str) -> bool {
    strfmt::Format::named(name).is_some_and(|format| format.accepts(text))
}

/// A prefix may end in a hyphen. Upstream puts a letter in place of that and of the character before it.
fn completed(prefix: &str) -> String {
    match prefix.as_bytes() {
        [start @ .., _, b'-'] => format!("{}a", String::from_utf8_lossy(start)),
        _ => prefix.to_owned(),
    }
}

fn validate<'a>(call: Call<'_, 'a>) -> Outcome<'a> {
    let format: &Format = call.opaque(0)?;
    call.meter.spend(call.text(1).len())?;
    if (format.accepts)(call.text(1)) {
        return Value::optional(None);
    }
    Value::optional(Some(call.strings([&*format!("must be {}", format.description)])?))
}
