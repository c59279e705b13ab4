//! Lets launches that arrive in a burst go to the driver together.
//!
//! A launch for a device that is known to be idle is issued at once. One that comes before the device is thought to
//! have finished, or just after, is *held* in the backlog. The held launches go to a [`Coalescer`] when enough have gathered, when anything else is submitted, when a
//! thread waits for one of them, or at the latest after a short delay, by the timeline's worker.
//!
//! Every launch keeps its own operation and its own fault slot. So its event, its failure and its lineage do not depend
//! on how it has reached the driver.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::backlog::Pending;
use super::{Dependencies, Kernels, Locked, Running, State, Subject, Timeline};
use crate::base::{Error, ErrorKind, contain, lock};
use crate::driver::Stream;
use crate::driver::fault_slots::RING;

/// For each launch that has been delayed in vain, this many later ones are not held.
const BACKOFF: usize = 16;

/// Merges neighbouring launches. The graph layer implements this.
pub(crate) trait Coalescer: Send + Sync {
    fn policy(&self) -> HoldPolicy;

    /// Whether a launch could be merged with others.
    fn accepts(&self, launch: &dyn Kernels) -> bool;

    /// About the least time for which a launch keeps the device busy. Later launches lose nothing by waiting that long.
    fn duration(&self, launch: &dyn Kernels) -> Duration;

    /// Issues the first launches of a run, and at least one if the run `may_block`.
    fn issue(&self, run: Run, stream: &dyn Stream) -> Issued;
}

/// When launches are held, and for how long.
#[derive(Clone, Copy)]
pub(crate) struct HoldPolicy {
    /// The most launches in a run.
    pub window: usize,
    /// A hold begins only with a launch that comes at most this long after the earlier ones are thought to have finished.
    pub gap: Duration,
    /// The longest time for which launches are held after that.
    pub delay: Duration,
}

/// Neighbouring launches that the coalescer has accepted, and that depend on no other timeline.
pub(crate) struct Run {
    pub launches: Vec<Arc<dyn Kernels>>,
    /// The launch with which their burst began.
    pub opener: Option<Arc<dyn Kernels>>,
    /// The fault slot of the first launch. The others share out the next slots.
    pub slot: usize,
    /// Whether the calling thread may be made to wait for the device. A thread that is submitting may not.
    pub may_block: bool,
}

/// What a coalescer has done with a run.
#[derive(Default)]
pub(crate) struct Issued {
    /// For each launch that the coalescer has taken, its place in the order of their fault slots. Launches change places
    /// only within a run, and the timeline concludes a run as a whole, so no slot is used again too early.
    pub places: Vec<usize>,
    /// Whether those launches took fewer calls to the driver than one each.
    pub is_merged: bool,
    /// If the driver has refused the last call, the number of launches before that call, and the error.
    pub refusal: Option<(usize, Error)>,
}

#[derive(Default)]
pub(super) struct Burst {
    opener: Option<Arc<dyn Kernels>>,
    /// The time at which the launches that are not held are thought to finish, at the earliest.
    busy_until: Option<Instant>,
    /// While the backlog has nothing but held launches, the time from which their delay counts.
    held_since: Option<Instant>,
    /// The number of launches to come that are not held.
    exempt: usize,
    /// The number of submitters that are waiting for the device to catch up. Held launches are not late meanwhile.
    stalled: usize,
}

impl Burst {
    /// Notes that the device is busy for at least so long from now, and starts the delay of any held launches afresh.
    fn keep_busy(&mut self, duration: Duration) {
        self.busy_until = self.busy_until.max(Some(Instant::now() + duration));
        self.held_since = self.held_since.and(self.busy_until);
    }

    /// Notes that a submitter starts or stops waiting for the device to catch up.
    pub(super) fn set_stalled(&mut self, is_stalled: bool) {
        self.stalled = if is_stalled { self.stalled + 1 } else { self.stalled - 1 };
        self.keep_busy(Duration::ZERO);
    }
}

impl Timeline {
    pub(crate) fn coalesces(&self) -> bool {
        self.coalescer.is_some()
    }

    pub(super) fn can_coalesce(&self, subject: &Subject, after: &Dependencies) -> bool {
        let (Some(coalescer), Subject::Kernels(launch)) = (&self.coalescer, subject) else { return false };
        after.is_empty() && after.lineage.steps() == 1 && coalescer.accepts(&**launch)
    }

    fn coalescer(&self) -> &dyn Coalescer {
        self.coalescer.as_deref().map(|it| &**it).expect("only a coalescer has launches held")
    }

    fn policy(&self) -> HoldPolicy {
        self.coalescer().policy()
    }

    /// A timeline that never holds a launch need not watch the clock.
    pub(super) fn may_hold(&self) -> bool {
        !self.policy().gap.is_zero()
    }

