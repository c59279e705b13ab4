//! Iterator chains.

use sycl_rs::prelude::*;
use sycl_rs_conformance::{each_device, same_as_host};

use crate::pairs;

#[test]
fn adapters_and_consumers() {
    #[device]
    fn chains((len, n): (usize, usize)) -> ([i32; 6], [f32; 2], [bool; 2], Option<usize>, usize) {
        let (all, mut scaled) = ([3, -1, 4, -1, 5, 9], [0; 4]);
        let x = &all[..len];
        scaled.iter_mut().zip(x).enumerate().for_each(|(i, (out, &x))| *out = x * i as i32);
        let integers = [
            x.iter().zip(&scaled).map(|(a, b)| a * b).sum(),
            x.iter().skip(n).step_by(2).sum::<i32>(),
            x.iter().copied().filter(|&x| x > 0).take(n).product(),
            x.iter().map(|x| x + 1).rev().fold(0, |hash, x| hash * 3 + x),
            x.get(n).copied().and_then(|x| x.checked_mul(1 << 29)).unwrap_or_else(|| -(n as i32)),
            (1..=len as i32).rev().skip(n).map(|i| i * i).sum(),
        ];
        let floats = [x.iter().map(|&x| x as f32 / 3.0).sum(), (0..n).map(|i| i as f32 + 0.5).product()];
        let answers = [x.iter().any(|&x| x < 0), x.iter().all(|&x| x != 4)];
        (integers, floats, answers, x.iter().position(|&x| x > n as i32), x.iter().filter(|x| **x < 0).count())
    }
    same_as_host!(chains, pairs(&[0, 1, 3, 6], &[0, 1, 2, 4, 7]));
}

#[test]
fn chains_are_lazy_and_sums_overflow_as_on_the_host() {
    #[device]
    fn lazy(n: u8) -> (u8, u32, Option<u8>) {
        let mut calls = 0;
        let mut counted = (0..n).map(|x| {
            calls += 1;
            x + 1
        });
        let found = counted.any(|x| x == 2);
        let rest = if found { counted.next() } else { None };
        ((0..n).sum(), calls, rest)
    }
    same_as_host!(lazy, [0, 3, 10, 40]);
}

#[test]
fn a_chain_in_a_kernel_closure() {
    each_device(|queue| {
        let (matrix, x) = ((0..12).map(f64::from).collect::<Buffer<_>>(), Buffer::from([1.0, 10.0, 100.0]));
        let (mut y, scale) = (Buffer::<f64>::zeroed(4), 2.0_f64);
        queue.parallel_for(
            4,
            lambda!(|item: Item| {
                let row = &matrix[item.id() * x.len()..];
                y[item.id()] = row.iter().zip(x).map(|(a, b)| scale * a * b).sum();
            }),
        )?;
        assert_eq!(y.to_vec()?, [420.0, 1086.0, 1752.0, 2418.0]);
        Ok(())
    });
}

#[test]
fn iterators_are_passed_by_reference_and_generically() {
    #[device]
    fn second(values: &mut impl Iterator<Item = f32>) -> Option<f32> {
        values.next();
        values.next()
    }

    #[device]
    fn total<T: Real>(values: impl IntoIterator<Item = T>) -> T {
        values.into_iter().map(|x| x * x).sum()
    }

    #[device]
    fn parts(n: usize) -> (Option<f32>, f32, f32, f64) {
        let mut values = (0..8).map(|i| i as f32);
        (second(&mut values), total((&mut values).take(n)), total(values), total([1.0, 2.0]))
    }
    same_as_host!(parts, [0, 2, 9]);
}
