//! The command line.

use std::time::Duration;

use clap::Parser;

use crate::Result;

/// The group of the rows in [`crate::rows`].
pub(crate) const YARDSTICK: &str = "yardstick";
/// The group of the rows in [`crate::algorithms`].
pub(crate) const ALGORITHMS: &str = "algorithms";
/// The group of the rows in [`crate::matrices`], which runs only if it is named.
pub(crate) const MATRICES: &str = "matrices";
/// The group that only `--held-out` runs.
pub(crate) const HELD_OUT: &str = "held out";

/// Times sycl-rs beside CUDA C++ on a GPU, or beside DPC++ and rayon on a CPU, and prints tables.
#[derive(Default, Parser)]
pub(crate) struct Options {
    /// Warm up with 20 launches only, and leave the yardstick and the algorithms out unless they are named
    #[arg(long)]
    pub quick: bool,
    /// Check the results on any device, and take no times
    #[arg(long)]
    pub untimed: bool,
    /// Go by the process's CPU time instead of the wall's
    #[arg(long)]
    pub cpu_time: bool,
    /// Print the versions that the tuner has tried
    #[arg(long)]
    pub versions: bool,
    /// Time some of the rows for a CPU at two sizes
    #[arg(long)]
    pub scaling: bool,
    /// Time a first launch, with and without the caches
    #[arg(long)]
    pub first_launch: bool,
    /// Draw the yardstick's table for a GPU
    #[arg(long, value_name = "FILE.svg")]
    pub chart: Option<String>,
    /// Run the group that is held out from tuning
    #[arg(long)]
    held_out: bool,
    /// The groups and rows to run
    names: Vec<String>,
}

impl Options {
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
            MATRICES if self.names.is_empty() => false,
            YARDSTICK | ALGORITHMS if self.names.is_empty() => !(self.held_out || self.quick || self.untimed),
            _ if self.names.is_empty() => !self.held_out,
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
            let options = Options::try_parse_from(["bench"].into_iter().chain(line.split_whitespace()))?;
            let chosen = rows.iter().filter(|(group, row)| options.wants(group, row)).map(|(_, row)| *row);
            assert_eq!(Vec::from_iter(chosen).join(" "), expected, "for `{line}`");
        }
        Ok(())
    }
}
