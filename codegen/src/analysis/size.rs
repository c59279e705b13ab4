//! Counts the instructions that a kernel has once its unroll hints are followed. Any target's compiler would take
//! minutes over one that is too large, so that is found out here.
//!
//! A loop that is to be unrolled fully is run, round by round, on those of its values that are constants.

use rustc_hash::{FxHashMap, FxHashSet};

use super::partial_eval::{PartialEvaluator, State, Values};
use crate::error::Error;
use crate::ir::{BinaryOp, Exit, Inst, Kernel, Label, Labelled, Location, Op, Region, UnaryOp, Unroll};

pub(crate) const MAX_INSTRUCTIONS: u64 = 100_000;
/// A loop that could have ended in some round, and goes on for this many, is taken to have no fixed number of them.
const PATIENCE: u64 = 1024;

/// Fails if the kernel is too large. Returns the loops that are to be unrolled fully and have a known number of rounds.
pub(crate) fn measure(kernel: &Kernel) -> Result<FxHashSet<Label>, Error> {
    let mut count = Count::new(kernel, &kernel.unroll, MAX_INSTRUCTIONS);
    let Err(overflow) = count.region(&kernel.body) else {
        let fully = kernel.unroll.iter().filter_map(|(&label, &hint)| (hint == Unroll::Fully).then_some(label));
        return Ok(&FxHashSet::from_iter(fully) - &count.open_ended);
    };
    let size = written(&kernel.body);
    let why = match overflow {
        Overflow::Unrolling(at, rounds) if size <= MAX_INSTRUCTIONS => {
            format!("grows from {size} instructions to {} with {rounds} rounds of the loop at {at}", count.total)
        }
        _ => {
            let (size, (at, share)) = (size.max(count.total), commonest(&kernel.body, |_| true));
            format!("has {size} instructions once inlined and optimised, of which {share} are from {at}")
        }
    };
    Err(Error::too_large(kernel, format!("it {why}, and the most is {MAX_INSTRUCTIONS}")))
}

/// Loops without a hint that have loops inside, and at most `limit` instructions once all of those are unrolled. There
/// are none if the whole kernel would then have more than four times as many.
pub(crate) fn small_nests(kernel: &Kernel, limit: u64) -> Vec<Label> {
    let (mut nests, mut hints) = (Vec::new(), kernel.unroll.clone());
    kernel.body.visit(&mut |region| {
        let Exit::Loop(node, first) = &region.exit else { return };
        let mut loops = FxHashMap::from_iter([(node.label, Unroll::Fully)]);
        node.body.visit(&mut |inner| {
            if let Exit::Loop(inner, _) = &inner.exit {
                loops.insert(inner.label, *kernel.unroll.get(&inner.label).unwrap_or(&Unroll::Fully));
            }
        });
        let fits = || {
            let mut count = Count::new(kernel, &loops, limit);
            count.looped(node, count.state.values(first)).is_ok() && count.open_ended.is_empty()
        };
        if loops.len() > 1 && !kernel.unroll.contains_key(&node.label) && fits() {
            nests.push(node.label);
            hints.extend(loops);
        }
    });
    if nests.is_empty() || Count::new(kernel, &hints, 4 * limit).region(&kernel.body).is_ok() {
        nests
    } else {
        Vec::new()
    }
}

/// The position that has the most instructions of some kind, and their number. Those that a pass has made have none.
pub(crate) fn commonest(region: &Region, is_of_kind: impl Fn(&Inst) -> bool) -> (Location, u64) {
    let mut shares = FxHashMap::default();
    region.for_each_inst(|inst| *shares.entry(inst.at).or_default() += u64::from(is_of_kind(inst)));
    let placed = shares.into_iter().filter(|(at, _)| at.line != 0);
    placed.max_by_key(|&(at, share)| (share, at.line, at.column)).unwrap_or_default()
}

/// The number of instructions, with no loop unrolled.
pub(crate) fn written(region: &Region) -> u64 {
    let mut size = 0;
    region.for_each_inst(|_| size += 1);
    size
}

