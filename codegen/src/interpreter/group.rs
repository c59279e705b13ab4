//! Runs the items of one work-group in turn, each until it has to wait for the others.

use std::ops::Range;

use super::bytecode::{Bytecode, Step};
use super::deadlock::History;
use super::memory::{Buffer, Memory, PRIVATE, segment};
use super::sanitizer::{Hazard, Watch};
use crate::ir::{AtomicOp, Id, Op, Scalar, Scope, Shuffle, evaluate};

/// What unwritten memory and unspecified results hold. Zero would hide a dependence on them.
const GARBAGE: u8 = 0xa5;
/// How often an item may read shared memory before the others get a turn. It may be waiting for one of them.
const PATIENCE: u32 = 1 << 14;
/// How many reads an atomic counts as, since that is the proper way to wait.
const ATOMIC_READS: u32 = PATIENCE / 16;

pub(super) enum Progress {
    Finished,
    Paused,
}

/// Why a launch cannot go on.
pub(super) enum Stop {
    Hazard(Box<Hazard>),
    /// The compiler has broken a rule.
    Bug(String),
}

impl From<Box<Hazard>> for Stop {
    fn from(hazard: Box<Hazard>) -> Self {
        Self::Hazard(hazard)
    }
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    Running,
    /// The item is at a collective.
    Waiting(Scope),
    Finished,
}

#[derive(Clone, PartialEq)]
struct Item {
    state: State,
    step: usize,
    registers: Vec<u64>,
    private: Vec<u8>,
}

/// All that the items' next steps depend on, apart from the buffers.
#[derive(Clone, PartialEq)]
struct Own {
    items: Vec<Item>,
    local: Vec<u8>,
}

pub(super) struct Group<'p> {
    bytecode: &'p Bytecode,
    id: [u32; 3],
    own: Own,
    /// The group's states at earlier pauses.
    history: History<Own>,
    /// Room for the values of a jump or a collective.
    moving: Vec<u64>,
    watch: Option<Watch<'p>>,
}

impl<'p> Group<'p> {
    pub(super) fn new(bytecode: &'p Bytecode, registers: &[u64], local_memory: usize) -> Self {
        let private = vec![GARBAGE; bytecode.private_size];
        let item = Item { state: State::Finished, step: 0, registers: registers.to_vec(), private };
        let items = vec![item; bytecode.shape.items() as usize];
        let own = Own { items, local: vec![GARBAGE; local_memory] };
        Self { bytecode, id: [0; 3], own, history: History::new(), moving: Vec::new(), watch: None }
    }

    /// Resets the group for another position. Registers need no resetting, since each is written before it is read.
    pub(super) fn started(mut self, id: [u32; 3], watch: Option<Watch<'p>>) -> Self {
        (self.id, self.watch, self.history) = (id, watch, History::new());
        self.own.local.fill(GARBAGE);
        self.own.items.iter_mut().for_each(|item| (item.state, item.step) = (State::Running, 0));
        self
    }

    pub(super) fn advance(&mut self, buffers: &mut [Buffer]) -> Result<Progress, Stop> {
        let progress = self.take_turns(buffers)?;
        if let Some(watch) = &mut self.watch {
            watch.conclude()?;
            if matches!(progress, Progress::Paused) && self.history.repeats(&self.own, buffers) {
                watch.deadlock()?;
            }
        }
        Ok(progress)
    }

    fn take_turns(&mut self, buffers: &mut [Buffer]) -> Result<Progress, Stop> {
        let (count, width) = (self.own.items.len(), self.bytecode.shape.width as usize);
        let mut patience = PATIENCE * count as u32;
        loop {
            // A sub-group runs as far ahead as it can, which shows up a missing work-group barrier.
            for lanes in (0..count).step_by(width).map(|first| first..count.min(first + width)) {
                loop {
                    for item in lanes.clone() {
                        patience = patience.saturating_sub(self.run(item, buffers)?);
                    }
                    if !self.meet(lanes.clone(), Scope::SubGroup)? || patience == 0 {
                        break;
                    }
                }
            }
            self.meet(0..count, Scope::WorkGroup)?;
            if self.own.items.iter().all(|item| item.state == State::Finished) {
                return Ok(Progress::Finished);
            }
            if patience == 0 {
                return Ok(Progress::Paused);
            }
            if self.own.items.iter().all(|item| item.state != State::Running) {
                return Err(Stop::Bug("items wait at a collective that others of their group do not reach".into()));
            }
        }
    }

