//! Launches that nobody has recorded, and that a queue fuses or replays by itself, against a sequential model.

use std::{env, io, mem};

use sycl_rs::Result;
use sycl_rs::prelude::*;
use sycl_rs_conformance::{Gate, Random, child_on_same_device, each_device, kernels_run, unsanitized};
use tracing_subscriber::fmt::format::FmtSpan;

pub(crate) const FORCED: (&str, &str) = ("SYCL_RS_COALESCE", "force");
const LEN: usize = 300;
const BUFFERS: usize = 4;
/// The salt with which a kernel panics, after it has done its work.
const FATAL: u32 = 13;

#[device]
fn mix(old: u32, input: u32, salt: u32) -> u32 {
    (old.rotate_left(7) ^ input).wrapping_mul(0x9e37_79b9).wrapping_add(salt)
}

/// With a shift of 0 an item reads only its own element, and the kernel can be fused with the one that wrote that.
#[kernel]
fn mix_shifted(item: Item, shift: usize, salt: u32, from: &[u32], to: &mut [u32]) {
    to[item.id()] = mix(to[item.id()], from[item.id() + shift], salt);
}

#[kernel]
fn mix_own(item: Item, salt: u32, from: &[u32], to: &mut [u32]) {
    to[item.id()] = mix(to[item.id()], from[item.id()], salt);
    assert!(salt != FATAL || item.id() != 5, "the salt is fatal");
}

#[kernel]
fn mix_mirrored(item: Item, salt: u32, from: &[u32], to: &mut [u32]) {
    to[item.id()] = mix(to[item.id()], from[LEN - 1 - item.id()], salt);
}

/// A buffer, and what it ought to hold.
struct Modelled {
    buffer: Buffer<u32>,
    model: Vec<u32>,
    is_spoiled: bool,
}

/// Runs one step of a loop. The last element of each buffer is there for a shift to read.
fn step(queue: &Queue, kind: u64, salt: u32, shift: usize, [from, to]: [&mut Modelled; 2]) -> Result<Event> {
    let (source, target) = (&from.buffer, &mut to.buffer);
    let (event, index): (_, &dyn Fn(usize) -> usize) = match kind {
        0 => (queue.parallel_for(LEN, mix_mirrored(salt, source, target)), &|i| LEN - 1 - i),
        1 => (queue.parallel_for(LEN, mix_shifted(shift, salt, source, target)), &|i| i + shift),
        _ => (queue.parallel_for(LEN, mix_own(salt, source, target)), &|i| i),
    };
    (0..LEN).for_each(|i| to.model[i] = mix(to.model[i], from.model[index(i)], salt));
    to.is_spoiled |= from.is_spoiled || kind > 1 && salt == FATAL;
    event
}

/// Runs a random loop of a few launches, which may swap two buffers and change its arguments in each round.
fn random_loop(queue: &Queue, random: &mut Random) -> Result<()> {
    let mut below = |end: u64| random.next().unwrap() % end;
    let mut buffers = [(); BUFFERS].map(|()| {
        let model = Vec::from_iter((0..=LEN).map(|_| below(1 << 32) as u32));
        Modelled { buffer: Buffer::from(&model), model, is_spoiled: false }
    });
    let body = Vec::from_iter((0..=below(5)).map(|_| (below(5), below(4) as usize, 1 + below(3) as usize)));
    let (swaps, counts, rounds) = (below(2) == 0, below(2) == 0, 30 + below(30));
    let (fatal, mut kept) = (below(3 * rounds * body.len() as u64), Vec::new());
    let gate = (below(2) == 0).then(|| Gate::close(queue)).transpose()?;
    for (number, &(kind, from, distance)) in (0..).zip(body.iter().cycle().take(rounds as usize * body.len())) {
        let round = number / body.len() as u64;
        let salt = if number == fatal { FATAL } else { 100 + if counts { round as u32 } else { 0 } };
        let pair = buffers.get_disjoint_mut([from, (from + distance) % BUFFERS]).unwrap();
        let event = step(queue, kind, salt, usize::from(counts && round > 20), pair)?;
        if below(50) == 0 || number == fatal && below(2) == 0 {
            kept.push((event, kind > 1 && salt == FATAL));
        }
        if swaps && (number + 1) % body.len() as u64 == 0 {
            let [a, b, ..] = &mut buffers;
            mem::swap(a, b);
        }
    }
    drop(gate);

    let outcome = queue.wait();
    assert_eq!(outcome.is_err(), buffers.iter().any(|buffer| buffer.is_spoiled));
    if let Err(error) = outcome {
        let panic = error.panic().unwrap();
        assert_eq!((&*panic.kernel, &*panic.message, &*panic.item), ("mix_own", "the salt is fatal", &[5][..]));
    }
    kept.iter().for_each(|(event, fails)| assert_eq!(event.wait().is_err(), *fails));
    for Modelled { buffer, model, is_spoiled } in &buffers {
        assert_eq!(buffer.to_vec().ok().as_ref(), (!is_spoiled).then_some(model));
    }
    Ok(())
}

/// Lets the parent of this process see what is fused and replayed.
pub(crate) fn log_to_stderr() {
    let subscriber = tracing_subscriber::fmt().with_max_level(tracing::Level::DEBUG);
    let _ = subscriber.with_span_events(FmtSpan::NEW).with_writer(io::stderr).try_init();
}

#[test]
fn random_loops_match_a_sequential_model() {
    if env::var_os(FORCED.0).is_some() {
        log_to_stderr();
    }
    each_device(|queue| {
        let (queue, mut random) = (unsanitized(queue)?, Random(7));
        (0..16).try_for_each(|_| random_loop(&queue, &mut random))
    });
}

#[test]
fn they_also_do_when_all_is_fused_and_replayed_at_once() {
    let said = child_on_same_device("coalescing::random_loops_match_a_sequential_model", FORCED);
    // Where kernels do not run, the child ends at its first wrong result.
    assert!((said.contains("is fused from 3 kernels") || !kernels_run()) && !said.contains("left apart"));
    assert_eq!(said.contains("replay{"), said.contains("(cuda)") || said.contains("(hip)"));
}

#[test]
fn random_commands_on_many_threads_do_too() {
    let said = child_on_same_device("stress::random_commands_match_a_sequential_model", FORCED);
    for words in ["+sum_all` is fused", "+lambda_reduce_", "temporaries=1"] {
        assert!(said.contains(words) || !kernels_run(), "no fused kernel has `{words}`");
    }
}

#[test]
fn the_last_launches_of_a_burst_start_without_a_later_call() {
    if env::var_os(FORCED.0).is_none() {
        child_on_same_device("coalescing::the_last_launches_of_a_burst_start_without_a_later_call", FORCED);
    }
    each_device(|queue| {
        let (x, mut y) = (Buffer::zeroed(LEN), Buffer::zeroed(LEN));
        (0..10).try_for_each(|_| queue.parallel_for(LEN, mix_own(1, &x, &mut y)).map(drop))?;
        let last = queue.parallel_for(LEN, mix_own(1, &x, &mut y))?;
        // Asking issues nothing.
        while !last.is_finished() {
            std::thread::yield_now();
        }
        assert_eq!(y.to_vec()?, [(0..11).fold(0, |old, _| mix(old, 0, 1)); LEN]);
        Ok(())
    });
}
