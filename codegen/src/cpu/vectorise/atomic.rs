//! Translates atomics. No processor has them for vectors, so the running lanes take turns.

use super::Vectoriser;
use crate::analysis::Space;
use crate::ir::{AtomicOp, BinaryOp, CompareOp, Inst, Op, Scalar, UnaryOp};
use crate::llvm::{Operand, built, instruction, relax};

impl<'c> Vectoriser<'c, '_> {
    pub(super) fn atomic_inst(&self, inst: &Inst) -> Option<Operand<'c>> {
        let once = || self.one_lane(inst, &Vec::from_iter(inst.args.iter().map(|&arg| self.kept(arg))));
        match inst.op {
            _ if !inst.args.iter().all(|&arg| self.is_uniform(arg)) => self.each_lane(inst),
            Op::AtomicLoad(_) | Op::AtomicStore => once(),
            // The lanes after the first find what it has stored. Every check has one of these.
            Op::Atomic(AtomicOp::Swap) => {
                let (all, found) = (self.vector(inst.args[1]).into_vector_value(), once()?);
                Some(
                    built(self.builder.build_insert_element(all, found, self.first_running().into_int_value(), ""))
                        .into(),
                )
            }
            _ => self.each_lane(inst),
        }
    }

    fn each_lane(&self, inst: &Inst) -> Option<Operand<'c>> {
        let [results, spills @ ..] = self.spills;
        let operands = || inst.args.iter().copied().zip(spills);
        for (arg, spill) in operands().filter(|&(arg, _)| !self.is_uniform(arg)) {
            self.store(spill, self.vector(arg), 8);
        }
        if inst.op.is_atomic_update() && !self.is_linear(inst.args[0]) && self.is_shared(inst) {
            self.prefetch(spills[0]);
        }
        let result_type = inst.result.map(|result| self.vector_type(result.ty));
        if let Some(ty) = result_type {
            self.store(results, ty.const_zero(), 8);
        }
        let turn = |lane: Operand<'c>| {
            let own = |array, ty: Scalar| self.index(array, ty.size(), lane);
            let args = operands().map(|(arg, spill)| match arg.ty() {
                _ if self.is_uniform(arg) => self.kept(arg),
                ty => self.load(self.ty(ty), own(spill, ty), ty.size()),
            });
            if let (Some(found), Some(result)) = (self.one_lane(inst, &Vec::from_iter(args)), inst.result) {
                self.store(own(results, result.ty), found, result.ty.size());
            }
        };
        let running = || {
            self.each_running_lane(&turn);
            None
        };
        // An update of local memory takes no longer than finding the next lane that is running does.
        if self.is_shared(inst) {
            running();
        } else {
            let all = || {
                (0..u64::from(self.lanes)).for_each(|lane| turn(self.kept(lane.into())));
                None
            };
            self.either(self.all(self.mask), &all, &running);
        }
        result_type.map(|ty| self.load(ty, results, 8))
    }

    /// Emits a loop over the running lanes. `turn` is given a lane's number as a `u64`.
    fn each_running_lane(&self, turn: &dyn Fn(Operand<'c>)) {
        let (running, before, [top, end]) =
            (self.ballot(self.mask), self.current(), [(); 2].map(|()| self.new_block()));
        self.go_to(top);
        self.enter(top);
        let left = built(self.builder.build_phi(running.get_type(), ""));
        turn(self.unary(UnaryOp::TrailingZeros, Scalar::U64, left.as_basic_value()));
        let with = |op, y| self.combine(op, Scalar::U64, left.as_basic_value(), y);
        let later = with(BinaryOp::And, with(BinaryOp::Sub, self.kept(1_u64.into())));
        left.add_incoming(&[(&running, before), (&later, top)]);
        self.branch(self.truth(later), top, end);
        self.enter(end);
    }

    /// Asks for what all lanes will write. A processor ends one atomic before it starts on the memory for the next.
    fn prefetch(&self, addresses: Operand<'c>) {
        let [for_writing, into_all_caches, as_data] = [1_u32, 3, 1].map(|option| self.kept(option.into()));
        for lane in 0..u64::from(self.lanes) {
            let address = self.load(self.ty(Scalar::Ptr), self.index(addresses, 8, self.kept(lane.into())), 8);
            self.call("llvm.prefetch.p0", None, &[address, for_writing, into_all_caches, as_data]);
        }
    }

    /// Whether other threads can reach the memory. Local memory belongs to this one, and takes no lock.
    fn is_shared(&self, inst: &Inst) -> bool {
        self.spaces.may_be(inst.args[0], Space::WriteGlobal)
    }

    fn one_lane(&self, inst: &Inst, args: &[Operand<'c>]) -> Option<Operand<'c>> {
        let (address, ty) = (args[0], inst.result.map_or_else(|| inst.args[1].ty(), |result| result.ty));
        let (load, store) =
            (|| self.load(self.ty(ty), address, ty.size()), |value| self.store(address, value, ty.size()));
        let update = |new: &dyn Fn(Operand<'c>) -> Operand<'c>| {
            let old = self.guard(load());
            store(new(old));
            Some(old)
        };
        match inst.op {
            Op::AtomicLoad(_) => {
                let value = load();
                relax(instruction(value));
                Some(value)
            }
            Op::AtomicStore => {
                relax(store(args[1]));
                None
            }
            Op::Atomic(op) if self.is_shared(inst) => Some(self.atomic(op, ty, address, args[1])),
            Op::CompareExchange if self.is_shared(inst) => Some(self.compare_exchange(address, args[1], args[2])),
            Op::Atomic(AtomicOp::Swap) => update(&|_| args[1]),
            Op::Atomic(AtomicOp::Fetch(op)) => update(&|old| self.combine(op, ty, old, args[1])),
            Op::CompareExchange => {
                update(&|old| self.select(self.compare(CompareOp::Eq, ty, old, args[1]), args[2], old))
            }
            op => unreachable!("`{op}` is no atomic"),
        }
    }
}
