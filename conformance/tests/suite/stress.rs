//! Random commands from eight threads, over several queues and all devices, against a sequential model.
//! Some of the kernels panic, and the model knows which elements that spoils.
//!
//! Each buffer lies behind a lock with its model. A thread holds the locks only while it submits, so the model gets
//! each command in the order that the borrows give, while the devices run far behind.

use std::ops::Range;
use std::sync::RwLock;
use std::{env, thread};

use sycl_rs::prelude::*;
use sycl_rs::{Reproducible, Result};
use sycl_rs_conformance::{Gate, Random, each_device};

use crate::coalescing::{FORCED, log_to_stderr};

const THREADS: u64 = 8;
const STEPS: usize = 400;
const BUFFERS: usize = 6;
const LEN: usize = 96;
/// The salt with which a kernel panics, after it has done its work.
const FATAL: u64 = 13;

#[device]
fn mix(old: u64, input: u64, salt: u64) -> u64 {
    (old.rotate_left(7) ^ input).wrapping_mul(0x9e37_79b9_7f4a_7c15).wrapping_add(salt)
}

#[kernel]
fn mix_all(item: Item, salt: u64, from: &[u64], to: &mut [u64]) {
    to[item.id()] = mix(to[item.id()], from[item.id()], salt);
    assert!(salt != FATAL || item.id() != 0);
}

#[kernel]
fn sum_all(item: Item, salt: u64, from: &[u64], #[reset] total: &Reducer<u64, Plus, Reproducible>) {
    total.combine(from[item.id()]);
    assert!(salt != FATAL || item.id() != 0);
}

fn mix_on_host(salt: u64, from: &[u64], to: &mut [u64]) {
    to.iter_mut().zip(from).for_each(|(to, &from)| *to = mix(*to, from, salt));
}

struct Twin {
    buffer: Buffer<u64>,
    model: Vec<u64>,
    spoiled: [bool; LEN],
}

struct Dice(Random);

impl Dice {
    fn below(&mut self, end: usize) -> usize {
        self.0.next().unwrap() as usize % end
    }

    /// Two ranges of one length, which is often the whole.
    fn ranges(&mut self) -> [Range<usize>; 2] {
        let len = if self.below(3) == 0 { LEN } else { self.below(LEN) };
        [(); 2].map(|()| self.below(LEN - len + 1)).map(|start| start..start + len)
    }

    fn twin(&mut self, queue: &Queue) -> Result<Twin> {
        let (mut model, has) = (vec![0; LEN], |aspect| queue.device().has(aspect));
        let buffer = match self.below(6) {
            0 if has(Aspect::UsmDeviceAllocations) => queue.malloc_device(LEN)?,
            1 if has(Aspect::UsmHostAllocations) => queue.malloc_host(LEN)?,
            2 if has(Aspect::UsmSharedAllocations) => queue.malloc_shared(LEN)?,
            3 => Buffer::zeroed(LEN),
            _ => {
                model.fill_with(|| self.0.next().unwrap());
                Buffer::from(&model)
            }
        };
        Ok(Twin { buffer, model, spoiled: [false; LEN] })
    }
}

/// Lets a kernel's panic pass, and no other error.
fn allowing_panics(outcome: Result<()>) -> Result<()> {
    outcome.or_else(|error| if error.panic().is_some() { Ok(()) } else { Err(error) })
}

