//! Each algorithm with its twin in rayon, which also checks its result. `yardstick/algorithms.cu` has the same inputs.

use rayon::prelude::*;
use sycl_rs::Function;
use sycl_rs::prelude::*;
use sycl_rs::random::{Distribution, Normal, Philox, Uniform};

use crate::Result;
use crate::harness::bits;

/// Runs an algorithm if it is given `true`, and otherwise only restores the input of one that works in place.
type Side<'a> = Box<dyn FnMut(bool) -> sycl_rs::Result<()> + 'a>;

pub(super) struct Sides<'a> {
    pub ours: Side<'a>,
    pub rayon: Side<'a>,
}

pub(super) struct Row {
    pub name: &'static str,
    pub ty: &'static str,
    /// Makes the inputs for a length that is a power of two, and checks that both sides give the same result.
    pub prepare: fn(&Queue, usize) -> Result<Sides<'_>>,
}

macro_rules! rows {
    ($($name:ident: $($ty:ident)*;)*) => {
        pub(super) const ROWS: &[Row] = &[
            $($(Row { name: stringify!($name), ty: stringify!($ty), prepare: $name::<$ty> },)*)*
        ];
    };
}

rows! {
    uniform: u32 f32 f64;
    normal: f32 f64;
    sort: u8 u32 u64;
    sort_by_key: u8 u32 u64;
    argsort: u8 u32 u64;
    sort_by: u8 u32 u64;
    segmented_sort: u8 u32 u64;
    copy_if: u8 u32 u64;
    partition: u8 u32 u64;
    unique: u8 u32 u64;
    gather: u8 u32 u64;
    scatter: u8 u32 u64;
    lower_bound: u8 u32 u64;
    argmin: u8 u32 u64;
    transform: u8 u32 u64;
    reduce: u8 u32 f32 u64;
    histogram: u8 u32 f32 u64;
    inclusive_scan: u8 u32 u64;
    inclusive_scan_by_key: u8 u32 u64;
    reduce_by_key: u8 u32 u64;
    segmented_reduce: u8 u32 u64;
}

/// The length of a run of equal keys.
const RUN: usize = 11;
/// The mean length of a segment.
const SEGMENT: usize = 64;

/// Runs both sides once, and compares the start of our output with what rayon has made.
fn compared<'a, T: DeviceType + PartialEq + Clone + Default, R>(
    len: usize,
    mut ours: impl FnMut(&mut Buffer<T>, bool) -> sycl_rs::Result<R> + 'a,
    mut rayon: impl FnMut(&mut Vec<T>, bool) + 'a,
) -> Result<Sides<'a>> {
    let (mut found, mut expected) = (Buffer::zeroed(len), vec![T::default(); len]);
    ours(&mut found, true)?;
    rayon(&mut expected, true);
    if !found.to_vec()?.starts_with(&expected) {
        return Err("the result is not rayon's".into());
    }
    let rayon = move |is_whole| {
        rayon(&mut expected, is_whole);
        Ok(())
    };
    Ok(Sides { ours: Box::new(move |is_whole| ours(&mut found, is_whole).map(drop)), rayon: Box::new(rayon) })
}

/// The sides of an algorithm that leaves its input as it is.
fn sides<'a, T: DeviceType + PartialEq + Clone + Default>(
    len: usize,
    mut ours: impl FnMut(&mut Buffer<T>) -> sycl_rs::Result<Event> + 'a,
    mut rayon: impl FnMut(&mut Vec<T>) + 'a,
) -> Result<Sides<'a>> {
    let ours = move |output: &mut _, is_whole: bool| is_whole.then(|| ours(output)).transpose();
    compared(len, ours, move |output, is_whole| {
        if is_whole {
            rayon(output);
        }
    })
}

/// The sides of a sort of random keys.
fn sorting<'a, T: Integer>(
    queue: &'a Queue,
    len: usize,
    mut ours: impl FnMut(&mut Buffer<T>) -> sycl_rs::Result<Event> + 'a,
    mut rayon: impl FnMut(&mut [T]) + 'a,
) -> Result<Sides<'a>> {
    let (x, on_host) = random::<T>(queue, len)?;
    let ours = move |keys: &mut Buffer<T>, is_whole: bool| {
        queue.copy(&x, keys)?;
        is_whole.then(|| ours(keys)).transpose()
    };
    compared(len, ours, move |keys, is_whole| {
        keys.copy_from_slice(&on_host);
        if is_whole {
            rayon(keys);
        }
    })
}

/// The same elements on the device and on the host.
type Both<T> = Result<(Buffer<T>, Vec<T>)>;

