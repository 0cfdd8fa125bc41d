//! Markdown tables of figures and verdicts.

use std::fmt::Display;

use anyhow::{Result, ensure};
use kubecodec_harness::project_path;

pub const MIB: f64 = (1 << 20) as f64;

#[derive(Default)]
pub struct Report {
    figures: String,
    verdicts: String,
    missed: usize,
}

impl Report {
    /// Starts a table. `heading` and the rows have ` | ` between their cells.
    pub fn table(&mut self, heading: &str) {
        let rule = "---|".repeat(heading.split('|').count());
        self.figures += &format!("\n| {heading} |\n|{rule}\n");
    }

    pub fn row(&mut self, cells: impl Display) {
        self.figures += &format!("| {cells} |\n");
    }

    pub fn target(&mut self, target: impl Display, measured: impl Display, met: bool) {
        self.verdicts += &format!("| {target} | {measured} | {} |\n", if met { "met" } else { "MISSED" });
        self.missed += usize::from(!met);
    }

    /// Prints and saves the tables, and fails if a target was missed.
    pub fn publish(self, name: &str) -> Result<()> {
        let heading =
            if self.verdicts.is_empty() { "" } else { "\n| Target | Measured | Verdict |\n|---|---|---|\n" };
        let text = format!("{}{heading}{}", self.figures, self.verdicts);
        print!("{text}");
        let folder = project_path("target/bench");
        std::fs::create_dir_all(&folder)?;
        std::fs::write(folder.join(format!("{name}.md")), text.trim_start())?;
        ensure!(self.missed == 0, "targets missed: {}", self.missed);
        Ok(())
    }
}

/// The value that `share` of all are at or below.
pub fn percentile(values: impl IntoIterator<Item = f64>, share: f64) -> f64 {
    let mut values: Vec<_> = values.into_iter().collect();
    values.sort_by(f64::total_cmp);
    let rank = (values.len() as f64 * share).ceil() as usize;
    values.get(rank.saturating_sub(1)).copied().unwrap_or(f64::NAN)
}

pub fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    percentile(values, 0.5)
}
