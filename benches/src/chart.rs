//! Draws the ratios as an SVG bar chart.

use std::fmt::{self, Write};

const WIDTH: usize = 880;
const TOP: usize = 44;
const ROW: usize = 28;
/// The labels end here, and the bars start.
const LEFT: f64 = 330.0;
/// The scale is logarithmic, with this many pixels for a factor of ten, from a ratio of one half.
const DECADE: f64 = 170.0;

/// The label and the peer go into the SVG as they are, so neither may have `<` or `&`.
#[derive(Clone, Copy, Debug)]
pub struct Bar {
    pub label: &'static str,
    pub peer: &'static str,
    pub ratio: f64,
}

fn x(ratio: f64) -> f64 {
    LEFT + DECADE * (2.0 * ratio).log10().max(0.01)
}

/// The longest bar comes first.
pub fn draw(bars: &[Bar]) -> Result<String, fmt::Error> {
    let mut bars = bars.to_vec();
    bars.sort_by(|a, b| b.ratio.total_cmp(&a.ratio));
    let bottom = TOP + ROW * bars.len();
    let (mut svg, height) = (String::new(), bottom + 28);
    let size = format!(r#"width="{WIDTH}" height="{height}" viewBox="0 0 {WIDTH} {height}""#);
    let font = r##"font-family="sans-serif" font-size="13" fill="#1f2328""##;
    writeln!(svg, r#"<svg xmlns="http://www.w3.org/2000/svg" {size} {font}>"#)?;
    writeln!(svg, r#"<rect width="100%" height="100%" fill="white"/>"#)?;
    let title = "How many times as fast kubecodec is as the library beside each bar (log scale)";
    writeln!(svg, r#"<text x="50%" y="24" text-anchor="middle" font-weight="bold">{title}</text>"#)?;
    for (tick, name) in [(1.0, "as fast"), (10.0, "10×"), (100.0, "100×")] {
        writeln!(svg, r##"<path d="M{:.0} {}V{bottom}" stroke="#d0d7de"/>"##, x(tick), TOP - 6)?;
        writeln!(svg, r#"<text x="{:.0}" y="{}" text-anchor="middle">{name}</text>"#, x(tick), bottom + 16)?;
    }
    for (index, &Bar { label, peer, ratio }) in bars.iter().enumerate() {
        let (top, end, decimals) = (TOP + ROW * index, x(ratio), usize::from(ratio < 10.0));
        let line = top + 14;
        writeln!(svg, r#"<text x="{}" y="{line}" text-anchor="end">{label}</text>"#, LEFT - 8.0)?;
        writeln!(
            svg,
            r##"<rect x="{LEFT}" y="{top}" width="{:.0}" height="18" fill="#326ce5"/>"##,
            end - LEFT
        )?;
        let figure = format!(r#"<tspan font-weight="bold">{ratio:.decimals$}×</tspan>"#);
        writeln!(svg, r#"<text x="{:.0}" y="{line}">{figure} {peer}</text>"#, end + 6.0)?;
    }
    Ok(svg + "</svg>\n")
}
