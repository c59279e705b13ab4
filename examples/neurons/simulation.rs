//! Steps a model through time.
//!
//! The device runs an epoch of steps on its own. No spike arrives anywhere within its own epoch, so the host has to
//! pass spikes on only in between.

use sycl_rs::prelude::*;

use crate::channels::{self, Gates, REST};
use crate::model::{Model, Ring};
use crate::spikes::{Detector, Spike};
use crate::synapses::{Arrival, Synapses};
use crate::{Result, cable};

const LONGEST_EPOCH: f64 = 5.0;
/// For each cell and epoch. A spike takes over 1 ms.
const MOST_SPIKES: usize = 6;
/// What starts a ring.
const FIRST_ARRIVAL: Arrival = Arrival { cell: 0, time: 1.01 };

pub(crate) struct Simulation<'a> {
    queue: &'a Queue,
    model: &'a Model,
    dt: f64,
    /// One step. It keeps the buffers that the host has no use for.
    graph: Graph,
    clock: Clock,
    detector: Detector,
    synapses: Option<Synapses>,
    trace: Buffer<f64>,
}

/// What changes from one replay to the next.
struct Clock {
    step: Variable<usize>,
    time: Variable<f64>,
    interval: Variable<(f64, f64)>,
}

impl<'a> Simulation<'a> {
    /// It keeps the voltage of the first cell for the first `traced` steps.
    pub(crate) fn new(queue: &'a Queue, model: &'a Model, dt: f64, traced: usize) -> sycl_rs::Result<Self> {
        let (cells, all, soma) = (model.cells, [model.tree.len(), model.cells], model.tree[0]);
        let (tree, mut gates) = (Buffer::from(&model.tree), Buffer::zeroed(cells));
        let [mut voltage, mut current, mut conductance] = [(); 3].map(|()| Buffer::zeroed(model.compartments()));
        queue.fill(&mut voltage, REST)?;
        queue.fill(&mut gates, Gates::at_rest())?;
        let clock = Clock { step: Variable::new(0), time: Variable::new(0.0), interval: Variable::new((0.0, 0.0)) };
        let (mut detector, mut trace) = (Detector::new(cells, MOST_SPIKES * cells), Buffer::zeroed(traced));
        let mut synapses = model.ring.map(|ring| Synapses::new(ring, cells, MOST_SPIKES * cells));

        let graph = queue.record(|queue| {
            let Clock { step, time, interval } = &clock;
            queue.parallel_for(all, channels::passive(&tree, &voltage, &mut current, &mut conductance))?;
            queue.parallel_for(cells, channels::hodgkin_huxley(&gates, &voltage, &mut current, &mut conductance))?;
            queue.parallel_for(cells, channels::stimulate(time, 1000.0 * model.current / soma.area, &mut current))?;
            if let Some(synapses) = &mut synapses {
                synapses.submit(queue, (interval, dt, soma.area), &voltage, [&mut current, &mut conductance])?;
            }
            queue.parallel_for(all, cable::assemble(dt, &tree, &voltage, &mut conductance, &mut current))?;
            queue.parallel_for(cells, cable::solve(&tree, &mut conductance, &mut current, &mut voltage))?;
            queue.parallel_for(cells, channels::advance_gates(dt, &voltage, &mut gates))?;
            detector.submit(queue, time, dt, &voltage)?;
            if traced > 0 {
                queue.single_task(lambda!(|| trace[step] = voltage[0]))?;
            }
            Ok(())
        })?;
        Ok(Self { queue, model, dt, graph, clock, detector, synapses, trace })
    }

    /// Returns the spikes, in order. `report` is told the number of steps that are done, now and then.
    pub(crate) fn run(&mut self, steps: usize, report: impl Fn(usize)) -> Result<Vec<Spike>> {
        let (&Model { cells, ring, .. }, dt) = (self.model, self.dt);
        let epoch = ((ring.map_or(LONGEST_EPOCH, |ring| ring.delay.min(LONGEST_EPOCH)) / dt) as usize).max(1);
        let (mut spikes, mut on_the_way, time) = (Vec::new(), vec![FIRST_ARRIVAL], |step: usize| step as f64 * dt);
        for first in (0..steps).step_by(epoch) {
            let end = steps.min(first + epoch);
            if let Some(synapses) = &mut self.synapses {
                synapses.expect(on_the_way.extract_if(.., |arrival| arrival.time < time(end)).collect())?;
            }
            for step in first..end {
                self.clock.step.set(step);
                self.clock.time.set(time(step));
                self.clock.interval.set((time(step), time(step + 1)));
                self.queue.replay(&self.graph)?;
            }
            let new = self.detector.take()?;
            if let Some(Ring { delay, .. }) = ring {
                // Rounding must not put an arrival into this epoch.
                let arrival =
                    |spike: &Spike| Arrival { cell: (spike.cell + 1) % cells, time: time(end).max(spike.time + delay) };
                on_the_way.extend(new.iter().map(arrival));
            }
            spikes.extend(new);
            report(end);
        }
        Ok(spikes)
    }

    /// The voltage of the first cell's soma after each step.
    pub(crate) fn trace(&self) -> sycl_rs::Result<Vec<f64>> {
        self.trace.to_vec()
    }
}
