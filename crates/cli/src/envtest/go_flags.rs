//! A command line as Go programs read it, with no flag dropped in silence.

use std::ffi::OsString;

use anyhow::Result;
use clap::error::{ContextKind, ErrorKind};
use clap::{Arg, ArgAction, Parser};

use crate::BadUsage;

/// The `value_name` of a flag that may stand alone, and otherwise needs `=` before its value.
pub const SWITCH: &str = "BOOL";

/// The flags of the real program that need no code here. Names are separated by white space.
pub struct Accepted {
    /// These take a value, and change no answer.
    pub values: &'static str,
    /// These are switches, and change no answer.
    pub switches: &'static str,
    /// Each of these has one value here. They stay out of `--help`, where envtest looks for `--insecure-port` to
    /// learn whether it may ask for one.
    pub fixed: &'static [(&'static str, &'static str)],
}

/// Reads the `arguments` after the program's name. A flag may be repeated, and then the last counts, or all of
/// them for a list.
pub fn parse<T: Parser>(arguments: impl Iterator<Item = OsString>, accepted: &Accepted) -> Result<T> {
    let unused = |name| Arg::new(name).long(name).help_heading("Accepted, since they change no answer");
    let command = T::command()
        .no_binary_name(true)
        .args_override_self(true)
        .args(accepted.values.split_whitespace().map(|name| unused(name).value_name("VALUE")))
        .args(accepted.switches.split_whitespace().map(|name| unused(name).value_name(SWITCH)))
        .args(accepted.fixed.iter().map(|&(name, value)| fixed(name, value)))
        // envtest's templates leave empty arguments behind.
        .arg(Arg::new("ARGUMENT").action(ArgAction::Append).value_parser(empty).hide(true))
        .mut_args(with_go_syntax);
    let program = command.get_name().to_owned();
    let matches = command.try_get_matches_from(arguments.map(respell));
    match matches.and_then(|matches| T::from_arg_matches(&matches)) {
        Ok(flags) => Ok(flags),
        Err(error) if error.kind() == ErrorKind::UnknownArgument => {
            let flag = error.get(ContextKind::InvalidArg).map(ToString::to_string).unwrap_or_default();
            let advice = format!("`{program} --help` lists those that it takes");
            Err(BadUsage(format!("the stand-in for {program} cannot honour the flag {flag}; {advice}"))
                .into())
        }
        Err(error) => error.exit(),
    }
}

fn with_go_syntax(flag: Arg) -> Arg {
    if flag.get_value_names().is_some_and(|names| names == [SWITCH]) {
        flag.action(ArgAction::Set).num_args(0..=1).require_equals(true).default_missing_value("true")
    } else if flag.get_long().is_some() {
        flag.allow_negative_numbers(true)
    } else {
        flag
    }
}

fn fixed(name: &'static str, only: &'static str) -> Arg {
    let check = move |text: &str| {
        let is_same_switch = boolean(text).is_ok_and(|is_on| only.parse() == Ok(is_on));
        if text == only || is_same_switch { Ok(()) } else { Err(format!("the stand-in takes only {only}")) }
    };
    let value_name = if only.parse::<bool>().is_ok() { SWITCH } else { "VALUE" };
    Arg::new(name).long(name).value_name(value_name).value_parser(check).hide(true)
}

fn empty(text: &str) -> Result<(), &'static str> {
    if text.is_empty() { Ok(()) } else { Err("only flags are taken, and a switch needs = before its value") }
}

/// etcd also takes a long name after one dash, and kube-apiserver takes `_` for `-`. The short flag `-v` is
/// treated as the long name that it also is.
fn respell(argument: OsString) -> OsString {
    let Some(text) = argument.to_str().filter(|text| text.starts_with('-') && *text != "-h") else {
        return argument;
    };
    let flag = text.trim_start_matches('-');
    if !flag.starts_with(|first: char| first.is_ascii_alphabetic()) {
        return argument;
    }
    if let Some(level) = text.strip_prefix("-v").filter(|level| level.parse::<u32>().is_ok()) {
        return format!("--v={level}").into();
    }
    let (name, value) = flag.split_at(flag.find('=').unwrap_or(flag.len()));
    format!("--{}{value}", name.replace('_', "-")).into()
}

/// The spellings of Go's `strconv.ParseBool`.
pub fn boolean(text: &str) -> Result<bool, &'static str> {
    match text {
        "1" | "t" | "T" | "true" | "True" | "TRUE" => Ok(true),
        "0" | "f" | "F" | "false" | "False" | "FALSE" => Ok(false),
        _ => Err("expected true or false"),
    }
}

/// The items of a list flag, which may have empty ones after a last comma.
pub fn items(list: &[String]) -> impl Iterator<Item = &str> {
    list.iter().map(|item| item.trim()).filter(|item| !item.is_empty())
}

/// The `NAME=BOOL` items of the list flag `flag`. A name alone is on, and the last word on a name counts.
pub fn settings<'a>(flag: &str, list: &'a [String]) -> Result<Vec<(&'a str, bool)>> {
    let mut settings: Vec<(&str, bool)> = Vec::new();
    for item in items(list) {
        let (name, value) = item.split_once('=').unwrap_or((item, "true"));
        let is_on = boolean(value.trim()).map_err(|why| BadUsage(format!("--{flag}={item}: {why}")))?;
        settings.retain(|(earlier, _)| *earlier != name.trim());
        settings.push((name.trim(), is_on));
    }
    Ok(settings)
}
