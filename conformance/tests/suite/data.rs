//! Types as arguments, elements and constants.

use std::fmt::Debug;
use std::marker::PhantomData;

use sycl_rs::ErrorKind;
use sycl_rs::prelude::*;
use sycl_rs_conformance::{each_device, same_as_host, unsanitized};

use crate::refused;

#[device]
#[derive(Clone, Copy, Debug, PartialEq)]
struct Padded {
    a: u8,
    b: u64,
    c: u16,
}

#[device]
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C, align(32))]
struct Aligned(u8, f32);

#[device]
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(i16)]
enum Level {
    Low = -300,
    #[default]
    Middle = 5,
    High,
}

#[device]
#[derive(Clone, Copy, Debug, PartialEq)]
struct Nested<T> {
    level: Level,
    maybe: Option<bool>,
    parts: [(i8, T); 2],
    nothing: PhantomData<T>,
}

/// Sends each value as an argument, and moves it through a buffer.
fn travels<T: DeviceType + Copy + Debug + PartialEq>(values: [T; 2]) {
    #[kernel]
    fn gather<T: Copy>(first: T, others: &[T], out: &mut [T]) {
        (out[0], out[1], out[2]) = (others[1], first, others[0]);
    }
    each_device(|queue| {
        let mut out = Buffer::zeroed(3);
        queue.single_task(gather(values[0], &Buffer::from(values), &mut out))?;
        assert_eq!(out.to_vec()?, [values[1], values[0], values[0]]);
        Ok(())
    });
}

#[test]
fn every_kind_of_type_travels() {
    travels([true, false]);
    travels([-7_i8, 100]);
    travels([u16::MAX, 1]);
    travels([i64::MIN, -1]);
    travels([0.1_f64, f64::MAX]);
    travels([(), ()]);
    travels([[1.5_f32; 3], [2.0, 3.0, 4.0]]);
    travels([(1_u8, 2_u64, 3_u16), (4, 5, 6)]);
    travels([Padded { a: 1, b: u64::MAX - 1, c: 3 }, Padded { a: 4, b: 5, c: 6 }]);
    travels([Aligned(1, 2.0), Aligned(3, 4.0)]);
    travels([Ok::<f32, Level>(1.0), Err(Level::High)]);
    let nested = Nested { level: Level::Low, maybe: Some(false), parts: [(-1, 2.0), (3, 4.0)], nothing: PhantomData };
    travels([nested, Nested { maybe: None, level: Level::High, ..nested }]);
}

#[test]
fn fields_are_where_the_host_has_them() {
    const PADDED: Padded = Padded { a: 9, b: 1 << 40, c: 700 };

    #[kernel]
    fn fields(flag: bool, small: i8, other: bool, argument: Padded, elements: &mut [Padded], out: &mut [i64]) {
        let element = &mut elements[1];
        out[0] = i64::from(flag) * 100 + i64::from(small) + i64::from(other) * 1000;
        out[1] = (u64::from(argument.a + element.a + PADDED.a) + argument.b + element.b + PADDED.b) as i64;
        element.c += argument.c + PADDED.c;
    }
    each_device(|queue| {
        let (mut elements, mut out) = (Buffer::from([PADDED, Padded { a: 1, b: 2, c: 3 }]), Buffer::zeroed(2));
        queue.single_task(fields(true, -7, false, Padded { a: 10, b: 20, c: 30 }, &mut elements, &mut out))?;
        assert_eq!(out.to_vec()?, [93, 42 + (1 << 40)]);
        assert_eq!(elements.to_vec()?, [PADDED, Padded { a: 1, b: 2, c: 733 }]);
        Ok(())
    });
}

#[test]
fn enums_cast_to_their_discriminants() {
    #[device]
    #[derive(Clone, Copy, Debug)]
    enum Axis {
        X,
        Y,
    }

    #[device]
    fn numbers((level, axis): (Level, Axis)) -> (i32, u8, usize, bool, bool) {
        (level as i32, level as u8, axis as usize, level == Level::default(), matches!(axis, Axis::Y))
    }
    same_as_host!(numbers, [(Level::Low, Axis::X), (Level::Middle, Axis::Y), (Level::High, Axis::Y)]);
}

#[test]
fn zeroed_buffers_hold_first_variants() {
    each_device(|queue| {
        let (zeros, mut copy) =
            (Buffer::<(Level, Option<u8>, bool)>::zeroed(1), Buffer::from([(Level::High, Some(1), true)]));
        assert_eq!(zeros.to_vec()?, [(Level::Low, None, false)]);
        queue.single_task(lambda!(|| copy[0] = zeros[0]))?;
        assert_eq!(copy.to_vec()?, zeros.to_vec()?);
        Ok(())
    });
}

