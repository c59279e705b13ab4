//! The kernel for a CPU's products that are too narrow for panels. Each item makes one sum, and nothing is copied.

use super::{Product, Sizes};
use crate::matrix::Element;
use crate::matrix::element::accumulate;
use crate::{Callable, Event, Item, Number, Queue, Result, kernel};

pub(super) fn multiply<T: Element>(queue: &Queue, Product { sizes, operands, sink }: &Product<T>) -> Result<Event> {
    let (Sizes { batches, rows, columns, depth }, [a, b]) = (*sizes, operands.each_ref().map(|it| it.reader()));
    queue.parallel_for([batches, rows, columns], matmul_direct::<T>(depth, &a, &b, sink))
}

#[kernel]
fn matmul_direct<T: Element>(
    item: Item<3>,
    depth: usize,
    a: Callable<[usize; 3], T>,
    b: Callable<[usize; 3], T>,
    sink: Callable<([usize; 3], T::Sum), ()>,
) {
    let ([batch, row, column], mut sum) = (item.id(), T::Sum::ZERO);
    for term in 0..depth {
        accumulate(&mut sum, a.call([batch, row, term]).widen(), b.call([batch, column, term]).widen());
    }
    sink.call((item.id(), sum));
}
