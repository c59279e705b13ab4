//! An iterator chain compiles to the loop of its indexed form.
#![allow(clippy::needless_range_loop, reason = "those loops are what the chains are compared with")]

use std::path::Path;
use std::{env, fs};

use sycl_rs::prelude::*;
use sycl_rs_conformance::{child_says, scratch};

/// `x[i]` without its check, so that an indexed form is the best loop that one could write.
#[device]
fn at<T>(values: &[T], index: usize) -> &T {
    // SAFETY: every loop below stays within its slices.
    unsafe { values.get_unchecked(index) }
}

#[device]
fn at_mut<T>(values: &mut [T], index: usize) -> &mut T {
    // SAFETY: as above.
    unsafe { values.get_unchecked_mut(index) }
}

/// What the loops of a kernel's IR are made of.
#[derive(Debug, Default)]
struct Loops {
    /// The number of variables that each loop carries.
    carried: Vec<usize>,
    branches: usize,
    /// Offsets are left out, since they fold into the addressing of loads and stores.
    instructions: usize,
}

impl Loops {
    fn of(ir: &str) -> Self {
        let (mut loops, mut outermost) = (Self::default(), None);
        for line in ir.lines() {
            let (depth, text) = (line.len() - line.trim_start().len(), line.trim_start());
            outermost = outermost.filter(|&start| depth > start);
            if text.starts_with("loop ") {
                outermost.get_or_insert(depth);
                loops.carried.push(text.matches(':').count());
            } else if outermost.is_some() {
                loops.branches += usize::from(text.starts_with("if "));
                loops.instructions += usize::from(text.contains(';') && !text.contains("offset("));
            }
        }
        loops
    }
}

/// Runs a kernel, and gives its results and its IR.
fn run(folder: &Path, launch: impl Fn(&Queue, &mut Buffer<f32>) -> sycl_rs::Result<Event>) -> (Vec<f32>, String) {
    let mut out = Buffer::zeroed(22);
    launch(&Queue::new().unwrap(), &mut out).unwrap();
    let files = Vec::from_iter(fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()));
    let ir = fs::read_to_string(files.iter().find(|file| file.extension().unwrap() == "ir").unwrap()).unwrap();
    files.iter().for_each(|file| fs::remove_file(file).unwrap());
    (out.to_vec().unwrap(), ir)
}

macro_rules! pairs {
    (|$x:ident, $y:ident, $out:ident, $n:ident| $($name:ident: $chain:block == $indexed:block)*) => {
        fn compare_all(folder: &Path) {
            let (x, y) = ((1..=24).map(|i| i as f32).collect::<Buffer<_>>(), Buffer::from([0.5; 20]));
            $({
                #[kernel]
                #[allow(unused_variables)]
                fn chain($x: &[f32], $y: &[f32], $out: &mut [f32], $n: usize) $chain

                #[kernel]
                #[allow(unused_variables)]
                fn indexed($x: &[f32], $y: &[f32], $out: &mut [f32], $n: usize) $indexed

                let (results, ir) = run(folder, |queue, out| queue.single_task(chain(&x, &y, out, 3)));
                let (expected, model) = run(folder, |queue, out| queue.single_task(indexed(&x, &y, out, 3)));
                let (found, best, name) = (Loops::of(&ir), Loops::of(&model), stringify!($name));
                assert_eq!(results, expected, "in {name}");
                assert!(best.instructions > 0, "in {name}, no loop was found in {model}");
                assert!(
                    (&found.carried, found.branches) == (&best.carried, best.branches)
                        && found.instructions <= best.instructions,
                    "in {name}, {found:?} is worse than {best:?}:\n{ir}\n{model}"
                );
            })*
        }
    };
}

