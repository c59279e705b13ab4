//! A `for` over `filter`, `flat_map`, `chain` and what is built on them, which a device runs as nested loops.

use std::iter::once;

use sycl_rs::prelude::*;
use sycl_rs_conformance::{each_width, same_as_host};

use crate::pairs;

/// Adds an event to a digest that depends on the order of all of them.
#[device]
fn note(log: &Atomic<u32>, event: u32) -> u32 {
    log.store(log.load().wrapping_mul(31).wrapping_add(event).wrapping_add(1));
    event
}

#[test]
fn jumps_leave_the_nest_and_effects_keep_their_order() {
    #[device]
    fn walk(log: &Atomic<u32>, n: u32, stop: u32) -> Option<u32> {
        'rounds: for round in (0..4).filter(|&round| note(log, round) != 1) {
            let cells = (0..n).flat_map(|a| (0..note(log, a)).map(move |b| a + b)).flat_map(|c| c..c + 2);
            for (index, x) in cells.filter_map(|c| (note(log, c) % 3 != 1).then_some(c + round)).enumerate() {
                match (x + index as u32 + stop) % 19 {
                    0 => break,
                    1 => continue,
                    2 => continue 'rounds,
                    3 if round > 0 => break 'rounds,
                    4 if round > 2 => return Some(x),
                    _ => note(log, (stop + 9).checked_sub(x)?),
                };
            }
            note(log, 100);
        }
        Some(0)
    }

    #[device]
    fn logged((n, stop): (u32, u32)) -> (Option<u32>, u32) {
        let mut events = 0;
        let log = Atomic::from_mut(&mut events);
        (walk(log, n, stop), log.load())
    }
    same_as_host!(logged, pairs(&[0, 1, 2, 3, 4, 6], &Vec::from_iter(0..19)));
}

#[test]
fn panics_come_in_the_hosts_order() {
    #[device]
    fn sum((n, divisor): (usize, u8)) -> u8 {
        let (table, mut sum) = ([9_u8, 0, 70, 3, 120], 0);
        for x in (0..n).flat_map(|a| a..a + 2).filter(|&i| table[i] != 3).map(|i| table[i] / divisor) {
            sum += x;
        }
        sum
    }
    same_as_host!(sum, pairs(&[0, 2, 4, 5], &[0, 1, 4]));
}

#[test]
fn a_borrowed_iterator_goes_on_where_the_loop_left_it() {
    #[device]
    fn resume(log: &Atomic<u32>, mut items: impl Iterator<Item = u32>, stop: u32) {
        for _ in 0..2 {
            for item in items.by_ref() {
                if note(log, item) % 5 == stop {
                    break;
                }
            }
            note(log, items.position(|item| item % 3 == stop).unwrap_or(50) as u32);
        }
        note(log, items.next().unwrap_or(60));
        for item in items {
            note(log, item);
        }
    }

    #[device]
    fn adapters((n, stop): (u32, u32)) -> u32 {
        let mut events = 0;
        let log = Atomic::from_mut(&mut events);
        let odd = || (0..3 * n).filter(|&x| note(log, x) % 2 == 1);
        resume(log, (0..n).flat_map(|a| (0..note(log, a)).flat_map(move |b| b..a)), stop);
        resume(log, once(7).chain(odd()).chain(n..9), stop);
        resume(log, odd().skip(2).step_by(2).take(n as usize), stop);
        resume(log, odd().skip_while(|&x| x < n).take_while(|&x| x != 15), stop);
        resume(log, odd().zip(4..12).map_while(|(a, b)| (a != 9).then_some(a + b)), stop);
        resume(log, odd().scan(0, |last, x| (x != 11).then_some(std::mem::replace(last, x))).fuse(), stop);
        log.load()
    }
    same_as_host!(adapters, pairs(&[0, 1, 4, 7], &[0, 1, 2, 4, 9]));
}

#[test]
fn a_flattened_iterator_may_have_started_at_either_end() {
    #[device]
    fn rest((n, ends): (u32, u32)) -> [u32; 2] {
        let (mut both, mut front) = ((0..n).flat_map(|a| a..2 * a + 2), (0..n).flat_map(|a| a..2 * a + 2));
        let mut digests = [0; 2];
        for _ in 0..ends {
            digests[0] += both.next().unwrap_or(0) + both.next_back().unwrap_or(0);
            digests[1] += front.next().unwrap_or(0);
        }
        for x in both {
            digests[0] = digests[0] * 2 + x;
        }
        for x in front {
            digests[1] = digests[1] * 2 + x;
        }
        digests
    }
    same_as_host!(rest, pairs(&[0, 1, 2, 4], &[0, 1, 2, 3]));
}

#[test]
fn a_users_iterator_goes_by_next_and_may_start_again() {
    #[device]
    struct Blinking(u32);

    #[device]
    impl Iterator for Blinking {
        type Item = u32;

        fn next(&mut self) -> Option<u32> {
            self.0 += 1;
            (!self.0.is_multiple_of(4)).then_some(self.0)
        }
    }

    #[device]
    fn twice(start: u32) -> [u32; 3] {
        let (mut first, mut second, mut digest) = (Blinking(start), Blinking(2 * start), 0);
        let mut items = first.by_ref().chain(second.by_ref().filter(|x| x % 3 != 0));
        for _ in 0..2 {
            for x in &mut items {
                digest = digest * 2 + x;
            }
        }
        [digest, first.0, second.0]
    }
    same_as_host!(twice, 0..8);
}

/// With a copy of the body for each part of each chain, there would be 3¹² of them.
#[test]
fn loops_over_chains_do_not_multiply_their_bodies() {
    #[device]
    fn around(x: u32) -> impl Iterator<Item = u32> {
        once(x).chain(x..1).chain(x..2)
    }

    macro_rules! levels {
        ($($name:ident => $inner:path),*) => {$(
            #[device]
            fn $name(x: u32) -> u32 {
                let mut sum = 0;
                for a in around(x) {
                    for b in around(a) {
                        for c in around(b) {
                            sum += $inner(c);
                        }
                    }
                }
                sum
            }
        )*};
    }
    levels!(deep => deeper, deeper => deepest, deepest => last, last => u32::count_ones);
    same_as_host!(deep, 0..3);
}

#[test]
fn items_meet_at_a_collective_in_the_same_round_of_the_for() {
    #[kernel]
    fn sums(item: NdItem, out: &mut [[u32; 3]]) {
        let id = item.global_id() as u32;
        for (round, x) in (0..9).filter(|x| x % 3 == id % 3).enumerate() {
            out[item.global_id()][round] = item.group().reduce(x, Plus);
        }
    }

    each_width(|queue, _| {
        let mut out = Buffer::zeroed(6);
        queue.parallel_for(NdRange::new(6, 6), sums(&mut out))?;
        assert_eq!(out.to_vec()?, [[6, 24, 42]; 6]);
        Ok(())
    });
}
