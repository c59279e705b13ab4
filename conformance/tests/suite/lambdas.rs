//! What `lambda!` captures.

use sycl_rs::prelude::*;
use sycl_rs::{ErrorKind, Span};
use sycl_rs_conformance::each_device;
use sycl_rs_conformance::geometry::{Vector, square};

use crate::refused;

#[test]
fn fields_are_captured_apart() {
    struct Settings {
        dt: f32,
        name: String,
    }

    struct Simulation {
        state: Buffer<f32>,
        rate: Box<Buffer<f32>>,
        settings: Settings,
    }

    impl Simulation {
        fn step(&mut self, queue: &Queue) -> sycl_rs::Result<Event> {
            queue.parallel_for(
                self.state.len(),
                lambda!(|item: Item| {
                    let i = item.id();
                    assert!(self.settings.dt > 0.0 && i < self.rate.len(), "dt is {}", self.settings.dt);
                    self.state[i] += self.settings.dt * square(self.rate[i]);
                }),
            )
        }
    }

    each_device(|queue| {
        let settings = Settings { dt: 0.5, name: "stays on the host".into() };
        let mut simulation =
            Simulation { state: Buffer::zeroed(2), rate: Box::new(Buffer::from([2.0, 4.0])), settings };
        simulation.step(queue)?;
        simulation.settings.dt = 1.0;
        simulation.step(queue)?;
        assert_eq!(simulation.state.to_vec()?, [6.0, 24.0], "{}", simulation.settings.name);
        Ok(())
    });
}

#[test]
fn values_references_and_shadowing() {
    #[device]
    fn clear(values: &mut [f32]) {
        values[0] = 0.0;
    }

    each_device(|queue| {
        let (mut y, offset, vector, table) = (Buffer::from([9.0_f32; 3]), 0.5, Vector::new(3.0_f32, 4.0), [1.0, 2.0]);
        for gain in &[5.0_f32, 10.0] {
            let y = &mut y;
            queue.single_task(lambda!(move || {
                clear(&mut *y);
                let offset = offset + table[1];
                let Vector { x, .. } = Vector { x: *gain, y: offset };
                y[1] = x + gain * offset;
                y[2] = vector.length() + vector.x;
                y.swap(1, 2);
            }))?;
        }
        assert_eq!(y.to_vec()?, [0.0, 8.0, 35.0]);
        Ok(())
    });
}

#[test]
fn local_memory_and_atomics() {
    each_device(|queue| {
        let (keys, mut counts) = ((0..256_usize).map(|i| i % 3).collect::<Buffer<_>>(), Buffer::<u32>::zeroed(3));
        let (tile, private, bins) = (Local::<usize>::new(64), Local::<u32>::new(3).atomic(), counts.atomic());
        queue.parallel_for(
            NdRange::new(256, 64),
            lambda!(work_group_size = 64, |item: NdItem| {
                let i = item.local_id();
                tile[i] = keys[item.global_id()];
                if i < private.len() {
                    private[i].store(0);
                }
                item.barrier();
                private[tile[63 - i]].fetch_add(1);
                item.barrier();
                if i < private.len() {
                    bins[i].fetch_add(private[i].load());
                }
            }),
        )?;
        assert_eq!(counts.to_vec()?, [86, 85, 85]);
        Ok(())
    });
}

#[test]
fn one_local_cannot_be_captured_under_two_names() {
    each_device(|queue| {
        let (range, mut out) = (NdRange::new(1, 1), Buffer::<u32>::zeroed(1));
        let (tile, counts) = (Local::<u32>::new(1), Local::<u32>::new(1).atomic());
        let (peek, alias) = (function!(|i: usize| tile[i]), &counts);
        let twice = lambda!(|_item: NdItem| {
            tile[0] = 1;
            out[0] = peek.call(0);
        });
        refused(queue.parallel_for(range, twice), ErrorKind::InvalidLaunch, &["same `Local` twice"]);
        let twice = lambda!(|_item: NdItem| counts[0].store(alias[0].load()));
        refused(queue.parallel_for(range, twice), ErrorKind::InvalidLaunch, &["same `Local` twice"]);

        let once_each = lambda!(|_item: NdItem| {
            tile[0] = 1;
            counts[0].store(2);
            out[0] = 10 * tile[0] + counts[0].load();
        });
        queue.parallel_for(range, once_each)?;
        assert_eq!(out.to_vec()?, [12]);
        Ok(())
    });
}

