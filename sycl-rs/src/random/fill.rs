//! Fills a buffer with consecutive draws. Each item computes one block of the stream.

use std::ptr;

use sycl_rs_macros::library;
use sycl_rs_runtime::invalid_launch;

use super::philox::{BLOCK_WORDS, aligned, words_from};
use super::{Distribution, Philox};
use crate::device::work_group::entry;
use crate::{DeviceType, Event, Item, Queue, Result, Span, lambda};

impl Queue {
    /// Sets the elements to the draws that [`rng.sample(distribution)`](Philox::sample) would give one after another,
    /// and moves `rng` past them.
    ///
    /// ```
    /// use sycl_rs::prelude::*;
    /// use sycl_rs::random::Philox;
    ///
    /// let (mut dice, mut rng) = (Buffer::<u8>::zeroed(100), Philox::new(7, 0));
    /// Queue::new()?.fill_random(&mut dice, &mut rng, 1..=6)?;
    /// assert_eq!(dice.to_vec()?[0], Philox::new(7, 0).range(1..=6));
    /// # Ok::<(), sycl_rs::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the distribution's parameters are invalid. After any error `rng` is as it was.
    #[doc(
        alias = "curandGenerate",
        alias = "curandGenerateUniform",
        alias = "curandGenerateNormal",
        alias = "generate"
    )]
    pub fn fill_random<T: DeviceType + Copy, D: Distribution<T>>(
        &self,
        output: &mut Span<T>,
        rng: &mut Philox,
        distribution: D,
    ) -> Result<Event> {
        let parameters = D::__parameters(distribution);
        if !D::__is_valid(parameters) {
            return Err(invalid_launch(D::__REQUIREMENT.into()));
        }
        let (len, region, source) = (output.len(), ptr::from_ref(output.region()), rng.clone());
        let start = aligned(rng.position, D::__WORDS);
        // The first block may have draws from before the start.
        let (earlier, per_block) = ((start % BLOCK_WORDS / D::__WORDS) as usize, (BLOCK_WORDS / D::__WORDS) as usize);
        let kernel = lambda!(|item: Item| {
            let block = source.block_at(start.wrapping_add((item.id() as u64).wrapping_mul(BLOCK_WORDS)));
            store_draws::<T, D>(&mut output[..], item.id(), earlier, block, parameters);
        });
        let event = self.parallel_for(len.saturating_add(earlier).div_ceil(per_block), kernel.overwriting(region))?;
        if len > 0 {
            rng.skip(start.wrapping_sub(rng.position).wrapping_add((len as u64).wrapping_mul(D::__WORDS)));
        }
        Ok(event)
    }
}

#[library]
fn store_draws<T: Copy, D: Distribution<T>>(
    output: &mut [T],
    number: usize,
    earlier: usize,
    block: [u32; 4],
    parameters: D::__Parameters,
) {
    let (count, len) = (const { (BLOCK_WORDS / D::__WORDS) as usize }, output.len());
    let first = (number * count).wrapping_sub(earlier);
    // All draws come before the first test, so that their arithmetic overlaps.
    let mut draws = [0, 1, 2, 3].map(|draw: u64| D::__value(parameters, words_from(block, draw * D::__WORDS)));
    #[unroll]
    for draw in 0..count {
        if first.wrapping_add(draw) < len {
            *entry(output, first.wrapping_add(draw)) = *entry(&mut draws, draw);
        }
    }
}
