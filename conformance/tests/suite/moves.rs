//! Arrays that are moved share their memory, and those that are copied do not.

use sycl_rs::prelude::*;
use sycl_rs_conformance::same_as_host;

#[device]
fn counted<const N: usize>(mut counts: [u32; N], x: u32) -> [u32; N] {
    counts[x as usize % N] += x + 1;
    counts
}

#[device]
fn digest(values: &[u32]) -> u32 {
    values.iter().fold(0, |digest, &value| digest.rotate_left(3) ^ value)
}

/// A second copy would take more private memory than an item may have. The limit is the same on every device, and a GPU
/// would reserve that much for each of its threads, so only the interpreter runs this.
#[test]
fn a_moved_array_is_not_copied() -> sycl_rs::Result<()> {
    #[device]
    fn large(x: u32) -> u32 {
        let first: [u32; 70_000] = std::array::from_fn(|i| i as u32 ^ x);
        let second = counted(first, x);
        digest(&(0..3).fold(second, counted))
    }
    let check = Device::all().into_iter().find(|device| device.backend() == Backend::Check).unwrap();
    let mut x = Buffer::from([5]);
    Queue::on(&check)?.single_task(lambda!(|| x[0] = large(x[0])))?.wait()?;
    // The host does make the copies, unless it is optimised.
    let host = std::thread::Builder::new().stack_size(32 << 20).spawn(|| large(5));
    assert_eq!(x.to_vec()?, [host.unwrap().join().unwrap()]);
    Ok(())
}

#[test]
fn a_copy_that_is_used_again_keeps_its_value() {
    #[device]
    struct Table<const N: usize>([u32; N]);

    #[device]
    fn copies<const N: usize>(x: u32) -> [u32; 7] {
        let original = counted([1; N], x);
        let mut borrowed = original.iter();
        let changed = counted(original, x + 1);

        let (mut previous, mut current) = (changed, changed);
        for round in 0..x {
            previous = current;
            current = counted(current, round);
        }

        // The source is read again only in the next round.
        let (source, mut total) = (counted(changed, 2), 0_u32);
        for round in 0..x {
            total = total.wrapping_add(digest(&counted(source, round)));
        }

        let mut written = changed;
        let before = written;
        *(if x > 2 { &mut written[x as usize] } else { &mut total }) ^= 7;

        let (mut a, mut b) = (Table(counted(before, 3)), Table(written));
        for round in 0..x {
            (a, b) = (Table(counted(b.0, round)), a);
        }
        let first = *borrowed.nth(x as usize + 1).unwrap();
        [first, digest(&previous), digest(&current), total, digest(&before), digest(&a.0), digest(&b.0)]
    }
    same_as_host!(copies::<20>, 0..6);
    same_as_host!(copies::<150>, 0..6);
}
