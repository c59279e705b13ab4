//! Kernels that a graph merges, and those that it must not.

use std::fmt::Debug;

use sycl_rs::ErrorKind::Panic;
use sycl_rs::math::approx;
use sycl_rs::prelude::*;
use sycl_rs_conformance::{Random, each_device, unsanitized};

use crate::refused;

/// The graph's commands, as `Debug` lists them but without the lines of closures.
fn commands(graph: &Graph) -> Vec<String> {
    let text = format!("{graph:?}");
    let short = |name: &str| Vec::from_iter(name.split('+').flat_map(|part| part.split("_fusion_").next())).join("+");
    text.split_once("commands: ").unwrap().1.split('"').skip(1).step_by(2).map(short).collect()
}

/// Checks that two replays do to three buffers what submitting twice does. Returns the graph's commands.
fn compare<T: DeviceType + PartialEq + Debug>(
    queue: &Queue,
    len: usize,
    value: fn(u64) -> T,
    submit: impl Fn(&Queue, &mut [Buffer<T>; 3]) -> sycl_rs::Result<Event>,
) -> sycl_rs::Result<Vec<String>> {
    let buffers = || [1, 2, 3].map(|seed| Random(seed).take(len).map(value).collect::<Buffer<T>>());
    let (queue, mut apart, mut together) = (unsanitized(queue)?, buffers(), buffers());
    let graph = queue.record(|queue| submit(queue, &mut together))?;
    for _ in 0..2 {
        submit(&queue, &mut apart)?;
        queue.replay(&graph)?;
    }
    for (apart, together) in apart.iter().zip(&together) {
        assert!(apart.to_vec()? == together.to_vec()?, "{graph:?}");
    }
    Ok(commands(&graph))
}

fn word(bits: u64) -> u32 {
    bits as u32
}

fn fraction(bits: u64) -> f32 {
    (bits >> 40) as f32 / 16_777_216.0
}

#[kernel(contract)]
fn multiply(item: Item, z: &mut [f32], x: &[f32], y: &[f32]) {
    z[item.id()] = x[item.id()] * y[item.id()];
}

#[kernel(contract)]
fn subtract(item: Item, y: &mut [f32], x: &[f32]) {
    y[item.id()] -= x[item.id()];
}

#[kernel(contract)]
fn triad(item: Item, z: &mut [f32], x: &[f32], y: &[f32]) {
    z[item.id()] = 0.25 - -(x[item.id()] * y[item.id()]);
}

#[test]
fn a_chain_becomes_one_kernel_with_the_same_bits() {
    each_device(|queue| {
        // The second is large enough for its checks to be settled.
        for n in [1000, 1 << 18] {
            let commands = compare(queue, n, fraction, |queue, [a, b, c]| {
                queue.parallel_for(n, multiply(c, a, b))?;
                queue.parallel_for(n, subtract(b, c))?;
                queue.parallel_for(n, triad(a, b, c))?;
                queue.parallel_for(n, multiply(c, a, a))
            })?;
            assert_eq!(commands, ["multiply+subtract+triad+multiply"]);
        }
        Ok(())
    });
}

/// `y[steps · id + start]` is mixed with the same of `x`, which may be the next kernel's `y`.
#[kernel]
fn strided(item: Item<2>, y: &mut [u32], to: (isize, isize, isize), x: &[u32], from: (isize, isize, isize)) {
    let [row, column] = item.id();
    let index = |(down, across, start): (isize, isize, isize)| {
        (row as isize * down + column as isize * across + start) as usize
    };
    y[index(to)] = y[index(to)].wrapping_mul(31) ^ x[index(from)];
}

#[test]
fn strided_accesses_fuse_just_when_no_two_items_meet() {
    const PATTERNS: [(isize, isize, isize); 9] = [
        (70, 1, 0),
        (70, 1, 1),
        (71, 1, 0),
        (1, 3, 0),
        (140, 2, 0),
        (140, 2, 1),
        (140, 2, 2),
        (-70, -1, 209),
        (0, 1, 0),
    ];
    let touched = |(down, across, start): (isize, isize, isize)| {
        (0..3).flat_map(move |row| (0..70).map(move |column| row * down + column * across + start))
    };
    each_device(|queue| {
        // The last pattern would be a race for a writer.
        for (written, read) in crate::pairs(&PATTERNS[..8], &PATTERNS) {
            let commands = compare(queue, 500, word, |queue, [a, b, c]| {
                queue.parallel_for([3, 70], strided(b, written, a, read))?;
                queue.parallel_for([3, 70], strided(c, written, b, read))
            })?;
            let meet =
                touched(written).enumerate().any(|(i, x)| touched(read).enumerate().any(|(j, y)| i != j && x == y));
            assert_eq!(commands.len(), 1 + usize::from(meet), "{written:?} and {read:?}");
        }
        Ok(())
    });
}

