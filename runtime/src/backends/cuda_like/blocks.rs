//! Chooses the size of a launch's blocks, for a kernel whose work-groups [can be divided](ptx::is_divisible).
//!
//! Smaller blocks fill a multiprocessor better if the kernel has many registers,
//! and spread a small launch over more of them.

use sycl_rs_codegen::ptx;

use crate::base::Result;

/// A multiprocessor holds too few blocks for smaller ones to fill it.
const SMALLEST: u32 = 64;
/// With this many blocks for each multiprocessor, one more or less matters little.
const ENOUGH: u64 = 4;

#[derive(Clone, Copy, PartialEq)]
pub(in crate::backends) struct Blocks {
    /// The items of a work-group.
    items: u32,
    /// The threads of a block in a large launch.
    preferred: u32,
    /// A launch with fewer blocks gets smaller ones.
    wanted: u64,
}

impl Blocks {
    /// The choice of one block for each work-group.
    pub(super) fn whole(items: u32) -> Self {
        Self { items, preferred: items, wanted: 0 }
    }

    /// `resident` says how many blocks of some size a multiprocessor holds. Large blocks are cheaper to start, so a
    /// smaller size has to let an eighth more threads in.
    pub(in crate::backends) fn by_occupancy(
        items: u32,
        processors: u32,
        resident: impl Fn(u32) -> Result<u32>,
    ) -> Result<Self> {
        let (mut preferred, mut most) = (items, items * resident(items)?);
        for size in (1..u32::BITS).map(|halvings| items >> halvings).take_while(|&size| size >= SMALLEST) {
            let threads = size * resident(size)?;
            if 8 * threads >= 9 * most {
                (preferred, most) = (size, threads);
            }
        }
        Ok(Self { items, preferred, wanted: ENOUGH * u64::from(processors) })
    }

    /// The grid as x, y and z, and the threads of a block.
    pub(super) fn grid(self, [z, y, x]: [u32; 3]) -> ([u32; 3], u32) {
        let (mut x, mut threads) = (x, self.items);
        let is_sparse = |x| [x, y, z].map(u64::from).into_iter().product::<u64>() < self.wanted;
        while (threads > self.preferred || threads > SMALLEST && is_sparse(x)) && x <= ptx::MOST_BLOCKS / 2 {
            (x, threads) = (2 * x, threads / 2);
        }
        ([x, y, z], threads)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// On 100 multiprocessors, each with room for 2048 threads and 65,536 registers.
    fn blocks(registers: u32) -> Blocks {
        Blocks::by_occupancy(256, 100, |size| Ok((65_536 / registers).min(2048) / size)).unwrap()
    }

    #[test]
    fn many_registers_make_smaller_blocks() {
        let large = [3, 2, 1000];
        assert_eq!(blocks(32).grid(large), ([1000, 2, 3], 256));
        assert_eq!(blocks(40).grid(large), ([1000, 2, 3], 256));
        assert_eq!(blocks(168).grid(large), ([2000, 2, 3], 128));
        assert_eq!(blocks(200).grid(large), ([4000, 2, 3], 64));
        assert_eq!(blocks(200).grid([1, 1, 1 << 29]), ([1 << 30, 1, 1], 128));
    }

    #[test]
    fn a_small_launch_is_spread_out() {
        assert_eq!(blocks(32).grid([1, 1, 1]), ([4, 1, 1], 64));
        assert_eq!(blocks(32).grid([1, 2, 100]), ([200, 2, 1], 128));
        assert_eq!(blocks(32).grid([1, 1, 400]), ([400, 1, 1], 256));
        assert_eq!(Blocks::whole(256).grid([1, 1, 1]), ([1, 1, 1], 256));
    }
}
