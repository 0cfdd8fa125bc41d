//! `--kubernetes`, for the commands that read or write built-in kinds.

use kubecodec::schema::{Release, Schema};

#[derive(clap::Args)]
pub struct Kubernetes {
    #[arg(long = "kubernetes", value_name = "RELEASE", help = help())]
    pub release: Option<Release>,
}

impl Kubernetes {
    pub fn schema(&self) -> Schema {
        self.release.map_or(Schema::builtin(), Schema::release)
    }
}

fn help() -> String {
    let releases: Vec<_> = Release::all().map(Release::as_str).collect();
    format!("Use the kinds and fields of one release: {} [default: those of all]", releases.join(", "))
}
