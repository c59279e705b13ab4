//! The CUDA C++ yardstick.

use std::process::{Command, Stdio};

use crate::{Result, peer};

const SOURCES: [(&str, &str); 4] = [
    ("yardstick.cu", include_str!("../yardstick/yardstick.cu")),
    ("harness.cuh", include_str!("../yardstick/harness.cuh")),
    ("solvers.cuh", include_str!("../yardstick/solvers.cuh")),
    ("variety.cuh", include_str!("../yardstick/variety.cuh")),
];
const COMPILER: &str =
    "nvcc yardstick.cu -O3 -std=c++17 -arch=native --extended-lambda --expt-relaxed-constexpr -lcublas";

/// What the yardstick has printed.
pub(crate) struct Report {
    pub device: String,
    /// The card's peak in GB/s.
    pub bandwidth: f64,
    /// The same in GFLOP/s, for `f32`.
    pub arithmetic: f64,
    rows: String,
}

#[derive(Debug, PartialEq)]
pub(crate) struct Twin {
    /// In microseconds.
    pub time: f64,
    /// The time that its bytes or its operations would take at the card's peak, if it counts either.
    pub floor: Option<f64>,
}

/// Runs some workloads. It fails if one of them gets a wrong result.
pub(crate) fn run<'a>(workloads: impl Iterator<Item = &'a str>) -> Result<Report> {
    let program = peer::build("yardstick", &SOURCES, COMPILER, "the CUDA toolkit")?;
    let output = Command::new(program).args(workloads).stderr(Stdio::inherit()).output()?;
    let text = String::from_utf8(output.stdout)?;
    if !output.status.success() {
        return Err(format!("the yardstick has failed:\n{text}").into());
    }
    Report::parse(&text).ok_or_else(|| format!("the yardstick has printed no heading:\n{text}").into())
}

impl Report {
    fn parse(text: &str) -> Option<Self> {
        let (device, rest) = text.split_once('\n')?;
        let (peaks, rows) = rest.split_once('\n')?;
        let (bandwidth, arithmetic) = peaks.split_once(' ')?;
        let (bandwidth, arithmetic) = (bandwidth.parse().ok()?, arithmetic.parse().ok()?);
        Some(Self { device: device.into(), bandwidth, arithmetic, rows: rows.into() })
    }

    pub(crate) fn twin(&self, workload: &str, variant: &str) -> Result<Twin> {
        let twin = |line: &str| {
            let words = line.strip_prefix(workload)?.trim_start().strip_prefix(variant)?.split_whitespace();
            let words = Vec::from_iter(words);
            let time = words.first()?.parse().ok()?;
            let share = match words[1..] {
                [_, rate, "GB/s", _] => Some(rate.parse::<f64>().ok()? / self.bandwidth),
                [_, rate, "GFLOP/s", _] => Some(rate.parse::<f64>().ok()? / self.arithmetic),
                _ => None,
            };
            Some(Twin { time, floor: share.map(|share| share * time) })
        };
        self.rows
            .lines()
            .find_map(twin)
            .ok_or_else(|| format!("the yardstick has no row `{workload}`, `{variant}`").into())
    }
}

#[cfg(test)]
mod tests {
    use super::{Report, Twin};

    #[test]
    fn rows_are_found_by_both_names() {
        let text = "A GPU\n4000 60000\n\
                    dot            shuffles + atomic           690.5 us      3110 GB/s     ok\n\
                    dot            cuBLAS                      700.0 us      3000 GB/s     ok\n\
                    sgemm          register tiles             3000.0 us     30000 GFLOP/s  ok\n\
                    launch         graph of 100                 1.06 us                    ok\n";
        let report = Report::parse(text).unwrap();
        assert_eq!(report.twin("dot", "cuBLAS").unwrap(), Twin { time: 700.0, floor: Some(525.0) });
        assert_eq!(report.twin("sgemm", "register tiles").unwrap().floor, Some(1500.0));
        assert_eq!(report.twin("launch", "graph of 100").unwrap(), Twin { time: 1.06, floor: None });
        assert!(report.twin("triad", "cuBLAS").is_err());
    }
}
