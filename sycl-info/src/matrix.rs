//! The table of features by devices.

use serde_json::{Map, Value, json};
use sycl_rs::probes::{PROBES, Probe};
use sycl_rs::{Aspect, Device, ErrorKind, Queue};

use crate::listing;

enum Verdict {
    Native,
    Emulated,
    Absent,
    /// With what went wrong.
    Failed(String),
}

impl Verdict {
    fn of(probe: &Probe, device: &Device) -> Self {
        match Queue::on(device).and_then(|queue| (probe.run)(&queue)) {
            Ok(true) if (probe.is_native)(device) && !device.has(Aspect::Emulated) => Self::Native,
            Ok(true) => Self::Emulated,
            Ok(false) => Self::Failed("the result was wrong".into()),
            Err(error) if error.kind() == ErrorKind::Unsupported => Self::Absent,
            Err(error) => Self::Failed(error.to_string()),
        }
    }

    fn word(&self) -> &'static str {
        match self {
            Self::Native => "native",
            Self::Emulated => "emulated",
            Self::Absent => "absent",
            Self::Failed(_) => "failed",
        }
    }
}

/// One device, with a verdict for each probe.
struct Column {
    selector: String,
    device: Device,
    verdicts: Vec<Verdict>,
}

impl Column {
    fn heading(&self) -> String {
        format!("{} ({})", self.device.name(), self.selector)
    }

    fn failures(&self) -> impl Iterator<Item = (&'static Probe, &str)> {
        PROBES.iter().zip(&self.verdicts).filter_map(|(probe, verdict)| match verdict {
            Verdict::Failed(why) => Some((probe, why.as_str())),
            _ => None,
        })
    }
}

pub(crate) struct Matrix(Vec<Column>);

impl Matrix {
    pub(crate) fn probe() -> Self {
        let column = |(selector, device): (String, Device)| Column {
            verdicts: PROBES.iter().map(|probe| Verdict::of(probe, &device)).collect(),
            selector,
            device,
        };
        Self(listing::devices().into_iter().map(column).collect())
    }

    pub(crate) fn is_sound(&self) -> bool {
        self.failures().next().is_none()
    }

    fn failures(&self) -> impl Iterator<Item = String> {
        self.0.iter().flat_map(|column| {
            column.failures().map(|(probe, why)| format!("{} on {}: {why}", probe.feature, column.selector))
        })
    }

    /// Joins what `cell` makes of each device.
    fn across(&self, cell: impl Fn(&Column) -> String) -> String {
        self.0.iter().map(cell).collect()
    }

    pub(crate) fn markdown(&self) -> String {
        let headings = self.across(|column| format!(" {} |", column.heading().replace('|', "\\|")));
        let mut text = format!("| feature |{headings}\n|---|{}\n", self.across(|_| "---|".into()));
        for (row, probe) in PROBES.iter().enumerate() {
            text += &format!(
                "| {} |{}\n",
                probe.feature,
                self.across(|column| format!(" {} |", column.verdicts[row].word()))
            );
        }
        text.extend(self.failures().map(|failure| format!("\n{failure}\n")));
        text
    }

    pub(crate) fn html(&self) -> String {
        const HEAD: &str = r#"<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<title>sycl-rs: features by device</title>
<style>
body { font-family: system-ui, sans-serif; margin: 2em; }
table { border-collapse: collapse; }
th, td { border: 1px solid #bbb; padding: 0.4em 0.8em; text-align: left; }
.native { background: #d5f0d5; }
.emulated { background: #fcefc2; }
.absent { background: #e8e8e8; }
.failed { background: #f6c6c6; }
</style>
<h1>Features by device</h1>
<table>
"#;
        let headings = self.across(|column| format!("<th scope=\"col\">{}</th>", escape(&column.heading())));
        let mut text = format!("{HEAD}<tr><th scope=\"col\">feature</th>{headings}</tr>\n");
        for (row, probe) in PROBES.iter().enumerate() {
            let cells = self.across(|column| format!("<td class=\"{0}\">{0}</td>", column.verdicts[row].word()));
            text += &format!("<tr><th scope=\"row\">{}</th>{cells}</tr>\n", probe.feature);
        }
        text += "</table>\n";
        text.extend(self.failures().map(|failure| format!("<p>{}</p>\n", escape(&failure))));
        text + "</html>\n"
    }

    pub(crate) fn json(&self) -> Value {
        let devices = self.0.iter().map(|column| {
            let features =
                PROBES.iter().zip(&column.verdicts).map(|(probe, verdict)| (probe.key.into(), verdict.word().into()));
            json!({
                "selector": column.selector,
                "name": column.device.name(),
                "features": Map::from_iter(features),
                "failures": Map::from_iter(column.failures().map(|(probe, why)| (probe.key.into(), why.into()))),
            })
        });
        json!({ "devices": Value::from_iter(devices) })
    }
}

fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}
