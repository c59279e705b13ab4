//! How a report comes back, how the sanitizer is switched off, and what it costs.

use sycl_rs::prelude::*;
use sycl_rs::{CheckOptions, ErrorKind, Hazard};
use sycl_rs_conformance::{child_says, os};

use crate::{hazard, passes, queue, queue_with};

#[kernel]
fn collide(item: Item, x: &mut [u32]) {
    x[item.id() / 2] = 1;
}
const COLLIDE_LINE: u32 = line!() - 2;

#[test]
fn the_text_has_both_places_and_both_items() {
    let error = crate::outcome(queue().parallel_for(2, collide(&mut Buffer::zeroed(1)))).unwrap_err();
    let Some(Hazard::DataRace { first, .. }) = error.hazard() else { panic!("{error}") };
    assert_eq!((first.file, first.line, first.column), (file!(), COLLIDE_LINE, 5));
    let at = format!("{}:{COLLIDE_LINE}:5", file!());
    let expected = format!(
        "kernel `collide` has a data race on element 0 of a buffer (slice argument 1): \
         it is written at {at} in work-item 0, and written at {at} in work-item 1"
    );
    assert_eq!((error.to_string(), error.panic()), (expected, None));
}

#[test]
fn a_report_comes_back_as_a_panic_does() {
    let (queue, mut x) = (queue(), Buffer::zeroed(1));
    let event = queue.parallel_for(2, collide(&mut x)).unwrap();
    for outcome in [event.wait(), event.wait(), queue.wait()] {
        assert_eq!(outcome.unwrap_err().kind(), ErrorKind::Hazard);
    }
    queue.wait().unwrap();

    queue.parallel_for(2, collide(&mut x)).unwrap();
    assert_eq!(x.to_vec().unwrap_err().kind(), ErrorKind::Hazard);
    queue.wait().unwrap();
    passes(queue.parallel_for(1, collide(&mut x)));
    assert_eq!(x.to_vec().unwrap(), [1]);
}

#[test]
fn without_the_sanitizer_a_faulty_kernel_runs_to_its_end() {
    #[kernel]
    fn faulty(item: NdItem, x: &mut [u32]) {
        if item.local_id() == 0 {
            item.barrier();
        }
        x[0] = item.local_array::<u32, 1>()[0];
        x[1 + item.local_id()] = 1;
    }

    let (range, mut x) = (NdRange::new(2, 2), Buffer::zeroed(3));
    passes(queue_with(CheckOptions::new().sanitize(false)).parallel_for(range, faulty(&mut x)));
    assert_eq!(x.to_vec().unwrap()[1..], [1, 1]);
    hazard(queue().parallel_for(range, faulty(&mut x)), &[]);
}

#[test]
fn a_large_buffer_that_is_barely_touched_has_a_small_shadow() {
    const NAME: &str = "reports::a_large_buffer_that_is_barely_touched_has_a_small_shadow";
    if std::env::var_os("ALONE").is_none() {
        child_says(NAME, &[("ALONE", "1")], &[]);
        return;
    }
    let (queue, mut x) = (queue(), Buffer::from(vec![1_u8; 256 << 20]));
    let mut touch = |items: usize| passes(queue.parallel_for(items, lambda!(|item: Item| x[item.id() << 20] += 1)));
    touch(1);
    let before = os::peak_bytes();
    touch(256);
    let after = os::peak_bytes();
    assert!(after - before < 16 << 20 && before < 512 << 20, "from {before} bytes to {after}");
}
