//! Element-wise kernels that run inside a reduction, and temporaries that stay out of memory, with and without `record`.
//!
//! Each test runs in two child processes, whose logs show what has been fused. One records its commands. The other has
//! them merged without that.

use std::collections::BTreeSet;
use std::env;
use std::fmt::Debug;

use sycl_rs::prelude::*;
use sycl_rs::{Reproducible, Result};
use sycl_rs_conformance::{Gate, Random, child_on_same_device, each_device, kernels_run, unsanitized};

use crate::coalescing::{FORCED, log_to_stderr};

const RECORDED: (&str, &str) = (FORCED.0, "off");

/// Runs a test in both ways, and checks that just these kernels are fused, each with so many temporaries out of memory.
fn fuses(name: &str, expected: &[(&str, usize)], test: impl Fn(&Queue) -> Result<()>) {
    if env::var_os(FORCED.0).is_some() {
        log_to_stderr();
        return each_device(test);
    }
    for mode in [RECORDED, FORCED] {
        let said = child_on_same_device(&format!("fused_reductions::{name}"), mode);
        let fused = |line: &str| {
            let (before, after) = line.split_once("` is fused from ")?;
            let stages = before.rsplit_once('`')?.1.split('+');
            let stages =
                Vec::from_iter(stages.map(|stage| if stage.starts_with("lambda_") { "lambda" } else { stage }));
            Some((stages.join("+"), after.split_once("temporaries=")?.1.parse().ok()?))
        };
        let expected = BTreeSet::from_iter(expected.iter().map(|&(name, count)| (name.to_owned(), count)));
        let is_complete = kernels_run() && !said.contains("REFUSED");
        assert!(!is_complete || BTreeSet::from_iter(said.lines().filter_map(fused)) == expected, "{mode:?}: {said}");
    }
}

/// Three long buffers, and two for totals.
type Buffers<T> = ([Buffer<T>; 3], [Buffer<T>; 2]);

/// The kernel, the line, the message and the item of a panic.
type Failure = Option<(String, u32, String, Vec<usize>)>;

fn failure<T>(outcome: Result<T>) -> Failure {
    let error = outcome.err()?;
    let panic = error.panic().unwrap_or_else(|| panic!("{error}"));
    Some((panic.kernel.clone(), panic.line, panic.message.clone(), panic.item.clone()))
}

/// Checks that some commands leave the same elements and the same failures when they are merged as when they are not.
/// Returns the failure of each buffer.
fn compare<T: DeviceType + Copy + PartialEq + Debug>(
    queue: &Queue,
    len: usize,
    value: fn(u64) -> T,
    submit: impl Fn(&Queue, &mut Buffers<T>) -> Result<Event>,
) -> Result<Vec<Failure>> {
    let run = |queue: &Queue, submit: &dyn Fn(&mut Buffers<T>) -> Result<()>| {
        let random = |seed, len| Random(seed).take(len).map(value).collect::<Buffer<T>>();
        let mut buffers = ([1, 2, 3].map(|seed| random(seed, len)), [4, 5].map(|seed| random(seed, 1)));
        buffers.0.iter().chain(&buffers.1).try_for_each(|buffer| queue.prefetch(buffer).map(drop))?;
        // New buffers will get memory that does not hold zeros.
        for mut litter in [len, len, 2 * len].map(Buffer::zeroed) {
            queue.fill(&mut litter, value(u64::MAX))?;
        }
        queue.wait()?;
        submit(&mut buffers)?;
        let first = failure(queue.wait());
        let outcome = |buffer: &Buffer<T>| Ok((failure(buffer.to_vec()), buffer.salvage()?));
        Result::Ok((first, buffers.0.iter().chain(&buffers.1).map(outcome).collect::<Result<Vec<_>>>()?))
    };
    let queue = &unsanitized(queue)?;
    // A profiling queue merges nothing.
    let single = &Queue::profiling(queue.device())?;
    let apart = run(single, &|buffers| submit(single, buffers).map(drop))?;
    let together = run(queue, &|buffers| {
        if env::var(FORCED.0).is_ok_and(|mode| mode == FORCED.1) {
            let _gate = Gate::close(queue)?;
            submit(queue, buffers).map(drop)
        } else {
            queue.replay(&queue.record(|queue| submit(queue, buffers))?).map(drop)
        }
    })?;
    assert_eq!(apart.0, together.0);
    for (number, (apart, together)) in apart.1.iter().zip(&together.1).enumerate() {
        assert_eq!(apart.0, together.0, "the failure of buffer {number} at the length {len}");
        assert!(apart.0.is_some() || apart.1 == together.1, "buffer {number} differs at the length {len}");
    }
    Ok(together.1.into_iter().map(|(failure, _)| failure).collect())
}

