//! The DPC++ peer: a process that holds one row ready, and times it whenever it is asked.

use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};

use crate::rows::Row;
use crate::{Result, peer};

const SOURCES: [(&str, &str); 2] =
    [("dpcpp.cpp", include_str!("../yardstick/dpcpp.cpp")), ("harness.hpp", include_str!("../yardstick/harness.hpp"))];
/// With the code split, a row waits only for its own kernels to be compiled.
const COMPILER: &str = "icpx -fsycl -fsycl-device-code-split=per_kernel -O3 -fp-model=precise -ffp-contract=fast \
                        -Wno-overriding-option dpcpp.cpp";

pub(crate) fn build() -> Result<PathBuf> {
    peer::build("dpcpp", &SOURCES, COMPILER, "Intel's DPC++ compiler")
}

pub(crate) struct Peer<'a> {
    row: &'a Row,
    process: Child,
    requests: ChildStdin,
    replies: BufReader<ChildStdout>,
}

impl<'a> Peer<'a> {
    pub(crate) fn start(program: &Path, row: &'a Row) -> Result<Self> {
        let mut process = Command::new(program)
            .args(["--paced", &format!("{}/{}", row.workload, row.twin)])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()?;
        let (requests, replies) = process.stdin.take().zip(process.stdout.take()).expect("both are piped");
        Ok(Self { row, process, requests, replies: BufReader::new(replies) })
    }

    pub(crate) fn id(&self) -> u32 {
        self.process.id()
    }

    /// Returns the version of its driver, once it has checked its result.
    pub(crate) fn wait_until_ready(&mut self) -> Result<String> {
        let device = self.read_line()?;
        self.read_time()?;
        Ok(device.rsplit('\t').next().unwrap_or_default().into())
    }

    /// Has the peer launch and wait, with no timing.
    pub(crate) fn launch(&mut self) -> Result<()> {
        writeln!(self.requests, "1 1")?;
        self.read_time().map(drop)
    }

    /// Microseconds for each launch.
    pub(crate) fn turn(&mut self) -> Result<f64> {
        writeln!(self.requests, "{} {}", self.row.timing.batches, self.row.timing.launches)?;
        self.read_time()
    }

    fn read_time(&mut self) -> Result<f64> {
        let (line, Row { workload, twin, size, .. }) = (self.read_line()?, self.row);
        let time = line.strip_prefix(&format!("{workload}\t{twin}\t{size}\t")).and_then(|time| time.parse().ok());
        time.ok_or_else(|| format!("DPC++ has printed `{line}`, and not a time for `{twin}` at size {size}").into())
    }

    fn read_line(&mut self) -> Result<String> {
        let mut line = String::new();
        if self.replies.read_line(&mut line)? == 0 {
            return Err(format!("DPC++ has stopped, with {}", self.process.wait()?).into());
        }
        Ok(line.trim_end().into())
    }
}

impl Drop for Peer<'_> {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
