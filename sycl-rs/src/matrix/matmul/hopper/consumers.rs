//! The ways in which a warp group multiplies its 64 rows of a tile: by `wgmma`, or for the types that it lacks, by each
//! sub-group reading a quarter of them from the stages.

use sycl_rs_macros::library;

use super::group::Group;
use super::ptx::{self, BOX_BYTES, BOX_ROWS, ROW_BYTES};
use crate::Number;
use crate::device::sub_group::sub_group;
use crate::intrinsics::{contain, lane, shuffle_xor, sub_group_barrier, sub_group_id};
use crate::matrix::element::accumulate;
use crate::matrix::layout::{HALF, line, share_of};
use crate::matrix::matmul::{Sink, Sizes};
use crate::matrix::{Accumulator, Element, JointMatrix, Role, SIDE};

/// Whether `wgmma` multiplies a type.
pub(super) const fn has_wgmma<T: Element>() -> bool {
    T::ASPECT.is_some() && size_of::<T>() < 8
}

/// The rows of a sub-group's quarter.
const QUARTER: usize = BOX_ROWS / 2;

#[library]
impl<const SUMS: usize> Group<SUMS> {
    pub(super) fn consume<T: Element>(&self, sink: Sink<T::Sum>) {
        let mut ring = self.ring;
        self.each_tile(|[batch, top, left]| {
            // No lane has left, since a panic is contained, and this barrier brings them together again.
            sub_group_barrier();
            let (this, finisher) =
                (Self { ring, ..*self }, Finisher { sizes: self.sizes, sink, corner: [batch, top, left] });
            if const { has_wgmma::<T>() } {
                this.by_warp_group::<T>(finisher);
            } else if const { size_of::<T>() == 8 } {
                this.by_sub_groups::<T>(finisher);
            } else {
                this.by_lanes::<T>(finisher);
            }
            ring = ring.advanced(self.steps::<T>());
        });
    }

    fn by_warp_group<T: Element>(&self, finisher: Finisher<T::Sum>) {
        let (ring, steps) = (self.ring, self.steps::<T>());
        let descriptors =
            [sub_group_id() / 4, Self::boxes(0)].map(|number| ptx::descriptor(self.start + number * BOX_BYTES));
        // SAFETY: the whole warp group comes here, and the producer fills as many stages for the tile.
        let sums = unsafe {
            match self.is_along_depth {
                [true, true] => ptx::multiply_stages::<T, SUMS, true, true>(ring, descriptors, steps),
                [true, false] => ptx::multiply_stages::<T, SUMS, true, false>(ring, descriptors, steps),
                [false, true] => ptx::multiply_stages::<T, SUMS, false, true>(ring, descriptors, steps),
                [false, false] => ptx::multiply_stages::<T, SUMS, false, false>(ring, descriptors, steps),
            }
        };
        // The sums are a row of accumulators, in each of which the two lines of a lane take turns.
        #[unroll]
        for square in 0..SUMS / 8 {
            #[unroll]
            for half in 0..2 {
                let pair = |first: usize| [0, 1].map(|offset| sums[8 * square + 2 * half + first + offset]);
                let (column, run) = exchange(pair(0), pair(4));
                finisher.put([sub_group_id() as usize * SIDE + line(half), square * SIDE + column], run);
            }
        }
    }

    /// Multiplies `f64`s as joint matrices, two down and two across.
    fn by_sub_groups<T: Element>(&self, finisher: Finisher<T::Sum>) {
        let ([a, b], mut sums) = (self.quarter(), [[Accumulator::filled(sub_group(), T::Sum::ZERO); 2]; 2]);
        self.each_stage::<T>(|stage| {
            let (a, b) = ([a.tile::<T, _>(stage, 0), a.tile(stage, 1)], [b.tile::<T, _>(stage, 0), b.tile(stage, 1)]);
            #[unroll]
            for index in 0..4 {
                sums[index / 2][index % 2].add_product(a[index / 2], b[index % 2]);
            }
        });
        #[unroll]
        for index in 0..4 {
            sums[index / 2][index % 2].enumerate().for_each(|([y, x], sum)| {
                finisher
                    .put([a.first + index / 2 * SIDE + a.spread(y), b.first + index % 2 * SIDE + b.spread(x)], [sum]);
            });
        }
    }

    /// Multiplies `f32`s. The lanes lie four down and eight across, and each has eight rows of `SUMS / 8` sums.
    fn by_lanes<T: Element>(&self, finisher: Finisher<T::Sum>) {
        let ([a, b], mut sums) = (self.quarter(), [T::Sum::ZERO; SUMS]);
        let (down, across) = ([lane() as usize / 8, 4], [lane() as usize % 8, 8]);
        self.each_stage::<T>(|stage| {
            #[unroll]
            for run in 0..ROW_BYTES / size_of::<[T; 4]>() {
                let (a, b) =
                    (a.squares::<T>(stage, down, 4 * run, 2), b.squares::<T>(stage, across, 4 * run, SUMS / 32));
                #[unroll]
                for term in 0..4 {
                    #[unroll]
                    for index in 0..SUMS {
                        let (y, x) = (index / (SUMS / 8), index % (SUMS / 8));
                        accumulate(&mut sums[index], a[y][term].widen(), b[x][term].widen());
                    }
                }
            }
        });
        #[unroll]
        for index in 0..SUMS {
            let (y, x) = (a.dealt(down, index / (SUMS / 8)), b.dealt(across, index % (SUMS / 8)));
            finisher.put([a.first + y[0] + y[1], b.first + x[0] + x[1]], [sums[index]]);
        }
    }