/// A length at which a library's reduction loads several rows at once, and a reducer's threads have several items.
fn long(queue: &Queue) -> usize {
    if queue.device().has(Aspect::Gpu) && !queue.device().has(Aspect::Emulated) { (1 << 21) + 3 } else { 40_003 }
}

fn fraction(bits: u64) -> f32 {
    (bits >> 40) as f32 / 16_777_216.0 - 0.5
}

/// A number that is small enough to be summed.
fn small(bits: u64) -> u32 {
    (bits >> 56) as u32
}

#[kernel(contract)]
fn axpy(item: Item, y: &mut [f32], a: f32, x: &[f32]) {
    y[item.id()] += a * x[item.id()];
}

#[kernel]
fn add(item: Item, y: &mut [u32], x: &[u32]) {
    y[item.id()] += x[item.id()];
}

#[kernel]
fn sum(item: Item, x: &[u32], #[reset] total: &Reducer<u32, Plus>) {
    total.combine(x[item.id()]);
}

#[test]
fn the_library_reduces_to_the_same_bits() {
    let expected = [("axpy+axpy+lambda", 0), ("lambda+lambda", 0)];
    fuses("the_library_reduces_to_the_same_bits", &expected, |queue| {
        for n in [2, 1000, long(queue)] {
            compare(queue, n, fraction, |queue, ([x, y, z], [dot, _])| {
                queue.parallel_for(n, axpy(y, 0.3, x))?;
                queue.parallel_for(n, axpy(z, -0.7, y))?;
                queue.transform_reduce_into((&*y, &*z), dot, Plus, function!(|(y, z): (f32, f32)| y * z))
            })?;
        }
        // A GPU's lane takes several neighbours of such small elements, and each must be updated only once.
        let n = long(queue);
        compare(
            queue,
            n,
            |bits| bits as u16,
            |queue, ([x, y, _], [total, _])| {
                queue.parallel_for(n, lambda!(|item: Item| y[item.id()] ^= x[item.id()]))?;
                queue.transform_reduce_into(&*y, total, Plus, function!(|y: u16| y))
            },
        )
        .map(drop)
    });
}

#[test]
fn reducers_take_in_the_kernels_before_their_resets() {
    #[kernel]
    fn moments(
        item: Item,
        x: &[f32],
        #[reset] first: &Reducer<f32, Plus, Reproducible>,
        second: &Reducer<f32, Plus, Reproducible>,
    ) {
        first.combine(x[item.id()]);
        second.combine(x[item.id()] * x[item.id()]);
    }

    #[kernel]
    fn label(item: Item<2>, y: &mut [u32], x: &[u32]) {
        let [row, column] = item.id();
        y[item.linear_id()] += x[item.linear_id()] * row as u32 + column as u32;
    }

    #[kernel]
    fn count(item: Item<2>, y: &mut [u32], #[reset] bins: &[Reducer<u32, Plus>], #[reset] most: &Reducer<u32, Max>) {
        bins[y[item.linear_id()] as usize % 50].combine(1);
        most.combine(y[item.linear_id()]);
        y[item.linear_id()] /= 2;
    }

    let expected = [("axpy+moments", 0), ("label+count", 0)];
    fuses("reducers_take_in_the_kernels_before_their_resets", &expected, |queue| {
        for n in [2, long(queue)] {
            compare(queue, n, fraction, |queue, ([x, y, _], [first, second])| {
                queue.parallel_for(n, axpy(y, 0.3, x))?;
                queue.parallel_for(n, moments(y, first, second))
            })?;
        }
        compare(queue, 37 * 301, small, |queue, ([x, y, z], [most, _])| {
            queue.parallel_for([37, 301], label(y, x))?;
            queue.parallel_for([37, 301], count(y, &mut z.slice_mut(..50), most))
        })
        .map(drop)
    });
}

