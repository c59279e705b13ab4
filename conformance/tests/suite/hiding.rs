//! Names that could mean one thing to the host and another to device code. `ui-tests/` has those that do not compile.
#![allow(clippy::should_implement_trait, clippy::wrong_self_convention)]

use std::ops::Mul;

use sycl_rs::ErrorKind;
use sycl_rs::prelude::*;
use sycl_rs_conformance::{each_device, same_as_host};

use crate::refused;

#[device]
trait Shape {
    fn area(&self) -> u32 {
        1
    }

    fn scaled<T: Number>(&self, by: T) -> T {
        by
    }

    fn unit() -> u32 {
        2
    }
}

#[device]
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Square(u32);

#[device]
impl Shape for Square {}

#[device]
impl Square {
    fn scaled<T: Number>(&self, by: T) -> T {
        by + by
    }

    fn max(self, _: Self) -> Self {
        self
    }

    fn into(self) -> u32 {
        self.0
    }
}

#[device]
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Stack<S: Shape, const N: usize>([S; N]);

#[device]
impl<S: Shape, const N: usize> Shape for Stack<S, N> {
    fn area(&self) -> u32 {
        self.0.iter().map(S::area).sum()
    }
}

#[device]
impl<S: Shape + Copy> Stack<S, 2> {
    fn area(&self) -> u32 {
        20
    }

    fn clone(&self) -> u32 {
        30
    }
}

#[device]
trait Nested {
    fn depth(&self) -> u32 {
        2
    }
}

#[device]
impl<S: Shape> Nested for Stack<Stack<S, 3>, 1> {}

#[device]
impl<S: Shape> Shape for &S {
    fn area(&self) -> u32 {
        40
    }
}

#[test]
fn marked_inherent_methods_come_first_on_both_sides() {
    #[device]
    fn all(n: u32) -> [u32; 10] {
        let (square, two, three) = (Square(n), Stack([Square(n); 2]), Stack([Square(n); 3]));
        [
            square.area() + Square::unit(),
            square.scaled(n),
            Shape::scaled(&square, n),
            square.max(Square(9)).0,
            square.min(Square(1)).into(),
            two.area(),
            two.clone(),
            Shape::area(&two),
            three.clone().area() + Stack([three]).depth(),
            [square].iter().filter(|square| square.area() == 40).count() as u32,
        ]
    }
    same_as_host!(all, [3]);
}

#[test]
fn a_blanket_impl_serves_every_type_that_has_no_such_method_of_its_own() {
    #[device]
    trait Twice {
        fn twice(&self) -> [Self; 2]
        where
            Self: Copy,
        {
            [*self; 2]
        }
    }

    #[device]
    impl<T: ?Sized> Twice for T {}

    #[device]
    fn generic<T: Copy>(value: T) -> T {
        value.twice()[1]
    }

    #[device]
    trait Paired<U> {
        fn paired(self, other: U) -> (Self, U)
        where
            Self: Sized,
        {
            (self, other)
        }

        #[deprecated]
        fn size<V>(&self, _: U) -> usize {
            size_of::<V>()
        }
    }

    #[device]
    impl<T, U> Paired<U> for T {}

    #[device]
    #[derive(Clone, Copy)]
    struct Own(u32);

    #[device]
    impl Own {
        fn twice(&self) -> u32 {
            2 * self.0
        }
    }

    #[device]
    #[allow(deprecated)]
    fn all(n: u32) -> [u32; 7] {
        type Wide = u64;
        let (square, own) = Square(n).paired(Own(n));
        let by_path = Twice::twice(&square)[0].0 + Square::twice(&square)[1].0;
        [
            n.twice()[0],
            by_path,
            generic(own).0,
            square.twice()[1].0,
            own.twice(),
            own.size::<Wide>(1) as u32,
            n.paired(1).1,
        ]
    }
    same_as_host!(all, [3]);
}

#[test]
fn another_attribute_macro_runs_before_the_function_is_quoted() {
    #[device]
    #[sycl_rs_test_macros::swapped(1 5)]
    fn next(n: u32) -> u32 {
        n + 1
    }

    #[device]
    #[sycl_rs_test_macros::swapped(Low High)]
    #[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
    enum Level {
        Low,
        High,
    }

    #[device]
    fn both(n: u32) -> (u32, bool) {
        (next(n), Level::Low < Level::High)
    }
    assert_eq!(both(3), (8, false));
    same_as_host!(both, [3]);
}