#[test]
fn fields_inner_arrays_tables_and_loops_are_no_obstacle() {
    type Body = (u8, [u32; 3]);
    each_device(|queue| {
        let body = |bits: u64| (bits as u8, [word(bits), 1, word(bits >> 9)]);
        let commands = compare::<Body>(queue, 300, body, |queue, [a, b, table]| {
            let range = NdRange::new([5, 6, 10], [1, 3, 5]);
            queue.parallel_for(
                range,
                lambda!(|item: NdItem<3>| {
                    let i = item.global_linear_id();
                    for axis in 0..3 {
                        a[i].1[axis] ^= b[i].1[2 - axis] ^ [7, 8, 9][axis];
                    }
                }),
            )?;
            queue.parallel_for(
                range,
                lambda!(|item: NdItem<3>| {
                    let i = item.global_linear_id() as u32;
                    let (key, mut parts) = a[i as usize];
                    if key < 50 {
                        return;
                    }
                    parts[usize::from(key) % 3] = [4, 5][usize::from(key & 1)];
                    b[i as usize] = (table[usize::from(key)].0, parts);
                }),
            )
        })?;
        assert_eq!(commands, ["lambda+lambda"]);
        Ok(())
    });
}

#[kernel]
fn mix(item: Item, y: &mut [u32], x: &[u32]) {
    y[item.id()] = y[item.id()].wrapping_mul(3) ^ x[item.id()];
}

#[test]
fn when_in_doubt_kernels_stay_apart() {
    type Second = fn(&Queue, &mut Buffer<u32>, &Buffer<u32>) -> sycl_rs::Result<Event>;
    let seconds: [Second; 11] = [
        |queue, y, x| {
            queue.parallel_for(600, lambda!(|item: Item| y[item.id()] = approx::rsqrt(x[item.id()] as f32).to_bits()))
        },
        |queue, y, _| {
            let y = y.atomic();
            queue.parallel_for(600, lambda!(|item: Item| while y[item.id()].fetch_add(1) & 3 != 0 {}))
        },
        |queue, y, x| queue.parallel_for(599, mix(y, x)),
        |queue, y, x| queue.parallel_for(600, mix(y, &x.slice(1..))),
        |queue, y, x| queue.parallel_for(600, lambda!(|item: Item| y[item.id()] = x[y[item.id()] as usize % 600])),
        |queue, y, x| queue.parallel_for(600, lambda!(|item: Item| y[item.id()] = x[item.id() as u8 as usize])),
        |queue, y, x| queue.parallel_for(600, lambda!(|item: Item| y[item.id()] = x[item.id() / 2])),
        |queue, y, x| {
            queue.parallel_for(
                600,
                lambda!(|item: Item| y[item.id()] = x[item.id()..].iter().take(2).fold(0, |a, b| a ^ b)),
            )
        },
        |queue, y, x| {
            let pick =
                lambda!(|item: Item| y[item.id()] = *if y[item.id()] & 1 == 0 { &x[item.id()] } else { &x[599] });
            queue.parallel_for(600, pick)
        },
        |queue, y, x| {
            let shift = Variable::new(0_usize);
            queue.parallel_for(600, lambda!(|item: Item| y[item.id()] = x[item.id() + shift]))
        },
        |queue, y, x| {
            queue.parallel_for(600, lambda!(fast_math, |item: Item| y[item.id()] = (x[item.id()] as f32 * 0.5) as u32))
        },
    ];
    each_device(|queue| {
        for (number, second) in seconds.iter().enumerate() {
            let commands = compare(queue, 601, word, |queue, [a, b, c]| {
                queue.parallel_for(600, mix(b, a))?;
                second(queue, c, b)
            })?;
            assert_eq!(commands.len(), 2, "case {number}");
        }
        Ok(())
    });
}

#[test]
fn a_kernel_does_not_overwrite_what_an_earlier_one_has_yet_to_read() {
    each_device(|queue| {
        let commands = compare(queue, 2001, word, |queue, [a, b, c]| {
            queue.parallel_for(2000, lambda!(|item: Item| b[item.id()] = a[2000 - item.id()]))?;
            queue.parallel_for(2000, mix(c, b))?;
            queue.parallel_for(2000, mix(a, c))?;
            (0..17).try_fold(Event::default(), |_, _| queue.parallel_for(2000, mix(b, a)))
        })?;
        assert_eq!(commands, ["lambda+mix", "mix+15_more", "mix+mix"]);
        Ok(())
    });
}

