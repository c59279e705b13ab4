//! Ids, barriers, fences and ballots.

use rspirv::spirv::{self, BuiltIn, Capability, Decoration, GroupOperation, MemorySemantics, StorageClass, Word};

use super::SubGroups;
use super::rows::Part;
use super::translate::Translator;
use crate::ir::{Fence, Id, Inst, Op, Scalar, Scope, Var};

impl Translator<'_> {
    pub(super) fn id(&mut self, id: Id, result: Var) -> Word {
        let wide = self.wide_id(id);
        self.narrowed(wide, result)
    }

    /// Computes a part of the local id from the row and the lane.
    pub(super) fn part_of_id(&mut self, part: Part, result: Var) -> Word {
        let (Part::Quotient(rows) | Part::Remainder(rows)) = part;
        let (row, rows) = (self.wide_id(Id::SubGroup), self.out.constant(Scalar::U64, rows));
        let wide = match part {
            Part::Quotient(_) => self.out.op(spirv::Op::UDiv, Scalar::U64, &[row, rows]),
            Part::Remainder(_) => {
                let row = self.out.op(spirv::Op::UMod, Scalar::U64, &[row, rows]);
                self.id_in_row(row)
            }
        };
        self.narrowed(wide, result)
    }

    fn narrowed(&mut self, wide: Word, result: Var) -> Word {
        self.wide_ids.insert(result.into(), wide);
        self.convert(wide, Scalar::U64, result.ty)
    }

    pub(super) fn wide_id(&mut self, id: Id) -> Word {
        let (shape, has_rows) = (self.kernel.shape, self.rows.is_some());
        let op = match id {
            Id::Group(axis) => return self.built_in(BuiltIn::WorkgroupId, 2 - axis as u32),
            Id::Lane if has_rows => return self.built_in(BuiltIn::LocalInvocationId, 0),
            Id::SubGroup if has_rows => return self.built_in(BuiltIn::LocalInvocationId, 1),
            Id::Local if has_rows => {
                let row = self.wide_id(Id::SubGroup);
                return self.id_in_row(row);
            }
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

    /// The local id that this lane has in some row.
    fn id_in_row(&mut self, row: Word) -> Word {
        let (lane, width) = (self.wide_id(Id::Lane), self.out.constant(Scalar::U64, self.kernel.shape.width.into()));
        let first = self.out.op(spirv::Op::IMul, Scalar::U64, &[row, width]);
        self.out.op(spirv::Op::IAdd, Scalar::U64, &[first, lane])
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

    pub(super) fn scope(&mut self, scope: Scope) -> Word {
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

    pub(super) fn barrier(&mut self, scope: Scope) {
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
            (Op::Shuffle(kind), &[x, n]) => Some(self.shuffle(kind, inst.args[0].ty(), x, n)),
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
}
