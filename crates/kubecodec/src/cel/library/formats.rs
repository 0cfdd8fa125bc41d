//! Named formats, such as `format.dns1123Label()`, whose `validate` says what is wrong with a string.

use kubecodec_schema::NameRule::{Label, LetterLabel, Subdomain};

use crate::cel::call::{Call, Declaration};
use crate::cel::types::Kind;
use crate::cel::value::{Outcome, Value};
use crate::format::go::name_faults::{label_key_faults, label_value_faults, name_faults, prefix_faults};
use crate::format::go::strfmt;

#[derive(Clone, Copy)]
struct Format {
    name: &'static str,
    faults: fn(&str) -> Vec<String>,
}

macro_rules! formats {
    ($($name:literal, $faults:expr;)*) => {
        const FORMATS: &[Format] = &[$(Format { name: $name, faults: $faults }),*];
        pub(super) const FUNCTIONS: &[Declaration] = &[
            ("format.named(string) optional:format", |call| Value::optional(named(call.text(0)))),
            (".validate(format, string) optional:list:string", validate),
            $((concat!("format.", $name, "() format"), |_| Ok(named($name).unwrap_or(Value::Null)))),*
        ];
    };
}

formats! {
    "dns1123Label", |text| name_faults(Label, text);
    "dns1123Subdomain", |text| name_faults(Subdomain, text);
    "dns1035Label", |text| name_faults(LetterLabel, text);
    "qualifiedName", label_key_faults;
    "dns1123LabelPrefix", |text| prefix_faults(Label, text);
    "dns1123SubdomainPrefix", |text| prefix_faults(Subdomain, text);
    "dns1035LabelPrefix", |text| prefix_faults(LetterLabel, text);
    "labelValue", label_value_faults;
    "uri", |text| format_faults("uri", text);
    "uuid", |text| format_faults("uuid", text);
    "byte", |text| format_faults("byte", text);
    "date", |text| format_faults("date", text);
    "datetime", |text| format_faults("datetime", text);
}

fn named<'a>(name: &str) -> Option<Value<'a>> {
    let format = FORMATS.iter().find(|format| format.name == name)?;
    Some(Value::opaque(Kind::Format, name.to_owned(), *format))
}

fn format_faults(name: &str, text: &str) -> Vec<String> {
    let is_valid = strfmt::Format::named(name).is_some_and(|format| format.accepts(text));
    if is_valid { Vec::new() } else { vec![format!("must have the format {name}")] }
}

fn validate<'a>(call: Call<'_, 'a>) -> Outcome<'a> {
    let format: &Format = call.opaque(0)?;
    call.meter.spend(call.text(1).len())?;
    let faults = (format.faults)(call.text(1));
    if faults.is_empty() {
        return Value::optional(None);
    }
    Value::optional(Some(call.strings(faults.iter().map(String::as_str))?))
}