#[test]
fn a_panic_names_its_own_kernel_and_line_and_stops_no_other() {
    const LINE: u32 = line!() + 3;
    #[kernel]
    fn divide(item: Item, x: &mut [u32], #[variable] pole: u32) {
        x[item.id()] /= item.id() as u32 ^ pole;
    }

    each_device(|queue| {
        let (queue, mut pole, ones) = (unsanitized(queue)?, Variable::new(9), Buffer::from([1; 4]));
        let (mut x, mut y) = (Buffer::zeroed(4), Buffer::zeroed(4));
        let graph = queue.record(|queue| {
            queue.parallel_for(4, mix(&mut x, &ones))?;
            queue.parallel_for(4, divide(&mut x, &pole))?;
            queue.parallel_for(4, mix(&mut y, &ones))
        })?;
        assert_eq!(commands(&graph), ["mix+divide+mix"]);
        pole.set(2);
        let outer =
            queue.record(|queue| queue.parallel_for(4, mix(&mut x, &ones)).and_then(|_| queue.replay(&graph)))?;
        assert_eq!(commands(&outer), ["mix", "mix+divide+mix"]);
        queue.replay(&outer)?;
        let error = refused(queue.wait(), Panic, &["divide by zero"]);
        let panic = error.panic().unwrap();
        assert_eq!((&*panic.kernel, panic.line, &panic.item[..]), ("divide", LINE, &[2][..]));
        assert_eq!(y.to_vec()?, [1; 4]);
        Ok(())
    });
}

#[test]
fn kernels_whose_arguments_are_too_many_for_one_stay_apart() {
    each_device(|queue| {
        let table: [u64; 100] = std::array::from_fn(|i| i as u64);
        let commands = compare(queue, 5, word, |queue, [a, ..]| {
            (0..6).try_fold(Event::default(), |_, _| {
                queue
                    .parallel_for(5, lambda!(|item: Item| a[item.id()] = table[a[item.id()] as usize % 100] as u32 + 1))
            })
        })?;
        assert!(commands.len() > 1);
        Ok(())
    });
}

#[test]
fn a_temporary_that_only_passes_values_on_is_kept_out_of_memory() {
    each_device(|queue| {
        // Half of the items find the zeros, in each replay.
        let passing = compare(queue, 999, word, |queue, [x, y, _]| {
            let mut pairs = Buffer::<[u32; 2]>::zeroed(999);
            let odd = lambda!(|item: Item| if item.id() % 2 == 1 {
                pairs[item.id()][1] += x[item.id()] / 2;
            });
            queue.parallel_for(999, odd)?;
            queue.parallel_for(999, lambda!(|item: Item| y[item.id()] ^= pairs[item.id()][0] + pairs[item.id()][1] + 1))
        })?;
        assert_eq!(passing, ["lambda+lambda"]);

        let read_later = compare(queue, 999, word, |queue, [x, y, z]| {
            let mut halves = Buffer::<u32>::zeroed(999);
            queue.parallel_for(999, lambda!(|item: Item| halves[item.id()] += x[item.id()] / 2))?;
            queue.parallel_for(999, lambda!(|item: Item| y[item.id()] ^= halves[item.id()]))?;
            queue.parallel_for(999, lambda!(|item: Item| z[item.id()] = halves[998 - item.id()]))
        })?;
        assert_eq!(read_later[1..], ["lambda+lambda", "lambda"]);

        let (queue, x, mut y, mut kept) = (unsanitized(queue)?, Buffer::from([3, 4]), Buffer::zeroed(2), None);
        let graph = queue.record(|queue| {
            let squares = kept.insert(Buffer::<u32>::zeroed(2));
            queue.parallel_for(2, lambda!(|item: Item| squares[item.id()] = x[item.id()] * x[item.id()]))?;
            queue.parallel_for(2, lambda!(|item: Item| y[item.id()] = squares[item.id()] + 1))
        })?;
        queue.replay(&graph)?;
        assert_eq!([kept.unwrap().to_vec()?, y.to_vec()?], [[9, 16], [10, 17]]);
        Ok(())
    });
}

#[test]
fn a_failure_passes_through_a_temporary_and_ends_with_its_replay() {
    each_device(|queue| {
        let (queue, mut divisor, mut y) = (unsanitized(queue)?, Variable::new(0_u32), Buffer::zeroed(2));
        let graph = queue.record(|queue| {
            let mut quotients = Buffer::<u32>::zeroed(2);
            queue.parallel_for(2, lambda!(|item: Item| quotients[item.id()] += 12 / divisor))?;
            queue.parallel_for(2, lambda!(|item: Item| y[item.id()] = quotients[item.id()] + 1))
        })?;
        assert_eq!(commands(&graph), ["lambda+lambda"]);
        queue.replay(&graph)?;
        refused(y.to_vec(), Panic, &["divide by zero"]);
        divisor.set(4);
        queue.replay(&graph)?;
        assert_eq!(y.to_vec()?, [4, 4]);
        Ok(())
    });
}
