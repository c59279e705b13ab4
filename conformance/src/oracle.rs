//! Takes the host's answer as the right one.

use std::cell::RefCell;
use std::fmt::Debug;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

use sycl_rs::{Buffer, DeviceType, Event, Queue, Result};

use crate::each_device;

/// Checks that a `#[device]` function of one argument gives the host's result, or the host's panic, on every device.
/// The inputs are loaded from a buffer, so that nothing is folded.
#[macro_export]
macro_rules! same_as_host {
    ($function:expr, $inputs:expr) => {
        $crate::same_as_host!($function, $inputs, Same)
    };
    ($function:expr, $inputs:expr, $positions:ident) => {
        $crate::compare_with_host(
            &::std::vec::Vec::from_iter($inputs),
            $crate::Positions::$positions,
            $function,
            |queue, inputs, outputs| {
                queue
                    .parallel_for(inputs.len(), lambda!(|item: Item| outputs[item.id()] = $function(inputs[item.id()])))
            },
        )
    };
}

/// Where a device's panics are, compared with the host's.
#[derive(Clone, Copy, PartialEq)]
pub enum Positions {
    /// At the same line and column.
    Same,
    /// In the `macro_rules!` that wrote the function, where the host blames the macro's invocation.
    InMacro,
}

#[derive(Debug)]
struct HostPanic {
    message: String,
    file: String,
    line: u32,
    column: u32,
}

thread_local! {
    /// Is `Some` while a panic is expected.
    static CAUGHT: RefCell<Option<Option<HostPanic>>> = const { RefCell::new(None) };
}

fn on_host<R>(run: impl FnOnce() -> R) -> std::result::Result<R, HostPanic> {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let usual = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            CAUGHT.with_borrow_mut(|caught| match (caught, info.location(), info.payload_as_str()) {
                (Some(caught), Some(at), Some(message)) => {
                    *caught = Some(HostPanic {
                        message: message.into(),
                        file: at.file().into(),
                        line: at.line(),
                        column: at.column(),
                    });
                }
                _ => usual(info),
            });
        }));
    });
    CAUGHT.set(Some(None));
    let result = panic::catch_unwind(AssertUnwindSafe(run));
    let caught = CAUGHT.take().flatten();
    result.map_err(|_| caught.expect("the hook has seen the panic"))
}

/// What [`same_as_host!`] expands to. Results are compared as text, so that NaNs are equal and the two zeros are not.
pub fn compare_with_host<I: DeviceType + Copy + Debug, R: DeviceType + Debug>(
    inputs: &[I],
    positions: Positions,
    host: impl Fn(I) -> R,
    launch: impl Fn(&Queue, &Buffer<I>, &mut Buffer<R>) -> Result<Event>,
) {
    assert!(!inputs.is_empty(), "a comparison needs inputs");
    let (mut fine, mut results, mut failing) = (Vec::new(), Vec::new(), Vec::new());
    for &input in inputs {
        match on_host(|| host(input)) {
            Ok(result) => {
                fine.push(input);
                results.push(format!("{result:?}"));
            }
            Err(panic) => failing.push((input, panic)),
        }
    }
    each_device(|queue| {
        let mut outputs = Buffer::zeroed(fine.len());
        launch(queue, &Buffer::from(&fine), &mut outputs)?;
        for ((input, expected), output) in fine.iter().zip(&results).zip(outputs.to_vec()?) {
            assert_eq!(&format!("{output:?}"), expected, "for the input {input:?}");
        }
        for (input, expected) in &failing {
            launch(queue, &Buffer::from([*input]), &mut Buffer::zeroed(1))?;
            let Err(error) = queue.wait() else { panic!("for the input {input:?}, no {expected:?}") };
            let panic = error.panic().unwrap_or_else(|| panic!("{error}"));
            assert_eq!(panic.message, expected.message, "for the input {input:?}");
            // Where the host blames a line of the standard library, a device blames the caller.
            if positions == Positions::Same && !expected.file.split(['/', '\\']).any(|folder| folder == "library") {
                assert_eq!((panic.file, panic.line, panic.column), (&*expected.file, expected.line, expected.column));
            }
        }
        Ok(())
    });
}
