//! The checks, one file for each family.

mod draft;
mod errors;
mod negotiation;
mod omit;
mod openapi;
mod pages;
mod patches;
mod representations;
mod watch;
mod writes;

pub use self::openapi::version_2 as openapi_v2;
pub use self::writes::clean_up;
use super::outcome::Finding;
use super::probe::Probe;

/// Checks one resource, and its writes too if they are allowed.
pub async fn run(mut probe: Probe<'_>, writes: bool) -> Vec<Finding> {
    // This goes first, since the others build on what it finds to be offered.
    representations::check(&mut probe).await;
    negotiation::check(&mut probe).await;
    watch::check(&mut probe).await;
    pages::check(&mut probe).await;
    errors::check(&mut probe).await;
    probe.check("openapi/v3", openapi::version_3).await;
    let spellings = omit::check(&mut probe).await;
    if writes {
        writes::check(&mut probe, &spellings).await;
    }
    probe.findings
}
