//! Kernel parameters and captures that hold several slices, and arguments behind smart pointers.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::{Arc, Mutex, RwLock};

use sycl_rs::ErrorKind;
use sycl_rs::prelude::*;
use sycl_rs_conformance::each_device;

use crate::refused;

struct Material<T> {
    weights: [Buffer<T>; 2],
    bias: Variable<T>,
}

#[device(from = &Material<T>)]
#[derive(Clone, Copy)]
struct Weights<'a, T: Number> {
    weights: [&'a [T]; 2],
    bias: T,
}

#[device]
impl<T: Number> Weights<'_, T> {
    fn apply(self, i: usize, x: T) -> T {
        self.weights[i % 2][i / 2] * x + self.bias
    }
}

struct Simulation {
    material: Material<u32>,
    old: Buffer<u32>,
    new: Buffer<u32>,
    source: Option<Arc<Buffer<u32>>>,
    odd: Buffer<u32>,
    total: Buffer<u32>,
    scale: (u8, Option<u32>),
}

impl Simulation {
    fn new() -> Self {
        Self {
            material: Material { weights: [Buffer::from([1, 3]), Buffer::from([2, 4])], bias: Variable::new(100) },
            old: Buffer::from([5, 6, 7, 8]),
            new: Buffer::zeroed(4),
            source: None,
            odd: Buffer::zeroed(1),
            total: Buffer::zeroed(1),
            scale: (1, None),
        }
    }
}

#[device(from = &mut Simulation)]
struct Step<'a> {
    scale: (u8, Option<u32>),
    material: Weights<'a, u32>,
    old: &'a [u32],
    new: &'a mut [u32],
    source: Option<&'a [u32]>,
    odd: &'a [Atomic<u32>],
    total: &'a [Reducer<u32, Plus>],
}

#[kernel]
fn step(item: Item, fields: Step<'_>) {
    let i = item.id();
    let scale = u32::from(fields.scale.0) * fields.scale.1.unwrap_or(1);
    fields.new[i] = fields.material.apply(i, fields.old[i]) * scale + fields.source.map_or(0, |source| source[i]);
    fields.odd[0].fetch_add(fields.new[i] % 2);
    fields.total[0].combine(fields.new[i]);
}

#[test]
fn a_struct_is_filled_from_the_hosts_fields() {
    each_device(|queue| {
        let mut simulation = Simulation::new();
        queue.parallel_for(4, step(&mut simulation))?;
        assert_eq!(simulation.new.to_vec()?, [105, 112, 121, 132]);
        assert_eq!([simulation.odd.to_vec()?, simulation.total.to_vec()?], [[2], [470]]);

        simulation.source = Some(Arc::new(Buffer::from([1, 2, 3, 4])));
        simulation.scale = (2, Some(5));
        queue.parallel_for(4, step(&mut simulation))?;
        assert_eq!(simulation.new.to_vec()?, [1051, 1122, 1213, 1324]);

        simulation.old = Buffer::zeroed(3);
        queue.parallel_for(4, step(&mut simulation))?;
        refused(queue.wait(), ErrorKind::Panic, &["the len is 3 but the index is 3"]);
        Ok(())
    });
}

#[test]
fn a_graph_replays_a_bundle_with_its_variable() {
    #[kernel]
    fn accumulate<T: Number>(item: Item, first: Weights<'_, T>, second: Weights<'_, T>, y: &mut [T]) {
        y[item.id()] = second.apply(item.id(), first.apply(item.id(), y[item.id()]));
    }

    each_device(|queue| {
        let (mut material, mut y) = (Simulation::new().material, Buffer::from([1, 1, 1, 1]));
        let graph = queue.record(|queue| queue.parallel_for(4, accumulate(&material, &material, &mut y)))?;
        material.bias.set(0);
        queue.replay(&graph)?;
        assert_eq!(y.to_vec()?, [1, 4, 9, 16]);
        material.bias.set(1);
        queue.replay(&graph)?;
        assert_eq!(y.to_vec()?, [3, 19, 85, 261]);
        Ok(())
    });
}

#[test]
fn an_optional_slice_may_be_absent() {
    #[device]
    #[derive(Clone, Copy)]
    enum Change {
        Keep,
        Add(u16),
    }

    #[kernel]
    fn change(item: Item, changes: Option<&[Change]>, log: Option<&mut [u32]>, x: &mut [u32]) {
        let i = item.id();
        if let Some(log) = log {
            log[i] = x[i];
        }
        x[i] += if let Change::Add(n) = changes.map_or(Change::Keep, |changes| changes[i]) { n.into() } else { 1 };
    }

    each_device(|queue| {
        let (changes, mut log) = (Buffer::from([Change::Add(10), Change::Keep]), Buffer::zeroed(2));
        let mut x = Buffer::from([1, 2]);
        queue.parallel_for(2, change(None, None, &mut x))?;
        queue.parallel_for(2, change(None, Some(&mut log), &mut x))?;
        queue.parallel_for(2, change(Some(&changes), None, &mut x))?;
        assert_eq!([x.to_vec()?, log.to_vec()?], [[13, 5], [2, 3]]);
        Ok(())
    });
}

