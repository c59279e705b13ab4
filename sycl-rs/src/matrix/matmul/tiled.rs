//! The kernel for any GPU. A work-group takes a few terms of its tile's rows and columns into local memory, and loads
//! the next ones while it multiplies those.
//!
//! A tile is a square of *blocks*. In each block an item has 16 sums: a square of its own, or its share of two joint
//! matrices where a matrix unit multiplies.

use sycl_rs_macros::library;

use super::choice::{launch_fastest, promising};
use super::factor::Reader;
use super::tiles::{Tiles, covering};
use super::{Product, Sink, Sizes};
use crate::algorithms::tile::element;
use crate::device::sub_group::sub_group;
use crate::device::work_group::entry;
use crate::intrinsics::{group_id, local_linear_id, sub_group_id, sub_slice, work_group_barrier};
use crate::matrix::element::accumulate;
use crate::matrix::layout::{HALF, UNIT_LANES, line, position};
use crate::matrix::product::term_of_turn;
use crate::matrix::{Accumulator, Element, MatrixA, MatrixB, SIDE};
use crate::{Backend, Callable, Device, Event, NdItem, NdRange, Number, Queue, Result, View, kernel};

const ITEMS: usize = 256;
/// The rows and columns of a block.
const BLOCK: usize = 64;
/// The blocks along the side of a tile, each with an estimate of the speed in percent.
const SPEEDS: [(usize, usize); 2] = [(2, 100), (1, 75)];
/// The terms that local memory has at a time.
const DEPTH: usize = SIDE;
/// The neighbouring elements that an item moves together.
const RUN: usize = 4;
/// The bytes after each row of local memory, which put the rows into different banks.
const PADDING: usize = 16;

/// The room in local memory for the terms of one operand.
const fn room(blocks: usize) -> usize {
    DEPTH * (blocks * BLOCK + PADDING)
}

fn fits<T>(device: &Device, blocks: usize) -> bool {
    4 * room(blocks) * size_of::<T>() < device.local_memory_size()
}

pub(super) fn suits<T>(device: &Device) -> bool {
    device.max_work_group_size() >= ITEMS && fits::<T>(device, 1)
}

pub(super) fn multiply<T: Element>(queue: &Queue, Product { sizes, operands, sink }: &Product<T>) -> Result<Event> {
    let (device, [a, b]) = (queue.device(), operands.each_ref().map(|operand| operand.reader()));
    // `check` goes the way of an NVIDIA GPU, so that it finds the races there too.
    let has_unit = T::ASPECT.is_some_and(|aspect| device.has(aspect) || device.backend() == Backend::Check);
    let style = Style {
        is_joint: has_unit && device.sub_group_size() == UNIT_LANES,
        is_along_depth: operands.each_ref().map(|operand| operand.is_along_depth),
    };
    let shapes = SPEEDS.into_iter().filter(|&(blocks, _)| fits::<T>(device, blocks));
    let shapes = shapes.map(|(blocks, speed)| ([blocks * BLOCK; 2], speed));
    launch_fastest(queue, *sizes, &promising(*sizes, device.max_compute_units(), shapes), |tiles, submit| {
        let kernel = match tiles.shape[0] / BLOCK {
            2 => matmul_tiled::<T, 2, { room(2) }>,
            _ => matmul_tiled::<T, 1, { room(1) }>,
        };
        submit(NdRange::new(tiles.count() * ITEMS, ITEMS), kernel(*sizes, style, &a, &b, sink))
    })
}

#[library]
#[derive(Clone, Copy)]
struct Style {
    is_joint: bool,
    is_along_depth: [bool; 2],
}

#[kernel]
fn matmul_tiled<T: Element, const BLOCKS: usize, const ROOM: usize>(
    item: NdItem,
    sizes: Sizes,
    #[specialize] style: Style,
    a: Callable<[usize; 3], T>,
    b: Callable<[usize; 3], T>,
    sink: Callable<([usize; 3], T::Sum), ()>,
) {
    Tile::<T, BLOCKS>::new(sizes, style, a, b).make::<ROOM>(item.local_array(), sink);
}