pairs! { |x, y, out, n|
    sum: { out[0] = x.iter().sum() } == {
        let mut sum = -0.0;
        for i in 0..x.len() {
            sum += at(x, i);
        }
        out[0] = sum;
    }

    dot: { out[0] = x.iter().zip(y).map(|(a, b)| a * b).sum() } == {
        let mut sum = -0.0;
        for i in 0..x.len().min(y.len()) {
            sum += at(x, i) * at(y, i);
        }
        out[0] = sum;
    }

    triad: {
        for (i, ((out, a), b)) in out.iter_mut().zip(x.iter().map(|a| a * 2.0)).zip(y).enumerate() {
            *out = a + b * i as f32;
        }
    } == {
        for i in 0..out.len().min(x.len()).min(y.len()) {
            *at_mut(out, i) = at(x, i) * 2.0 + at(y, i) * i as f32;
        }
    }

    backwards: { out[0] = x.iter().zip(y).enumerate().rev().fold(0.0, |sum, (i, (a, b))| sum * b + a * i as f32) } == {
        let mut sum = 0.0;
        for i in (0..x.len().min(y.len())).rev() {
            sum = sum * at(y, i) + at(x, i) * i as f32;
        }
        out[0] = sum;
    }

    part: { out[0] = x.iter().copied().take(4 * n).skip(n).fold(0.0, f32::max) } == {
        let mut greatest = 0.0_f32;
        for i in n..x.len().min(4 * n) {
            greatest = greatest.max(*at(x, i));
        }
        out[0] = greatest;
    }

    strided: { out[0] = x.iter().skip(1).step_by(n).sum() } == {
        let (mut sum, mut i) = (-0.0, 1);
        while i < x.len() {
            sum += at(x, i);
            // A step cannot be allowed to overflow.
            i = i.wrapping_add(1);
            i = i.wrapping_add(n.wrapping_sub(1).min(x.len().wrapping_sub(i)));
        }
        out[0] = sum;
    }

    differences: { out.iter_mut().zip(x.windows(2)).for_each(|(out, pair)| *out = pair[1] - pair[0]) } == {
        for i in 0..out.len().min(x.len().saturating_sub(1)) {
            *at_mut(out, i) = at(x, i.wrapping_add(1)) - at(x, i);
        }
    }

    rows: {
        for (out, row) in out.iter_mut().zip(x.chunks_exact(n)) {
            *out = row.iter().sum();
        }
    } == {
        for i in 0..out.len().min(x.len() / n) {
            let mut sum = -0.0;
            for j in 0..n {
                sum += at(x, i.wrapping_mul(n).wrapping_add(j));
            }
            *at_mut(out, i) = sum;
        }
    }

    filtered: { out[0] = x.iter().filter(|&&a| a > 5.0).map(|a| a * a).sum() } == {
        let mut sum = -0.0;
        for i in 0..x.len() {
            let a = at(x, i);
            if *a > 5.0 {
                sum += a * a;
            }
        }
        out[0] = sum;
    }

    search: { out[0] = x.iter().position(|&a| a > 5.0).unwrap_or(0) as f32 } == {
        let mut found = 0;
        for i in 0..x.len() {
            if *at(x, i) > 5.0 {
                found = i;
                break;
            }
        }
        out[0] = found as f32;
    }

    every: { out[0] = x.iter().all(|a| a.is_finite()).into() } == {
        let mut holds = true;
        for i in 0..x.len() {
            if !at(x, i).is_finite() {
                holds = false;
                break;
            }
        }
        out[0] = holds.into();
    }

    greatest: { out[0] = x.iter().map(|&a| a as u32).max().unwrap_or(0) as f32 } == {
        let mut greatest = 0;
        for i in 0..x.len() {
            greatest = greatest.max(*at(x, i) as u32);
        }
        out[0] = greatest as f32;
    }

    for_filtered: {
        for i in (n..out.len()).step_by(4).filter(|i| i % 3 != 0) {
            *at_mut(out, i) = *at(x, i);
        }
    } == {
        for i in (n..out.len()).step_by(4) {
            if i % 3 != 0 {
                *at_mut(out, i) = *at(x, i);
            }
        }
    }

    for_flattened: {
        let cells = (0..n).flat_map(|a| (a..n).map(move |b| a ^ b));
        for value in cells.flat_map(|cell| cell..y.len()).map(|i| *at(x, i)).filter(|&value| value > 2.0) {
            if *at(out, 0) > 500.0 {
                break;
            }
            *at_mut(out, 0) += value;
        }
    } == {
        'all: for a in 0..n {
            for b in a..n {
                for i in a ^ b..y.len() {
                    let value = *at(x, i);
                    if value > 2.0 {
                        if *at(out, 0) > 500.0 {
                            break 'all;
                        }
                        *at_mut(out, 0) += value;
                    }
                }
            }
        }
    }

    for_chained: {
        for value in x.iter().chain(y).copied() {
            *at_mut(out, 0) += value;
        }
    } == {
        for i in 0..x.len() {
            *at_mut(out, 0) += *at(x, i);
        }
        for i in 0..y.len() {
            *at_mut(out, 0) += *at(y, i);
        }
    }

    unrolled: {
        for _ in 0..n {
            #[unroll]
            for i in (0..4).flat_map(|a| (0..5).map(move |b| 5 * a + b)).filter(|i| i % 3 != 0) {
                *at_mut(out, i) += at(x, i).sqrt();
            }
        }
    } == {
        for _ in 0..n {
            #[unroll]
            for a in 0..4 {
                #[unroll]
                for b in 0..5 {
                    let i = 5 * a + b;
                    if i % 3 != 0 {
                        *at_mut(out, i) += at(x, i).sqrt();
                    }
                }
            }
        }
    }

    any_flattened: { out[0] = (0..n).flat_map(|a| a..x.len()).any(|i| *at(x, i) > 30.0).into() } == {
        let mut found = false;
        'all: for a in 0..n {
            for i in a..x.len() {
                if *at(x, i) > 30.0 {
                    found = true;
                    break 'all;
                }
            }
        }
        out[0] = found.into();
    }

    moved_array: {
        let counts = x.iter().fold([0.0; 32], |mut counts, &a| {
            counts[a as usize % 32] += a;
            counts
        });
        out[0] = counts[n];
    } == {
        let mut counts = [0.0; 32];
        for i in 0..x.len() {
            let a = *at(x, i);
            counts[a as usize % 32] += a;
        }
        out[0] = counts[n];
    }
}

/// It runs itself again, with a dump of its own.
#[test]
fn chains_compile_to_indexed_loops() {
    if let Some(folder) = env::var_os("LOOPS") {
        return compare_all(folder.as_ref());
    }
    let folder = scratch(env!("CARGO_TARGET_TMPDIR"), "loops");
    let folder = folder.to_str().unwrap();
    let variables = [("SYCL_RS_DEVICE", "check"), ("SYCL_RS_DUMP", folder), ("LOOPS", folder)];
    child_says("chains_compile_to_indexed_loops", &variables, &[]);
}