#[test]
fn marked_methods_are_found_in_rustcs_order() {
    #[device]
    trait ByValue {
        fn size(self) -> u32;
    }

    #[device]
    struct Cell(u32);

    #[device]
    impl Cell {
        fn size(&self) -> u32 {
            self.0
        }
    }

    #[device]
    impl ByValue for Cell {
        fn size(self) -> u32 {
            100
        }
    }

    #[device]
    impl ByValue for &mut Cell {
        fn size(self) -> u32 {
            200
        }
    }

    #[device]
    #[allow(clippy::needless_borrow)]
    fn all(n: u32) -> [u32; 5] {
        [Cell(n).size(), (&Cell(n)).size(), (&mut Cell(n)).size(), (&&&Cell(n)).size(), (&&&[n; 2]).len() as u32]
    }
    same_as_host!(all, [3]);
}

#[test]
fn marked_overloads_leave_a_literal_to_its_fallback() {
    #[device]
    struct Square(u32);

    #[device]
    impl Mul<u32> for Square {
        type Output = u32;

        fn mul(self, _: u32) -> u32 {
            1
        }
    }

    #[device]
    impl Mul<i32> for Square {
        type Output = u32;

        fn mul(self, _: i32) -> u32 {
            2
        }
    }

    #[device]
    fn times<T>(square: Square, by: T) -> u32
    where
        Square: Mul<T, Output = u32>,
    {
        square * by
    }

    #[device]
    fn both(n: u32) -> [u32; 2] {
        [times(Square(n), 2), times(Square(n), n)]
    }
    same_as_host!(both, [3]);
}

#[test]
fn an_unmarked_associated_function_is_refused_at_launch() {
    #[device]
    #[derive(Default)]
    struct Gain<T>(T);

    #[device]
    impl<T> Shape for Gain<T> {}

    #[device]
    impl From<u32> for Gain<u32> {
        fn from(n: u32) -> Self {
            Self(n)
        }
    }

    impl Gain<u32> {
        fn default() -> Self {
            Self(7)
        }

        fn from(_: u32) -> Self {
            Self(7)
        }

        fn unit() -> u32 {
            7
        }
    }

    each_device(|queue| {
        let mut x = Buffer::from([3_u32]);
        let is_refused = |launch, name| refused(launch, ErrorKind::Compile, &[name, "#[device]", "hiding.rs"]);
        is_refused(queue.single_task(lambda!(|| x[0] = Gain::<u32>::default().0)), "Gain<u32>::default`");
        is_refused(queue.single_task(lambda!(|| x[0] = Gain::from(x[0]).0)), "Gain<u32>::from`");
        is_refused(queue.single_task(lambda!(|| x[0] = [1].map(Gain::from)[0].0)), "Gain<u32>::from`");
        is_refused(queue.single_task(lambda!(|| x[0] = Gain::<u32>::unit())), "Gain<u32>::unit`");
        queue.single_task(lambda!(|| x[0] = Gain::<i32>::unit() + <Gain<u32> as Default>::default().0))?;
        assert_eq!(x.to_vec()?, [2]);
        Ok(())
    });
}

#[test]
fn an_alias_of_a_number_has_its_standard_methods() {
    type Count = i32;
    type Float = f32;

    #[device]
    trait Mine {
        fn signum(self) -> Self;
    }

    #[device]
    impl Mine for Count {
        fn signum(self) -> Self {
            42
        }
    }

    #[device]
    fn others(n: i32) -> ([i32; 4], f32) {
        ([n.signum(), i32::signum(n), Mine::signum(n), Count::max(n, 5)], Float::sqrt(n as f32))
    }
    same_as_host!(others, [4]);

    each_device(|queue| {
        let mut x = Buffer::from([3]);
        refused(queue.single_task(lambda!(|| x[0] = Count::signum(x[0]))), ErrorKind::Compile, &["signum`"]);
        Ok(())
    });
}

mod marked {
    use sycl_rs::prelude::*;

    #[device]
    pub(super) unsafe fn risky(x: u32) -> u32 {
        x + 1
    }

    #[device]
    #[allow(clippy::too_many_arguments)]
    pub(super) fn long<T>(
        x: T,
        _: u8,
        _: u8,
        _: u8,
        _: u8,
        _: u8,
        _: u8,
        _: u8,
        _: u8,
        _: u8,
        _: u8,
        _: u8,
        _: u8,
    ) -> T {
        x
    }
}

