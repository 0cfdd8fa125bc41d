//! Regenerates the files that are checked in but not written by hand.

mod api;
mod record;
mod schema;

use clap::Parser;

#[derive(Parser)]
#[command(about, bin_name = "cargo xtask")]
enum Task {
    /// Regenerate the snapshots of the public API
    Api(api::Args),
    /// Regenerate the field table of the built-in kinds
    Schema(schema::Args),
    /// Record the goldens, the benchmark pods and the samples from a real kube-apiserver
    Record,
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::Api(args) => api::run(&args),
        Task::Schema(args) => schema::run(&args),
        Task::Record => record::run(),
    }
}
