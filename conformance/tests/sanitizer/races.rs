//! Races, and the barriers that cure them.

use sycl_rs::Hazard;
use sycl_rs::prelude::*;

use crate::{hazard, passes, queue, races};

const READ: u32 = 0;
const WRITE: u32 = 1;
const LOAD: u32 = 2;
const ADD: u32 = 3;
/// The line of each, and how a report says it.
const ACCESSES: [(&str, &str); 4] = [
    ("READ => *x,", "read at"),
    ("WRITE => std::mem::replace(x, 7),", "written at"),
    ("LOAD => Atomic::from_mut(x).load(),", "read atomically at"),
    ("_ => Atomic::from_mut(x).fetch_add(1),", "written atomically at"),
];

#[device]
fn access(how: u32, x: &mut u32) -> u32 {
    match how {
        READ => *x,
        WRITE => std::mem::replace(x, 7),
        LOAD => Atomic::from_mut(x).load(),
        _ => Atomic::from_mut(x).fetch_add(1),
    }
}

#[device]
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
enum Between {
    Nothing,
    SubGroupBarrier,
    WorkGroupBarrier,
}

/// Item 1 makes one access, and `other` then makes another.
#[kernel]
fn pair(item: NdItem, how: [u32; 2], other: usize, between: Between, x: &mut [u32]) {
    if item.global_id() == 0 {
        x[2] = 0;
    }
    item.barrier();
    if item.global_id() == 1 {
        access(how[0], &mut x[2]);
    }
    match between {
        Between::Nothing => {}
        Between::SubGroupBarrier => item.sub_group().barrier(),
        Between::WorkGroupBarrier => item.barrier(),
    }
    if item.global_id() == other {
        access(how[1], &mut x[2]);
    }
}

#[test]
fn each_pair_of_accesses_in_a_work_group_needs_a_barrier_that_holds_both() {
    let (queue, range) = (queue(), NdRange::new(8, 8));
    let racing = [[READ, WRITE], [WRITE, WRITE], [LOAD, WRITE], [ADD, WRITE], [ADD, READ]];
    for how in [READ, WRITE, LOAD, ADD].map(|a| [READ, WRITE, LOAD, ADD].map(|b| [a, b])).concat() {
        let conflicts = racing.contains(&how) || racing.contains(&[how[1], how[0]]);
        for (other, cure) in [(1, Between::Nothing), (3, Between::SubGroupBarrier), (6, Between::WorkGroupBarrier)] {
            for between in [Between::Nothing, Between::SubGroupBarrier, Between::WorkGroupBarrier] {
                println!("{how:?} by 1 and {other}, with {between:?}");
                let global = queue.parallel_for(range, pair(how, other, between, &mut Buffer::zeroed(3)));
                let local = queue.parallel_for(range, pair(how, other, between, &mut Local::new(3)));
                for (launch, memory) in [(global, "element 2 of a buffer"), (local, "element 2 of a `Local`")] {
                    let [first, second] = how.map(|how| ACCESSES[how as usize]);
                    if conflicts && between < cure {
                        races(launch, [(first.0, 1), (second.0, other)], &[memory, first.1]);
                    } else {
                        passes(launch);
                    }
                }
            }
        }
    }
}

#[test]
fn no_barrier_orders_two_work_groups() {
    #[kernel]
    fn rotate(item: NdItem, by: usize, x: &[u32], y: &mut [u32]) {
        let i = item.global_id();
        y[i] = x[i];
        item.barrier();
        let seen = y[i ^ by];
        item.barrier();
        y[i] = seen;
    }

    let (queue, range, x, mut y) = (queue(), NdRange::new(16, 8), Buffer::from_iter(0..16), Buffer::zeroed(16));
    passes(queue.parallel_for(range, rotate(7, &x, &mut y)));
    assert_eq!(y.to_vec().unwrap(), Vec::from_iter((0..16).map(|i| i ^ 7)));
    races(
        queue.parallel_for(range, rotate(9, &x, &mut y)),
        [("let seen = y[i ^ by];", 1), ("y[i] = x[i];", 8)],
        &["kernel `rotate` has a data race on element 8 of a buffer (slice argument 2)"],
    );
}

