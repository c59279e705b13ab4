//! What the sanitizer finds, as an error.

use sycl_rs_codegen::interpreter::{self, Action, Array, Element};
use sycl_rs_codegen::ir::Location;

use crate::base::{Error, Hazard, Occurrence, work_item};

fn occurrence(
    interpreter::Occurrence { at: Location { file, line, column }, item }: interpreter::Occurrence,
) -> Occurrence {
    Occurrence { file, line, column, item }
}

pub(super) fn report(kernel: &str, found: interpreter::Hazard) -> Error {
    let (text, hazard) = match found {
        interpreter::Hazard::DataRace(element, accesses) => {
            let [(a, first), (b, second)] = accesses.map(|(action, at)| (verb(action), occurrence(at)));
            let text = format!("has a data race on {}: it is {a} at {first}, and {b} at {second}", name(element));
            (text, Hazard::DataRace { first, second })
        }
        interpreter::Hazard::UnwrittenRead(element, read) => {
            let read = occurrence(read);
            let text = format!("reads unwritten local memory at {read}: {}", name(element));
            (text, Hazard::UnwrittenRead { read })
        }
        interpreter::Hazard::SkippedBarrier(barrier, skipped_by) => {
            let (barrier, other) = (occurrence(barrier), work_item(&skipped_by));
            let text = format!("waits at the barrier at {barrier}, but {other} skips it and has not returned");
            (text, Hazard::SkippedBarrier { barrier, skipped_by })
        }
        interpreter::Hazard::Deadlock(read) => {
            let read = occurrence(read);
            let text = format!(
                "waits for ever at {read}: what it waits for is never done, or only by a later work-group, \
                 or by an item that first waits for this one at a barrier or a collective"
            );
            (text, Hazard::Deadlock { read })
        }
    };
    Error::from_hazard(hazard, format!("kernel `{kernel}` {text}"))
}

fn verb(action: Action) -> &'static str {
    match action {
        Action::Read => "read",
        Action::Write => "written",
        Action::AtomicRead => "read atomically",
        Action::AtomicWrite => "written atomically",
    }
}

fn name(Element { array, index }: Element) -> String {
    match array {
        Array::Buffer(slice) => format!("element {index} of a buffer (slice argument {})", slice + 1),
        Array::Local(slice) => format!("element {index} of a `Local` (slice argument {})", slice + 1),
        Array::Declared(at) => format!("element {index} of the local array from {at}"),
        Array::Library => "the local memory of a collective".into(),
    }
}
