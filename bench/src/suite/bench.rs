//! Makes a row's inputs, times its sides in turns, and then checks that they agree.

use std::time::Duration;

use rayon::prelude::*;
use sycl_rs::prelude::*;

use super::cuda::{Argument, Grid, Module};
use super::element::{Element, agree};
use crate::harness::{bits, unit};
use crate::options::Options;
use crate::os::cpu_time;
use crate::timing::{Timing, median, warm_up};
use crate::{Result, idle};

/// Microseconds for sycl-rs, for its peer, and for CUDA tuned by hand if there is any. An untimed row has none.
pub(super) type Times = Vec<f64>;

type Submit<'a, T> = &'a dyn Fn(&mut Buffer<T>) -> sycl_rs::Result<Event>;

/// One computation in three forms. Each form updates its own copy of `output`.
pub(super) struct Case<'a, T> {
    pub output: Buffer<T>,
    /// The error that is allowed, which is relative above 1 and absolute below.
    pub tolerance: f64,
    pub ours: Submit<'a, T>,
    pub rayon: &'a dyn Fn(&mut [T]),
    /// The grids of the CUDA kernels: first `plain`, and then `by_hand` if the source has it.
    pub grids: &'a [Grid],
    /// What the CUDA kernels take after the output.
    pub arguments: &'a [&'a dyn Argument],
}

/// Two spellings of one kernel, which must give equal results.
pub(super) struct Pair<'a, T> {
    pub output: Buffer<T>,
    pub idiomatic: Submit<'a, T>,
    pub c_like: Submit<'a, T>,
}

pub(super) struct Input<T> {
    pub device: Buffer<T>,
    /// The same elements for rayon. The vector is empty where the peer is CUDA.
    pub host: Vec<T>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Scale {
    Gpu,
    Cpu,
    /// Small enough for the interpreter, and never timed.
    #[cfg_attr(not(test), expect(dead_code))]
    Test,
}

pub(super) struct Bench<'a> {
    pub queue: &'a Queue,
    pub options: &'a Options,
    /// The row's CUDA kernels. Without them, the peer is rayon.
    pub cuda: Option<Module<'a>>,
    pub scale: Scale,
}

/// One of the things that take turns.
struct Side<'a> {
    launch: Box<dyn FnMut() -> Result<()> + 'a>,
    wait: Box<dyn Fn() -> Result<()> + 'a>,
    warm_up_time: Duration,
}

impl<'a> Side<'a> {
    fn peer(launch: impl FnMut() -> Result<()> + 'a, wait: impl Fn() -> Result<()> + 'a) -> Self {
        Self { launch: Box::new(launch), wait: Box::new(wait), warm_up_time: Duration::ZERO }
    }
}

