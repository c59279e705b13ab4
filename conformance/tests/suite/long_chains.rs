//! What is long or deep, and builds without `#[device]`, builds and runs with it.
#![allow(clippy::eq_op, clippy::nonminimal_bool, clippy::ifs_same_cond, clippy::if_same_then_else)]

use sycl_rs::prelude::*;
use sycl_rs_conformance::same_as_host;

/// Invokes a macro with its tokens doubled once for each `+`.
macro_rules! doubled {
    ($then:ident [] $($tokens:tt)*) => { $then!($($tokens)*); };
    ($then:ident [+ $($more:tt)*] $($tokens:tt)*) => { doubled!($then [$($more)*] $($tokens)* $($tokens)*); };
}

#[test]
fn a_chain_of_512_else_ifs() {
    macro_rules! define {
        ($($step:literal)*) => {
            #[device]
            fn steps(mut n: u32) -> u32 {
                $(if { n >>= $step; n == 1 } { n + 7 } else)* { n }
            }
        };
    }
    doubled!(define [+ + + + + + + + +] 1);
    same_as_host!(steps, [0, 2, 1 << 31]);
}

#[test]
fn chains_of_512_operators_and_methods() {
    macro_rules! define {
        ($($step:literal)*) => {
            #[device]
            fn chains(n: u32) -> (u32, u32, bool) {
                (n $(+ $step)*, n $(.wrapping_add($step))*, n != 0 $(&& n != $step)*)
            }
        };
    }
    doubled!(define [+ + + + + + + + +] 3);
    same_as_host!(chains, [0, 3, 5]);
}

#[test]
fn a_match_of_512_arms() {
    macro_rules! define {
        ($($step:literal)*) => {
            #[device]
            fn arms(n: u32) -> u32 {
                let mut tried = 0;
                match n {
                    $(_ if { tried += $step; tried == n } => tried,)*
                    _ => 0,
                }
            }
        };
    }
    doubled!(define [+ + + + + + + + +] 1);
    same_as_host!(arms, [1, 512, 513]);
}

#[test]
fn a_match_whose_256_arms_all_compute() {
    macro_rules! define {
        ($($step:literal)*) => {
            #[device]
            fn arms(n: u32) -> u64 {
                let (mut tried, scale) = (0, 3);
                let mut pick = |n: u32| match n {
                    0 => 1,
                    $(m if { tried += $step; tried == m } => u64::from(m + $step) * scale + [5, 7][m as usize % 2],)*
                    _ => u64::from(n) - 1,
                };
                pick(n)
            }
        };
    }
    doubled!(define [+ + + + + + + +] 1);
    same_as_host!(arms, [0, 1, 77, 256, 257]);
}

#[test]
fn chains_of_calls_longer_than_rustcs_recursion_limit() {
    #[device]
    #[derive(Clone, Copy)]
    struct Count(u32);

    /// Defines a function and a method for each name on the left, which call those on the right.
    macro_rules! define {
        ($($name:ident)*; $($next:ident)*) => {
            $(#[device] fn $name(n: u32) -> u32 { $next(n) + 1 })*

            #[device]
            impl Count {
                $(fn $name(self) -> u32 { self.$next() + 1 })*
            }
        };
    }
    macro_rules! chain {
        ($first:ident $($rest:ident)*) => { define!($first $($rest)*; $($rest)* end); };
    }
    chain! {
        a0 a1 a2 a3 a4 a5 a6 a7 a8 a9 b0 b1 b2 b3 b4 b5 b6 b7 b8 b9 c0 c1 c2 c3 c4 c5 c6 c7 c8 c9 d0 d1 d2 d3 d4
        d5 d6 d7 d8 d9 e0 e1 e2 e3 e4 e5 e6 e7 e8 e9 f0 f1 f2 f3 f4 f5 f6 f7 f8 f9 g0 g1 g2 g3 g4 g5 g6 g7 g8 g9
        h0 h1 h2 h3 h4 h5 h6 h7 h8 h9 p0 p1 p2 p3 p4 p5 p6 p7 p8 p9 j0 j1 j2 j3 j4 j5 j6 j7 j8 j9 k0 k1 k2 k3 k4
        k5 k6 k7 k8 k9 l0 l1 l2 l3 l4 l5 l6 l7 l8 l9 m0 m1 m2 m3 m4 m5 m6 m7 m8 m9 n0 n1 n2 n3 n4 n5 n6 n7 n8 n9
    }

    #[device]
    fn end(n: u32) -> u32 {
        n
    }

    #[device]
    impl Count {
        fn end(self) -> u32 {
            self.0
        }
    }

    #[device]
    fn both(n: u32) -> [u32; 2] {
        [a0(n), Count(n).a0()]
    }
    same_as_host!(both, [0, 5]);
}

/// rustc would never finish this if its time grew exponentially with the depth.
#[test]
fn closures_nested_16_deep() {
    #[device]
    fn after(n: u32, then: impl FnOnce(u32) -> u32) -> u32 {
        then(n + 1)
    }

    macro_rules! define {
        ($n:ident [] $($body:tt)*) => {
            #[device]
            fn nested($n: u32) -> u32 {
                $($body)*
            }
        };
        ($n:ident [+ $($more:tt)*] $($body:tt)*) => { define!($n [$($more)*] after($n, |$n| $($body)*)); };
    }
    define!(n [+ + + + + + + + + + + + + + + +] n * 2);
    same_as_host!(nested, [0, 5]);
}
