//! Shadow memory: for each scalar that a launch touches, the accesses with which a later one could race.
//!
//! No two scalars overlap, and each is always accessed whole, so its address names it.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use super::clock::Time;
use super::hazard::Action;
use super::order::{Actor, Message};

/// The number of cells in a page.
const PAGE: u64 = 32;
/// A cell's accesses are thinned only once there are this many.
const CROWD: usize = 16;

#[derive(Clone, Copy)]
pub(super) struct Access {
    pub action: Action,
    pub actor: Actor,
    pub time: Time,
    /// The number of the instruction in the bytecode.
    pub step: u32,
}

/// How to tell which of a cell's accesses stand for all the rest.
#[derive(Clone, Copy)]
pub(super) enum Thinning {
    /// Only barriers order items, in sub-groups of this width. Then what follows two accesses also follows an earlier
    /// one that is as far from the last as they are from each other. So it is enough to keep one at each distance.
    ByDistance(u16),
    /// Fences can order any set of items, so each keeps its last access.
    ByItem,
}

/// The history of one scalar.
#[derive(Default)]
pub(super) struct Cell {
    /// The last plain write. All that came before it happens before it.
    write: Option<Access>,
    since: Vec<Access>,
    /// A bit for each action in `since`.
    actions: u8,
}

fn bit(action: Action) -> u8 {
    1 << action as u8
}

/// The actions that race with this one unless they are in order with it.
fn rivals(action: Action) -> u8 {
    match action {
        Action::Write => !0,
        Action::Read => bit(Action::Write) | bit(Action::AtomicWrite),
        Action::AtomicWrite => bit(Action::Write) | bit(Action::Read),
        Action::AtomicRead => bit(Action::Write),
    }
}

impl Cell {
    pub(super) fn is_written(&self) -> bool {
        self.write.is_some() || self.actions & bit(Action::AtomicWrite) != 0
    }

    /// The accesses that have to happen before a new one.
    pub(super) fn rivals(&self, action: Action) -> impl Iterator<Item = &Access> {
        let rivals = rivals(action);
        let since = if self.actions & rivals != 0 { &self.since[..] } else { &[] };
        self.write.iter().chain(since.iter().filter(move |access| bit(access.action) & rivals != 0))
    }

    pub(super) fn record(&mut self, access: Access, thinning: Thinning) {
        if access.action == Action::Write {
            *self = Self { write: Some(access), since: Vec::new(), actions: 0 };
            return;
        }
        match self.since.len() {
            0 => self.since.reserve_exact(1),
            len if len >= CROWD && len == self.since.capacity() => self.thin(thinning),
            _ => {}
        }
        self.since.push(access);
        self.actions |= bit(access.action);
    }

    fn thin(&mut self, thinning: Thinning) {
        match thinning {
            Thinning::ByDistance(width) => {
                let (mut last, mut kept) = ([None; 4], [[false; 4]; 4]);
                self.since.reverse();
                self.since.retain(|&Access { action, actor, .. }| {
                    let [own, lasts] = [actor, *last[action as usize].get_or_insert(actor)].map(|a| a.parties(width));
                    let distance = own.iter().zip(lasts).filter(|&(&a, b)| a != b).count();
                    !std::mem::replace(&mut kept[action as usize][distance], true)
                });
                self.since.reverse();
            }
            Thinning::ByItem => {
                self.since.sort_unstable_by_key(|access| (access.actor, access.action as u8, Reverse(access.time)));
                self.since.dedup_by_key(|access| (access.actor, access.action));
                self.since.reserve(self.since.len());
            }
        }
    }
}

/// The shadow of all buffers, or of one work-group's local memory. It grows with what is touched.
#[derive(Default)]
pub(super) struct Shadow {
    /// The pages of cells. A key is the first address of the page plus the size of its scalars.
    pages: FxHashMap<u64, Box<[Cell; PAGE as usize]>>,
    /// What each atomic passes on, by its address, where it passes anything on.
    pub messages: FxHashMap<u64, Message>,
}

impl Shadow {
    pub(super) fn cell(&mut self, address: u64, size: u64) -> &mut Cell {
        let offset = address % (PAGE * size);
        &mut self.pages.entry(address - offset + size).or_default()[(offset / size) as usize]
    }
}