impl Bench<'_> {
    pub(super) fn size(&self, gpu: usize, cpu: usize, test: usize) -> usize {
        [gpu, cpu, test][self.scale as usize]
    }

    pub(super) fn input<T: Element>(&self, len: usize, element: impl Fn(usize) -> T + Sync) -> Result<Input<T>> {
        let host = Vec::from_par_iter((0..len).into_par_iter().map(&element));
        Ok(match self.cuda {
            Some(_) => Input { device: self.copy_of(&Buffer::from(host))?, host: Vec::new() },
            None => Input { device: Buffer::from(&host), host },
        })
    }

    /// Random numbers from 0 to 1.
    pub(super) fn random<T: Element + Real>(&self, len: usize, salt: u64) -> Result<Input<T>> {
        self.input(len, |i| T::from_f64(unit(i, salt)))
    }

    /// A random graph in compressed rows: where each node's edges start, and the nodes that they lead to.
    pub(super) fn graph(&self, nodes: usize, most_edges: usize) -> Result<(Input<u32>, Input<u32>)> {
        let mut starts = vec![0];
        (0..nodes).for_each(|i| starts.push(starts[i] + 1 + bits(i, 30) as usize % most_edges));
        let edges = self.input(starts[nodes], |edge| (bits(edge, 31) as usize % nodes) as u32)?;
        Ok((self.input(nodes + 1, |i| starts[i] as u32)?, edges))
    }

    /// The check comes after the timing, so that it sees the version of the kernel that was timed.
    pub(super) fn compare<T: Element>(&self, case: Case<T>) -> Result<Times> {
        let Case { output: initial, tolerance, ours, rayon, grids, arguments } = case;
        let mut found = self.copy_of(&initial)?;
        let Some(cuda) = &self.cuda else {
            let mut expected = initial.to_vec()?;
            let launch = || {
                rayon(&mut expected);
                Ok(())
            };
            let times = self.time(vec![self.side(ours, &mut found), Side::peer(launch, || Ok(()))])?;
            self.run_afresh(ours, &initial, &mut found)?;
            expected = initial.to_vec()?;
            rayon(&mut expected);
            if agree(&expected, &initial.read()?, tolerance).is_ok() {
                return Err("the tolerance would pass a kernel that does nothing".into());
            }
            return agree(&found.read()?, &expected, tolerance).map(|()| times);
        };

        let mut expected = self.copy_of(&initial)?;
        let bind = |(name, &grid)| cuda.bind(name, grid, &mut expected, arguments);
        let kernels: Vec<_> = [c"plain", c"by_hand"].into_iter().zip(grids).map(bind).collect::<Result<_>>()?;
        let peers = kernels.iter().map(|kernel| Side::peer(|| kernel.launch(), || cuda.wait()));
        let times = self.time([self.side(ours, &mut found)].into_iter().chain(peers).collect())?;
        self.run_afresh(ours, &initial, &mut found)?;
        for kernel in &kernels {
            self.queue.copy(&initial, &mut expected)?;
            cuda.lend(&mut expected)?;
            kernel.launch().and_then(|()| cuda.wait())?;
            agree(&found.read()?, &expected.read()?, tolerance)?;
        }
        Ok(times)
    }

    pub(super) fn pair<T: Element>(&self, Pair { output: initial, idiomatic, c_like }: Pair<T>) -> Result<Times> {
        let (mut found, mut expected) = (self.copy_of(&initial)?, self.copy_of(&initial)?);
        let times = self.time(vec![self.side(idiomatic, &mut found), self.side(c_like, &mut expected)])?;
        self.run_afresh(idiomatic, &initial, &mut found)?;
        self.run_afresh(c_like, &initial, &mut expected)?;
        agree(&found.read()?, &expected.read()?, 0.0).map(|()| times)
    }

    /// Beside CUDA, the copy keeps its address on the device.
    fn copy_of<T: Element>(&self, elements: &Buffer<T>) -> Result<Buffer<T>> {
        let len = elements.len();
        let mut copy = if self.cuda.is_some() { self.queue.malloc_device(len)? } else { Buffer::zeroed(len) };
        self.queue.copy(elements, &mut copy)?;
        Ok(copy)
    }

    fn side<'a, T>(&'a self, submit: Submit<'a, T>, output: &'a mut Buffer<T>) -> Side<'a> {
        let side = Side::peer(move || Ok(submit(output).map(drop)?), || Ok(self.queue.wait()?));
        Side { warm_up_time: self.options.warm_up_time(), ..side }
    }

    fn run_afresh<T: Element>(&self, submit: Submit<T>, initial: &Buffer<T>, output: &mut Buffer<T>) -> Result<()> {
        self.queue.copy(initial, output)?;
        Ok(submit(output)?.wait()?)
    }

    fn time(&self, mut sides: Vec<Side>) -> Result<Times> {
        let clock = if self.options.cpu_time { cpu_time } else { Timing::CPU_KERNEL.clock };
        let (timing, turns) = match self.scale {
            Scale::Gpu => (Timing::GPU_KERNEL, 1),
            Scale::Cpu => (Timing { clock, ..Timing::CPU_KERNEL }, if self.options.quick { 3 } else { 9 }),
            _ => return Ok(Vec::new()),
        };
        sides.iter_mut().try_for_each(|side| warm_up(side.warm_up_time, &mut side.launch, &side.wait))?;
        if self.options.untimed {
            return Ok(Vec::new());
        }
        let mut times = vec![Vec::new(); sides.len()];
        for _ in 0..turns {
            for (side, times) in sides.iter_mut().zip(&mut times) {
                if self.scale == Scale::Cpu {
                    idle::wait_for(&[std::process::id()])?;
                }
                times.push(timing.time(&mut side.launch, &side.wait)?);
            }
        }
        Ok(times.into_iter().map(median).collect())
    }
}

/// Sets each element from its index, with rayon.
pub(super) fn fill<T: Send>(output: &mut [T], element: impl Fn(usize) -> T + Sync) {
    output.par_iter_mut().enumerate().for_each(|(i, it)| *it = element(i));
}

/// Sets each element of a matrix from its row and column, with a task of rayon's for each row.
pub(super) fn fill_rows<T: Send>(output: &mut [T], width: usize, element: impl Fn([usize; 2]) -> T + Sync) {
    output.par_chunks_mut(width).enumerate().for_each(|(row, line)| {
        line.iter_mut().enumerate().for_each(|(column, it)| *it = element([row, column]));
    });
}
