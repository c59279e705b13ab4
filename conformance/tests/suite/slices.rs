//! Slices and arrays.

use sycl_rs::prelude::*;
use sycl_rs_conformance::{Random, same_as_host};

use crate::pairs;

#[test]
fn ranges_index_with_the_hosts_panics() {
    #[device]
    fn part((form, (a, b)): (u8, (usize, usize))) -> (usize, Option<u8>) {
        let all = [1, 2, 3, 4];
        let part = match form {
            0 => &all[a..b],
            1 => &all[a..=b],
            2 => &all[a..],
            3 => &all[..b],
            4 => &all[..=b],
            _ => &all[..],
        };
        (part.len(), if let Some(&first) = part.first() { Some(first) } else { None })
    }
    let bounds = [0, 1, 3, 4, 5, usize::MAX];
    same_as_host!(part, pairs(&[0, 1, 2, 3, 4, 5], &pairs(&bounds, &bounds)));
}

#[test]
fn methods_and_iteration() {
    #[device]
    fn rearrange((a, b): (usize, usize)) -> ([i32; 5], i32, [bool; 3]) {
        let mut values = [1, 2, 3, 4, 5];
        values.swap(a, b);
        for (index, value) in values[1..].iter_mut().rev().enumerate() {
            *value *= index as i32 + 1;
        }
        for value in &mut values {
            *value -= 1;
        }
        if let Some(value) = values.get_mut(a + b) {
            *value = -*value;
        }
        let mut hash = *values.last().unwrap() + *values.get(a * 2).unwrap_or(&7);
        for value in values.iter().step_by(2) {
            hash = hash * 3 + value;
        }
        (values, hash, [values[..a].is_empty(), values[..a] == values[..b], values == [0, 7, 8, 7, 4]])
    }
    same_as_host!(rearrange, pairs(&[0, 2, 4, 5], &[0, 1, 4, 6]));
}

#[test]
fn large_and_nested_arrays() {
    #[device]
    #[derive(Clone, Copy, Debug)]
    #[allow(clippy::large_enum_variant)]
    enum Table {
        Empty,
        Rows([[u16; 50]; 3], u8),
    }

    #[device]
    fn sort(seed: u64) -> Table {
        if seed & 7 == 0 {
            return Table::Empty;
        }
        let mut rows = [[0; 50]; 3];
        for i in 0..150 {
            rows[i % 3][i / 3] = (seed >> (i % 48)) as u16;
        }
        let (before, row) = (rows, &mut rows[seed as usize % 3]);
        for i in 1..row.len() {
            let mut j = i;
            while j > 0 && row[j - 1] > row[j] {
                row.swap(j - 1, j);
                j -= 1;
            }
        }
        rows[0] = if seed & 8 == 0 { before[2] } else { rows[1] };
        Table::Rows(rows, seed as u8)
    }
    same_as_host!(sort, Random(3).take(24));
}
