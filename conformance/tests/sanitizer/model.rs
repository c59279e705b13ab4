//! Random scripts of accesses, barriers and fences, against the memory model as a graph.
//!
//! A script is filled with as many accesses as can go in without a race. It has to pass, and with any one more to fail.

use sycl_rs::prelude::*;
use sycl_rs::{Hazard, Result};
use sycl_rs_conformance::Random;

use crate::{hazard, passes, queue};

const SEEDS: u64 = 120;
const WIDTH: usize = 4;
const GROUP: usize = 12;
const ITEMS: usize = 2 * GROUP;
const ROUNDS: usize = 10;
/// A turn is one item's part of one round.
const TURNS: usize = ROUNDS * ITEMS;
/// One for all items, one for each work-group, and one for each sub-group.
const CELLS: usize = 3 + ITEMS / WIDTH;

#[device]
#[derive(Clone, Copy, Debug, PartialEq)]
enum Act {
    Rest,
    Access { cell: usize, writes: bool, is_atomic: bool },
    Signal(usize),
    Fence(MemoryScope),
}

/// An act, and then the number of items that meet at a barrier: 1, a sub-group or a work-group.
type Turn = (Act, usize);

#[kernel]
fn play<const FENCES: bool>(item: NdItem, script: &[Turn], x: &mut [u32], flags: &[Atomic<u32>], tickets: &mut [u32]) {
    for turn in (item.global_id()..TURNS).step_by(ITEMS) {
        match script[turn].0 {
            Act::Access { cell, writes: false, is_atomic: false } => tickets[turn] = x[cell],
            Act::Access { cell, writes: true, is_atomic: false } => x[cell] = 1,
            Act::Access { cell, writes: false, .. } => tickets[turn] = Atomic::from_mut(&mut x[cell]).load(),
            Act::Access { cell, .. } => Atomic::from_mut(&mut x[cell]).store(1),
            Act::Signal(flag) => tickets[turn] = flags[flag].fetch_add(1),
            Act::Fence(scope) if FENCES => atomic_fence(MemoryOrder::AcqRel, scope),
            _ => {}
        }
        match script[turn].1 {
            WIDTH => item.sub_group().barrier(),
            GROUP => item.barrier(),
            _ => {}
        }
    }
}

/// Also gives the order in which the signals were sent, on which no access has any effect.
fn run(queue: &Queue, script: &[Turn], has_fences: bool) -> (Result<Event>, Buffer<u32>) {
    let (range, script) = (NdRange::new(ITEMS, GROUP), Buffer::from(script));
    let (mut x, mut flags, mut tickets) = (Buffer::zeroed(CELLS), Buffer::zeroed(2), Buffer::zeroed(TURNS));
    let launch = match has_fences {
        true => queue.parallel_for(range, play::<true>(&script, &mut x, &mut flags, &mut tickets)),
        false => queue.parallel_for(range, play::<false>(&script, &mut x, &mut flags, &mut tickets)),
    };
    (launch, tickets)
}

/// A script that only synchronises.
fn skeleton(below: &mut impl FnMut(usize) -> usize, has_fences: bool) -> Vec<Turn> {
    let mut script = Vec::new();
    for _ in 0..TURNS / GROUP {
        let all_meet = below(4) == 0;
        for _ in 0..GROUP / WIDTH {
            let meeting = if all_meet { GROUP } else { [1, WIDTH][below(2)] };
            script.extend([(); WIDTH].map(|()| match below(8) {
                0 | 1 if has_fences => (Act::Signal(below(2)), meeting),
                2 if has_fences => (Act::Fence(MemoryScope::WorkGroup), meeting),
                3 if has_fences => (Act::Fence(MemoryScope::Device), meeting),
                _ => (Act::Rest, meeting),
            }));
        }
    }
    script
}

