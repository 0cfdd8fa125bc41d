//! The group `batch`.

mod cron_job;
mod indexes;
mod job;
mod schedule;
mod spec;
mod status;

use crate::form::*;

pub(crate) const KINDS: &[Kind] = &[
    kind("batch/v1", "CronJob", cron_job::CRON_JOB),
    kind("batch/v1", "Job", job::JOB).strategy(job::generate_selector),
];