#[test]
fn a_reduction_that_could_tell_stays_apart() {
    const N: usize = 600;
    type Submit = fn(&Queue, &mut Buffers<u32>) -> Result<Event>;
    let reductions: [Submit; 8] = [
        |queue, ([_, y, _], [total, _])| queue.parallel_for(N - 1, sum(y, total)),
        |queue, ([_, y, _], [total, _])| queue.parallel_for(N, sum(&y.slice(1..), total)),
        |queue, ([_, y, _], [total, _])| queue.transform_reduce_into(&*y, total, Plus, function!(|y: u32| y)),
        |queue, ([_, y, _], [total, _])| {
            let total = total.reducer(Plus);
            queue.parallel_for(N, lambda!(|item: Item| total[0].combine(y[item.id() + 1])))
        },
        |queue, ([_, y, _], [total, _])| {
            let total = total.reducer(Plus);
            queue.parallel_for(NdRange::new(N, 8), lambda!(|item: NdItem| total[0].combine(y[item.global_id()])))
        },
        // The earlier kernel reads what these two reduce into.
        |queue, ([x, y, _], _)| queue.parallel_for(N, sum(y, &mut x.slice_mut(..1))),
        |queue, ([x, y, _], _)| {
            let bins = x.reducer(Max);
            queue.parallel_for(N, lambda!(|item: Item| bins[item.id()].combine(y[item.id()])))
        },
        // A thread that panics here would never come to the earlier kernel's other items.
        |queue, ([_, y, _], [total, _])| {
            queue.transform_reduce_into(0..N, total, Plus, function!(|i: usize| y[i] / (i as u32 ^ 7)))
        },
    ];
    fuses("a_reduction_that_could_tell_stays_apart", &[], |queue| {
        for reduction in reductions {
            compare(queue, N + 1, small, |queue, buffers| {
                let [x, y, _] = &mut buffers.0;
                queue.parallel_for(N, add(y, x))?;
                reduction(queue, buffers)
            })?;
        }
        // Only one item reads the old total, and only a later launch writes the new one.
        compare(queue, N, small, |queue, ([x, ..], [first, second])| {
            let seed = lambda!(|item: Item| x[item.id()] += second.get(item.id()).copied().unwrap_or(1));
            queue.parallel_for(N, seed)?;
            let [first, second] = [first, second].map(|total| total.reducer(Plus).reproducible());
            let both = lambda!(|item: Item| {
                first[0].combine(x[item.id()]);
                second[0].combine(1);
            });
            queue.parallel_for(N, both)
        })?;
        // A reducer without elements needs no collective, but its launch has fewer work-groups than its range.
        let n = 8 * long(queue);
        compare(queue, n, small, |queue, ([x, y, z], _)| {
            queue.parallel_for(NdRange::new(n, 8), lambda!(|item: NdItem| y[item.global_id()] += 1))?;
            let mut nothing = z.slice_mut(..0);
            let bins = nothing.reducer(Plus);
            let count = lambda!(|item: NdItem| {
                x[item.global_id()] += 1;
                bins.iter().for_each(|bin| bin.combine(1));
            });
            queue.parallel_for(NdRange::new(n, 8), count)
        })
        .map(drop)
    });
}

#[test]
fn each_kernel_keeps_its_own_panic() {
    #[kernel]
    fn divide(item: Item, y: &mut [u32], pole: usize) {
        y[item.id()] /= (item.id() ^ pole) as u32;
    }

    #[kernel]
    fn audit(item: Item, x: &[u32], pole: usize, #[reset] total: &Reducer<u32, Plus>) {
        assert!(item.id() != pole, "the audit has found {}", x[item.id()]);
        total.combine(x[item.id()]);
    }

    const NONE: usize = 1 << 30;
    let blamed = |failures: Vec<Failure>| {
        let blame = |(kernel, .., item): (String, u32, String, Vec<usize>)| format!("{kernel} {item:?}");
        Vec::from_iter(failures.into_iter().map(|failure| failure.map(blame).unwrap_or_default()))
    };
    let expected = [("divide+add+audit", 0), ("divide+add+lambda", 0)];
    fuses("each_kernel_keeps_its_own_panic", &expected, |queue| {
        let n = long(queue);
        for (first, last, [in_y, in_total]) in [
            (30_001, NONE, ["divide [30001]", ""]),
            (NONE, 777, ["", "audit [777]"]),
            (777, 777, ["divide [777]", "audit [777]"]),
        ] {
            let failures = compare(queue, n, small, |queue, ([x, y, z], [total, _])| {
                queue.parallel_for(n, divide(y, first))?;
                queue.parallel_for(n, add(z, x))?;
                queue.parallel_for(n, audit(z, last, total))
            })?;
            assert_eq!(blamed(failures), ["", in_y, "", in_total, ""]);
        }
        for (reads_quotients, in_total) in [(false, ""), (true, "divide [30001]")] {
            let failures = compare(queue, n, small, |queue, ([x, y, z], [total, _])| {
                queue.parallel_for(n, divide(y, 30_001))?;
                queue.parallel_for(n, add(z, x))?;
                queue.transform_reduce_into(if reads_quotients { &*y } else { &*z }, total, Plus, function!(|x: u32| x))
            })?;
            assert_eq!(blamed(failures), ["", "divide [30001]", "", in_total, ""]);
        }
        Ok(())
    });
}

