//! Ids, barriers, fences, ballots and shuffles.

use rspirv::spirv::{self, BuiltIn, Capability, Decoration, GroupOperation, MemorySemantics, StorageClass, Word};

use super::translate::Translator;
use super::{SubGroups, Target};
use crate::TargetInfo;
use crate::ir::{Fence, Id, Inst, Op, Scalar, Scope, Shuffle, Var};

impl Translator<'_> {
    pub(super) fn id(&mut self, id: Id, result: Var) -> Word {
        let wide = self.wide_id(id);
        self.wide_ids.insert(result.into(), wide);
        self.convert(wide, Scalar::U64, Scalar::U32)
    }

    fn wide_id(&mut self, id: Id) -> Word {
        let shape = self.kernel.shape;
        let op = match id {
            Id::Group(axis) => return self.built_in(BuiltIn::WorkgroupId, 2 - axis as u32),
            Id::Local => return self.built_in(BuiltIn::LocalInvocationId, 0),
            // A driver sees that local ids are consecutive, but not that their remainders are.
            Id::Lane if shape.items() <= shape.width => return self.wide_id(Id::Local),
            Id::SubGroup if shape.items() <= shape.width => return self.out.constant(Scalar::U64, 0),
            Id::SubGroup => spirv::Op::UDiv,
            Id::Lane => spirv::Op::UMod,
        };
        let (local, width) = (self.wide_id(Id::Local), self.out.constant(Scalar::U64, shape.width.into()));
        self.out.op(op, Scalar::U64, &[local, width])
    }

    fn built_in(&mut self, which: BuiltIn, axis: u32) -> Word {
        let ty = self.out.vector(Scalar::U64, 3);
        let variable = *self.built_ins.entry(which).or_insert_with(|| {
            let variable = self.out.global(StorageClass::Input, ty, None);
            self.out.builder.decorate(variable, Decoration::BuiltIn, [which.into()]);
            self.out.builder.decorate(variable, Decoration::Constant, []);
            // Drivers that translate to LLVM call the function that has this name.
            self.out.builder.name(variable, format!("__spirv_BuiltIn{which:?}"));
            variable
        });
        let all = self.out.value(spirv::Op::Load, ty, &[variable]);
        self.component(all, Scalar::U64, axis)
    }

    fn component(&mut self, vector: Word, ty: Scalar, index: u32) -> Word {
        let ty = self.out.scalar(ty);
        self.out.emit(|builder| builder.composite_extract(ty, None, vector, [index]))
    }

    fn scope(&mut self, scope: Scope) -> Word {
        let scope = if scope == Scope::SubGroup { spirv::Scope::Subgroup } else { spirv::Scope::Workgroup };
        self.out.constant(Scalar::U32, scope as u64)
    }

    /// The memory semantics that apply an order to both buffers and local memory.
    fn semantics(&mut self, order: MemorySemantics) -> Word {
        let all = order | MemorySemantics::WORKGROUP_MEMORY | MemorySemantics::CROSS_WORKGROUP_MEMORY;
        self.out.constant(Scalar::U32, all.bits().into())
    }

    pub(super) fn fence(&mut self, Fence { is_sequential, is_device_wide }: Fence) {
        let scope = if is_device_wide { spirv::Scope::Device } else { spirv::Scope::Workgroup };
        let order =
            if is_sequential { MemorySemantics::SEQUENTIALLY_CONSISTENT } else { MemorySemantics::ACQUIRE_RELEASE };
        let (scope, semantics) = (self.out.constant(Scalar::U32, scope as u64), self.semantics(order));
        self.out.emit(|builder| builder.memory_barrier(scope, semantics));
    }

    fn barrier(&mut self, scope: Scope) {
        let (scope, semantics) = (self.scope(scope), self.semantics(MemorySemantics::ACQUIRE_RELEASE));
        self.out.emit(|builder| builder.control_barrier(scope, scope, semantics));
    }

    pub(super) fn collective(&mut self, inst: &Inst) -> Option<Word> {
        let args = Vec::from_iter(inst.args.iter().map(|&arg| self.operand(arg)));
        match (inst.op, &args[..]) {
            (Op::Barrier(scope), []) => {
                self.barrier(scope);
                None
            }
            (Op::Ballot, &[predicate]) => Some(self.ballot(predicate)),
            (Op::Shuffle(Shuffle::Index), &[x, lane]) => Some(self.shuffle(inst.args[0].ty(), x, lane)),
            (op, _) => unreachable!("`{op}` has been expanded"),
        }
    }

    fn ballot(&mut self, predicate: Word) -> Word {
        let scope = self.scope(Scope::SubGroup);
        if self.target.sub_groups == SubGroups::Intel {
            return self.ballot_by_sum(scope, predicate);
        }
        self.out.require(Capability::GroupNonUniformBallot);
        let ty = self.out.vector(Scalar::U32, 4);
        let words = self.out.value(spirv::Op::GroupNonUniformBallot, ty, &[scope, predicate]);
        let ty = self.out.vector(Scalar::U64, 2);
        let halves = self.out.value(spirv::Op::Bitcast, ty, &[words]);
        let bits = self.component(halves, Scalar::U64, 0);
        if !self.target.takes_vector_hints {
            return bits;
        }
        // The vectoriser does not know that a ballot is uniform, and would gather from any address that depends on one.
        self.out.require(Capability::Groups);
        let first_lane = self.out.constant(Scalar::U32, 0);
        self.out.op(spirv::Op::GroupBroadcast, Scalar::U64, &[scope, bits, first_lane])
    }

    /// Builds a ballot from a sum over the sub-group, to which each lane adds its own bit.
    fn ballot_by_sum(&mut self, scope: Word, predicate: Word) -> Word {
        self.out.require(Capability::Groups);
        let ty = if self.kernel.shape.width > 32 { Scalar::U64 } else { Scalar::U32 };
        let lane = self.wide_id(Id::Lane);
        let (vote, lane) = (self.convert(predicate, Scalar::Bool, ty), self.convert(lane, Scalar::U64, ty));
        let bit = self.out.op(spirv::Op::ShiftLeftLogical, ty, &[vote, lane]);
        let sum_type = self.out.scalar(ty);
        let sum = self.out.emit(|builder| builder.group_i_add(sum_type, None, scope, GroupOperation::Reduce, bit));
        self.convert(sum, ty, Scalar::U64)
    }

    /// Shuffles a value as a `u32` or a `u64`, which are the types that every driver can shuffle.
    fn shuffle(&mut self, ty: Scalar, x: Word, lane: Word) -> Word {
        let carrier = if ty.size() == 8 { Scalar::U64 } else { Scalar::U32 };
        let bits = if ty.is_float() { self.bitcast(x, ty, carrier) } else { self.convert(x, ty, carrier) };
        let moved = if let Some(words) = self.shuffle_words() {
            self.shuffle_in_memory(words, carrier, bits, lane)
        } else if self.target.sub_groups == SubGroups::Intel {
            self.out.require(Capability::SubgroupShuffleINTEL);
            self.out.op(spirv::Op::SubgroupShuffleINTEL, carrier, &[bits, lane])
        } else {
            self.out.require(Capability::GroupNonUniformShuffle);
            let scope = self.scope(Scope::SubGroup);
            self.out.op(spirv::Op::GroupNonUniformShuffle, carrier, &[scope, bits, lane])
        };
        match ty {
            Scalar::Bool => self.truth(moved, carrier),
            _ if ty.is_float() => self.bitcast(moved, carrier, ty),
            _ => self.convert(moved, carrier, ty),
        }
    }

    /// A `u64` of local memory for each lane of the work-group, if shuffles are to go through that.
    fn shuffle_words(&mut self) -> Option<Word> {
        let shape = self.kernel.shape;
        let lanes = shape.items().next_multiple_of(shape.width);
        let is_wide = TargetInfo::SPIRV_CPU.widest_native_shuffle.is_some_and(|widest| shape.width > widest);
        if !self.target.shuffles_in_memory || !is_wide || 8 * lanes as usize > Target::SHUFFLE_BYTES {
            return None;
        }
        Some(*self.shuffle_words.get_or_insert_with(|| {
            let word = self.out.scalar(Scalar::U64);
            let array = self.out.array(word, lanes.into());
            self.out.global(StorageClass::Workgroup, array, None)
        }))
    }

    /// Each lane stores its value, and then loads that of `source`.
    fn shuffle_in_memory(&mut self, words: Word, ty: Scalar, x: Word, source: Word) -> Word {
        let (own, lane) = (self.wide_id(Id::Local), self.wide_id(Id::Lane));
        let last_lane = self.out.constant(Scalar::U32, (self.kernel.shape.width - 1).into());
        let source = self.out.op(spirv::Op::BitwiseAnd, Scalar::U32, &[source, last_lane]);
        let source = self.convert(source, Scalar::U32, Scalar::U64);
        let first = self.out.op(spirv::Op::ISub, Scalar::U64, &[own, lane]);
        let other = self.out.op(spirv::Op::IAdd, Scalar::U64, &[first, source]);

        let word = self.out.scalar(Scalar::U64);
        let pointer = self.out.pointer(StorageClass::Workgroup, word);
        let [own, other] =
            [own, other].map(|index| self.out.value(spirv::Op::InBoundsAccessChain, pointer, &[words, index]));
        let wide = self.convert(x, ty, Scalar::U64);
        self.out.emit(|builder| builder.store(own, wide, None, []));
        self.barrier(Scope::SubGroup);
        let moved = self.out.value(spirv::Op::Load, word, &[other]);
        self.barrier(Scope::SubGroup);
        self.convert(moved, Scalar::U64, ty)
    }
}
