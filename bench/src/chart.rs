//! Draws the ratios of the GPU's table as bars.

use crate::rows::Row;

/// In pixels: the room for the names, the length of a ratio of 1, and the height of a row.
const LEFT: f64 = 370.0;
const UNIT: f64 = 280.0;
const PITCH: usize = 20;
/// A bar has another colour from this ratio on.
const BEHIND: f64 = 1.05;

/// An SVG file.
pub(crate) fn draw(device: &str, ratios: &[(&Row, f64)]) -> String {
    let width = LEFT + UNIT * ratios.iter().map(|&(_, ratio)| ratio).fold(1.25, f64::max) + 50.0;
    let (top, height, parity) = (2 * PITCH, (ratios.len() + 3) * PITCH, LEFT + UNIT);
    let bar = |(&(row, ratio), y): (&(&Row, f64), usize)| {
        let (length, colour) = (UNIT * ratio, if ratio > BEHIND { "#d9822b" } else { "#3572b0" });
        let (baseline, before, after) = (y + 12, LEFT - 8.0, LEFT + length.max(UNIT) + 6.0);
        format!(
            r#"<text x="{before}" y="{baseline}" text-anchor="end">{}</text>
<rect x="{LEFT}" y="{y}" width="{length:.1}" height="15" fill="{colour}"/>
<text x="{after:.1}" y="{baseline}">{ratio:.2}</text>
"#,
            row.title()
        )
    };
    let bars = String::from_iter(ratios.iter().zip((top..).step_by(PITCH)).map(bar));
    format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width:.0}" height="{height}" font-family="sans-serif" font-size="12">
<rect width="100%" height="100%" fill="white"/>
<text x="12" y="{PITCH}" font-size="14">Time of sycl-rs over that of CUDA C++ on an {device}. Shorter is faster.</text>
{bars}<path d="M{parity} {} V{}" stroke="black"/>
</svg>
"#,
        top - 5,
        height - PITCH
    )
}

#[cfg(test)]
mod tests {
    use crate::rows::GPU;

    #[test]
    fn bars_are_as_long_as_their_ratios() {
        let svg = super::draw("H100", &[(&GPU[0], 0.5), (&GPU[2], 1.5)]);
        for part in ["triad", r##"width="140.0" height="15" fill="#3572b0""##, r#"width="420.0""#, r#"width="840""#] {
            assert!(svg.contains(part), "{part} is not in {svg}");
        }
    }
}