/// Leaves two thirds of the elements as they are.
#[kernel]
fn sprinkle(item: Item, y: &mut [u32], x: &[u32]) {
    if item.id() % 3 == 0 {
        y[item.id()] = x[item.id()];
    }
}

#[test]
fn a_temporary_starts_as_zeros_for_each_item() {
    #[kernel]
    fn pair_up(item: Item, pairs: &mut [[u32; 2]], x: &[u32], pole: usize) {
        if item.id() % 2 == 1 {
            pairs[item.id()][1] += x[item.id()];
        }
        assert!(item.id() != pole);
    }

    #[kernel]
    fn sum_pairs(item: Item, pairs: &[[u32; 2]], #[reset] total: &Reducer<u32, Plus>) {
        total.combine(pairs[item.id()][0] + pairs[item.id()][1]);
    }

    let expected = [("sprinkle+add", 1), ("sprinkle+lambda", 1), ("pair_up+sum_pairs", 1)];
    fuses("a_temporary_starts_as_zeros_for_each_item", &expected, |queue| {
        let n = long(queue);
        compare(queue, n, small, |queue, ([x, y, _], _)| {
            let mut some = Buffer::zeroed(n);
            queue.parallel_for(n, sprinkle(&mut some, x))?;
            queue.parallel_for(n, add(y, &some))
        })?;
        compare(queue, n, small, |queue, ([x, ..], [total, _])| {
            let mut some = Buffer::zeroed(n);
            queue.parallel_for(n, sprinkle(&mut some, x))?;
            queue.transform_reduce_into(&some, total, Plus, function!(|x: u32| x))
        })?;
        for pole in [5, n] {
            let failures = compare(queue, n, small, |queue, ([x, ..], [total, _])| {
                let mut pairs = Buffer::zeroed(n);
                queue.parallel_for(n, pair_up(&mut pairs, x, pole))?;
                queue.parallel_for(n, sum_pairs(&pairs, total))
            })?;
            assert_eq!(failures[3].is_some(), pole < n);
        }
        Ok(())
    });
}

#[test]
fn a_new_buffer_that_is_read_later_is_zeroed_and_written() {
    const N: usize = 1024;
    let expected = [("add+sprinkle+sum", 0), ("sprinkle+add", 0)];
    fuses("a_new_buffer_that_is_read_later_is_zeroed_and_written", &expected, |queue| {
        compare(queue, N, small, |queue, ([x, y, z], [total, _])| {
            let mut some = Buffer::zeroed(N);
            queue.parallel_for(N, add(y, x))?;
            queue.parallel_for(N, sprinkle(&mut some, y))?;
            queue.parallel_for(N, sum(&some, total))?;
            queue.copy(&some, z)
        })?;
        compare(queue, N, small, |queue, ([x, y, z], _)| {
            let mut some = Buffer::zeroed(N);
            queue.parallel_for(N, sprinkle(&mut some, x))?;
            queue.parallel_for(N, add(y, &some))?;
            queue.parallel_for(N, lambda!(|item: Item| z[item.id()] = some[N - 1 - item.id()]))
        })
        .map(drop)
    });
}

/// Only launches that nobody has recorded can meet two buffers in the same memory.
#[test]
fn a_buffer_that_takes_over_the_memory_of_a_temporary_is_not_taken_for_that() {
    const NAME: &str = "fused_reductions::a_buffer_that_takes_over_the_memory_of_a_temporary_is_not_taken_for_that";
    const N: usize = 1280;
    if env::var_os(FORCED.0).is_none() {
        child_on_same_device(NAME, FORCED);
        return;
    }
    each_device(|queue| {
        compare(queue, N, small, |queue, ([x, y, z], _)| {
            for target in [y, z] {
                let mut some = Buffer::zeroed(N);
                queue.parallel_for(N, add(&mut some, x))?;
                queue.parallel_for(N, add(target, &some))?;
            }
            Ok(Event::default())
        })?;
        // The first third of the memory is used twice, and so is the buffer that has it first.
        compare(queue, 3 * N, small, |queue, ([x, y, _], _)| {
            let mut old = Buffer::<u32>::zeroed(3 * N);
            queue.parallel_for(N, add(&mut old.slice_mut(..N), x))?;
            queue.fill(&mut old.slice_mut(N..2 * N), 1)?;
            drop(old);
            let mut new = Buffer::zeroed(3 * N);
            queue.fill(&mut new.slice_mut(2 * N..), 2)?;
            queue.fill(&mut new.slice_mut(..N), 3)?;
            queue.copy(&new, y)
        })
        .map(drop)
    });
}
