//! Closures and functions as values, inside device code.

use sycl_rs::ErrorKind;
use sycl_rs::prelude::*;
use sycl_rs_conformance::geometry::{Vector, square};
use sycl_rs_conformance::{each_device, same_as_host};

use crate::refused;

#[device]
fn twice<T>(mut function: impl FnMut(T) -> T, x: T) -> T {
    let once = function(x);
    function(once)
}

#[test]
fn captures_are_read_written_and_moved() {
    #[device]
    struct Tally(u32);

    #[device]
    impl Tally {
        fn add(&mut self, n: u32) {
            self.0 += n;
        }
    }

    #[device]
    fn captures(n: u32) -> [u32; 9] {
        let (mut calls, mut tally, mut table, mut large) = (0, Tally(n), [0; 3], [1; 200]);
        let doubled = twice(
            |x| {
                calls += 1;
                tally.add(x);
                table[x as usize % 3] = n;
                x * 2
            },
            n,
        );
        let mut count = n;
        let mut next = move || {
            count += 1;
            count
        };
        next();
        // The outer closure changes the inner one, which changes only its own copy.
        let third = twice(|_| next(), 0);
        large[n as usize] = 5;
        let at = |i: usize| large[i];
        let (mut first, mut second) = (1, 2);
        let mut target = &mut first;
        let mut add = |by| *target += by;
        add(10);
        target = &mut second;
        *target += 1;
        [doubled, calls, tally.0, table[0] + 10 * table[1], third + 100 * next(), count, at(3), first, second]
    }
    same_as_host!(captures, [0, 1, 3, 200]);
}

#[test]
fn nested_closures_write_through_each_other() {
    #[device]
    fn nested(n: i32) -> (i32, Option<i32>) {
        let mut total = 0;
        let mut outer = |x: i32| -> Option<i32> {
            let mut inner = |(a, b): (i32, &i32)| total += a * b;
            for i in 0..x {
                inner((i, &x));
                if i == 3 {
                    return None;
                }
            }
            Some(x.checked_sub(1)? / x)
        };
        let result = outer(n);
        (total, result)
    }
    same_as_host!(nested, [0, 2, 9]);
}

#[test]
fn a_closure_outlives_the_call_that_made_it() {
    #[device]
    fn reader(values: &[u32], by: u32) -> impl Fn(usize) -> u32 {
        let scaled = move |x: u32| x * by;
        move |i| scaled(values[i])
    }

    #[device]
    fn earlier(n: u32) -> u32 {
        let (values, mut previous, mut sum) = ([1, 2, 3], None, 0);
        for round in 0..n {
            let current = reader(&values[round as usize..], round + 1);
            if let Some(read) = &previous {
                sum += twice(|x| x + apply(read), 0);
            }
            previous = Some(current);
        }
        sum
    }

    #[device]
    fn apply(read: &impl Fn(usize) -> u32) -> u32 {
        read(0)
    }
    same_as_host!(earlier, [0, 1, 3, 5]);
}

#[test]
fn functions_are_values() {
    #[device]
    #[allow(clippy::unnecessary_map_on_constructor)]
    fn values(x: f32) -> (f32, f32, Option<f64>, Option<f32>) {
        let root = f32::sqrt;
        let length = Some(&Vector::new(x, 4.0)).map(Vector::length);
        (twice(square, x), twice(root, x), Some(x).map(f64::from), length)
    }
    same_as_host!(values, [3.0, 16.0]);
}

#[test]
fn function_pointers_are_refused_at_launch() {
    each_device(|queue| {
        let mut x = Buffer::from([4.0_f32]);
        let launch = queue.single_task(lambda!(|| {
            let function: fn(f32) -> f32 = if x[0] > 0.0 { f32::sqrt } else { f32::abs };
            x[0] = function(x[0]);
        }));
        refused(launch, ErrorKind::Compile, &["function pointer"]);
        Ok(())
    });
}

#[test]
fn fields_are_captured_one_by_one() {
    #[device]
    struct State<'a> {
        total: u32,
        source: &'a [u32],
        nested: (u32, &'a mut Vector<u32>),
    }

    #[device]
    fn fields(n: u32) -> [u32; 4] {
        let (first, second, mut near, mut far) = ([n], [77], Vector { x: 1, y: 2 }, Vector { x: 3, y: 4 });
        let mut state = State { total: 0, source: &first, nested: (0, &mut near) };
        let mut add = || {
            state.total += state.source[0];
            let mut inner = || state.nested.1.x += state.nested.1.y;
            inner();
            state.nested.0 += 1;
        };
        state.source = &second;
        state.nested.1 = &mut far;
        add();
        [state.total + state.source[0], state.nested.0, near.x, far.x]
    }
    same_as_host!(fields, [0, 5]);
}