/// The turns that come straight after one.
fn successors(script: &[Turn], tickets: &[u32], turn: usize) -> Vec<usize> {
    let later = |turn: usize| (turn + ITEMS..TURNS).step_by(ITEMS);
    let (act, meeting) = script[turn];
    let first = turn / meeting * meeting + ITEMS;
    let mut next = Vec::from_iter(first..TURNS.min(first + meeting));
    let Act::Fence(scope) = act else { return next };
    for sent in later(turn).filter(|&sent| matches!(script[sent].0, Act::Signal(_))) {
        let receipts = (0..TURNS).filter(|&other| script[other].0 == script[sent].0 && tickets[other] > tickets[sent]);
        next.extend(receipts.flat_map(later).filter(|&other| match script[other].0 {
            Act::Fence(MemoryScope::Device) if scope == MemoryScope::Device => true,
            Act::Fence(_) => other % ITEMS / GROUP == turn % ITEMS / GROUP,
            _ => false,
        }));
    }
    next
}

/// For each turn, whether each other is reachable from it.
fn happens_before(script: &[Turn], tickets: &[u32]) -> Vec<[bool; TURNS]> {
    let edges = Vec::from_iter((0..TURNS).map(|turn| successors(script, tickets, turn)));
    let search = |from: usize| {
        let (mut reached, mut open) = ([false; TURNS], vec![from]);
        while let Some(turn) = open.pop() {
            open.extend(edges[turn].iter().filter(|&&next| !std::mem::replace(&mut reached[next], true)));
        }
        reached
    };
    (0..TURNS).map(search).collect()
}

/// The items with which an act in this turn would race.
fn rivals(script: &[Turn], before: &[[bool; TURNS]], turn: usize, act: Act) -> Vec<usize> {
    let conflicts = |other: usize| match (act, script[other].0) {
        (Act::Access { cell: a, writes, is_atomic }, Act::Access { cell: b, writes: also, is_atomic: too }) => {
            a == b && (writes || also) && !(is_atomic && too)
        }
        _ => false,
    };
    let racing = (0..TURNS).filter(|&other| conflicts(other) && !before[turn][other] && !before[other][turn]);
    racing.map(|other| other % ITEMS).collect()
}

#[test]
fn a_race_is_reported_just_when_the_model_has_one() {
    let (queue, mut ordered_writes, mut planted) = (queue(), 0, 0);
    for seed in 0..SEEDS {
        println!("seed {seed}");
        let (mut random, has_fences) = (Random(seed), seed % 2 == 1);
        let mut below = |bound: usize| random.next().unwrap() as usize % bound;
        let mut script = skeleton(&mut below, has_fences);
        let before = happens_before(&script, &run(queue, &script, has_fences).1.to_vec().unwrap());

        // Beside fences, atomic accesses would synchronise in ways that the graph does not have.
        let mut draw = |script: &[Turn], writes: bool| {
            let turn = below(TURNS);
            let cell = [0, 1 + turn % ITEMS / GROUP, 3 + turn % ITEMS / WIDTH][below(3)];
            let act = Act::Access { cell, writes, is_atomic: !has_fences && below(3) == 0 };
            (script[turn].0 == Act::Rest).then(|| (turn, act, rivals(script, &before, turn, act)))
        };
        for attempt in 0..600 {
            let writes = attempt % (3 + seed % 7 * 5) == 2;
            if let Some((turn, act, _)) = draw(&script, writes).filter(|(.., rivals)| rivals.is_empty()) {
                script[turn].0 = act;
                ordered_writes += u64::from(writes);
            }
        }
        passes(run(queue, &script, has_fences).0);

        // The fewer rivals there are, the easier the race is to miss.
        let mut faults = Vec::from_iter((0..100).filter_map(|attempt| draw(&script, attempt % 2 == 0)));
        faults.retain(|(.., rivals)| !rivals.is_empty());
        faults.sort_by_key(|(.., rivals)| rivals.len());
        for (turn, act, rivals) in faults.into_iter().take(6) {
            let mut faulty = script.clone();
            faulty[turn].0 = act;
            let found = hazard(run(queue, &faulty, has_fences).0, &[]);
            let Hazard::DataRace { first, second, .. } = &found else { panic!("{found:?}") };
            let is_pair = |a: usize, b: usize| a == turn % ITEMS && rivals.contains(&b);
            assert!(is_pair(first.item[0], second.item[0]) || is_pair(second.item[0], first.item[0]), "{found:?}");
            planted += 1;
        }
    }
    assert!(ordered_writes > 3 * SEEDS && planted > 4 * SEEDS, "too tame: {ordered_writes} writes, {planted} races");
}
