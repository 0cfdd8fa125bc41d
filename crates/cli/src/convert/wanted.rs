//! What the user asks for, as an Accept header or in plain flags.

use std::ffi::OsString;

use anyhow::{Context, Result, anyhow};
use clap::ValueEnum;
use kubecodec::schema::Schema;
use kubecodec::{AllowedFilters, FieldPath, Filter, Format, Offer, Representation, Shape};

use crate::BadUsage;
use crate::output::OutputFormat;

#[derive(clap::Args)]
#[group(id = "wanted")]
pub struct Arguments {
    /// Write what an API server would answer to this Accept header [default: the input's format, without managedFields]
    #[arg(long, conflicts_with_all = ["output", "pretty", "omit", "keep", "manager", "show_managed_fields"])]
    accept: Option<String>,
    /// The format to write [default: the input's]
    #[arg(short, long, value_name = "FORMAT")]
    output: Option<OutputFormat>,
    /// Indent JSON
    #[arg(long, conflicts_with = "watch")]
    pretty: bool,
    /// Leave out these fields, as in lastApplied+status+spec.containers.env
    #[arg(long, value_name = "PATHS", value_delimiter = '+')]
    omit: Vec<String>,
    /// Write only these fields and each object's identity
    #[arg(long, value_name = "PATHS", value_delimiter = '+')]
    keep: Vec<String>,
    /// Write only the fields that this field manager owns: its apply configuration
    #[arg(long, value_name = "NAME", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    manager: Option<String>,
    /// Also write metadata.managedFields
    #[arg(long, value_name = "VERSION", num_args = 0..=1, require_equals = true, default_missing_value = "v1")]
    show_managed_fields: Option<ManagedFields>,
}

/// The aliases are the values of kubectl's flag.
#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum ManagedFields {
    #[value(alias = "false")]
    Omit,
    #[value(alias = "true")]
    V1,
}

pub enum Wanted {
    Accept(String),
    Flags { format: Option<Format>, pretty: bool, filter: Filter },
}

impl Arguments {
    pub fn parse(&self) -> Result<Wanted> {
        if let Some(accept) = &self.accept {
            return Ok(Wanted::Accept(accept.clone()));
        }
        let format = self.output.map(Format::from);
        Ok(Wanted::Flags { format, pretty: self.pretty, filter: self.filter()? })
    }

    fn filter(&self) -> Result<Filter> {
        let omitted = paths(&self.omit).context("--omit")?;
        let kept = paths(&self.keep).context("--keep")?;
        let names_managed_fields =
            omitted.iter().chain(&kept).any(|path| path.segments().take(2).eq(["metadata", "managedFields"]));
        let by_default = if names_managed_fields { ManagedFields::V1 } else { ManagedFields::Omit };
        let start = match self.show_managed_fields.unwrap_or(by_default) {
            ManagedFields::Omit => Filter::without_managed_fields(),
            ManagedFields::V1 => Filter::new(),
        };
        let filter = omitted.into_iter().try_fold(start, Filter::omit).context("--omit")?;
        if filter.omits_managed_fields() && self.show_managed_fields == Some(ManagedFields::V1) {
            let message = "--show-managed-fields=v1 contradicts --omit metadata.managedFields";
            return Err(BadUsage(message.into()).into());
        }
        let mut filter = kept.into_iter().fold(filter, Filter::keep);
        if let Some(manager) = &self.manager {
            filter = filter.with_manager(manager);
        }
        Ok(filter)
    }
}

fn paths(spellings: &[String]) -> Result<Vec<FieldPath>> {
    spellings.iter().map(|spelling| super::spelling::parse(spelling)).collect()
}

/// What is to be converted.
pub struct Subject<'a> {
    pub format: Format,
    pub shape: Shape,
    pub api_version: Option<&'a str>,
    pub kind: Option<&'a str>,
}

impl Subject<'_> {
    fn offer(&self, schema: &Schema) -> Offer {
        let offer = Offer::new().with_filters(AllowedFilters::any());
        let message = schema.kind(self.api_version.unwrap_or_default(), self.kind.unwrap_or_default());
        if message.is_some() || self.format == Format::Protobuf {
            return offer;
        }
        offer.with_formats([Format::Json, Format::Yaml, Format::Cbor])
    }

    fn describe(&self) -> String {
        match (self.api_version, self.kind) {
            (Some(api_version), Some(kind)) => format!("kind {kind:?} of {api_version:?}"),
            _ => "an object without apiVersion or kind".to_owned(),
        }
    }
}

/// As in kubectl, the word after `--show-managed-fields` is a file, unless it is one of the flag's values.
pub fn join_flag_values(words: impl Iterator<Item = OsString>) -> Vec<OsString> {
    let mut joined = Vec::<OsString>::new();
    for word in words {
        let is_value = word.to_str().is_some_and(|word| ManagedFields::from_str(word, false).is_ok());
        match joined.last_mut().filter(|flag| is_value && *flag == "--show-managed-fields") {
            Some(flag) => flag.extend([OsString::from("="), word]),
            None => joined.push(word),
        }
    }
    joined
}

impl Wanted {
    /// That of the plain flags.
    pub fn filter(&self) -> Filter {
        match self {
            Self::Accept(_) => Filter::new(),
            Self::Flags { filter, .. } => filter.clone(),
        }
    }

    /// The representations to try, best first. There is at least one.
    pub fn choices(&self, subject: &Subject<'_>, schema: &Schema) -> Result<Vec<Representation>> {
        let negotiate = |accept| {
            let choices = subject.offer(schema).negotiate_accept(accept, subject.shape);
            choices.map_err(|refusal| anyhow!("{} for {}: {refusal}", refusal.code(), subject.describe()))
        };
        Ok(match self {
            Self::Accept(accept) => negotiate(accept.as_str())?.iter().cloned().collect(),
            Self::Flags { format, pretty, filter } => {
                let plain = negotiate(format.unwrap_or(subject.format).media_type())?.best().clone();
                vec![plain.with_pretty(*pretty).with_filter(filter.clone())]
            }
        })
    }
}
