//! Runs a launch's work-groups one after another, with a coroutine for each item.
//!
//! A lane runs up to its next cross-lane operation, where all live lanes of its wavefront have to be at the same call.
//! A lane that spins lets the other wavefronts go on, but like the hardware's never the other lanes of its own.

use std::cell::{Cell, RefCell};
use std::ops::Range;
use std::sync::LazyLock;
use std::{ptr, slice};

use corosensei::stack::DefaultStack;
use corosensei::{Coroutine, CoroutineResult, Yielder};

use crate::jit::{MARGIN, Program};
use crate::launch::Launch;
use crate::memory::GARBAGE;
use crate::violation;

/// The atomics of a lane, or the cross-lane operations of a wavefront, after which the next wavefront has its turn.
const TURN: u32 = 61;
const STACK: usize = 2 << 20;

/// The cross-lane operations, with the numbers that `intrinsics.ll` has for them.
#[derive(Clone, Copy, PartialEq)]
#[repr(u32)]
#[expect(dead_code, reason = "the kernel's code makes them")]
pub(crate) enum Operation {
    Barrier,
    Ballot,
    Permute,
}

#[derive(Clone, Copy)]
struct Meeting {
    site: usize,
    operation: Operation,
    source: u32,
    value: u64,
}

/// An item stops for a meeting, or without one because its turn is over. It is resumed with the meeting's result.
type Stop = Option<Meeting>;

/// What the kernel's code asks about the item that is running.
struct Item {
    /// The group's x, y and z, and then the item's.
    ids: [u32; 6],
    on_host: *const [Range<usize>],
    yielder: *const Yielder<u64, Stop>,
    atomics: Cell<u32>,
}

thread_local! {
    static RUNNING: Cell<*const Item> = const { Cell::new(ptr::null()) };
    static SPARE_STACKS: RefCell<Vec<DefaultStack>> = const { RefCell::new(Vec::new()) };
}

fn running() -> &'static Item {
    // SAFETY: only a kernel's code gets here, whose item is on the same stack.
    unsafe { &*RUNNING.get() }
}

fn stop(stop: Stop) -> u64 {
    let item = running();
    // SAFETY: the yielder outlives its item.
    let result = unsafe { &*item.yielder }.suspend(stop);
    RUNNING.set(item);
    result
}

pub(crate) extern "C" fn id(which: u32) -> u32 {
    running().ids[which as usize]
}

pub(crate) extern "C" fn meet(site: usize, operation: Operation, source: u32, value: u64) -> u64 {
    stop(Some(Meeting { site, operation, source, value }))
}

/// Is called before each atomic, with its address if it is an update.
pub(crate) extern "C" fn atomic(updated: usize) {
    let item = running();
    // SAFETY: the launch outlives its items.
    if unsafe { &*item.on_host }.iter().any(|bytes| bytes.contains(&updated)) {
        violation("an atomic update of fine-grained memory may do nothing");
    }
    item.atomics.set((item.atomics.get() + 1) % TURN);
    if item.atomics.get() == 0 {
        stop(None);
    }
}

type Code = Coroutine<u64, Stop, (), DefaultStack>;

#[derive(Default)]
struct Lane {
    /// A lane has none before it has started, or once it has ended.
    code: Option<Code>,
    has_ended: bool,
    meeting: Option<Meeting>,
    result: u64,
}

struct Wavefront<'l> {
    first_item: usize,
    lanes: &'l mut [Lane],
    is_at_barrier: bool,
}

