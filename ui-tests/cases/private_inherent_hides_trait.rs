mod shapes {
    use sycl_rs::prelude::*;

    #[device]
    pub trait Shape {
        fn area(&self) -> u32 {
            0
        }
    }

    #[device]
    #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
    pub struct Square(pub u32);

    #[device]
    impl Shape for Square {}
}

mod kernels {
    use sycl_rs::prelude::*;

    use super::shapes::{Shape, Square};

    impl Square {
        fn area(&self) -> u32 {
            self.0 * self.0
        }

        fn max(self, _: Self) -> Self {
            self
        }
    }

    #[device]
    pub fn area(square: Square) -> u32 {
        square.area() + Shape::area(&square)
    }

    pub fn larger(queue: &Queue, x: &mut Buffer<Square>) -> sycl_rs::Result<Event> {
        queue.single_task(lambda!(|| x[0] = x[0].max(x[1])))
    }

    mod by_another_crate {
        use super::{Shape, Square};

        sycl_rs_ui_tests::area!();
    }
}

fn main() {
    let _ = (kernels::area, kernels::larger);
}
