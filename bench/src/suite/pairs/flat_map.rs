//! A walk over nearby cells, as a `for` over `flat_map` and `filter` or as nested loops.

use crate::suite::prelude::*;

const CELLS: usize = 1000;

#[kernel]
fn idiomatic(item: Item, y: &mut [f32], x: &[f32], starts: &[u32]) {
    let (i, mut total) = (item.id(), 0.0);
    let cells = (0..3).flat_map(|a| (0..3).map(move |b| (i / 8 + 7 * a + b) % CELLS));
    let others = cells.flat_map(|cell| starts[cell] as usize..starts[cell + 1] as usize).filter(|&j| j != i);
    for value in others.map(|j| x[j]).filter(|&value| value < 0.4) {
        total += value.sqrt();
    }
    y[i] = total;
}

#[kernel]
fn c_like(item: Item, y: &mut [f32], x: &[f32], starts: &[u32]) {
    let (i, mut total) = (item.id(), 0.0);
    for a in 0..3 {
        for b in 0..3 {
            let cell = (i / 8 + 7 * a + b) % CELLS;
            for j in starts[cell] as usize..starts[cell + 1] as usize {
                if j != i && x[j] < 0.4 {
                    total += x[j].sqrt();
                }
            }
        }
    }
    y[i] = total;
}

pub(super) fn run(bench: &Bench) -> Result<Times> {
    let n = bench.size(1 << 20, 1 << 13, 9);
    let (x, starts) = (bench.random::<f32>(20 * CELLS, 1)?.device, bench.input(CELLS + 1, |i| 20 * i as u32)?.device);
    bench.pair(Pair {
        output: Buffer::zeroed(n),
        idiomatic: &|y| bench.queue.parallel_for(n, idiomatic(y, &x, &starts)),
        c_like: &|y| bench.queue.parallel_for(n, c_like(y, &x, &starts)),
    })
}
