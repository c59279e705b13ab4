//! Copies and zeroings, by a device's stream where one can do them, and else by the host.

use std::sync::Arc;

use tracing::Span;

use super::Place;
use crate::base::Result;
use crate::driver::{MemoryKind, MemoryRange, Stream};
use crate::timeline::{Dependencies, IssueMode, Operation, Subject, Timeline};

/// Drivers take this many pageable bytes into their own commands, and so return at once.
const SMALL_UPLOAD: usize = 64 << 10;

/// One end of a transfer.
#[derive(Clone, Copy)]
pub(crate) struct Endpoint {
    pub range: MemoryRange,
    pub(super) maker: Place,
    pub(super) is_on_host: bool,
}

impl Endpoint {
    pub(super) fn on_host(start: *mut u8, size: usize) -> Self {
        Self { range: MemoryRange::on_host(start, size), maker: Place::Host, is_on_host: true }
    }

    /// Whether this end is memory of the device at a place, and not of the host.
    fn is_inside(self, place: Place) -> bool {
        self.maker == place && !matches!(self.range.kind, MemoryKind::Pageable | MemoryKind::Pinned)
    }

    /// To a device, the host memory of another is like any.
    fn seen_from(self, place: Place) -> Option<MemoryRange> {
        if self.maker == place {
            return Some(self.range);
        }
        self.is_on_host.then_some(MemoryRange { kind: MemoryKind::Pageable, ..self.range })
    }

    fn name(self) -> &'static str {
        match self.maker {
            Place::Device(device) if self.is_inside(self.maker) => &device.description.identity.name,
            _ => "host",
        }
    }
}

fn span(to: Endpoint, from: Endpoint) -> Span {
    tracing::debug_span!("copy", bytes = to.range.size, from = from.name(), to = to.name())
}

/// Copies on this thread. One end is on the host.
pub(super) fn copy_now(to: Endpoint, from: Endpoint) -> Result<()> {
    let _span = span(to, from).entered();
    match [to, from].into_iter().find(|end| !end.is_on_host).map(|end| end.maker) {
        Some(place @ Place::Device(device)) => {
            let [to, from] = [to, from].map(|end| end.seen_from(place).expect("one end is on the host"));
            device.allocator()?.copy(to, from)
        }
        _ => {
            // SAFETY: both ends are on the host, and are kept as a `MemoryRange` has to be.
            unsafe { to.range.start().copy_from_nonoverlapping(from.range.start(), to.range.size) };
            Ok(())
        }
    }
}

/// Waits for some operations and copies from a device to the host behind them, if that is quicker than doing one after
/// the other. Returns whether it has done so.
pub(super) fn download_after(after: &Dependencies, to: Endpoint, from: Endpoint) -> bool {
    let (Place::Device(device), false) = (from.maker, from.is_on_host) else { return false };
    let is_done = after.wait_and_download(device, to.range, from.range);
    if is_done {
        // The copy's time cannot be told from that of the wait.
        span(to, from).in_scope(|| ());
    }
    is_done
}

/// Zeroes memory of the host on this thread.
pub(super) fn zero_now(end: Endpoint) {
    assert!(end.is_on_host);
    // SAFETY: the range is on the host, and is kept as a `MemoryRange` has to be.
    unsafe { end.range.start().write_bytes(0, end.range.size) };
}

pub(crate) fn copy(
    timeline: &Arc<Timeline>,
    to: Endpoint,
    from: Endpoint,
    after: Dependencies,
) -> Result<Arc<Operation>> {
    let (place, subject) = (Place::of(timeline.device()), Subject::Other("copy"));
    match (to.seen_from(place), from.seen_from(place)) {
        (Some(target), Some(source)) if to.is_inside(place) || from.is_inside(place) => {
            let is_slow = target.kind == MemoryKind::Pageable
                || source.kind == MemoryKind::Pageable && source.size > SMALL_UPLOAD;
            let work = move |stream: &dyn Stream, _| span(to, from).in_scope(|| stream.copy(target, source));
            timeline.submit(subject, if is_slow { IssueMode::Slow } else { IssueMode::Quick }, after, work)
        }
        _ => timeline.submit(subject, IssueMode::Host, after, move |_: &dyn Stream, _| copy_now(to, from)),
    }
}

pub(super) fn zero(timeline: &Arc<Timeline>, end: Endpoint, after: Dependencies) -> Result<Arc<Operation>> {
    let subject = Subject::Other("zeroing");
    if end.is_inside(Place::of(timeline.device())) {
        return timeline.submit(subject, IssueMode::Quick, after, move |stream: &dyn Stream, _| stream.zero(end.range));
    }
    timeline.submit(subject, IssueMode::Host, after, move |_: &dyn Stream, _| {
        zero_now(end);
        Ok(())
    })
}
