//! How the tiles of a scan learn what comes before them: Merrill and Garland's decoupled look-back, over a fixed tree.
//!
//! The tiles are the nodes of level 0. A *band* is a run of two nodes for each lane, and is one node of the next level.
//! Each tile posts its total, and that of every node which it ends. What comes before a tile is then, on each level,
//! the earlier nodes of its own band. Those are subtrees of the [sweeps](super::sweep), so the bits depend neither on
//! the sizes of tiles and bands nor on which tile finishes first.
//!
//! Tiles are handed out as groups start, so a group waits only for ones that are running.

use std::cmp::Ordering;

use sycl_rs_macros::library;

use super::sweep::{FULLY, sweep_down, sweep_up};
use crate::device::pairwise::of_lane;
use crate::device::sub_group::sub_group;
use crate::device::work_group::is_alone;
use crate::intrinsics::{lane, map_words, sub_slice, width};
use crate::{Atomic, DeviceType, Operator};

/// Marks a cell that holds a word. With the two in one cell, no fence is needed.
const POSTED: u64 = 1 << 32;

/// The memory in which tiles post their totals.
#[library]
#[derive(Clone, Copy)]
pub(super) struct Board<'a> {
    /// The number of tiles handed out, and then the totals of each level in turn. All cells start as zeros.
    pub cells: &'a [Atomic<u64>],
    pub tiles: usize,
    /// The cells that a total takes.
    pub words: usize,
}

impl Board<'_> {
    pub(super) fn len(tiles: usize, words: usize) -> usize {
        1 + 2 * tiles * words
    }
}

#[library]
impl Board<'_> {
    pub(super) fn tickets(&self) -> &Atomic<u64> {
        &sub_slice(self.cells, 0, 1)[0]
    }

    /// Returns what comes before this tile, and what comes before the next. A whole sub-group calls this.
    pub(super) fn look_back<T: DeviceType + Copy>(self, tile: u32, own: T, op: &impl Operator<T>) -> (T, T) {
        // Others wait for these totals, so they come first.
        let (mut ended, mut total) = (0, own);
        self.post(0, tile, own);
        while node(tile, ended) % band_len() == band_len() - 1 {
            total = sweep_up::<T, 2, 1, FULLY>(&mut self.band(ended, tile, total, op), op);
            ended += 1;
            self.post(ended, node(tile, ended), total);
        }

        let (mut before, mut after) = (op.identity(), op.identity());
        let levels = (u32::BITS - (tile + 1).leading_zeros()).div_ceil(band_len().trailing_zeros());
        for level in (0..levels).rev() {
            let mut band = self.band(level, tile, if level == ended { total } else { op.identity() }, op);
            sweep_up::<T, 2, 1, FULLY>(&mut band, op);
            sweep_down::<T, 2, 1, FULLY>(&mut band, before, op);
            let at = |place: u32| of_lane(if place < width() { band[0] } else { band[1] }, place % width());
            let place = node(tile, level) % band_len();
            before = at(place);
            if level == ended {
                after = at(place + 1);
            }
        }
        (before, after)
    }

    /// Waits for the totals that come before the tile's node in its band, and appends `own` and identities.
    fn band<T: DeviceType + Copy>(self, level: u32, tile: u32, own: T, op: &impl Operator<T>) -> [T; 2] {
        let (last, place) = (node(tile, level), node(tile, level) % band_len());
        let (places, mut totals, mut is_missing) = ([lane(), width() + lane()], [own; 2], place > 0);
        while is_missing {
            // A lane with no node of its own to watch has the nearest.
            let look = |watched: u32| self.peek(level, last - place + watched.min(place - 1), own);
            let ((first, has_first), (second, has_second)) = (look(places[0]), look(places[1]));
            let has_both = has_first & has_second;
            (totals, is_missing) = ([first, second], !if is_alone() { has_both } else { sub_group().all(has_both) });
        }
        let total = |row: usize| match places[row].cmp(&place) {
            Ordering::Less => totals[row],
            Ordering::Equal => own,
            Ordering::Greater => op.identity(),
        };
        [total(0), total(1)]
    }

    fn post<T>(self, level: u32, node: u32, total: T) {
        if lane() == 0 {
            map_words(total, |word, bits| {
                self.cell(level, node, word).store(POSTED | bits as u64);
                bits
            });
        }
    }

    /// Returns a node's total, and whether all its words have been posted. `any` is a value of the total's type.
    fn peek<T>(self, level: u32, node: u32, any: T) -> (T, bool) {
        let mut marks = POSTED;
        let total = map_words(any, |word, _| {
            let cell = self.cell(level, node, word).load();
            marks &= cell;
            cell as u32
        });
        (total, marks != 0)
    }

    fn cell(&self, level: u32, node: u32, word: usize) -> &Atomic<u64> {
        // Each level has at most half the whole nodes of the one below.
        let first = 2 * (self.tiles - (self.tiles >> level));
        // Only a launch in which an item has panicked can ask for a cell past the end.
        &sub_slice(self.cells, (1 + (first + node as usize) * self.words + word).min(self.cells.len() - 1), 1)[0]
    }
}

#[library]
fn band_len() -> u32 {
    2 * width()
}

/// The node of a level that holds a tile.
#[library]
fn node(tile: u32, level: u32) -> u32 {
    tile.unbounded_shr(level * band_len().trailing_zeros())
}