#[test]
fn consumed_closures_and_captures_are_copies() {
    #[device]
    struct Large([u32; 200]);

    #[device]
    fn first(large: Large) -> u32 {
        large.0[0]
    }

    #[device]
    fn both(function: impl FnOnce() -> u32 + Copy) -> u32 {
        function() * 100 + function()
    }

    #[device]
    fn consume(mut n: u32) -> [u32; 3] {
        let mut large = Large([n; 200]);
        let old = || first(large);
        large = Large([77; 200]);
        let count = move || {
            n += 1;
            n
        };
        [old(), first(large), both(count)]
    }
    same_as_host!(consume, [0, 5]);
}

#[test]
fn constructors_are_functions() {
    #[device]
    #[derive(Clone, Copy, Debug)]
    struct Meters(f32);

    #[device]
    #[derive(Clone, Copy, Debug)]
    enum Step {
        Stay,
        Move(u8, Meters),
    }

    #[device]
    #[allow(clippy::type_complexity)]
    fn construct(x: Option<f32>) -> (Option<Option<f32>>, Result<Meters, u8>, Step, [Option<u8>; 2]) {
        let build = Step::Move;
        let step = x.map(Meters).map_or(Step::Stay, |by| build(2, by));
        (x.map(Some), x.map(Meters).map_or_else(|| Err(1), Ok), step, [1, 2].map(Option::Some))
    }
    same_as_host!(construct, [None, Some(1.5)]);
}

#[device]
struct Tally(u32);

#[device]
struct Tallies {
    first: Tally,
    count: u32,
    point: (u32, u32),
}

#[device]
fn finish(tally: Tally) -> u32 {
    tally.0
}

#[test]
fn a_closure_owns_what_it_changes_and_consumes() {
    #[device]
    fn renewed(n: u32) -> [u32; 2] {
        let mut tally = Tally(n);
        let last = || {
            tally.0 += 1;
            finish(tally)
        };
        tally = Tally(100);
        [last(), tally.0]
    }

    #[device]
    fn by_an_inner_closure(n: u32) -> [u32; 2] {
        let mut steps = 0..n;
        let rest = || {
            steps.next();
            Some(1).map_or(0, |one| one + steps.sum::<u32>())
        };
        steps = 50..60;
        [rest(), steps.start]
    }

    #[device]
    fn by_a_pattern(n: u32) -> [u32; 2] {
        let mut slot = Some(Tally(n));
        let take = || {
            slot = slot.map(|tally| Tally(tally.0 + 1));
            if let Some(tally) = slot { finish(tally) } else { 0 }
        };
        slot = None;
        [take(), slot.map_or(9, finish)]
    }

    #[device]
    #[allow(unused_assignments)]
    fn generic<T: Default>(mut value: T, other: T) -> (T, T) {
        let reset = || {
            value = T::default();
            value
        };
        value = other;
        (reset(), value)
    }

    #[device]
    fn escaping(n: u32) -> impl FnOnce() -> u32 {
        let mut tally = Tally(n);
        || {
            tally.0 += 1;
            finish(tally)
        }
    }

    #[device]
    fn all(n: u32) -> ([[u32; 2]; 3], (u32, u32), [u32; 2]) {
        let [first, second] = [1, 50].map(|more| escaping(n + more));
        ([renewed(n), by_an_inner_closure(n), by_a_pattern(n)], generic(n, 8), [first(), second()])
    }
    same_as_host!(all, [4]);
}

#[test]
fn a_closure_borrows_what_it_changes_and_only_copies_from() {
    #[device]
    fn all(n: u32) -> [u32; 3] {
        let (mut tallies, mut pair) = (Tallies { first: Tally(1), count: n, point: (2, 3) }, (n, n));
        let mut step = || {
            let Tallies { point, ref mut count, .. } = tallies;
            *count += point.1;
            pair.0 += 1;
            pair
        };
        [step().0, tallies.count + tallies.first.0, pair.0]
    }
    same_as_host!(all, [4]);
}

#[test]
fn a_closure_that_changes_a_struct_and_takes_it_apart_is_refused() {
    #[device]
    fn apart(n: u32) -> u32 {
        let mut tallies = Tallies { first: Tally(n), count: 0, point: (0, 0) };
        let take = || {
            let Tallies { first, ref mut count, .. } = tallies;
            *count += 1;
            finish(first)
        };
        tallies.first = Tally(100);
        take() + tallies.count + tallies.first.0
    }

    each_device(|queue| {
        let mut x = Buffer::from([3_u32]);
        let launch = queue.single_task(lambda!(|| x[0] = apart(x[0])));
        refused(launch, ErrorKind::Compile, &["a closure without `move`", "closures.rs"]);
        Ok(())
    });
}

#[test]
fn a_closure_is_called_as_self() {
    #[device]
    trait Twice {
        fn twice(&self, n: u32) -> u32;
    }

    #[device]
    impl<F: Fn(u32) -> u32> Twice for F {
        fn twice(&self, n: u32) -> u32 {
            self(self(n))
        }
    }

    #[device]
    fn added(n: u32) -> u32 {
        (|x| x + n).twice(1)
    }
    same_as_host!(added, [4]);
}
