//! Draws the table of ratios as an SVG bar chart.

use std::fmt::Write;

use anyhow::{Context, Result};

const ROW: usize = 26;
const LEFT: f64 = 140.0;
/// The scale is logarithmic, with this many pixels for a factor of ten, from a ratio of one half.
const DECADE: f64 = 190.0;

fn x(ratio: f64) -> f64 {
    LEFT + DECADE * (2.0 * ratio).log10().max(0.01)
}

/// `table` is the text of `ratios.tsv`.
pub fn draw(table: &str) -> Result<String> {
    let rows: Vec<Vec<&str>> = table.lines().skip(1).map(|line| line.split('\t').collect()).collect();
    let bottom = 40 + ROW * rows.len();
    let mut svg = String::new();
    let font = r##"font-family="sans-serif" font-size="13" fill="#1f2328""##;
    writeln!(svg, r#"<svg xmlns="http://www.w3.org/2000/svg" width="800" height="{}" {font}>"#, bottom + 26)?;
    writeln!(svg, r#"<rect width="100%" height="100%" fill="white"/>"#)?;
    writeln!(
        svg,
        r#"<text x="{LEFT}" y="22" font-weight="bold">How many times as fast as the peer (log scale)</text>"#
    )?;
    for tick in [1.0, 10.0, 100.0] {
        writeln!(svg, r##"<path d="M{:.0} 34V{bottom}" stroke="#d0d7de"/>"##, x(tick))?;
        writeln!(svg, r#"<text x="{:.0}" y="{}" text-anchor="middle">{tick}×</text>"#, x(tick), bottom + 16)?;
    }
    for (index, row) in rows.iter().enumerate() {
        let [case, peer, _, _, ratio] = row[..] else {
            anyhow::bail!("line {} does not have five columns", index + 2)
        };
        let ratio: f64 = ratio.parse().with_context(|| format!("the ratio of {case}"))?;
        let (top, decimals) = (40 + ROW * index, if ratio < 10.0 { 1 } else { 0 });
        writeln!(svg, r#"<text x="{}" y="{}" text-anchor="end">{case}</text>"#, LEFT - 8.0, top + 14)?;
        writeln!(
            svg,
            r##"<rect x="{LEFT}" y="{top}" width="{:.0}" height="18" fill="#326ce5"/>"##,
            x(ratio) - LEFT
        )?;
        writeln!(
            svg,
            r#"<text x="{:.0}" y="{}">{ratio:.decimals$}× {peer}</text>"#,
            x(ratio) + 6.0,
            top + 14
        )?;
    }
    Ok(svg + "</svg>\n")
}
