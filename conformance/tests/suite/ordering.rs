//! Equality and order of compound values.

use std::cmp::{Ordering, Reverse};

use sycl_rs::prelude::*;
use sycl_rs_conformance::same_as_host;

use crate::pairs;

#[device]
fn relations<T: PartialOrd + ?Sized>(a: &T, b: &T) -> ([bool; 6], Option<Ordering>) {
    ([a == b, a != b, a < b, a <= b, a > b, a >= b], a.partial_cmp(b))
}

#[device]
fn extremes<T: Ord + Copy>(a: T, b: T, c: T) -> (Ordering, T, T, T) {
    (a.cmp(&b), a.min(b), a.max(b), c.clamp(a, b))
}

#[test]
fn tuples_arrays_slices_and_options() {
    type Relations = ([bool; 6], Option<Ordering>);

    #[device]
    fn compare(((a, x), (b, y)): ((u8, f32), (u8, f32))) -> ([Relations; 8], [bool; 3]) {
        let (left, right) = ([x, 1.0, 2.0], [y, 1.0, 2.0]);
        let slice = &left[..usize::from(a)];
        let all = [
            relations(&x, &y),
            relations(&(a, x), &(b, y)),
            relations(&(x, (), a > 0), &(y, (), b > 0)),
            relations(&left, &right),
            relations(slice, &right[..usize::from(b)]),
            relations(&(a > 0).then_some(x), &(b > 0).then_some(y)),
            relations(&a.checked_sub(1).ok_or(x), &b.checked_sub(1).ok_or(y)),
            relations(&Reverse((&a, x)), &Reverse((&b, y))),
        ];
        (all, [slice == right, right == slice, *slice == right])
    }
    let values = pairs(&[0, 2, 3], &[-0.0, 0.0, 1.5, f32::NAN]);
    same_as_host!(compare, pairs(&values, &values));
}

#[test]
fn derived_orders_follow_fields_and_discriminants() {
    #[device]
    #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
    enum Priority {
        High = 7,
        Higher,
        Low = -2,
    }

    #[device]
    #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
    #[repr(u8)]
    enum Job<T> {
        Timed { priority: Priority, at: T } = 200,
        Idle = 3,
        Batch(T, [bool; 2]),
    }

    #[device]
    #[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
    struct Weighted(Job<i8>, f32);

    #[device]
    #[allow(clippy::type_complexity)]
    fn compare(
        (a, b): (Job<i8>, Job<i8>),
    ) -> ([([bool; 6], Option<Ordering>); 2], (Ordering, Job<i8>, Job<i8>, Job<i8>)) {
        (
            [relations(&a, &b), relations(&Weighted(a, f32::NAN), &Weighted(b, 0.0))],
            extremes(a, b, Job::Batch(0, [true; 2])),
        )
    }
    let timed = |priority, at| Job::Timed { priority, at };
    let jobs = [
        timed(Priority::High, 1),
        timed(Priority::High, -1),
        timed(Priority::Higher, 0),
        timed(Priority::Low, 5),
        Job::Idle,
        Job::Batch(0, [true, false]),
        Job::Batch(0, [false, true]),
    ];
    same_as_host!(compare, pairs(&jobs, &jobs));
}

#[test]
fn derives_of_an_enum_with_many_variants() {
    macro_rules! many {
        ($($variant:ident)*) => {
            #[device]
            #[derive(Clone, Debug, PartialEq, PartialOrd)]
            #[repr(i8)]
            enum Many {
                Empty = 50,
                Pair(u8, f32) = -5,
                $($variant(u8),)*
            }

            #[device]
            fn make((variant, n): (usize, u8)) -> Many {
                [Many::Empty, Many::Pair(n, 0.5), $(Many::$variant(n)),*][variant].clone()
            }
        };
    }
    many!(A B C D E F G H I J);

    #[device]
    fn compare((a, b): ((usize, u8), (usize, u8))) -> (Many, ([bool; 6], Option<Ordering>)) {
        (make(a), relations(&make(a), &make(b)))
    }
    let values = pairs(&[0, 1, 2, 8, 9, 11], &[1, 2]);
    same_as_host!(compare, pairs(&values, &values));
}

#[test]
fn written_orders_and_the_methods_of_ordering() {
    /// Ties show which operand is chosen.
    #[device]
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    struct Tens(u8);

    #[device]
    impl Ord for Tens {
        fn cmp(&self, other: &Self) -> Ordering {
            (self.0 / 10).cmp(&(other.0 / 10))
        }
    }

    #[device]
    impl PartialOrd for Tens {
        fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
            Some(self.cmp(other))
        }
    }

    #[device]
    #[allow(clippy::type_complexity)]
    fn compare(
        (a, b): (u8, u8),
    ) -> ((Ordering, u8, u8, u8), (Ordering, Tens, Tens, Tens), [Ordering; 6], [bool; 6], i8) {
        let (order, tens) = (a.cmp(&b), Tens(a).cmp(&Tens(b)));
        let orders = [
            order.reverse(),
            tens.then(order),
            tens.then_with(|| b.cmp(&a)),
            (a > 10, [a, 1]).cmp(&(true, [b, 1])),
            Some(a).cmp(&b.checked_sub(12)),
            order.max(Ordering::Equal),
        ];
        let answers = [order.is_eq(), order.is_ne(), order.is_lt(), order.is_le(), order.is_gt(), order.is_ge()];
        (extremes(a, b.max(5), 11), extremes(Tens(a), Tens(b), Tens(14)), orders, answers, order as i8)
    }
    same_as_host!(compare, pairs(&[3, 12, 15, 20], &[3, 12, 15, 20]));
}
