//! A sum by sub-groups and a float atomic. Items past the end return early, and the others go on without them.

use sycl_rs::prelude::*;

#[kernel]
fn total(item: NdItem, x: &[f64], sum: &[Atomic<f64>]) {
    let Some(&mine) = x.get(item.global_id()) else { return };
    let sg = item.sub_group();
    let part = sg.reduce(mine, Plus);
    if sg.is_leader() {
        sum[0].fetch_add(part);
    }
}

fn main() -> sycl_rs::Result<()> {
    let queue = Queue::new()?;
    if queue.device().has(Aspect::SubGroups) && queue.device().has(Aspect::Fp64) {
        let (x, mut sum) = (Buffer::from(vec![0.5_f64; 1000]), Buffer::<f64>::zeroed(1));
        queue.parallel_for(NdRange::covering(x.len(), 256), total(&x, &mut sum))?;
        assert_eq!(sum.to_vec()?, [500.0]);
    }
    Ok(())
}