/// The work-group's part of the product.
#[library]
struct Tile<T, const BLOCKS: usize> {
    sizes: Sizes,
    style: Style,
    corner: [usize; 3],
    a: Reader<T>,
    b: Reader<T>,
}

/// Two buffers that take turns. Each has the terms of both operands, with a row for each term.
type Stages<T, const ROOM: usize> = [[[T; ROOM]; 2]; 2];

#[library]
impl<T: Element, const BLOCKS: usize> Tile<T, BLOCKS> {
    const PITCH: usize = BLOCKS * BLOCK + PADDING / size_of::<T>();

    fn new(sizes: Sizes, style: Style, a: Reader<T>, b: Reader<T>) -> Self {
        Self { sizes, style, corner: Tiles::new(sizes, [BLOCKS * BLOCK; 2]).corner(group_id(2)), a, b }
    }

    fn make<const ROOM: usize>(&self, stages: &mut Stages<T, ROOM>, sink: Sink<T::Sum>) {
        if self.style.is_joint { self.by_sub_groups(stages, sink) } else { self.by_items(stages, sink) }
    }

    fn by_items<const ROOM: usize>(&self, stages: &mut Stages<T, ROOM>, sink: Sink<T::Sum>) {
        // A sub-group's squares lie four down and eight across, so that it reads few different elements.
        let id = local_linear_id() as usize;
        let (top, left) = ((id / 64 * 4 + id / 8 % 4) * RUN, (id / 32 % 2 * 8 + id % 8) * RUN);
        let mut sums = [[[[T::Sum::ZERO; RUN]; RUN]; BLOCKS]; BLOCKS];
        self.each_step(stages, |a, b| {
            #[unroll]
            for term in 0..DEPTH {
                let (a, b) = (Self::runs(a, term * Self::PITCH + top), Self::runs(b, term * Self::PITCH + left));
                each_square::<BLOCKS>(|i, j| {
                    each_square::<RUN>(|y, x| accumulate(&mut sums[i][j][y][x], a[i][y], b[j][x]));
                });
            }
        });
        each_square::<BLOCKS>(|i, j| {
            #[unroll]
            for y in 0..RUN {
                self.finish(sink, [i * BLOCK + top + y, j * BLOCK + left], sums[i][j][y]);
            }
        });
    }

    /// The run at the same place in each block.
    fn runs(terms: &[T], start: usize) -> [[T::Sum; RUN]; BLOCKS] {
        std::array::from_fn(|block| {
            std::array::from_fn(|offset| element(terms, start + block * BLOCK + offset).widen())
        })
    }

    fn by_sub_groups<const ROOM: usize>(&self, stages: &mut Stages<T, ROOM>, sink: Sink<T::Sum>) {
        let (group, id) = (sub_group(), sub_group_id() as usize % 8);
        let (top, left) = (id / 4 * 2 * SIDE, id % 4 * SIDE);
        let mut sums = [[[Accumulator::filled(group, T::Sum::ZERO); 2]; BLOCKS]; BLOCKS];
        self.each_step(stages, |a, b| {
            let (a, b) = (View::new(a, [DEPTH, Self::PITCH]), View::new(b, [DEPTH, Self::PITCH]));
            let b: [MatrixB<T>; BLOCKS] = std::array::from_fn(|j| MatrixB::load(group, b, [0, j * BLOCK + left]));
            #[unroll]
            for row in 0..2 * BLOCKS {
                let a = MatrixA::load_transposed(group, a, [0, row / 2 * BLOCK + top + row % 2 * SIDE]);
                #[unroll]
                for j in 0..BLOCKS {
                    sums[row / 2][j][row % 2].add_product(a, b[j]);
                }
            }
        });
        each_square::<BLOCKS>(|i, j| {
            #[unroll]
            for row in 0..4 {
                let (own, y) = (sums[i][j][row / 2].share[row % 2], i * BLOCK + top + row / 2 * SIDE + line(row % 2));
                self.finish(sink, [y, j * BLOCK + left + position(0)], [own[0], own[1]]);
                self.finish(sink, [y, j * BLOCK + left + position(0) + HALF], [own[2], own[3]]);
            }
        });
    }

