//! What a panic says, who is told, and what it leaves behind.

use sycl_rs::ErrorKind::Panic;
use sycl_rs::prelude::*;
use sycl_rs_conformance::geometry::{Vector, pick};
use sycl_rs_conformance::{each_device, same_as_host};

use crate::refused;

#[kernel]
fn store(at: usize, x: &mut [u32]) {
    x[at] = 1;
}

#[test]
fn messages_are_the_hosts() {
    #[device]
    #[track_caller]
    fn give_up(n: i8) -> ! {
        panic!("blamed on the caller: {n}")
    }

    #[device]
    fn fail(n: i8) -> u32 {
        let (x, width, vector) = (f32::from(n) / 3.0, 9, Vector::new(1.5_f64, -2.0));
        match n {
            0 => assert!(n > 0 && [1, 2][0] == 1),
            1 => assert!(n < 0, "n is {n}, and {{x}} is {x:>width$.2} or {:?} {text}", Some(&x).is_some(), text = "so"),
            2 => assert_eq!(n, -2),
            3 => assert_ne!(vector, vector, "with {0} and {0:#x}", n),
            4 => panic!(),
            5 => unreachable!("at {}", &&n),
            6 => todo!(),
            7 => unimplemented!("{vector:?}"),
            8 => debug_assert!(n == 0),
            9 => debug_assert_eq!((n, true), (n, false)),
            10 => return n.checked_mul(100).unwrap() as u32,
            11 => return if n > 0 { Err(x) } else { Ok(1) }.unwrap(),
            12 => return pick(&[1, 2], n as usize),
            13 => give_up(n),
            14 => assert_eq!(1, 1 / (n - 14)),
            15 => assert!([true][n as usize]),
            16 => panic!("{}", 1 % (n - 16)),
            _ => {}
        }
        7
    }
    same_as_host!(fail, 0..18);
}

#[test]
fn the_error_names_the_kernel_the_line_and_the_item() {
    const LINE: u32 = line!();
    #[kernel]
    fn divide(item: Item<2>, out: &mut [usize]) {
        let [y, x] = item.id();
        out[3 * y + x] = 1 / ((y ^ 70_000) | (x ^ 2));
    }

    each_device(|queue| {
        queue.parallel_for([70_001, 3], divide(&mut Buffer::zeroed(3 * 70_001)))?;
        let place = format!("{}:{}:26", file!(), LINE + 4);
        let error = refused(queue.wait(), Panic, &["`divide`", &place, "work-item [70000, 2]", "divide by zero"]);
        let panic = error.panic().unwrap();
        assert_eq!(
            (&*panic.kernel, panic.file, panic.line, &panic.item[..]),
            ("divide", file!(), LINE + 4, &[70_000, 2][..])
        );
        Ok(())
    });
}

#[test]
fn many_items_panic_and_one_is_reported_whole() {
    each_device(|queue| {
        let x = Buffer::from([0_u8; 10]);
        queue.parallel_for(100_000, lambda!(|item: Item| assert_eq!(x[item.id()], 0)))?;
        let error = queue.wait().unwrap_err();
        let panic = error.panic().unwrap();
        assert_eq!(panic.message, format!("index out of bounds: the len is 10 but the index is {}", panic.item[0]));
        Ok(())
    });
}

#[test]
fn an_event_always_tells_and_the_queue_tells_what_no_read_has() {
    each_device(|queue| {
        let (mut x, mut unrelated) = (Buffer::from([0, 0]), Buffer::from([0, 0]));
        let failed = queue.single_task(store(2, &mut x))?;
        queue.single_task(store(1, &mut unrelated))?.wait()?;
        assert_eq!(unrelated.to_vec()?, [0, 1]);

        refused(failed.wait(), Panic, &["the len is 2 but the index is 2"]);
        refused(x.to_vec(), Panic, &["the index is 2"]);
        queue.wait()?;
        refused(failed.wait(), Panic, &["the index is 2"]);

        queue.single_task(store(3, &mut x))?;
        queue.single_task(store(0, &mut x))?;
        refused(queue.wait(), Panic, &["the index is 3"]);
        assert_eq!(x.salvage()?, [1, 0]);
        Ok(())
    });
}

#[test]
fn each_of_thousands_of_launches_keeps_its_own_panic() {
    each_device(|queue| {
        let mut x = Buffer::zeroed(1);
        let index = |launch: usize| if launch % 700 == 5 { launch } else { 0 };
        let events = (0..3000).map(|launch| queue.single_task(store(index(launch), &mut x)));
        for (launch, event) in events.collect::<sycl_rs::Result<Vec<_>>>()?.iter().enumerate() {
            match index(launch) {
                0 => event.wait()?,
                _ => drop(refused(event.wait(), Panic, &[&format!("the index is {launch}")])),
            }
        }
        refused(queue.wait(), Panic, &["the index is 5 (4 later commands failed too)"]);
        Ok(())
    });
}

#[test]
fn an_item_stores_nothing_after_its_panic() {
    #[kernel]
    fn stages(item: NdItem, out: &mut [u32], count: &[Atomic<u32>]) {
        let i = item.global_id();
        out[i] = 1;
        assert!(i != 3);
        item.barrier();
        out[i] = 2;
        count[0].fetch_add(1);
    }

    each_device(|queue| {
        let (mut out, mut count) = (Buffer::zeroed(8), Buffer::zeroed(1));
        queue.parallel_for(NdRange::new(8, 8), stages(&mut out, &mut count))?;
        refused(queue.wait(), Panic, &["work-item 3"]);
        assert_eq!((out.salvage()?, count.salvage()?), (vec![2, 2, 2, 1, 2, 2, 2, 2], vec![7]));
        Ok(())
    });
}

#[test]
fn a_load_that_starts_early_keeps_its_place_among_the_checks() {
    #[kernel]
    fn gather(item: Item, keys: &[u32], table: &[i32], x: &[i32], out: &mut [i32]) {
        let i = item.id();
        out[i] = table[keys[i] as usize] + x[i];
    }

    each_device(|queue| {
        let (table, x) = (Buffer::from([10, 20]), Buffer::from([1, 2]));
        for (last_key, words) in [(5, "the index is 5"), (0, "the index is 2")] {
            let mut out = Buffer::zeroed(3);
            queue.parallel_for(3, gather(&Buffer::from([1, 0, last_key]), &table, &x, &mut out))?;
            crate::refused(queue.wait(), sycl_rs::ErrorKind::Panic, &[words]);
            assert_eq!(out.salvage()?, [21, 12, 0]);
        }
        Ok(())
    });
}