#[test]
fn a_missing_barrier_in_a_tile_is_a_race_and_not_an_unwritten_read() {
    #[kernel]
    fn flip(item: NdItem, waits: bool, x: &mut [u32]) {
        let (i, tile) = (item.local_id(), item.local_array::<u32, 8>());
        tile[i] = x[item.global_id()];
        if waits {
            item.barrier();
        }
        x[item.global_id()] = 1000 * tile[7 - i];
    }

    let (queue, range) = (queue(), NdRange::new(16, 8));
    passes(queue.parallel_for(range, flip(true, &mut Buffer::zeroed(16))));
    races(
        queue.parallel_for(range, flip(false, &mut Buffer::zeroed(16))),
        [("x[item.global_id()] = 1000 * tile[7 - i];", 3), ("tile[i] = x[item.global_id()];", 4)],
        &["element 4 of the local array from", "races.rs"],
    );
}

#[test]
fn one_reader_among_many_is_remembered() {
    #[kernel]
    fn overwrite(item: NdItem, x: &mut [u32], out: &mut [u32]) {
        let i = item.global_id();
        if i == 5 || i >= 256 {
            out[i] = x[0];
        }
        item.barrier();
        if i == 511 {
            x[0] = 1;
        }
    }

    let launch =
        queue().parallel_for(NdRange::new(512, 256), overwrite(&mut Buffer::zeroed(1), &mut Buffer::zeroed(512)));
    races(launch, [("out[i] = x[0];", 5), ("x[0] = 1;", 511)], &[]);
}

#[test]
fn neighbouring_bytes_and_fields_do_not_race() {
    #[kernel]
    fn fill(item: Item, bytes: &mut [u8], pairs: &mut [(u16, u64)]) {
        let i = item.id();
        bytes[i] += 1;
        if i % 2 == 0 { pairs[i / 2].0 += 1 } else { pairs[i / 2].1 += 1 }
    }

    let (mut bytes, mut pairs) = (Buffer::zeroed(600), Buffer::zeroed(300));
    passes(queue().parallel_for(600, fill(&mut bytes, &mut pairs)));
    assert_eq!((bytes.to_vec().unwrap(), pairs.to_vec().unwrap()), (vec![1; 600], vec![(1, 1); 300]));
}

#[test]
fn a_read_whose_value_is_dropped_still_races() {
    #[kernel]
    fn peek(item: Item, x: &mut [u32]) {
        let _dropped = x[0];
        x[item.id()] = 1;
    }

    races(
        queue().parallel_for(2, peek(&mut Buffer::zeroed(2))),
        [("x[item.id()] = 1;", 0), ("let _dropped = x[0];", 1)],
        &[],
    );
}

#[test]
fn a_load_behind_a_branch_or_a_check_is_not_made_early() {
    #[kernel]
    fn guarded(item: Item, keys: &[usize], weights: &[u32], x: &mut [u32]) {
        let i = item.id();
        x[keys[i]] += weights[i];
        let is_set = keys[i] == 0 && x[0] != 0;
        x[keys[i]] += u32::from(is_set);
    }

    let (keys, weights, mut x) = (Buffer::from([2, 0, 1]), Buffer::from([1, 2, 3]), Buffer::zeroed(3));
    passes(queue().parallel_for(3, guarded(&keys, &weights, &mut x)));
    assert_eq!(x.to_vec().unwrap(), [3, 3, 1]);
}

#[test]
fn what_the_compiler_adds_for_absent_items_orders_nothing() {
    #[kernel]
    fn rounds(item: NdItem, waits: &[bool], x: &mut [u32]) {
        let (i, mut round) = (item.local_id(), 0);
        while round < waits.len() / 8 {
            if i == 7 * round {
                x[0] += 1;
            }
            if waits[8 * round + i] {
                item.barrier();
            }
            round += 1;
        }
    }

    let launch =
        |waits| queue().parallel_for(NdRange::new(8, 8), rounds(&Buffer::from([waits; 16]), &mut Buffer::zeroed(1)));
    passes(launch(true));
    races(launch(false), [("x[0] += 1;", 0), ("x[0] += 1;", 7)], &[]);
}