#[test]
fn an_array_of_slices_is_indexed_at_run_time() {
    #[kernel]
    fn rotate<T: Copy, const N: usize>(item: Item<2>, from: [&[T]; N], to: [&mut [T]; N]) {
        let [k, i] = item.id();
        to[(k + 1) % N][i] = from[k][i];
    }

    #[kernel]
    fn lengths(all: &[&[u8]], sum: &mut [usize]) {
        sum[0] = all.iter().fold(all.len(), |sum, one| 10 * sum + one.len());
    }

    each_device(|queue| {
        let from = [[1_u8, 2], [3, 4], [5, 6]].map(Buffer::from);
        let mut to = [2; 3].map(Buffer::zeroed);
        queue.parallel_for([3, 2], rotate(&from, &mut to))?;
        assert_eq!([to[0].to_vec()?, to[1].to_vec()?, to[2].to_vec()?], [[5, 6], [1, 2], [3, 4]]);
        let [a, b, _] = &mut to;
        queue.parallel_for([2, 2], rotate([&from[2], &from[2]], [a, b]))?;
        assert_eq!([to[0].to_vec()?, to[1].to_vec()?], [[5, 6]; 2]);

        let (all, mut sum) = (Vec::from([4, 0, 7].map(Buffer::zeroed)), Buffer::zeroed(1));
        for (count, expected) in [(3, 3407), (0, 0), (1, 14), (3, 3407)] {
            queue.single_task(lengths(&all[..count], &mut sum))?;
            assert_eq!(sum.to_vec()?, [expected]);
        }
        Ok(())
    });
}

#[test]
fn a_lambda_captures_collections_of_buffers() {
    struct Lattice {
        fields: [Buffer<f32>; 3],
        history: Vec<Buffer<f32>>,
        mask: Option<Buffer<bool>>,
        count: Option<Buffer<usize>>,
    }

    impl Lattice {
        fn step(&mut self, queue: &Queue) -> sycl_rs::Result<Event> {
            let kernel = lambda!(|item: Item| {
                let i = item.id();
                if self.mask.is_none_or(|mask| mask[i]) {
                    for k in 0..self.history.len() {
                        self.history[k][i] += self.fields[k][i].sqrt() * self.fields[k].len() as f32;
                    }
                }
                if let Some(count) = &mut self.count {
                    count[i] += self.history.len();
                }
            });
            queue.parallel_for(2, kernel)
        }
    }

    each_device(|queue| {
        let fields = [[1.0, 4.0], [9.0, 16.0], [25.0, 36.0]].map(Buffer::from);
        let mut lattice = Lattice { fields, history: vec![Buffer::zeroed(2)], mask: None, count: None };
        lattice.step(queue)?;
        lattice.history.push(Buffer::zeroed(2));
        (lattice.mask, lattice.count) = (Some(Buffer::from([false, true])), Some(Buffer::zeroed(2)));
        lattice.step(queue)?;
        assert_eq!([lattice.history[0].to_vec()?, lattice.history[1].to_vec()?], [[2.0, 8.0], [0.0, 8.0]]);
        assert_eq!(lattice.count.as_ref().unwrap().to_vec()?, [2, 2]);

        let (all, mut sums) = (&lattice.fields[1..], Buffer::zeroed(2));
        queue.parallel_for(2, lambda!(|item: Item| sums[item.id()] = all.iter().map(|x| x[item.id()]).sum::<f32>()))?;
        assert_eq!(sums.to_vec()?, [34.0, 52.0]);
        Ok(())
    });
}

#[test]
fn an_argument_may_be_behind_a_smart_pointer_or_a_guard() {
    #[kernel]
    fn add(item: Item, x: &[u32], y: &mut [u32]) {
        y[item.id()] += x[item.id()];
    }

    each_device(|queue| {
        let (x, y) = (Arc::new(Buffer::from([1, 2])), Mutex::new(Box::new(Buffer::zeroed(2))));
        queue.parallel_for(2, add(&x, &mut y.lock().unwrap()))?;
        let (x, z) = (RwLock::new(x), Rc::new(RefCell::new(Buffer::zeroed(2))));
        queue.parallel_for(2, add(&x.read().unwrap(), &mut z.borrow_mut()))?;
        queue.parallel_for(2, add(&y.lock().unwrap(), &mut z.borrow_mut()))?;
        assert_eq!(z.borrow().to_vec()?, [2, 4]);
        Ok(())
    });
}
