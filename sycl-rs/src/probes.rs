//! A small kernel for each feature, whose result is checked on the host.
//!
//! `sycl-info --matrix` prints what the probes find. An AMD GPU is listed only once it has passed them.
//!
//! ```
//! let queue = sycl_rs::Queue::new()?;
//! let probe = &sycl_rs::probes::PROBES[0];
//! assert!((probe.run)(&queue)?, "{} is wrong", probe.feature);
//! # Ok::<(), sycl_rs::Error>(())
//! ```

use crate::prelude::*;
use crate::{AtomicNumber, ErrorKind, Result};

/// The test of one feature.
#[derive(Debug)]
#[non_exhaustive]
pub struct Probe {
    /// The probe's name in JSON. Scripts depend on it.
    pub key: &'static str,
    /// The feature, in words.
    pub feature: &'static str,
    /// Runs the kernel, and tells whether its result was right. A device that lacks the feature gives
    /// [`ErrorKind::Unsupported`].
    pub run: fn(&Queue) -> Result<bool>,
    /// Whether a device that passes the probe has instructions for the feature.
    pub is_native: fn(&Device) -> bool,
}

const fn probe(
    key: &'static str,
    feature: &'static str,
    run: fn(&Queue) -> Result<bool>,
    is_native: fn(&Device) -> bool,
) -> Probe {
    Probe { key, feature, run, is_native }
}

/// Every probe.
pub static PROBES: &[Probe] = &[
    probe("exact_f32", "f32 with the host's bits", |queue| arithmetic(queue, 1e-30_f32), |_| true),
    probe(
        "exact_f64",
        "f64 with the host's bits",
        |queue| arithmetic(queue, 1e-300_f64),
        |device| !device.has(Aspect::Fp64Emulated),
    ),
    probe("atomics_32", "32-bit atomics", atomic_add::<u32>, |_| true),
    probe("atomics_64", "64-bit atomics", atomic_add::<u64>, |_| true),
    probe("atomic_add_f32", "f32 atomic add", atomic_add::<f32>, |device| device.has(Aspect::NativeAtomicAddF32)),
    probe("atomic_add_f64", "f64 atomic add", atomic_add::<f64>, |device| device.has(Aspect::NativeAtomicAddF64)),
    probe("local_memory", "local memory and barriers", local_memory, |_| true),
    probe("work_group_reductions", "work-group reductions", work_group_sum, |device| device.has(Aspect::SubGroups)),
    probe("sub_group_shuffles", "sub-group shuffles", |queue| each_width(queue, shuffle), |_| true),
    probe("sub_group_ballots", "sub-group ballots", |queue| each_width(queue, |queue| ballot(queue, ITEMS)), |_| true),
    probe(
        "short_sub_groups",
        "short sub-groups",
        |queue| each_width(queue, |queue| ballot(queue, ITEMS - 3)),
        |_| true,
    ),
    probe("absent_items", "collectives with absent items", |queue| each_width(queue, absent_items), |_| true),
    probe("panics", "panics", panic, |_| true),
];

/// The runtime calls this, by its name, for a device that has to pass the probes.
#[unsafe(no_mangle)]
fn sycl_rs_wrong_features(device: &Device) -> Result<Vec<&'static str>> {
    let verdict = |probe: &Probe| match Queue::on(device).and_then(|queue| run_to_the_end(probe, &queue)) {
        Ok(is_right) => (!is_right).then_some(Ok(probe.feature)),
        // No probe panics on the host, save the one that expects it.
        Err(error) if error.panic().is_some() => Some(Ok(probe.feature)),
        Err(error) => (error.kind() != ErrorKind::Unsupported).then_some(Err(error)),
    };
    PROBES.iter().filter_map(verdict).collect()
}

/// Leaves no failure in the queue, whose drop would panic.
fn run_to_the_end(probe: &Probe, queue: &Queue) -> Result<bool> {
    let verdict = (probe.run)(queue);
    queue.wait().and(verdict)
}

/// The size of a work-group, which is at least two sub-groups of any size.
const ITEMS: usize = 128;

fn each_width(queue: &Queue, run: impl Fn(&Queue) -> Result<bool>) -> Result<bool> {
    let device = queue.device();
    let at = |&width| run(&Queue::on(&device.with_sub_group_size(width)?)?);
    device.sub_group_sizes().iter().map(at).try_fold(true, |all, right| Ok(all & right?))
}

/// Whether each element is what `expected` gives for its index.
fn holds(found: &Buffer<usize>, expected: impl Fn(usize) -> usize) -> Result<bool> {
    Ok(found.to_vec()?.into_iter().eq((0..found.len()).map(expected)))
}