    /// Runs an item until it finishes, reaches a collective or loses patience. Returns how much patience it has lost.
    fn run(&mut self, index: usize, buffers: &mut [Buffer]) -> Result<u32, Stop> {
        let Item { state, step, registers, private } = &mut self.own.items[index];
        let mut memory = Memory { private, local: &mut self.own.local, constant: &self.bytecode.constants, buffers };
        let mut reads = 0;
        while *state == State::Running && reads < PATIENCE {
            match &self.bytecode.steps[*step] {
                &Step::Inst { op, ty, result, args, ref at } => {
                    if let Some(scope) = op.scope() {
                        *state = State::Waiting(scope);
                        break;
                    }
                    let args = args.map(|arg| registers[arg as usize]);
                    let bits = match op {
                        Op::Id(Id::Group(axis)) => Some(self.id[axis].into()),
                        Op::Id(id) => self.bytecode.shape.id(id, index as u32).map(u64::from),
                        _ => execute(op, ty, args, &mut memory),
                    }
                    .ok_or_else(|| Stop::Bug(format!("the `{op}` at {at} is undefined for the operands {args:x?}")))?;
                    registers[result as usize] = bits;
                    if !op.is_pure() && segment(args[0]) != PRIVATE {
                        reads += if op.is_atomic() { ATOMIC_READS } else { matches!(op, Op::Load(_)).into() };
                        if let Some(watch) = &mut self.watch {
                            watch.step(index, *step, args, bits)?;
                        }
                    }
                    *step += 1;
                }
                &Step::Unless(condition, target) => {
                    *step = if registers[condition as usize] != 0 { *step + 1 } else { target };
                }
                Step::Jump(target, moves) => {
                    self.moving.clear();
                    self.moving.extend(moves.iter().map(|&(_, from)| registers[from as usize]));
                    moves.iter().zip(&self.moving).for_each(|(&(to, _), &bits)| registers[to as usize] = bits);
                    *step = *target;
                }
                Step::Finish => *state = State::Finished,
            }
        }
        Ok(reads)
    }

    /// Carries out the collective at which all of `members` wait, and returns whether there was one.
    fn meet(&mut self, range: Range<usize>, scope: Scope) -> Result<bool, Stop> {
        let (members, width) = (&mut self.own.items[range.clone()], self.bytecode.shape.width as usize);
        // As on an NVIDIA GPU, a work-group goes on without the items that have finished.
        let is_awaited = |item: &Item| scope == Scope::SubGroup || item.state != State::Finished;
        let awaited = || members.iter().filter(|item| is_awaited(item));
        let is_complete = awaited().all(|item| item.state == State::Waiting(scope));
        let Some(&Item { step, .. }) = awaited().next().filter(|_| is_complete) else { return Ok(false) };
        let Step::Inst { op, result, args, at, .. } = self.bytecode.steps[step] else { unreachable!("it waits") };
        if awaited().any(|item| item.step != step) {
            return Err(Stop::Bug(format!("some items wait at the `{op}` at {at}, and others elsewhere")));
        }
        if let Some(watch) = &mut self.watch {
            watch.meet(range, op)?;
        }

        self.moving.clear();
        self.moving.extend(awaited().map(|item| item.registers[args[0] as usize]));
        let given = &self.moving;
        let verdict = match op {
            Op::Any(_) => given.contains(&1).into(),
            Op::Ballot => given.iter().rev().fold(0, |mask, vote| mask << 1 | vote),
            _ => 0,
        };
        for (lane, item) in members.iter_mut().filter(|item| is_awaited(item)).enumerate() {
            let n = item.registers[args[1] as usize] as usize;
            item.registers[result as usize] = match op {
                Op::Shuffle(shuffle) => {
                    let source = match shuffle {
                        Shuffle::Index => n,
                        Shuffle::Xor => lane ^ n,
                        Shuffle::Down => lane + n,
                        Shuffle::Up => lane.wrapping_sub(n),
                    };
                    let keeps_own = n < width && source >= width;
                    given.get(source).copied().unwrap_or(given[lane] ^ u64::from(!keeps_own))
                }
                _ => verdict,
            };
            (item.state, item.step) = (State::Running, step + 1);
        }
        Ok(true)
    }
}

/// Runs an instruction that involves no other item. Items take turns, so every access is atomic.
#[inline]
fn execute(op: Op, ty: Scalar, args @ [address, x, y]: [u64; 3], memory: &mut Memory) -> Option<u64> {
    match op {
        Op::Offset(stride) => Some(address.wrapping_add(x.wrapping_mul(stride))),
        Op::Fence(_) | Op::Note(_) => Some(0),
        Op::Load(_) | Op::AtomicLoad(_) => memory.load(address, ty),
        Op::Store | Op::AtomicStore => memory.store(address, ty, x).map(|()| 0),
        Op::Atomic(_) | Op::CompareExchange => {
            let old = memory.load(address, ty)?;
            let new = match op {
                Op::Atomic(AtomicOp::Fetch(op)) => evaluate(Op::Binary(op), ty, [old, x, 0])?,
                Op::Atomic(AtomicOp::Swap) => x,
                _ if old == x => y,
                _ => old,
            };
            memory.store(address, ty, new).map(|()| old)
        }
        _ => evaluate(op, ty, args),
    }
}