/// As [`written`], but a float division or root counts as the sequence that a GPU's compiler makes of it.
pub(crate) fn weight(region: &Region) -> u64 {
    let mut weight = 0;
    region.for_each_inst(|inst| {
        let is_expanded = matches!(inst.op, Op::Binary(BinaryOp::Div) | Op::Unary(UnaryOp::Sqrt));
        weight += if is_expanded && inst.args[0].ty().is_float() { 16 } else { 1 };
    });
    weight
}

/// Where the count went past the limit.
enum Overflow {
    Inline,
    /// In this round of the outermost loop that has a hint.
    Unrolling(Location, u64),
}

struct Count<'k> {
    hints: &'k FxHashMap<Label, Unroll>,
    limit: u64,
    total: u64,
    state: State,
    /// The loops that are to be unrolled fully, but have turned out to have no fixed number of rounds.
    open_ended: FxHashSet<Label>,
}

impl PartialEvaluator for Count<'_> {
    type Stop = Overflow;

    fn state(&mut self) -> &mut State {
        &mut self.state
    }

    fn spend(&mut self) -> Result<(), Overflow> {
        self.add(1)
    }

    /// That a loop may panic says nothing of its rounds, so a check's exit is not followed.
    fn check(&mut self, _: u32, body: &Region) -> Result<(), Overflow> {
        self.add(written(body))
    }

    fn looped(&mut self, node: &Labelled, first: Values) -> Result<(), Overflow> {
        let before = self.total;
        let rounds = match self.hints.get(&node.label) {
            Some(Unroll::Fully) if !self.open_ended.contains(&node.label) => return self.unrolled(node, first),
            Some(&Unroll::By(rounds @ 2..)) => rounds.into(),
            _ => 1,
        };
        self.round(node, vec![None; first.len()])?;
        self.add((self.total - before) * (rounds - 1)).map_err(|_| Overflow::Unrolling(position(node), rounds))
    }
}

impl<'k> Count<'k> {
    fn new(kernel: &Kernel, hints: &'k FxHashMap<Label, Unroll>, limit: u64) -> Self {
        Self { hints, limit, total: 0, state: State::new(kernel, None), open_ended: FxHashSet::default() }
    }

    fn add(&mut self, instructions: u64) -> Result<(), Overflow> {
        self.total = self.total.saturating_add(instructions);
        if self.total > self.limit { Err(Overflow::Inline) } else { Ok(()) }
    }

    fn unrolled(&mut self, node: &Labelled, first: Values) -> Result<(), Overflow> {
        let (total, jumps, returns) = (self.total, self.state.jumps.len(), self.state.returns);
        let (mut args, mut may_have_ended) = (first.clone(), false);
        for rounds in 1.. {
            // The jump back counts, so that even an empty loop comes to an end.
            match self.add(1).and_then(|()| self.round(node, args)) {
                Ok(None) => return Ok(()),
                Err(_) if !may_have_ended => return Err(Overflow::Unrolling(position(node), rounds)),
                Ok(Some(next)) if !may_have_ended || rounds < PATIENCE => args = next,
                _ => break,
            }
            may_have_ended = self.state.jumps.len() > jumps || self.state.returns > returns;
        }
        self.total = total;
        self.state.jumps.truncate(jumps);
        self.open_ended.insert(node.label);
        self.looped(node, first)
    }
}

/// The position of a loop's first instruction, which is as a rule the test at its top.
fn position(node: &Labelled) -> Location {
    let mut first = None;
    node.body.for_each_inst(|inst| first = first.or(Some(inst.at)));
    first.unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::Stmt;

    #[test]
    fn the_commonest_position_is_in_the_source() {
        let barriers = "barrier(work_group)\n".repeat(3);
        let mut kernel: Kernel = format!("kernel test [1, 1, 1] width 1\n{{\n{barriers}return\n}}\n").parse().unwrap();
        for (stmt, line) in kernel.body.stmts.iter_mut().zip([0, 7, 0]) {
            let Stmt::Inst(inst) = stmt else { unreachable!("each is a barrier") };
            inst.at.line = line;
        }
        let (at, share) = commonest(&kernel.body, |_| true);
        assert_eq!((at.line, share), (7, 1));
    }
}