#[test]
fn one_buffer_cannot_be_written_under_two_names() {
    each_device(|queue| {
        let mut count = Buffer::<u32>::zeroed(1);
        let view = count.atomic();
        let (first, second) = (&view, &view);
        let launch = queue.single_task(lambda!(|| first[0].store(second[0].load())));
        refused(launch, ErrorKind::InvalidLaunch, &["same buffer twice"]);
        Ok(())
    });
}

#[test]
fn fields_that_are_spelled_alike_stay_apart() {
    #[allow(non_snake_case)]
    struct Names {
        a: Vector<u32>,
        a__x: u32,
    }

    each_device(|queue| {
        let (names, mut out) = (Names { a: Vector { x: 1, y: 2 }, a__x: 10 }, Buffer::<u32>::zeroed(2));
        queue.single_task(lambda!(
            || Vector { x: out[0], y: out[1] } = Vector { x: names.a.x + names.a__x, ..names.a }
        ))?;
        assert_eq!(out.to_vec()?, [11, 2]);
        Ok(())
    });
}

#[test]
fn the_host_passes_closures_to_kernels() {
    #[kernel]
    fn twice<T: DeviceType + Copy>(item: Item, f: sycl_rs::Callable<T, T>, x: &mut [T]) {
        x[item.id()] = f.call(f.call(x[item.id()]));
    }

    each_device(|queue| {
        let (table, mut x, step) = (Buffer::from([2_usize, 0, 1]), Buffer::from([0_usize, 1, 2]), 10);
        let (next, add) = (function!(|i: usize| table[i]), function!(|i: usize| i + step));
        queue.parallel_for(3, twice(&next, &mut x))?;
        queue.parallel_for(3, twice(&add, &mut x))?;
        queue.single_task(lambda!(|| x[2] = add.call(next.call(0))))?;
        assert_eq!(x.to_vec()?, [21, 22, 12]);
        Ok(())
    });
}

#[device]
#[derive(Clone, Copy, Debug, PartialEq)]
struct Counter(u32);

#[device]
impl Counter {
    fn bump(&mut self, by: u32) -> u32 {
        self.0 += by;
        self.0
    }

    fn peek(&self) -> u32 {
        self.0
    }

    /// It is named like a standard method that changes its receiver.
    fn reverse(&self) -> u32 {
        self.0.reverse_bits()
    }
}

#[device]
trait Reset {
    fn reset(&mut self);

    fn reset_twice(&mut self) {
        self.reset();
        self.reset();
    }
}

#[device]
impl Reset for Counter {
    #[allow(clippy::needless_arbitrary_self_type)]
    fn reset(self: &mut Self) {
        self.0 /= 2;
    }
}

#[test]
fn a_method_that_takes_mut_self_writes_to_an_element() {
    fn reset<T: DeviceType + Reset>(queue: &Queue, all: &mut Span<T>) -> sycl_rs::Result<Event> {
        queue.parallel_for(all.len(), lambda!(|item: Item| all[item.id()].reset_twice()))
    }

    each_device(|queue| {
        let (mut counters, mut seen) = (Buffer::from([Counter(10), Counter(20)]), Buffer::zeroed(2));
        let mut nested = (Box::new(Buffer::from([(0_u8, [Counter(1); 2]); 2])), Buffer::from([Some(4_u32), None]));
        queue.parallel_for(
            2,
            lambda!(|item: Item| {
                let i = item.id();
                assert!(counters[i].peek() < counters[i].bump(2));
                seen[i] = nested.0[i].1[1].bump(counters[i].peek()) + nested.1[i].take().unwrap_or(0);
            }),
        )?;
        reset(queue, &mut counters)?;
        queue.single_task(lambda!(|| seen[..1].iter_mut().for_each(|seen| *seen += 100)))?;
        assert_eq!((counters.to_vec()?, seen.to_vec()?), (vec![Counter(3), Counter(5)], vec![117, 23]));
        assert_eq!((nested.0.to_vec()?[1].1, nested.1.to_vec()?), ([Counter(1), Counter(23)], vec![None; 2]));
        Ok(())
    });
}

