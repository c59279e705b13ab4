//! Copies and zeroings, by a device's stream where one can do them, and else by the host.

use std::sync::Arc;

use tracing::Span;

use super::Place;
use crate::Result;
use crate::driver::{Kind, Stream, Stretch};
use crate::timeline::{Dependencies, Manner, Operation, Subject, Timeline};

/// Drivers take this many pageable bytes into their own commands, and so return at once.
const SMALL_UPLOAD: usize = 64 << 10;

/// One end of a transfer.
#[derive(Clone, Copy)]
pub(crate) struct End {
    pub stretch: Stretch,
    pub(super) maker: Place,
    pub(super) is_on_host: bool,
}

impl End {
    pub(super) fn on_host(start: *mut u8, size: usize) -> Self {
        Self { stretch: Stretch::on_host(start, size), maker: Place::Host, is_on_host: true }
    }

    /// Whether it is memory of the device at a place, and not of the host.
    fn is_inside(self, place: Place) -> bool {
        self.maker == place && !matches!(self.stretch.kind, Kind::Pageable | Kind::Pinned)
    }

    /// To a device, the host memory of another is like any.
    fn seen_from(self, place: Place) -> Option<Stretch> {
        if self.maker == place {
            return Some(self.stretch);
        }
        self.is_on_host.then_some(Stretch { kind: Kind::Pageable, ..self.stretch })
    }

    fn name(self) -> &'static str {
        match self.maker {
            Place::Device(device) if self.is_inside(self.maker) => &device.description.identity.name,
            _ => "host",
        }
    }
}

fn span(to: End, from: End) -> Span {
    tracing::debug_span!("copy", bytes = to.stretch.size, from = from.name(), to = to.name())
}

/// Copies on this thread. One end is on the host.
pub(super) fn copy_now(to: End, from: End) -> Result<()> {
    let _span = span(to, from).entered();
    match [to, from].into_iter().find(|end| !end.is_on_host).map(|end| end.maker) {
        Some(place @ Place::Device(device)) => {
            let [to, from] = [to, from].map(|end| end.seen_from(place).expect("one end is on the host"));
            device.allocator()?.copy(to, from)
        }
        _ => {
            // SAFETY: both ends are on the host, and are kept as a `Stretch` has to be.
            unsafe { to.stretch.start().copy_from_nonoverlapping(from.stretch.start(), to.stretch.size) };
            Ok(())
        }
    }
}

/// Zeroes memory of the host on this thread.
pub(super) fn zero_now(end: End) {
    assert!(end.is_on_host);
    // SAFETY: it is on the host, and is kept as a `Stretch` has to be.
    unsafe { end.stretch.start().write_bytes(0, end.stretch.size) };
}

pub(crate) fn copy(timeline: &Arc<Timeline>, to: End, from: End, after: Dependencies) -> Result<Arc<Operation>> {
    let (place, subject) = (Place::of(timeline.device()), Subject::Other("copy"));
    match (to.seen_from(place), from.seen_from(place)) {
        (Some(target), Some(source)) if to.is_inside(place) || from.is_inside(place) => {
            let is_slow = target.kind == Kind::Pageable || source.kind == Kind::Pageable && source.size > SMALL_UPLOAD;
            let work = move |stream: &dyn Stream, _| span(to, from).in_scope(|| stream.copy(target, source));
            timeline.submit(subject, if is_slow { Manner::Slow } else { Manner::Quick }, after, work)
        }
        _ => timeline.submit(subject, Manner::Host, after, move |_: &dyn Stream, _| copy_now(to, from)),
    }
}

pub(super) fn zero(timeline: &Arc<Timeline>, end: End, after: Dependencies) -> Result<Arc<Operation>> {
    let subject = Subject::Other("zeroing");
    if end.is_inside(Place::of(timeline.device())) {
        return timeline.submit(subject, Manner::Quick, after, move |stream: &dyn Stream, _| stream.zero(end.stretch));
    }
    timeline.submit(subject, Manner::Host, after, move |_: &dyn Stream, _| {
        zero_now(end);
        Ok(())
    })
}
