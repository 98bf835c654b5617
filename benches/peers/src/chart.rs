//! Draws frame times as an SVG of bar charts, two to a row.

use hecs_wait_peers::table::{figure, times};

const COLUMNS: usize = 2;
const MARGIN: usize = 20;
const HEADING_HEIGHT: usize = 52;
const PANEL_WIDTH: usize = 470;
const LINE_HEIGHT: usize = 22;
const NAME_WIDTH: usize = 84;
const LONGEST_BAR: f64 = 240.0;

// The chart has a background of its own, so it is readable even where the page's theme and the
// system's differ.
const STYLE: &str = "\
text { font: 13px system-ui, sans-serif; fill: #1f2328 }
.title, .ours text { font-weight: 600 }
.card { fill: #ffffff; stroke: #d1d9e0 }
g rect { fill: #9aa4af }
.ours rect { fill: #1f7ae0 }
@media (prefers-color-scheme: dark) {
  text { fill: #e6edf3 }
  .card { fill: #0d1117; stroke: #3d444d }
  g rect { fill: #656c76 }
  .ours rect { fill: #4493f8 }
}";

/// One workload.
pub struct Panel {
    pub title: String,
    /// Names and microseconds, with this library first.
    pub bars: Vec<(&'static str, f64)>,
}

pub fn draw(heading: &str, panels: &[Panel]) -> String {
    let most_bars = panels.iter().map(|panel| panel.bars.len()).max();
    let panel_height = (most_bars.unwrap_or(0) + 2) * LINE_HEIGHT;
    let width = 2 * MARGIN + COLUMNS * PANEL_WIDTH;
    let height = HEADING_HEIGHT + panels.len().div_ceil(COLUMNS) * panel_height;
    let mut svg = format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" role="img">
<title>{heading}</title>
<style>
{STYLE}
</style>
<rect class="card" width="{width}" height="{height}" rx="8"/>
<text x="{MARGIN}" y="30">{heading}</text>
"#
    );
    for (index, panel) in panels.iter().enumerate() {
        let left = MARGIN + index % COLUMNS * PANEL_WIDTH;
        let top = HEADING_HEIGHT + index / COLUMNS * panel_height;
        svg += &panel.draw(left, top);
    }
    svg + "</svg>\n"
}

impl Panel {
    fn draw(&self, left: usize, top: usize) -> String {
        let slowest = self.bars.iter().map(|bar| bar.1).fold(0.0, f64::max);
        let (title, baseline) = (&self.title, top + 12);
        let mut svg =
            format!("<text class=\"title\" x=\"{left}\" y=\"{baseline}\">{title}</text>\n");
        for (index, &(name, micros)) in self.bars.iter().enumerate() {
            let (class, ratio) = match index {
                0 => ("ours", String::new()),
                _ => ("peer", format!(" ({})", times(micros / self.bars[0].1))),
            };
            let y = top + (index + 1) * LINE_HEIGHT;
            let length = (micros / slowest * LONGEST_BAR).max(1.0);
            let label_x = NAME_WIDTH as f64 + length + 6.0;
            let micros = figure(micros);
            svg += &format!(
                r#"<g class="{class}" transform="translate({left} {y})">
  <text y="12">{name}</text>
  <rect x="{NAME_WIDTH}" width="{length:.1}" height="15" rx="2"/>
  <text x="{label_x:.1}" y="12">{micros} µs{ratio}</text>
</g>
"#
            );
        }
        svg
    }
}
