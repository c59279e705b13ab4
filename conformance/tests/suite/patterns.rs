//! Every form of pattern.

use sycl_rs::prelude::*;
use sycl_rs_conformance::same_as_host;

use crate::pairs;

#[device]
#[derive(Clone, Copy, Debug, PartialEq)]
enum Token {
    End,
    Number(i32),
    Span { start: u8, len: u8 },
    Pair(f32, Option<bool>),
}

const TOKENS: [Token; 9] = [
    Token::End,
    Token::Number(-7),
    Token::Number(0),
    Token::Number(42),
    Token::Span { start: 3, len: 0 },
    Token::Span { start: 0, len: 9 },
    Token::Pair(1.5, None),
    Token::Pair(-0.0, Some(true)),
    Token::Pair(f32::NAN, Some(false)),
];

#[test]
fn literals_ranges_constants_and_guards() {
    const ANSWER: Token = Token::Number(42);
    const LOW: i32 = -10;

    #[device]
    fn classify(token: Token) -> i32 {
        use Token::*;
        match token {
            End => 1,
            ANSWER => 2,
            Number(n @ LOW..0) => n,
            Number(..=0) | Span { len: 0, .. } => 3,
            Number(_) => 4,
            Span { start, len: count @ (1..=5 | 9) } if start < count => i32::from(count),
            Span { .. } => 5,
            Pair(0.0, Some(true)) => 6,
            Pair(1.0..2.0, _) => 7,
            Pair(.., flag) => 8 + i32::from(matches!(flag, Some(set) if !set)),
        }
    }
    same_as_host!(classify, TOKENS);
}

#[test]
fn a_guard_is_tried_for_each_alternative() {
    #[device]
    fn positive(pair: (i32, i32)) -> i32 {
        match pair {
            (x, _) | (_, x) if x > 0 => x,
            _ => 0,
        }
    }
    same_as_host!(positive, pairs(&[-1, 2], &[-3, 4]));
}

#[test]
fn bindings_borrow_through_references() {
    #[device]
    #[allow(clippy::toplevel_ref_arg)]
    fn change((mut a, mut b): (Token, Token)) -> (Token, Token, bool) {
        match (&mut a, &b) {
            (Token::Number(n), &Token::Number(m)) => *n += m,
            (Token::Span { len, .. }, Token::Span { start, .. }) => *len += start,
            (whole @ Token::End, other) => *whole = *other,
            _ => {}
        }
        if let Token::Pair(_, Some(ref mut flag)) = b {
            *flag = !*flag;
        }
        let ref first = a;
        (a, b, *first == b)
    }
    same_as_host!(change, pairs(&TOKENS, &TOKENS));
}

#[test]
fn slices_and_arrays() {
    #[device]
    fn ends(len: usize) -> (u32, [u32; 3]) {
        let mut all = [1, 2, 3, 4, 5];
        let summary = match &mut all[..len] {
            [] => 0,
            [only] => *only,
            [1, second] => 10 * *second,
            [first, middle @ .., last] => {
                middle[0] += *first;
                *last * 100 + middle.len() as u32
            }
        };
        let [_, rest @ .., _] = all;
        (summary, rest)
    }
    same_as_host!(ends, 0..7);
}

#[test]
fn a_variant_may_be_matched_before_it_is_built() {
    #[device]
    #[derive(Clone, Copy)]
    struct Best {
        at: u8,
        value: i16,
    }

    #[device]
    fn last<T>(values: impl Iterator<Item = T>) -> Option<T> {
        let mut last = None;
        for value in values {
            last = Some(value);
        }
        last
    }

    #[device]
    fn search(values: [i16; 4]) -> (u8, bool, i16) {
        let (mut best, mut nested): (Option<Best>, Option<Option<(u16, i8)>>) = (None, None);
        let never: Option<[u64; 3]> = None;
        for (at, &value) in values.iter().enumerate() {
            if let Some(Some((count, _))) = nested {
                nested = Some(Some((count + 1, 0)));
            }
            match best {
                Some(old) if old.value >= value => nested = Some(None),
                _ => best = Some(Best { at: at as u8, value }),
            }
            if at == 1 {
                nested = Some(Some((0, 1)));
            }
        }
        (best.unwrap().at, never.is_some() || matches!(nested, Some(Some((2, _)))), *last(values.iter()).unwrap())
    }
    same_as_host!(search, [[1, 2, 3, 4], [4, 3, 2, 1], [0, 9, 9, 0]]);
}
