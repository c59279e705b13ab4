//! How the tiles of a scan learn what comes before them: Merrill and Garland's decoupled look-back, on two levels.
//!
//! A *band* has as many tiles as a sub-group has lanes. Each tile posts its total, and scans those of its band. The
//! last tile of a band also posts the band's total and then, once it knows it, the running total up to there. What
//! comes before a band is the nearest running total, and the totals of the bands between, from left to right. So the
//! bits do not depend on how far back a tile had to look.
//!
//! Tiles are handed out as groups start, so a group waits only for ones that are running.

use sycl_rs_macros::library;

use crate::device::sub_group::sub_group;
use crate::device::work_group::is_alone;
use crate::intrinsics::{lane, map_words, width};
use crate::{Atomic, DeviceType, Operator};

/// Marks a cell that holds a word. With the two in one cell, no fence is needed.
const POSTED: u64 = 1 << 32;

#[library]
#[derive(Clone, Copy)]
enum Total {
    OfTile,
    OfBand,
    Running,
}

/// Where totals are posted.
#[library]
#[derive(Clone, Copy)]
pub(super) struct Board<'a> {
    /// The number of tiles handed out, and then a row for each kind of total. They start as zeros.
    pub cells: &'a [Atomic<u64>],
    pub tiles: usize,
    /// The cells that a total takes.
    pub words: usize,
}

impl Board<'_> {
    pub(super) fn len(tiles: usize, words: usize) -> usize {
        1 + 3 * tiles * words
    }
}

#[library]
impl Board<'_> {
    pub(super) fn ticket(self) -> u32 {
        self.cells[0].fetch_add(1) as u32
    }

    /// The total of the tiles before this one. A whole sub-group runs it.
    pub(super) fn look_back<T: DeviceType + Copy>(self, tile: usize, own: T, op: impl Operator<T> + Copy) -> T {
        let (band, place) = (tile / width() as usize, tile as u32 % width());
        self.post(Total::OfTile, tile, own);
        let (mut watched, mut is_there) = (own, lane() >= place);
        while last_lane(!is_there).is_some() {
            if !is_there {
                (watched, is_there) = self.peek(Total::OfTile, tile - (place - lane()) as usize, own);
            }
        }
        let scanned = across_lanes(if lane() <= place { watched } else { op.identity() }, op);
        let (within, total) = (of_lane(of_previous_lane(scanned, op.identity()), place), of_lane(scanned, place));

        let is_last = place == width() - 1;
        if is_last {
            self.post(Total::OfBand, band, total);
        }
        let before = self.before_band(band, op);
        if is_last {
            self.post(Total::Running, band, op.combine(before, total));
        }
        op.combine(before, within)
    }

    /// Each lane watches one of the bands just before this one.
    fn before_band<T: DeviceType + Copy>(self, band: usize, op: impl Operator<T>) -> T {
        let watched = band.checked_sub((width() - lane()) as usize);
        loop {
            let (mut total, mut is_running, mut is_there) = (op.identity(), true, true);
            if let Some(watched) = watched {
                let (running, own) =
                    (self.peek(Total::Running, watched, total), self.peek(Total::OfBand, watched, total));
                (total, is_running, is_there) =
                    (if running.1 { running.0 } else { own.0 }, running.1, running.1 | own.1);
            }
            let (nearest, missing) = (last_lane(is_running), last_lane(!is_there));
            if let Some(nearest) = nearest
                && missing < Some(nearest)
            {
                let between = nearest + 1..width();
                return between.fold(of_lane(total, nearest), |sum, source| op.combine(sum, of_lane(total, source)));
            }
        }
    }

    fn post<T>(self, kind: Total, index: usize, total: T) {
        if lane() == 0 {
            map_words(total, |word, bits| {
                self.cell(kind, index, word).store(POSTED | bits as u64);
                bits
            });
        }
    }

    /// A total, which means something only if all of it is there. `any` is a value of its type.
    fn peek<T>(self, kind: Total, index: usize, any: T) -> (T, bool) {
        let mut marks = POSTED;
        let total = map_words(any, |word, _| {
            let cell = self.cell(kind, index, word).load();
            marks &= cell;
            cell as u32
        });
        (total, marks != 0)
    }

    fn cell(&self, kind: Total, index: usize, word: usize) -> &Atomic<u64> {
        // It is never past the end. Saying so lets the launch prove the check away.
        &self.cells[(1 + (kind as usize * self.tiles + index) * self.words + word).min(self.cells.len() - 1)]
    }
}

// These four are the sub-group's collectives, in a form that a device without sub-groups takes too.

#[library]
pub(super) fn across_lanes<T: DeviceType + Copy>(x: T, op: impl Operator<T>) -> T {
    if is_alone() { x } else { sub_group().inclusive_scan(x, op) }
}

#[library]
pub(super) fn of_lane<T: DeviceType + Copy>(x: T, source: u32) -> T {
    if is_alone() { x } else { sub_group().shuffle(x, source) }
}

#[library]
pub(super) fn of_previous_lane<T: DeviceType + Copy>(x: T, first: T) -> T {
    let previous = if is_alone() { x } else { sub_group().shift_right(x, 1) };
    if lane() == 0 { first } else { previous }
}

#[library]
fn last_lane(predicate: bool) -> Option<u32> {
    if is_alone() { predicate.then_some(0) } else { sub_group().ballot(predicate).highest() }
}