    /// Gives `multiply` the terms of both operands, `DEPTH` at a time. One barrier serves for each step, since a buffer is
    /// written again only two steps later.
    fn each_step<const ROOM: usize>(&self, stages: &mut Stages<T, ROOM>, mut multiply: impl FnMut(&[T], &[T])) {
        let fetch = |step: usize| [self.fetch(self.a, 0, step), self.fetch(self.b, 1, step)];
        let (steps, mut next) = (covering(self.sizes.depth, DEPTH), fetch(0));
        #[unroll(1)]
        for step in 0..steps {
            let [a, b] = entry(&mut stages[..], step % 2);
            self.stage(&mut a[..], 0, next[0]);
            self.stage(&mut b[..], 1, next[1]);
            // Behind the barrier, LLVM would merge these loads with the first ones, at the start of the next step.
            next = fetch((step + 1).min(steps - 1));
            work_group_barrier();
            multiply(sub_slice(&a[..], 0, DEPTH * Self::PITCH), sub_slice(&b[..], 0, DEPTH * Self::PITCH));
        }
    }

    /// The line and the term, within the tile and the step, of an element of one of the item's runs.
    fn place(&self, side: usize, run: usize, offset: usize) -> (usize, usize) {
        let (number, lines) = (run * ITEMS + local_linear_id() as usize, BLOCKS * BLOCK);
        if self.style.is_along_depth[side] {
            (number / 2 % lines, (number / (2 * lines) * 2 + number % 2) * RUN + offset)
        } else {
            (number * RUN % lines + offset, number * RUN / lines)
        }
    }

    /// Loads the item's runs of an operand. Elements that do not exist are zeros.
    fn fetch(&self, operand: Reader<T>, side: usize, step: usize) -> [[T; RUN]; BLOCKS] {
        let lines = if side == 0 { self.sizes.rows } else { self.sizes.columns };
        let mut runs = [[T::__ZERO; RUN]; BLOCKS];
        #[unroll]
        for run in 0..BLOCKS {
            let index = |offset: usize| {
                let (line, term) = self.place(side, run, offset);
                [self.corner[0], self.corner[1 + side] + line, step * DEPTH + term]
            };
            let exists = |[_, line, term]: [usize; 3]| (line < lines) & (term < self.sizes.depth);
            if exists(index(RUN - 1)) {
                runs[run] = std::array::from_fn(|offset| operand.call(index(offset)));
            } else {
                #[unroll]
                for offset in 0..RUN - 1 {
                    if exists(index(offset)) {
                        runs[run][offset] = operand.call(index(offset));
                    }
                }
            }
        }
        runs
    }

    /// Stores the item's runs in local memory. A joint matrix finds each term where it adds that in its turn.
    fn stage(&self, terms: &mut [T], side: usize, runs: [[T; RUN]; BLOCKS]) {
        #[unroll]
        for index in 0..BLOCKS * RUN {
            let (line, term) = self.place(side, index / RUN, index % RUN);
            let row = if self.style.is_joint { term_of_turn(term) } else { term };
            *entry(terms, row * Self::PITCH + line) = runs[index / RUN][index % RUN];
        }
    }

    fn finish<const N: usize>(&self, sink: Sink<T::Sum>, [y, x]: [usize; 2], sums: [T::Sum; N]) {
        let [batch, top, left] = self.corner;
        self.sizes.finish(sink, [batch, top + y, left + x], sums);
    }
}

#[library]
fn each_square<const N: usize>(mut visit: impl FnMut(usize, usize)) {
    #[unroll]
    for index in 0..N * N {
        visit(index / N, index % N);
    }
}