fn input<T: DeviceType>(queue: &Queue, len: usize, element: Function<usize, T>) -> Both<T> {
    let mut elements = Buffer::zeroed(len);
    queue.transform(0..len, &mut elements, element)?;
    let on_host = elements.to_vec()?;
    Ok((elements, on_host))
}

fn random<T: Number>(queue: &Queue, len: usize) -> Both<T> {
    input(queue, len, function!(|i: usize| bits(i, 1).cast::<T>()))
}

fn runs<T: Number>(queue: &Queue, len: usize) -> Both<T> {
    input(queue, len, function!(|i: usize| (i / RUN).cast::<T>()))
}

fn offsets(queue: &Queue, len: usize) -> Both<u32> {
    let offset =
        function!(|s: usize| if s == 0 { 0 } else { (s * SEGMENT + bits(s, 2) as usize % SEGMENT).min(len) as u32 });
    input(queue, len / SEGMENT + 1, offset)
}

fn shuffled(queue: &Queue, len: usize) -> Both<u32> {
    input(queue, len, function!(|i: usize| (i * 2_654_435_761 % len) as u32))
}

fn total<T: Number>(values: &[T]) -> T {
    values.iter().fold(T::ZERO, |sum, &x| plus(sum, x))
}

/// An addition that wraps, in a form that rustc can vectorise.
fn plus<T: Number>(x: T, y: T) -> T {
    if cfg!(debug_assertions) { Plus.combine(x, y) } else { x + y }
}

fn draws<T: Number>(
    queue: &Queue,
    len: usize,
    from: impl Distribution<T> + Copy + Sync + 'static,
) -> Result<Sides<'_>> {
    sides(
        len,
        move |x| queue.fill_random(x, &mut Philox::new(1, 0), from),
        move |x| {
            x.par_chunks_mut(4096).enumerate().for_each(|(number, chunk)| {
                let mut rng = Philox::new(1, 0);
                rng.skip((number * 1024 * size_of::<T>()) as u64);
                chunk.fill_with(|| rng.sample(from));
            });
        },
    )
}

fn uniform<T: Number>(queue: &Queue, len: usize) -> Result<Sides<'_>> {
    draws::<T>(queue, len, Uniform)
}

fn normal<T: Real>(queue: &Queue, len: usize) -> Result<Sides<'_>> {
    draws(queue, len, Normal { mean: T::ZERO, std_dev: T::ONE })
}

fn sort<T: Integer>(queue: &Queue, len: usize) -> Result<Sides<'_>> {
    sorting::<T>(queue, len, |keys| queue.sort(keys), |keys| keys.par_sort_unstable())
}

fn sort_by_key<T: Integer>(queue: &Queue, len: usize) -> Result<Sides<'_>> {
    let ((mut values, _), mut pairs) = (random::<u32>(queue, len)?, Vec::new());
    sorting::<T>(
        queue,
        len,
        move |keys| queue.sort_by_key(keys, &mut values, Ascending),
        move |keys| {
            keys.par_iter().map(|&key| (key, 0_u32)).collect_into_vec(&mut pairs);
            pairs.par_sort_by_key(|pair| pair.0);
            keys.par_iter_mut().zip(&pairs).for_each(|(key, pair)| *key = pair.0);
        },
    )
}

fn argsort<T: Integer>(queue: &Queue, len: usize) -> Result<Sides<'_>> {
    let ((x, on_host), mut pairs) = (random::<T>(queue, len)?, Vec::new());
    sides(
        len,
        move |indices| queue.argsort(&x, indices, Ascending),
        move |indices| {
            on_host.par_iter().copied().zip(0..len as u32).collect_into_vec(&mut pairs);
            pairs.par_sort_unstable();
            pairs.par_iter().map(|pair| pair.1).collect_into_vec(indices);
        },
    )
}

fn sort_by<T: Integer>(queue: &Queue, len: usize) -> Result<Sides<'_>> {
    sorting::<T>(queue, len, |keys| queue.sort_by(keys, function!(|(a, b): (T, T)| a.cmp(&b))), |keys| keys.par_sort())
}

fn segmented_sort<T: Integer>(queue: &Queue, len: usize) -> Result<Sides<'_>> {
    let (offsets, on_host) = offsets(queue, len)?;
    sorting::<T>(
        queue,
        len,
        move |keys| queue.segmented_sort(keys, &offsets, Ascending),
        move |mut keys| {
            let segments = on_host.windows(2).filter_map(|ends| keys.split_off_mut(..(ends[1] - ends[0]) as usize));
            Vec::from_iter(segments).into_par_iter().for_each(<[T]>::sort_unstable);
        },
    )
}

