//! `transmute`, `MaybeUninit`, constants that hold references, and operators' methods by name.

use std::mem::{self, MaybeUninit};
use std::ops::{self, Add, AddAssign, Neg};

use half::f16;
use sycl_rs::ErrorKind;
use sycl_rs::prelude::*;
use sycl_rs_conformance::{Random, each_device, same_as_host};

use crate::{pairs, refused};

#[test]
#[allow(unnecessary_transmutes)]
fn transmute_keeps_the_bytes() {
    /// rustc puts the widest field first.
    #[device]
    #[derive(Clone, Copy, Debug)]
    struct Packet {
        tag: [u8; 2],
        value: f32,
        count: i16,
    }

    #[device]
    fn recast(bits: u64) -> (Packet, [u16; 4], f64, [u32; 4], u128, [f16; 2]) {
        // SAFETY: any bits are a value of each of these types.
        unsafe {
            let packet: Packet = mem::transmute(bits);
            let wide = mem::transmute::<[Packet; 2], u128>([packet, Packet { count: -1, ..packet }]);
            let (halves, double) =
                (mem::transmute::<f32, [f16; 2]>(packet.value), mem::transmute::<Packet, f64>(packet));
            (
                packet,
                mem::transmute::<u64, [u16; 4]>(bits),
                double,
                mem::transmute::<u128, [u32; 4]>(wide),
                wide,
                halves,
            )
        }
    }
    same_as_host!(recast, Random(1).take(20));

    each_device(|queue| {
        let mut x = Buffer::from([1_u8]);
        let launch = queue.single_task(lambda!(|| {
            // SAFETY: the byte is 1.
            let flag = unsafe { mem::transmute::<u8, Option<bool>>(x[0]) };
            x[0] = flag.is_some().into();
        }));
        refused(launch, ErrorKind::Compile, &["`transmute`", "raw_values.rs"]);
        Ok(())
    });
}

#[test]
fn maybe_uninit_holds_what_is_written() {
    #[device]
    #[derive(Clone, Copy, Debug)]
    struct Hit(u32, Option<f32>);

    #[device]
    fn stack(n: u32) -> (u32, [u32; 3], Hit) {
        let (mut stack, mut len) = ([MaybeUninit::<u32>::uninit(); 200], 0);
        for k in (0..n).filter(|k| k % 3 != 0) {
            *stack[len].write(k) += 1;
            len += 1;
        }
        let (mut hit, mut three) = (MaybeUninit::uninit(), [MaybeUninit::new(7); 3]);
        hit.write(Hit(n, Some(0.5)));
        three[n as usize % 3].write(n);
        // SAFETY: all that is read has been written.
        unsafe {
            hit.assume_init_mut().0 += hit.assume_init_ref().0;
            let sum = stack[..len].iter().map(|element| element.assume_init_read()).sum();
            (sum, mem::transmute::<[MaybeUninit<u32>; 3], [u32; 3]>(three), hit.assume_init())
        }
    }
    same_as_host!(stack, [0, 1, 5, 299]);
}

#[test]
fn constants_may_hold_references() {
    #[device]
    #[derive(Clone, Copy)]
    struct Rule {
        order: u8,
        weights: &'static [f32],
        ends: &'static [u16; 2],
    }

    const ROWS: &[&[u32]] = &[&[1], &[], &[2, 3, 4]];
    const NONE: &[&[u32]] = &[];
    static NAMES: [&[u8]; 2] = [&[7, 8], &[9]];
    const MIDPOINT: Rule = Rule { order: 1, weights: &[1.0], ends: &[1, 2] };
    const RULES: &[Rule] = &[MIDPOINT, Rule { order: 3, weights: &[0.25, 0.5, 0.25], ends: &[3, 4] }];

    #[device]
    fn look_up((i, j): (usize, usize)) -> (usize, u8, f32, u32) {
        let rule = if i < RULES.len() { RULES[i] } else { MIDPOINT };
        let weight = rule.weights.last().unwrap() * f32::from(rule.order) + f32::from(rule.ends[j % 2]);
        (NONE.iter().chain(ROWS).map(|row| row.len()).sum(), NAMES[i % 2][0], weight, ROWS[i][j])
    }
    same_as_host!(look_up, pairs(&[0, 1, 2, 3], &[0, 2]));
}

#[test]
fn an_operators_method_is_named_through_its_trait() {
    #[device]
    #[derive(Clone, Copy, Debug, PartialEq)]
    struct Length(i8);

    #[device]
    impl Add for Length {
        type Output = Self;

        fn add(self, other: Self) -> Self {
            Self(self.0.max(other.0))
        }
    }

    #[device]
    fn total<T: Copy + Add<Output = T>>(values: [T; 2]) -> Option<T> {
        values.into_iter().reduce(Add::add)
    }

    #[device]
    fn all((x, y): (i8, i8)) -> (Option<i8>, Option<Length>, [i8; 2], i8, [bool; 2]) {
        let mut sum = <i8 as ops::Shl<u8>>::shl(1, 2);
        AddAssign::add_assign(&mut sum, ops::Mul::mul(&x, 1_i8));
        let compared = [PartialEq::ne(&Length(x), &Length(y)), PartialOrd::lt(&x, &y)];
        (total([x, y]), total([Length(x), Length(y)]), [x, y].map(Neg::neg), sum, compared)
    }
    same_as_host!(all, pairs(&[-128, 3, 127], &[0, 3]));
}