#[test]
fn a_shuffle_orders_nothing() {
    #[kernel]
    fn lock_step(item: NdItem, x: &mut [u32]) {
        let i = item.local_id();
        x[i] = 1;
        let sum = item.sub_group().reduce(i as u32, Plus);
        x[i ^ 1] = sum;
    }

    let launch = queue().parallel_for(NdRange::new(4, 4), lock_step(&mut Buffer::zeroed(4)));
    races(launch, [("x[i] = 1;", 1), ("x[i ^ 1] = sum;", 0)], &[]);
}

#[test]
fn a_wait_on_a_plain_flag_is_reported_and_does_not_hang() {
    #[kernel]
    #[allow(clippy::while_immutable_condition)]
    fn spin(item: Item, flag: &mut [u32]) {
        if item.id() == 1 {
            flag[0] = 1;
        }
        while flag[0] == 0 {}
    }

    let launch = queue().parallel_for(2, spin(&mut Buffer::zeroed(1)));
    races(launch, [("while flag[0] == 0 {}", 0), ("flag[0] = 1;", 1)], &[]);
}

#[test]
fn work_groups_keep_their_names_beside_a_reducer() {
    #[kernel]
    fn tally(item: NdItem, count: &[Reducer<u32, Plus, Reproducible>], last: &mut [usize]) {
        count[0].combine(1);
        if item.global_id() == 4000 || item.global_id() == 4008 {
            last[0] = item.group_id();
        }
    }

    // One launched group stands in for both.
    let launch = queue().parallel_for(NdRange::new(1 << 16, 8), tally(&mut Buffer::zeroed(1), &mut Buffer::zeroed(1)));
    races(launch, [("last[0] = item.group_id();", 4000), ("last[0] = item.group_id();", 4008)], &[]);
}

#[test]
fn a_race_between_the_ends_of_a_tall_range() {
    #[kernel]
    fn ends(item: NdItem<2>, x: &mut [u32]) {
        x[item.global_id()[0] % 70_000] = 1;
    }

    let found =
        crate::hazard(queue().parallel_for(NdRange::new([70_001, 1], [1, 1]), ends(&mut Buffer::zeroed(70_000))), &[]);
    assert!(matches!(found, sycl_rs::Hazard::DataRace { second, .. } if second.item == [70_000, 0]));
}

#[test]
fn items_are_named_in_the_dimensions_of_the_range() {
    let mut x = Buffer::<u32>::zeroed(1);
    let planted = lambda!(|item: NdItem<3>| {
        if item.global_id() == [1, 2, 3] || item.global_id() == [3, 4, 9] {
            x[0] = 1;
        }
    });
    let found = hazard(queue().parallel_for(NdRange::new([4, 6, 10], [2, 3, 5]), planted), &["work-item [3, 4, 9]"]);
    let Hazard::DataRace { first, second, .. } = found else { panic!("{found:?}") };
    assert_eq!([first.item, second.item], [[1, 2, 3], [3, 4, 9]]);
}

#[test]
fn an_atomic_half_races_with_its_own_element_only() {
    #[kernel]
    fn beside(item: Item, written: usize, x: &mut [half::f16]) {
        if item.id() == 0 {
            Atomic::from_mut(&mut x[0]).fetch_add(half::f16::ONE);
        } else {
            x[written] = half::f16::ONE;
        }
    }
    passes(queue().parallel_for(2, beside(1, &mut Buffer::zeroed(2))));
    hazard(queue().parallel_for(2, beside(0, &mut Buffer::zeroed(2))), &["atomically"]);
}

#[test]
fn an_asynchronous_copy_races_with_earlier_reads_of_its_destination() {
    #[kernel]
    fn refill(item: NdItem, waits: bool, x: &[u32], out: &mut [u32]) {
        let (group, tile) = (item.group(), item.local_array::<u32, 8>());
        group.async_copy(&x[..8], &mut tile[..], || ());
        out[item.local_id()] = tile[7 - item.local_id()];
        if waits {
            item.barrier();
        }
        group.async_copy(&x[8..], &mut tile[..], || ());
    }

    let launch =
        |waits| queue().parallel_for(NdRange::new(8, 8), refill(waits, &Buffer::zeroed(16), &mut Buffer::zeroed(8)));
    assert!(matches!(hazard(launch(false), &["races.rs"]), Hazard::DataRace { .. }));
    passes(launch(true));
}