mod unmarked {
    #[allow(unused_imports)]
    pub(super) use super::marked::*;

    pub(super) unsafe fn risky(x: u32) -> u32 {
        x
    }

    #[allow(clippy::too_many_arguments)]
    pub(super) fn long<T>(
        x: T,
        _: u8,
        _: u8,
        _: u8,
        _: u8,
        _: u8,
        _: u8,
        _: u8,
        _: u8,
        _: u8,
        _: u8,
        _: u8,
        _: u8,
    ) -> T {
        x
    }
}

#[test]
fn a_function_that_hides_a_marked_one_is_refused_however_it_is_called() {
    #[device]
    fn fine(n: u32) -> u32 {
        // SAFETY: the function only adds.
        marked::long(unsafe { marked::risky(n) }, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12)
    }
    same_as_host!(fine, [3]);

    each_device(|queue| {
        let mut x = Buffer::from([3_u32]);
        // SAFETY: the function does nothing.
        let launch = queue.single_task(lambda!(|| x[0] = unsafe { unmarked::risky(x[0]) }));
        refused(launch, ErrorKind::Compile, &["unmarked::risky`", "#[device]"]);
        let launch = queue.single_task(lambda!(|| x[0] = unmarked::long(x[0], 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12)));
        refused(launch, ErrorKind::Compile, &["unmarked::long<u32>`", "#[device]"]);
        Ok(())
    });
}

#[test]
fn a_variant_is_known_under_any_name() {
    #[device]
    #[derive(Clone, Copy, Debug)]
    enum Move<T> {
        Left,
        Right,
        Up(T),
        Down(T),
        In { by: T },
        Out { by: T },
    }
    use Move::{Down as Up, In as Out, Left as Right, Out as In, Right as Left, Up as Down};

    #[device]
    fn built(n: u32) -> [Move<u32>; 5] {
        [Left, Up(n), In { by: n }, [n].map(Down)[0], {
            use Move::Left;
            Left
        }]
    }

    #[device]
    fn matched(step: Move<u32>) -> [u32; 3] {
        let first = match (Some(&step), 1) {
            (Some(Left), _) => 1,
            (Some(Up(n) | In { by: n }), _) => n + 2,
            _ => 3,
        };
        let Out { by } = step else { return [first, u32::from(matches!(step, Right)), 0] };
        [first, by, if let Down(..) = step { 4 } else { 5 }]
    }

    #[device]
    fn generic<T>(outcome: Result<T, T>) -> bool {
        use Result::Err as Ok;
        matches!(outcome, Ok(_))
    }

    #[device]
    fn outcomes(n: u32) -> [bool; 2] {
        [generic(Ok(n)), generic(Err(n))]
    }

    same_as_host!(built, [7]);
    same_as_host!(matched, [Left, Right, Up(10), Down(20), In { by: 30 }, Out { by: 40 }]);
    same_as_host!(outcomes, [7]);

    #[device]
    fn untestable<T>(step: Move<T>) -> bool {
        matches!(step, In { .. })
    }

    each_device(|queue| {
        let mut x = Buffer::from([false]);
        let launch = queue.single_task(lambda!(|| x[0] = untestable(Move::Up(1))));
        refused(launch, ErrorKind::Compile, &["`In { .. }` without its enum's name"]);
        Ok(())
    });
}

#[test]
fn arguments_and_results_choose_among_the_impls_of_a_generic_trait() {
    #[device]
    trait Holds<T> {
        fn weigh(&self, x: T) -> u32;
        fn content(&self) -> T;
    }

    #[device]
    struct Bag(u8);

    #[device]
    impl Holds<u32> for Bag {
        fn weigh(&self, x: u32) -> u32 {
            x + 1
        }

        fn content(&self) -> u32 {
            u32::from(self.0) * 1000
        }
    }

    #[device]
    impl Holds<[u8; 2]> for Bag {
        fn weigh(&self, [x, y]: [u8; 2]) -> u32 {
            u32::from(x) * u32::from(y)
        }

        fn content(&self) -> [u8; 2] {
            [self.0; 2]
        }
    }

    #[device]
    fn chosen(n: u8) -> [u32; 4] {
        let (whole, pair): (u32, [u8; 2]) = (Bag(n).content(), Bag(n).content());
        [Bag(n).weigh(whole), Bag(n).weigh(pair), Bag(n).weigh(pair.map(|x| x + 1)), Times.combine(whole, 3)]
    }

    same_as_host!(chosen, [7]);
}
