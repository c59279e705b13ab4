//! Chooses the tiles of a product: by an estimate at first, and by the tuner's times once the product repeats.

use sycl_rs_runtime::Rival;

use super::Sizes;
use super::tiles::Tiles;
use crate::{Event, ExecutionRange, Kernel, NdItem, NdRange, Queue, Result};

/// Tiles are not tried if their estimate is more than this many times the best one.
const DOUBT: usize = 2;

/// The tiles that are worth a try, with the most promising first. Each shape comes with an estimate of its speed in percent.
pub(super) fn promising(
    sizes: Sizes,
    at_once: usize,
    shapes: impl IntoIterator<Item = ([usize; 2], usize)>,
) -> Vec<Tiles> {
    // The tiles are done in waves, and the unit of time is that of one result at full speed.
    let with_cost = |(shape @ [rows, columns], speed): ([usize; 2], usize)| {
        let tiles = Tiles::new(sizes, shape);
        (tiles, tiles.count().div_ceil(at_once).saturating_mul(rows * columns * 100 / speed))
    };
    let mut all = Vec::from_iter(shapes.into_iter().map(with_cost));
    all.sort_by_key(|&(_, cost)| cost);
    all.iter().take_while(|(_, cost)| cost / DOUBT <= all[0].1).map(|&(tiles, _)| tiles).collect()
}

/// Takes the place of [`Queue::parallel_for`].
pub(super) type Submit<'a> = &'a mut dyn FnMut(NdRange, Kernel<NdItem>) -> Result<Event>;

/// Runs a product with the first of some tiles, until the tuner finds others to be faster.
///
/// The candidates have to follow from the sizes and the kernel. `launch` has to give the same bits for each, and with
/// arguments that differ only as those of a [`Rival`] may.
pub(super) fn launch_fastest(
    queue: &Queue,
    Sizes { batches, rows, columns, depth }: Sizes,
    candidates: &[Tiles],
    launch: impl Fn(Tiles, Submit) -> Result<Event>,
) -> Result<Event> {
    let rivals = || {
        let mut rivals = Vec::new();
        for &tiles in &candidates[1..] {
            launch(tiles, &mut |range, kernel| {
                let name = format!("tiles of {:?}", tiles.shape);
                rivals.push(Rival::new(name, queue.device(), ExecutionRange::__range(range), kernel.bound));
                Ok(Event::default())
            })?;
        }
        Ok(rivals)
    };
    launch(candidates[0], &mut |range, kernel| {
        queue.0.launch_against(&ExecutionRange::__range(range), kernel.bound, &[batches, rows, columns, depth], rivals)
    })
}