impl Wavefront<'_> {
    fn can_go_on(&self) -> bool {
        !self.is_at_barrier && self.lanes.iter().any(|lane| !lane.has_ended)
    }

    /// Runs until the wavefront has ended, is at a barrier, or has had its turn.
    fn take_turn(&mut self, width: usize, start: &impl Fn(usize) -> Code) {
        for _ in 0..TURN {
            for (item, lane) in (self.first_item..).zip(&mut *self.lanes) {
                if lane.has_ended || lane.meeting.is_some() {
                    continue;
                }
                match lane.code.get_or_insert_with(|| start(item)).resume(lane.result) {
                    CoroutineResult::Yield(None) => return,
                    CoroutineResult::Yield(meeting) => lane.meeting = meeting,
                    CoroutineResult::Return(()) => {
                        SPARE_STACKS.with_borrow_mut(|spare| spare.extend(lane.code.take().map(Code::into_stack)));
                        lane.has_ended = true;
                    }
                }
            }
            let Some(first) = self.lanes.iter().find_map(|lane| lane.meeting) else { return };
            self.meet(first, width);
            if self.is_at_barrier {
                return;
            }
        }
    }

    fn meet(&mut self, first: Meeting, width: usize) {
        static IS_BROKEN: LazyLock<bool> = LazyLock::new(|| std::env::var_os("TEST_HIP_BROKEN").is_some());
        let mut meetings = [None; 64];
        meetings.iter_mut().zip(&mut *self.lanes).for_each(|(meeting, lane)| *meeting = lane.meeting.take());
        if meetings.iter().flatten().any(|meeting| meeting.site != first.site) {
            violation("the lanes of a wavefront are at different cross-lane operations");
        }
        let ballot = meetings.iter().rev().fold(0, |all, it| all << 1 | u64::from(it.is_some_and(|it| it.value != 0)));
        for (lane, meeting) in self.lanes.iter_mut().zip(meetings) {
            lane.result = match meeting {
                Some(Meeting { operation: Operation::Permute, source, .. }) => {
                    let source = meetings[(source as usize ^ usize::from(*IS_BROKEN)) % width];
                    source.map_or(u64::from_ne_bytes([GARBAGE.0; 8]), |source| source.value)
                }
                _ => ballot,
            };
        }
        self.is_at_barrier = first.operation == Operation::Barrier;
    }
}

fn run_group(lanes: &mut [Lane], width: usize, start: &impl Fn(usize) -> Code) {
    lanes.fill_with(Lane::default);
    let wavefront = |(number, lanes)| Wavefront { first_item: number * width, lanes, is_at_barrier: false };
    // The last goes first, since a missing barrier is most often one that makes the others wait for the first.
    let mut wavefronts = Vec::from_iter(lanes.chunks_mut(width).enumerate().rev().map(wavefront));
    loop {
        wavefronts.iter_mut().filter(|it| it.can_go_on()).for_each(|it| it.take_turn(width, start));
        if wavefronts.iter().any(Wavefront::can_go_on) {
            continue;
        }
        if !wavefronts.iter().any(|it| it.is_at_barrier) {
            return;
        }
        wavefronts.iter_mut().for_each(|it| it.is_at_barrier = false);
    }
}

/// `on_host` has the fine-grained memory that the launch can reach.
pub(crate) fn run(program: &Program, launch: &Launch, width: usize, on_host: &[Range<usize>]) {
    let ([grid_x, grid_y, grid_z], [block_x, block_y, block_z]) = (launch.grid, launch.block);
    let mut lanes = Vec::from_iter((0..block_x * block_y * block_z).map(|_| Lane::default()));
    let (entry, words, on_host) = (program.entry, launch.words.as_ptr(), ptr::from_ref(on_host));
    let groups = (0..grid_z).flat_map(|z| (0..grid_y).flat_map(move |y| (0..grid_x).map(move |x| [x, y, z])));
    for [x, y, z] in groups {
        let start = |item: usize| {
            let item = item as u32;
            let ids = [x, y, z, item % block_x, item / block_x % block_y, item / block_x / block_y];
            let stack = SPARE_STACKS.with_borrow_mut(Vec::pop).unwrap_or_else(|| DefaultStack::new(STACK).unwrap());
            Code::with_stack(stack, move |yielder, _| {
                let item = Item { ids, on_host, yielder, atomics: Cell::new(0) };
                RUNNING.set(&item);
                entry(words);
            })
        };
        let (address, size) = (program.local_memory.lock().unwrap(), launch.local_memory as usize);
        // SAFETY: the program's local memory has room for any launch's and the margin, and the lock is held.
        unsafe { (*address as *mut u8).write_bytes(GARBAGE.0, size + MARGIN) };
        run_group(&mut lanes, width, &start);
        // SAFETY: as above.
        if unsafe { slice::from_raw_parts((*address + size) as *const u8, MARGIN) } != [GARBAGE.0; MARGIN] {
            violation("a kernel has written past its local memory");
        }
    }
}