/// What devices get wrong: the rounding of a quotient and a root, fusing, and subnormals.
#[device]
fn delicate<T: Real>(x: T, tiny: T) -> [T; 4] {
    let third = x / T::from_f64(3.0);
    [T::ONE / x, x.sqrt(), third * T::from_f64(3.0) - x, tiny * T::from_f64(1e-12) * x]
}

fn arithmetic<T: Real>(queue: &Queue, tiny: T) -> Result<bool> {
    let inputs: Vec<_> = (1..=1000).map(|n| T::from_f64(f64::from(n) / 7.0)).collect();
    let (x, mut y) = (Buffer::from(&inputs), Buffer::<[T; 4]>::zeroed(inputs.len()));
    queue.parallel_for(x.len(), lambda!(|item: Item| y[item.id()] = delicate(x[item.id()], tiny)))?;
    Ok(y.to_vec()?.into_iter().eq(inputs.into_iter().map(|x| delicate(x, tiny))))
}

fn atomic_add<T: AtomicNumber>(queue: &Queue) -> Result<bool> {
    #[kernel]
    fn count<T: AtomicNumber>(_: Item, total: &[Atomic<T>]) {
        total[0].fetch_add(T::ONE);
    }
    let mut total = Buffer::<T>::zeroed(1);
    queue.parallel_for(1000, count(&mut total))?;
    Ok(total.to_vec()? == [std::iter::repeat_n(T::ONE, 1000).sum::<T>()])
}

fn one_group(items: usize) -> (NdRange, Buffer<usize>) {
    (NdRange::new(items, items), Buffer::zeroed(items))
}

fn local_memory(queue: &Queue) -> Result<bool> {
    #[kernel]
    fn mirror(item: NdItem, out: &mut [usize]) {
        let (i, tile) = (item.local_id(), item.local_array::<usize, ITEMS>());
        tile[i] = i;
        item.barrier();
        out[i] = tile[ITEMS - 1 - i];
    }
    let (range, mut out) = one_group(ITEMS);
    queue.parallel_for(range, mirror(&mut out))?;
    holds(&out, |i| ITEMS - 1 - i)
}

fn work_group_sum(queue: &Queue) -> Result<bool> {
    let (range, mut out) = one_group(ITEMS);
    queue.parallel_for(
        range,
        lambda!(|item: NdItem| out[item.local_id()] = item.group().reduce(item.local_id(), Plus)),
    )?;
    holds(&out, |_| (0..ITEMS).sum())
}

fn shuffle(queue: &Queue) -> Result<bool> {
    let ((range, mut out), width) = (one_group(ITEMS), queue.device().sub_group_size() as usize);
    queue.parallel_for(
        range,
        lambda!(|item: NdItem| out[item.local_id()] = item.sub_group().shift_left(item.local_id(), 1)),
    )?;
    holds(&out, |i| if (i + 1).is_multiple_of(width) { i } else { i + 1 })
}

/// How many items of the sub-group of item `i` pass a test.
fn peers(queue: &Queue, items: usize, i: usize, test: impl Fn(usize) -> bool) -> usize {
    let width = queue.device().sub_group_size() as usize;
    (0..items).filter(|&j| j / width == i / width && test(j)).count()
}

fn ballot(queue: &Queue, items: usize) -> Result<bool> {
    #[kernel]
    fn thirds(item: NdItem, out: &mut [usize]) {
        out[item.local_id()] = item.sub_group().ballot(item.local_id().is_multiple_of(3)).count() as usize;
    }
    let (range, mut out) = one_group(items);
    queue.parallel_for(range, thirds(&mut out))?;
    holds(&out, |i| peers(queue, items, i, |j| j.is_multiple_of(3)))
}

fn absent_items(queue: &Queue) -> Result<bool> {
    #[kernel]
    fn count_the_rest(item: NdItem, out: &mut [usize]) {
        if !item.local_id().is_multiple_of(3) {
            out[item.local_id()] = item.sub_group().reduce(1, Plus);
        }
    }
    let ((range, mut out), is_there) = (one_group(ITEMS), |i: usize| !i.is_multiple_of(3));
    queue.parallel_for(range, count_the_rest(&mut out))?;
    holds(&out, |i| if is_there(i) { peers(queue, ITEMS, i, is_there) } else { 0 })
}

fn panic(queue: &Queue) -> Result<bool> {
    let mut out = Buffer::<usize>::zeroed(ITEMS);
    queue.parallel_for(ITEMS + 1, lambda!(|item: Item| out[item.id()] = item.id()))?;
    match queue.wait() {
        Ok(()) => Ok(false),
        Err(error) => {
            Ok(error.panic().ok_or(error.clone())?.item == [ITEMS] && out.salvage()?.into_iter().eq(0..ITEMS))
        }
    }
}