#[device]
fn is_odd<T: Integer>(x: T) -> bool {
    x & T::ONE == T::ONE
}

fn copy_if<T: Integer>(queue: &Queue, len: usize) -> Result<Sides<'_>> {
    let ((x, on_host), mut count) = (random::<T>(queue, len)?, Buffer::zeroed(1));
    sides(
        len,
        move |kept| queue.copy_if_into(&x, kept, &mut count, function!(|x: T| is_odd(x))),
        move |kept| {
            kept.clear();
            kept.par_extend(on_host.par_iter().filter(|&&x| is_odd(x)));
        },
    )
}

fn partition<T: Integer>(queue: &Queue, len: usize) -> Result<Sides<'_>> {
    let ((x, on_host), mut count) = (random::<T>(queue, len)?, Buffer::zeroed(1));
    sides(
        len,
        move |parts| queue.partition_into(&x, parts, &mut count, function!(|x: T| is_odd(x))),
        move |parts| {
            parts.clear();
            parts.par_extend(on_host.par_iter().filter(|&&x| is_odd(x)));
            parts.par_extend(on_host.par_iter().filter(|&&x| !is_odd(x)));
        },
    )
}

fn unique<T: Integer>(queue: &Queue, len: usize) -> Result<Sides<'_>> {
    let ((x, on_host), mut count) = (runs::<T>(queue, len)?, Buffer::zeroed(1));
    sides(
        len,
        move |kept| queue.unique_into(&x, kept, &mut count),
        move |kept| {
            kept.clear();
            kept.par_extend(on_host.par_chunk_by(T::eq).map(|run| run[0]));
        },
    )
}

fn gather<T: Integer>(queue: &Queue, len: usize) -> Result<Sides<'_>> {
    let ((x, host_x), (indices, host_indices)) = (random::<T>(queue, len)?, shuffled(queue, len)?);
    sides(
        len,
        move |y| queue.gather(&x, &indices, y),
        move |y| {
            host_indices.par_iter().map(|&i| host_x[i as usize]).collect_into_vec(y);
        },
    )
}

fn scatter<T: Integer>(queue: &Queue, len: usize) -> Result<Sides<'_>> {
    let ((x, host_x), (indices, host_indices)) = (random::<T>(queue, len)?, shuffled(queue, len)?);
    sides(
        len,
        move |y| queue.scatter(&x, &indices, y),
        move |y| {
            let start = y.as_mut_ptr().expose_provenance();
            host_indices.par_iter().zip(&host_x).for_each(|(&i, &x)| {
                // SAFETY: the indices are a permutation of those of `y`.
                unsafe { std::ptr::with_exposed_provenance_mut::<T>(start).add(i as usize).write(x) };
            });
        },
    )
}

fn lower_bound<T: Integer>(queue: &Queue, len: usize) -> Result<Sides<'_>> {
    let spread = function!(|i: usize| (i << 48 >> (64 - 8 * size_of::<T>())).cast::<T>());
    let ((sorted, host_sorted), (x, host_x)) = (input(queue, 1 << 16, spread)?, random::<T>(queue, len)?);
    sides(
        len,
        move |positions| queue.lower_bound(&sorted, &x, positions, Ascending),
        move |positions| {
            host_x.par_iter().map(|x| host_sorted.partition_point(|y| y < x) as u32).collect_into_vec(positions);
        },
    )
}

fn argmin<T: Integer>(queue: &Queue, len: usize) -> Result<Sides<'_>> {
    let (x, on_host) = random::<T>(queue, len)?;
    sides(
        1,
        move |least| queue.argmin_into(&x, least),
        move |least| {
            // Finding the least value before its position lets rustc vectorise the search.
            let chunks = on_host.par_chunks(1 << 14).enumerate();
            let winner = chunks.filter_map(|(number, chunk)| Some((chunk.iter().copied().min()?, number << 14))).min();
            least[0] =
                winner.and_then(|(x, start)| Some((start + on_host[start..].iter().position(|&it| it == x)?, x)));
        },
    )
}

fn transform<T: Integer>(queue: &Queue, len: usize) -> Result<Sides<'_>> {
    let (x, on_host) = random::<T>(queue, len)?;
    sides(
        len,
        move |y| queue.transform(&x, y, function!(|x: T| x ^ x >> 1)),
        move |y| {
            on_host.par_iter().map(|&x| x ^ x >> 1).collect_into_vec(y);
        },
    )
}

