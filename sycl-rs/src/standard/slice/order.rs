//! Searching and sorting.

use std::cmp::Ordering;

use sycl_rs_macros::standard;

use super::{Slices, element};

/// An insertion sort: stable, in place, and quick for the few elements that one item holds. The host sorts up to 20
/// elements stably too, even where it need not.
#[standard]
fn insertion_sort<T, F: FnMut(&T, &T) -> bool>(slice: &[T], mut is_less: F) {
    // A short slice gets every comparison that it might need. That has no branch, and lets an array stay in registers.
    if slice.len() <= 12 {
        for next in 1..slice.len() {
            for gap in (1..next + 1).rev() {
                let (left, right) = (*element(slice, gap - 1), *element(slice, gap));
                let (lesser, greater) = if is_less(&right, &left) { (right, left) } else { (left, right) };
                (*element(slice, gap - 1), *element(slice, gap)) = (lesser, greater);
            }
        }
        return;
    }
    for next in 1..slice.len() {
        let (moved, mut gap) = (*element(slice, next), next);
        while gap > 0 && is_less(&moved, element(slice, gap - 1)) {
            *element(slice, gap) = *element(slice, gap - 1);
            gap -= 1;
        }
        *element(slice, gap) = moved;
    }
}

#[standard(Slices as Order)]
impl<T> [T] {
    fn contains(&self, value: &T) -> bool
    where
        T: PartialEq,
    {
        self.iter().any(|element| *element == *value)
    }

    fn starts_with(&self, prefix: &[T]) -> bool
    where
        T: PartialEq,
    {
        prefix.len() <= self.len() && *prefix == self[..prefix.len()]
    }

    fn ends_with(&self, suffix: &[T]) -> bool
    where
        T: PartialEq,
    {
        suffix.len() <= self.len() && *suffix == self[self.len() - suffix.len()..]
    }

    // As on the host, it finds the last of several matches, and the number of steps depends only on the length.
    fn binary_search_by<'a, F: FnMut(&'a T) -> Ordering>(&self, mut compare: F) -> Result<usize, usize>
    where
        T: 'a,
    {
        let (mut low, mut candidates) = (0, self.len());
        while candidates > 1 {
            let step = candidates / 2;
            if compare(element(self, low + step)).is_le() {
                low += step;
            }
            candidates -= step;
        }
        match self.get(low).map(compare) {
            Some(Ordering::Equal) => Ok(low),
            Some(Ordering::Less) => Err(low + 1),
            _ => Err(low),
        }
    }

    fn binary_search(&self, value: &T) -> Result<usize, usize>
    where
        T: Ord,
    {
        self.binary_search_by(|element| Ord::cmp(element, value))
    }

    fn binary_search_by_key<'a, K: Ord, F: FnMut(&'a T) -> K>(&self, wanted: &K, mut key: F) -> Result<usize, usize>
    where
        T: 'a,
    {
        self.binary_search_by(|element| Ord::cmp(&key(element), wanted))
    }

    fn partition_point<P: FnMut(&T) -> bool>(&self, mut is_before: P) -> usize {
        let (Ok(point) | Err(point)) =
            self.binary_search_by(|element| if is_before(element) { Ordering::Less } else { Ordering::Greater });
        point
    }

    fn is_sorted(&self) -> bool
    where
        T: PartialOrd,
    {
        self.is_sorted_by(|a, b| *a <= *b)
    }

    fn is_sorted_by<'a, F: FnMut(&'a T, &'a T) -> bool>(&self, mut in_order: F) -> bool
    where
        T: 'a,
    {
        self.windows(2).all(|pair| in_order(&pair[0], &pair[1]))
    }

    fn is_sorted_by_key<'a, F: FnMut(&'a T) -> K, K: PartialOrd>(&self, key: F) -> bool
    where
        T: 'a,
    {
        self.iter().map(key).is_sorted()
    }

    fn sort(&mut self)
    where
        T: Ord,
    {
        insertion_sort(self, |a, b| *a < *b);
    }

    fn sort_by<F: FnMut(&T, &T) -> Ordering>(&mut self, mut compare: F) {
        insertion_sort(self, |a, b| compare(a, b).is_lt());
    }

    fn sort_by_key<K: Ord, F: FnMut(&T) -> K>(&mut self, mut key: F) {
        insertion_sort(self, |a, b| key(a) < key(b));
    }

    fn sort_unstable(&mut self)
    where
        T: Ord,
    {
        self.sort();
    }

    fn sort_unstable_by<F: FnMut(&T, &T) -> Ordering>(&mut self, compare: F) {
        self.sort_by(compare);
    }

    fn sort_unstable_by_key<K: Ord, F: FnMut(&T) -> K>(&mut self, key: F) {
        self.sort_by_key(key);
    }
}