    /// Notes that a launch which could be merged has been submitted.
    pub(super) fn note_in_burst(&self, burst: &mut Burst, launch: &Subject, is_held: bool, is_opener: bool) {
        let Subject::Kernels(launch) = launch else { return };
        if !is_held && self.may_hold() {
            burst.keep_busy(self.coalescer().duration(&**launch));
        } else if is_held && burst.held_since.is_none() {
            burst.held_since = burst.busy_until.max(Some(Instant::now()));
        }
        if is_opener {
            burst.opener = Some(launch.clone());
        }
    }

    /// Whether a launch that could be merged, and that is about to be submitted, is to be held.
    pub(super) fn holds(&self, state: &mut State) -> bool {
        let State { submitted, finished, ref running, ref backlog, ref mut burst, .. } = *state;
        let last = backlog.pending.back().map(|last| &last.operation).or(running.back().map(|last| &last.operation));
        if submitted == finished {
            burst.busy_until = None;
            return false;
        }
        if submitted - finished >= RING as u64
            || burst.held_since.is_none() && !backlog.lets_pass()
            // The event of the launch before has to be signalled as soon as that has finished.
            || last.is_some_and(|last| last.has_event())
        {
            return false;
        }
        if burst.exempt > 0 {
            burst.exempt -= 1;
            return false;
        }
        // Once a hold has begun, the worker watches the clock. A pause of the submitter's then cuts no run short.
        burst.held_since.is_some() || burst.busy_until.is_some_and(|end| end.elapsed() < self.policy().gap)
    }

    /// The time for which the worker is still to hold the backlog. If that time is up, this ends the hold.
    pub(super) fn remaining_hold(&self, state: &mut State) -> Option<Duration> {
        let State { backlog, burst, .. } = state;
        let (held, delay) = (burst.held_since?.elapsed(), self.policy().delay);
        if !backlog.is_wanted() {
            if burst.stalled > 0 || held < delay {
                return Some(if burst.stalled > 0 { delay } else { delay - held });
            }
            burst.exempt = BACKOFF * backlog.pending.len();
        }
        burst.held_since = None;
        None
    }

    /// Issues the launches that are held, as far as that can be done without waiting.
    pub(super) fn release<'a>(&'a self, mut state: Locked<'a>) -> Locked<'a> {
        while state.burst.held_since.is_some() && state.backlog.is_open() {
            state = self.issue_run(state, false);
        }
        if state.burst.held_since.take().is_some() {
            self.call_worker(&mut state.backlog, true);
        }
        state
    }

    /// Issues some of the held launches if they fill the coalescer's window.
    pub(super) fn release_if_full<'a>(&'a self, state: Locked<'a>) -> Locked<'a> {
        let is_full = state.backlog.pending.len() >= self.policy().window && state.backlog.is_open();
        if is_full { self.issue_run(state, false) } else { state }
    }

    /// Hands the launches at the front of the backlog to the coalescer. The first one can be merged, and has its slot.
    pub(super) fn issue_run<'a>(&'a self, mut state: Locked<'a>, may_block: bool) -> Locked<'a> {
        let (coalescer, mut launches) = (self.coalescer(), Vec::new());
        for Pending { operation, can_coalesce, .. } in state.backlog.pending.iter().take(coalescer.policy().window) {
            match &operation.subject {
                Subject::Kernels(launch) if *can_coalesce && state.has_slots_for(operation) => {
                    launches.push(launch.clone())
                }
                _ => break,
            }
            if operation.has_event() {
                break;
            }
        }
        let (slot, len) = (state.backlog.pending[0].operation.first_slot(), launches.len());
        let duration = coalescer.duration(&*launches[0]);
        let run = Run { launches, opener: state.burst.opener.clone(), slot, may_block };
        self.leave_event(&mut state);
        state.backlog.busy = Some(Vec::new());
        drop(state);

        let Issued { places, is_merged, refusal } =
            contain(|| coalescer.issue(run, &**self.stream)).unwrap_or_else(|| {
                let error = Error::new(ErrorKind::Driver, "internal error in merging launches, please report it");
                Issued { places: (0..len).collect(), is_merged: false, refusal: Some((0, error)) }
            });
        let count = places.len();
        if let Some((accepted, _)) = refusal {
            self.abandon(slot + accepted..slot + count);
        }

        let mut state = lock(&self.state);
        for place in places {
            let Pending { operation, after, .. } = state.backlog.pending.pop_front().expect("the run is still there");
            let issued = match &refusal {
                Some((accepted, error)) if place >= *accepted => Err(error.clone()),
                _ => Ok(None),
            };
            state.add_running(Running { operation, slot: slot + place, issued, lineage: after.lineage });
        }
        let goes_on = count > 0 && !state.backlog.pending.is_empty();
        state.burst.held_since.take_if(|_| !goes_on);
        state.burst.keep_busy(duration);
        if is_merged {
            state.burst.exempt = 0;
        }
        state = self.end_issue(state, self.device.is_on_host);
        if count == 0 {
            self.call_worker(&mut state.backlog, true);
        }
        state
    }
}