/// So few elements are 1 that a sum of floats is exact in any order.
fn reduce<T: Number>(queue: &Queue, len: usize) -> Result<Sides<'_>> {
    let (x, on_host) = input(queue, len, function!(|i: usize| u8::from(bits(i, 1).is_multiple_of(8)).cast::<T>()))?;
    sides(
        1,
        move |sum| queue.transform_reduce_into(&x, sum, Plus, function!(|x: T| x)),
        move |sum| {
            sum[0] = on_host.par_chunks(4096).map(total).reduce(|| T::ZERO, plus);
        },
    )
}

fn histogram<T: Number>(queue: &Queue, len: usize) -> Result<Sides<'_>> {
    let (x, on_host) = input(queue, len, function!(|i: usize| (bits(i, 1) % 200).cast::<T>()))?;
    let ours = move |counts: &mut Buffer<u32>| {
        queue.fill(counts, 0)?;
        queue.histogram(&x, counts, T::ZERO..200.cast())
    };
    sides(100, ours, move |counts| {
        let count = |chunk: &[T]| {
            let mut counts = vec![0; 100];
            chunk.iter().for_each(|&x| counts[index(x) / 2] += 1);
            counts
        };
        let add = |a: Vec<u32>, b: Vec<u32>| a.iter().zip(b).map(|(a, b)| a + b).collect();
        *counts = on_host.par_chunks(1 << 14).map(count).reduce(|| vec![0; 100], add);
    })
}

/// `x as usize`, in a form that rustc compiles to that.
fn index<T: Number>(x: T) -> usize {
    let x: &dyn std::any::Any = &x;
    macro_rules! cast {
        ($($ty:ty)*) => { None$(.or_else(|| x.downcast_ref::<$ty>().map(|&x| x as usize)))* };
    }
    cast!(u8 u32 u64 f32).unwrap_or_default()
}

fn scan_into<T: Number>(output: &mut [T], input: &[T], mut sum: T) {
    for (output, &x) in output.iter_mut().zip(input) {
        sum = plus(sum, x);
        *output = sum;
    }
}

fn inclusive_scan<T: Integer>(queue: &Queue, len: usize) -> Result<Sides<'_>> {
    let (x, on_host) = random::<T>(queue, len)?;
    sides(
        len,
        move |sums| queue.inclusive_scan(&x, sums, Plus),
        move |sums| {
            let totals: Vec<T> = on_host.par_chunks(1 << 14).map(total).collect();
            let mut starts = vec![T::ZERO; totals.len() + 1];
            scan_into(&mut starts[1..], &totals, T::ZERO);
            let chunks = sums.par_chunks_mut(1 << 14).zip(on_host.par_chunks(1 << 14)).zip(starts);
            chunks.for_each(|((sums, x), start)| scan_into(sums, x, start));
        },
    )
}

/// The twin is told where the runs are.
fn inclusive_scan_by_key<T: Integer>(queue: &Queue, len: usize) -> Result<Sides<'_>> {
    let ((keys, _), (x, on_host)) = (runs::<u32>(queue, len)?, random::<T>(queue, len)?);
    sides(
        len,
        move |sums| queue.inclusive_scan_by_key(&keys, &x, sums, Plus),
        move |sums| {
            sums.par_chunks_mut(RUN).zip(on_host.par_chunks(RUN)).for_each(|(sums, x)| scan_into(sums, x, T::ZERO));
        },
    )
}

fn reduce_by_key<T: Integer>(queue: &Queue, len: usize) -> Result<Sides<'_>> {
    let ((keys, host_keys), (x, host_x)) = (runs::<u32>(queue, len)?, random::<T>(queue, len)?);
    let (mut firsts, mut count) = (Buffer::zeroed(len), Buffer::zeroed(1));
    sides(
        len,
        move |sums| queue.reduce_by_key_into(&keys, &x, &mut firsts, sums, &mut count, Plus),
        move |sums| {
            let values = |run: &[u32]| &host_x[(run.as_ptr().addr() - host_keys.as_ptr().addr()) / 4..][..run.len()];
            sums.clear();
            sums.par_extend(host_keys.par_chunk_by(u32::eq).map(|run| total(values(run))));
        },
    )
}

fn segmented_reduce<T: Integer>(queue: &Queue, len: usize) -> Result<Sides<'_>> {
    let ((offsets, host_offsets), (x, host_x)) = (offsets(queue, len)?, random::<T>(queue, len)?);
    sides(
        len / SEGMENT,
        move |sums| queue.segmented_reduce(&x, &offsets, sums, Plus),
        move |sums| {
            host_offsets
                .par_windows(2)
                .map(|ends| total(&host_x[ends[0] as usize..ends[1] as usize]))
                .collect_into_vec(sums);
        },
    )
}