#[test]
fn unwritten_and_raced_memory_holds_valid_values() {
    #[kernel]
    fn scramble(item: NdItem, out: &mut [(Level, bool, Option<u8>)], seen: &mut [(i32, u8, u8)]) {
        let (i, unwritten) = (item.global_id(), item.local_array::<(Level, bool, Option<u8>), 64>());
        out[i] = unwritten[i];
        out[i / 8] = if i & 1 == 0 { (Level::High, true, Some(i as u8)) } else { unwritten[63 - i] };
        let (level, flag, _) = unwritten[i];
        let arm = match out[i].0 {
            Level::Low => 1,
            Level::Middle => 2,
            Level::High => 3,
        };
        seen[i] = (level as i32, flag as u8, arm);
    }
    each_device(|queue| {
        let (mut out, mut seen) = (Buffer::zeroed(64), Buffer::zeroed(64));
        unsanitized(queue)?.parallel_for(NdRange::new(64, 64), scramble(&mut out, &mut seen))?;
        assert!(
            out.to_vec()?.iter().all(|&(level, flag, _)| [-300, 5, 6].contains(&(level as i16)) && flag as u8 <= 1)
        );
        assert!(
            seen.to_vec()?
                .iter()
                .all(|(level, flag, arm)| [-300, 5, 6].contains(level) && *flag <= 1 && (1..=3).contains(arm))
        );
        Ok(())
    });
}

#[test]
fn arguments_have_a_size_limit() {
    #[kernel]
    fn pick<const N: usize>(table: [f32; N], at: &mut [usize]) {
        at[0] = table[at[0]] as usize;
    }
    each_device(|queue| {
        let mut at = Buffer::from([119]);
        refused(
            queue.single_task(pick([1.0; 1200], &mut at)),
            ErrorKind::InvalidLaunch,
            &["take 48", "the most is", "buffer"],
        );
        // OpenCL promises no more than 1024 bytes.
        queue.single_task(pick::<240>(std::array::from_fn(|i| 2.0 * i as f32), &mut at))?;
        assert_eq!(at.to_vec()?, [238]);
        Ok(())
    });
}

#[test]
fn an_items_variables_have_a_size_limit() {
    each_device(|queue| {
        let mut at = Buffer::from([5]);
        let launch = queue.single_task(lambda!(|| {
            let mut huge = [0_u8; (1 << 32) + 16];
            huge[at[0]] = 1;
            at[0] = usize::from(huge[at[0] / 2]);
        }));
        // The limit on an AMD GPU depends on its family.
        let limit =
            if queue.device().backend() == sycl_rs::Backend::Hip { "the most is" } else { "the most is 524288" };
        refused(launch, ErrorKind::InvalidLaunch, &["bytes for its variables", limit]);
        Ok(())
    });
}

#[test]
fn a_race_in_a_match_binds_no_reference_that_is_not_there() {
    #[device]
    #[derive(Clone, Copy)]
    enum Side {
        Left,
        Right,
    }

    #[kernel]
    fn race(item: NdItem, x: &[u32], sides: &mut [[Side; 2]], out: &mut [u32]) {
        // Each item matches on one element, and between two arms flips the other item's.
        let (i, [left, right]) = (item.local_id(), &mut sides[0]);
        let (mine, other) = if i == 0 { (left, right) } else { (right, left) };
        out[i] = match (&*mine, x.first()) {
            (Side::Left, None) => 0,
            _ if flip(item, other) => 1,
            (Side::Right, None) => 2,
            (_, Some(&first)) => first,
        };
    }

    #[device]
    fn flip(item: NdItem, side: &mut Side) -> bool {
        item.barrier();
        *side = Side::Left;
        item.barrier();
        false
    }

    each_device(|queue| {
        let (mut sides, mut out) = (Buffer::from([[Side::Right; 2]]), Buffer::zeroed(2));
        queue.parallel_for(NdRange::new(2, 2), race(&Buffer::zeroed(0), &mut sides, &mut out))?;
        refused(queue.wait(), ErrorKind::Panic, &["changed while it was being matched"]);
        Ok(())
    });
}

#[test]
fn a_private_array_that_only_some_lanes_overwrite() {
    #[device]
    #[derive(Clone, Copy, Debug, PartialEq)]
    enum Mixed {
        Narrow(f32, [bool; 2]),
        Wide((u32, bool), [bool; 4]),
    }

    #[device]
    fn overwrite((mut x, y): (i32, i16)) -> ([Mixed; 3], i32) {
        let mut a = [
            Mixed::Wide((128, true), [y > 9; 4]),
            Mixed::Narrow(1.0, [x == 2; 2]),
            Mixed::Narrow(x as f32, [y & 1 == 0; 2]),
        ];
        if x >= y as i32 {
            let mut b = [a[2]; 3];
            (a, b[x as usize % 3]) = (b, a[x as usize % 3]);
            x += (b[y as usize % 3] == a[0]) as i32;
        } else {
            let (step, mut i) = (x as f64, 0);
            while i < 3 {
                x = -1;
                i += 1 + step as usize % 3;
            }
        }
        (a, x)
    }
    same_as_host!(overwrite, crate::pairs(&[-7, 0, 1, 2, 11, 300], &[-9, 0, 5, 10, 999]));
}

#[test]
fn a_private_array_keeps_the_byte_that_fills_it() {
    #[kernel]
    fn fill<const LEN: usize>(item: NdItem, out: &mut [u8], byte: u8) {
        let bytes = [byte; LEN];
        out[item.global_id()] = bytes[item.local_id() % LEN];
    }

    each_device(|queue| {
        let (range, mut short, mut long) = (NdRange::new(192, 64), Buffer::zeroed(192), Buffer::zeroed(192));
        queue.parallel_for(range, fill::<6>(&mut short, 71))?;
        queue.parallel_for(range, fill::<200>(&mut long, 72))?;
        assert_eq!([short.to_vec()?, long.to_vec()?], [[71; 192], [72; 192]]);
        Ok(())
    });
}
