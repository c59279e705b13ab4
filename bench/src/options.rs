//! The command line.

use std::time::Duration;

use crate::Result;

/// The group of the rows in [`crate::rows`].
pub(crate) const YARDSTICK: &str = "yardstick";
/// The group that only `--held-out` runs.
pub(crate) const HELD_OUT: &str = "held out";

#[derive(Default)]
pub(crate) struct Options {
    pub quick: bool,
    /// Whether the suite's results are checked and its times left out.
    pub untimed: bool,
    pub cpu_time: bool,
    /// Whether the versions that the tuner has tried are printed.
    pub versions: bool,
    pub scaling: bool,
    pub first_launch: bool,
    pub chart: Option<String>,
    held_out: bool,
    /// Groups and rows.
    names: Vec<String>,
}

impl Options {
    pub(crate) fn parse(arguments: impl Iterator<Item = String>) -> Result<Self> {
        let mut options = Self::default();
        for argument in arguments {
            match argument.as_str() {
                "--quick" => options.quick = true,
                "--untimed" => options.untimed = true,
                "--cpu-time" => options.cpu_time = true,
                "--held-out" => options.held_out = true,
                "--versions" => options.versions = true,
                "--scaling" => options.scaling = true,
                "--first-launch" => options.first_launch = true,
                _ if let Some(path) = argument.strip_prefix("--chart=") => options.chart = Some(path.into()),
                _ if argument.starts_with('-') => return Err(format!("there is no option `{argument}`").into()),
                _ => options.names.push(argument),
            }
        }
        Ok(options)
    }

    pub(crate) fn check_names<'a>(&self, known: impl Iterator<Item = &'a str>) -> Result<()> {
        let mut known = Vec::from_iter(known);
        known.dedup();
        match self.names.iter().find(|name| !known.contains(&name.as_str())) {
            Some(name) => Err(format!("there is no group or row `{name}`; there are {}", known.join(", ")).into()),
            None => Ok(()),
        }
    }

    pub(crate) fn wants(&self, group: &str, row: &str) -> bool {
        match group {
            HELD_OUT => self.held_out,
            _ if self.names.is_empty() => !(self.held_out || group == YARDSTICK && (self.quick || self.untimed)),
            _ => self.names.iter().any(|name| name == group || name == row),
        }
    }

    /// The least time for which sycl-rs warms a row up.
    pub(crate) fn warm_up_time(&self) -> Duration {
        Duration::from_secs(if self.quick { 0 } else { 1 })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rows_are_chosen_by_options_groups_and_names() -> Result<()> {
        let rows = [("levers", "blur"), ("kernels", "bfs"), (HELD_OUT, "unseen"), (YARDSTICK, "dot")];
        for (line, expected) in [
            ("", "blur bfs dot"),
            ("--quick", "blur bfs"),
            ("--quick dot levers", "blur dot"),
            ("--held-out", "unseen"),
            ("--held-out bfs", "bfs unseen"),
        ] {
            let options = Options::parse(line.split_whitespace().map(String::from))?;
            let chosen = rows.iter().filter(|(group, row)| options.wants(group, row)).map(|(_, row)| *row);
            assert_eq!(Vec::from_iter(chosen).join(" "), expected, "for `{line}`");
        }
        Ok(())
    }
}