fn step(dice: &mut Dice, queues: &[Queue], twins: &[RwLock<Twin>], latest: &mut Event) -> Result<()> {
    let (queue, salt, [read, written]) = (&queues[dice.below(queues.len())], dice.0.next().unwrap(), dice.ranges());
    let source = dice.below(BUFFERS);
    let target = (source + 1 + dice.below(BUFFERS - 1)) % BUFFERS;
    // The lower is locked first, or two threads could wait for each other.
    let early = (source < target).then(|| twins[source].read().unwrap());
    let whole = &mut *twins[target].write().unwrap();
    let source = early.unwrap_or_else(|| twins[source].read().unwrap());

    let (from, from_model) = (source.buffer.slice(read.clone()), &source.model[read.clone()]);
    let (mut to, to_model) = (whole.buffer.slice_mut(written.clone()), &mut whole.model[written.clone()]);
    let (is_from_spoiled, to_spoiled) = (source.spoiled[read].contains(&true), &mut whole.spoiled[written]);
    let is_spoiled = is_from_spoiled || to_spoiled.contains(&true);
    match dice.below(25) {
        // A burst over whole buffers, which a queue may fuse.
        7 => {
            drop(to);
            let (mut middle, salts) = (Buffer::zeroed(LEN), [salt, if salt % 16 == 0 { FATAL } else { 1 }, 2]);
            let mut middle_model = [0; LEN];
            queue.prefetch(&middle).and(queue.prefetch(&source.buffer)).and(queue.prefetch(&whole.buffer))?;
            for salt in salts {
                queue.parallel_for(LEN, mix_all(salt, &source.buffer, &mut middle))?;
                queue.parallel_for(LEN, mix_all(3, &middle, &mut whole.buffer))?;
                mix_on_host(salt, &source.model, &mut middle_model);
                mix_on_host(3, &middle_model, &mut whole.model);
            }
            let is_spoiled = [source.spoiled, whole.spoiled].as_flattened().contains(&true) || salts.contains(&FATAL);
            whole.spoiled.fill(is_spoiled);
        }
        // A reduction of a temporary, which is dropped before the launches are issued if a gate holds them back.
        22..25 => {
            drop(to);
            let [first, last] = [(); 2].map(|()| if dice.below(16) == 0 { FATAL } else { salt });
            let (at, has_reducer) = (dice.below(LEN), dice.below(2) == 0);
            queue.prefetch(&source.buffer).and(queue.prefetch(&whole.buffer))?;
            let (mut middle, mut total) = (Buffer::zeroed(LEN), whole.buffer.slice_mut(at..=at));
            // Unlike a reset, an algorithm mends its result only once the program has been told of the failure.
            if !has_reducer {
                queue.fill(&mut total, salt)?;
            }
            let _gate = (dice.below(2) == 0).then(|| Gate::close(queue)).transpose()?;
            queue.parallel_for(LEN, mix_all(first, &source.buffer, &mut middle))?;
            if has_reducer {
                queue.parallel_for(LEN, sum_all(last, &middle, &mut total))?;
            } else {
                queue.transform_reduce_into(&middle, &mut total, Plus, function!(|x: u64| x))?;
            }
            whole.model[at] = source.model.iter().fold(0, |sum, &x| sum.wrapping_add(mix(0, x, first)));
            whole.spoiled[at] = source.spoiled.contains(&true) || first == FATAL || has_reducer && last == FATAL;
        }
        0..7 => {
            let salt = if salt % 32 == 0 { FATAL } else { salt };
            *latest = queue.parallel_for(to.len(), mix_all(salt, &from, &mut to))?;
            mix_on_host(salt, from_model, to_model);
            to_spoiled.fill(is_spoiled || salt == FATAL);
        }
        8..11 => {
            queue.copy(&from, &mut to)?;
            to_model.copy_from_slice(from_model);
            to_spoiled.fill(is_from_spoiled);
        }
        11 => {
            queue.host_task_with((&from, &mut to), move |(from, to)| mix_on_host(salt, from, to))?;
            if is_spoiled { to_spoiled.fill(true) } else { mix_on_host(salt, from_model, to_model) }
        }
        12 if is_spoiled => assert!(from.read().and(to.write()).is_err()),
        12 => {
            mix_on_host(salt, &from.read()?, &mut to.write()?);
            mix_on_host(salt, from_model, to_model);
        }
        13 | 20 | 21 => {
            to_model.fill(salt);
            to_spoiled.fill(false);
            if salt % 2 == 0 { to.copy_from_slice(to_model) } else { queue.fill(&mut to, salt).map(drop) }?;
        }
        14 if is_from_spoiled => assert!(from.to_vec().is_err() && from.salvage()? == from_model),
        14 => assert_eq!(from.to_vec()?, from_model),
        15 => *latest = queue.depends_on(latest).and(queue.prefetch(&from))?,
        16 => allowing_panics(if salt % 4 == 0 { queue.wait() } else { latest.wait() })?,
        17 => {
            let brief = Queue::on(queue.device())?;
            *latest = brief.parallel_for(to.len(), mix_all(salt, &from, &mut to))?;
            mix_on_host(salt, from_model, to_model);
            to_spoiled.fill(is_spoiled);
        }
        // The old buffer is dropped while a kernel reads it, and what it held lives on in the new one.
        _ => {
            drop(to);
            let mut new = dice.twin(queue)?;
            queue.parallel_for(LEN, mix_all(salt, &whole.buffer, &mut new.buffer))?;
            mix_on_host(salt, &whole.model, &mut new.model);
            new.spoiled.fill(whole.spoiled.contains(&true));
            *whole = new;
        }
    }
    Ok(())
}

#[test]
fn random_commands_match_a_sequential_model() {
    if env::var_os(FORCED.0).is_some() {
        log_to_stderr();
    }
    each_device(|queue| {
        let devices = [queue.device(); 3].map(Device::clone).into_iter().chain(Device::all());
        let queues = &devices.map(|device| Queue::on(&device)).collect::<Result<Vec<_>>>()?;
        let mut dice = Dice(Random(THREADS));
        let twins = &(0..BUFFERS).map(|_| dice.twin(queue).map(RwLock::new)).collect::<Result<Vec<_>>>()?;
        thread::scope(|scope| {
            for seed in 0..THREADS {
                let (mut dice, mut latest) = (Dice(Random(seed)), Event::default());
                scope.spawn(move || (0..STEPS).for_each(|_| step(&mut dice, queues, twins, &mut latest).unwrap()));
            }
        });
        for twin in twins.iter().map(|twin| twin.read().unwrap()) {
            assert_eq!(twin.buffer.salvage()?, twin.model);
            assert_eq!(std::array::from_fn(|at| twin.buffer.slice(at..=at).to_vec().is_err()), twin.spoiled);
        }
        queues.iter().map(Queue::wait).try_for_each(allowing_panics)
    });
}