    /// The lines of each operand that the sub-group multiplies.
    fn quarter(&self) -> [Lines; 2] {
        let (id, [a, b]) = (sub_group_id() as usize, self.is_along_depth);
        [
            Lines { start: 0, first: id / 2 * QUARTER, is_along_depth: a },
            Lines { start: Self::boxes(0) * BOX_BYTES, first: id % 2 * SUMS, is_along_depth: b },
        ]
    }

    /// Gives `multiply` the address of each of the tile's stages while that is full.
    fn each_stage<T>(&self, mut multiply: impl FnMut(u32)) {
        let mut ring = self.ring;
        #[unroll(1)]
        for _ in 0..self.steps::<T>() {
            // SAFETY: this is the stage's barrier, and the producer fills as many stages for the tile.
            unsafe { ptx::wait(ring.full(), ring.parity) };
            multiply(self.start + ring.stage * ring.stage_bytes);
            sub_group_barrier();
            if lane() == 0 {
                // SAFETY: all lanes have read what they need of the stage.
                unsafe { ptx::arrive(ring.empty()) };
            }
            ring = ring.advanced(1);
        }
    }
}

/// Where a tile's sums go.
#[library]
#[derive(Clone, Copy)]
struct Finisher<S> {
    sizes: Sizes,
    sink: Sink<S>,
    corner: [usize; 3],
}

#[library]
impl<S: Number> Finisher<S> {
    /// A lane goes on after a panic in the sink, since the instructions of the next tile cannot do without it.
    fn put<const N: usize>(&self, [y, x]: [usize; 2], sums: [S; N]) {
        let [batch, top, left] = self.corner;
        contain(|| self.sizes.finish(self.sink, [batch, top + y, left + x], sums));
    }
}

/// Trades a lane's two pairs of a row for four neighbours, and gives the column of the first. The stores of a row then
/// fill whole sectors of the cache.
#[library]
fn exchange<S: Number>(first: [S; 2], second: [S; 2]) -> (usize, [S; 4]) {
    let is_odd = lane() % 2 == 1;
    let other = shuffle_xor(if is_odd { first } else { second }, 1);
    let ([a, b], [c, d]) = if is_odd { (other, second) } else { (first, other) };
    (4 * ((lane() % 2 * 2) | (lane() / 2 % 2)) as usize, [a, b, c, d])
}

/// A sub-group's lines of one operand. Lanes get them in an order that keeps their loads in different banks.
///
/// A line or a term is given as a part that varies and a part that is constant, so that few addresses need a register.
#[library]
#[derive(Clone, Copy)]
struct Lines {
    /// Where the operand starts in a stage.
    start: u32,
    /// The first line, within the tile.
    first: usize,
    is_along_depth: bool,
}

#[library]
impl Lines {
    /// Loads neighbours in a row of a box.
    fn load<T: Element, const N: usize>(self, stage: u32, line: [usize; 2], term: [usize; 2]) -> [T; N] {
        let side = ROW_BYTES / size_of::<T>();
        let (row, column) = if self.is_along_depth {
            (line, term[0] + term[1])
        } else {
            ([term[0], line[1] / side * side + term[1]], line[0] + line[1] % side)
        };
        let within_row = (column * size_of::<T>()) ^ ((row[0] + row[1]) % 8 * 16);
        let varying = self.start + ((self.first + row[0]) * ROW_BYTES + within_row) as u32;
        // SAFETY: the elements are within the stage, which is full.
        unsafe { ptx::load_local(stage + varying, (row[1] * ROW_BYTES) as u32) }
    }

    /// The line that a joint matrix has in place of the one with some number.
    fn spread(self, number: usize) -> usize {
        let [first, second, third, half] = [number % 2, number / 2 % 2, number / 4 % 2, number / HALF];
        if self.is_along_depth {
            2 * first + 4 * second + third + 8 * half
        } else {
            first + 8 * second + 2 * third + 4 * half
        }
    }

    /// One of the sub-group's tiles. It has each term where it adds that in its turn.
    fn tile<T: Element, R: Role>(self, stage: u32, number: usize) -> JointMatrix<T, R> {
        JointMatrix::of(share_of(|half, place| {
            let line = [self.spread(line(0)), number * SIDE + self.spread(half * HALF)];
            self.load::<T, 1>(stage, line, [lane() as usize % 4, 4 * place])[0]
        }))
    }

    /// One of the lines of a lane that has some position among so many.
    fn dealt(self, [position, count]: [usize; 2], number: usize) -> [usize; 2] {
        if self.is_along_depth {
            [position, number * count]
        } else {
            [4 * position, number / 4 * 4 * count + number % 4]
        }
    }

    /// Four terms from `first` on, of each of a lane's lines. Those make one square or two.
    fn squares<T: Element>(self, stage: u32, lanes: [usize; 2], first: usize, count: usize) -> [[T; 4]; 8] {
        let mut terms = [[T::__ZERO; 4]; 8];
        #[unroll]
        for number in 0..4 * count {
            if self.is_along_depth {
                terms[number] = self.load(stage, self.dealt(lanes, number), [0, first]);
            } else {
                let (start, term) = (number / 4 * 4, number % 4);
                let run: [T; 4] = self.load(stage, self.dealt(lanes, start), [0, first + term]);
                #[unroll]
                for offset in 0..4 {
                    terms[start + offset][term] = run[offset];
                }
            }
        }
        terms
    }
}