#[test]
fn other_methods_leave_any_capture_shared() {
    #[device]
    struct Grid([[Counter; 2]; 2]);

    #[device]
    impl std::ops::Index<(usize, usize)> for Grid {
        type Output = Counter;

        fn index(&self, (row, column): (usize, usize)) -> &Counter {
            &self.0[row][column]
        }
    }

    each_device(|queue| {
        let (buffer, array, mut sum) = (Buffer::from([Counter(1 << 31)]), [Counter(2); 2], Buffer::zeroed(1));
        let (alias, borrowed, variable) = (&buffer, &array, Variable::new([Counter(30)]));
        let (grid, tile, total) = (Grid([[Counter(400); 2]; 2]), Local::<Counter>::new(1), sum.atomic());
        queue.parallel_for(
            NdRange::new(1, 1),
            lambda!(|_item: NdItem| {
                tile[0] = Counter(5000);
                let parts = [
                    buffer[0].reverse() * alias[0].peek().count_ones(),
                    array[..1].len() as u32 * array[1].peek() + borrowed[0].peek(),
                    variable[0].peek() + grid[(1, 0)].peek(),
                ];
                // This is another variable.
                let mut buffer = [Counter(0)];
                total[0].swap(parts.iter().sum::<u32>() + buffer[0].bump(60_000) + tile[0].bump(1));
            }),
        )?;
        assert_eq!(sum.to_vec()?, [65_436]);
        Ok(())
    });
}

#[test]
fn a_macros_own_variable_is_not_taken_for_a_capture() {
    macro_rules! peek {
        ($from:ident, $to:ident) => {
            lambda!(|| {
                $to[0] = $from[0].peek();
                let mut x = [Counter(1)];
                $to[0] += x[0].bump(1);
            })
        };
    }

    each_device(|queue| {
        let (x, mut y) = (Buffer::from([Counter(10)]), Buffer::zeroed(1));
        queue.single_task(peek!(x, y))?;
        assert_eq!(y.to_vec()?, [12]);
        Ok(())
    });
}

#[test]
fn generic_host_code_launches_with_standard_bounds() {
    #[kernel]
    fn widen<T: Copy + Into<f64>>(item: Item, x: &[T], y: &mut [f64]) {
        y[item.id()] = x[item.id()].into();
    }

    #[device(bounds)]
    fn widened<T>(queue: &Queue, x: &Span<T>, name: impl Into<String>) -> sycl_rs::Result<(String, Vec<f64>)>
    where
        T: DeviceType + Copy + Into<f64>,
    {
        let mut y = Buffer::zeroed(x.len());
        queue.parallel_for(x.len(), widen(x, &mut y))?;
        Ok((name.into(), y.to_vec()?))
    }

    struct Field<T>(Buffer<T>);

    #[device(bounds)]
    impl<T: DeviceType + Copy + std::ops::Add<Output = T>> Field<T> {
        fn add(&mut self, queue: &Queue, shift: T) -> sycl_rs::Result<Event> {
            queue.single_task(lambda!(|| self.0[0] = self.0[0] + shift))
        }

        #[device(bounds)]
        fn limit(&mut self, queue: &Queue, most: T) -> sycl_rs::Result<Event>
        where
            T: PartialOrd,
        {
            queue.single_task(lambda!(|| self.0.iter_mut().filter(|x| **x > most).for_each(|x| *x = most)))
        }
    }

    each_device(|queue| {
        let (mut numbers, mut vectors) = (Field(Buffer::from([1_u8, 9])), Field(Buffer::from([Vector::new(1.0, 2.0)])));
        numbers.add(queue, 2)?;
        numbers.limit(queue, 7)?;
        vectors.add(queue, Vector::new(3.0_f32, 4.0))?;
        assert_eq!(widened(queue, &numbers.0, "u8")?, ("u8".into(), vec![3.0, 7.0]));
        assert_eq!(vectors.0.to_vec()?, [Vector::new(4.0, 6.0)]);
        Ok(())
    });
}
