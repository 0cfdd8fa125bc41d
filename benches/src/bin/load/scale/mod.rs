//! The time and memory that 100,000 pods, and files that are made to swell, may take.

mod convert;
mod inputs;
mod reads;
mod serve;
mod watchers;

use anyhow::Result;
use inputs::Inputs;

use crate::report::Report;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Part {
    Lists,
    Pages,
    CustomObjects,
    Cache,
    StartUp,
    Watchers,
    Convert,
    Swelling,
}

/// With no `parts`, runs all.
pub async fn run(parts: &[Part]) -> Result<Report> {
    let (mut report, inputs) = (Report::default(), Inputs::new()?);
    for part in if parts.is_empty() { clap::ValueEnum::value_variants() } else { parts } {
        match part {
            Part::Lists => serve::lists(&mut report, &inputs).await?,
            Part::Pages => reads::pages(&mut report).await?,
            Part::CustomObjects => reads::custom_objects(&mut report).await?,
            Part::Cache => serve::cache(&mut report, &inputs).await?,
            Part::StartUp => serve::start_up(&mut report, &inputs).await?,
            Part::Watchers => watchers::run(&mut report)?,
            Part::Convert => convert::lists(&mut report, &inputs).await?,
            Part::Swelling => convert::swelling(&mut report, &inputs).await?,
        }
    }
    Ok(report)
}
