//! Shuffles, by the device's instruction or through local memory.

use rspirv::spirv::{self, Capability, StorageClass, Word};

use super::translate::Translator;
use super::{SubGroups, Target};
use crate::TargetInfo;
use crate::ir::{BinaryOp, GroupShape, Id, Math, Scalar, Scope, Shuffle};

/// The number of `u64`s of local memory that a work-group's shuffles go through, if they do. There is one for each lane,
/// and a sub-group's worth at either end for shifts to read.
pub(super) fn words_in_memory(shape: GroupShape, target: &Target) -> Option<u32> {
    let words = shape.items().next_multiple_of(shape.width) + 2 * shape.width;
    let is_wide = TargetInfo::SPIRV_CPU.widest_native_shuffle.is_some_and(|widest| shape.width > widest);
    (target.shuffles_in_memory && is_wide && 8 * words as usize <= Target::SHUFFLE_BYTES).then_some(words)
}

impl Translator<'_> {
    /// Shuffles a value as a `u32` or a `u64`, which are the types that every driver can shuffle. Only a shuffle through
    /// memory can be a shift.
    pub(super) fn shuffle(&mut self, kind: Shuffle, ty: Scalar, x: Word, n: Word) -> Word {
        let carrier = if ty.size() == 8 { Scalar::U64 } else { Scalar::U32 };
        let bits = if ty.is_float() { self.bitcast(x, ty, carrier) } else { self.convert(x, ty, carrier) };
        let moved = if let Some(words) = self.shuffle_words() {
            let wide = self.convert(bits, carrier, Scalar::U64);
            let moved = self.shuffle_in_memory(words, kind, wide, n);
            self.convert(moved, Scalar::U64, carrier)
        } else if self.target.sub_groups == SubGroups::Intel {
            self.out.require(Capability::SubgroupShuffleINTEL);
            self.out.op(spirv::Op::SubgroupShuffleINTEL, carrier, &[bits, n])
        } else {
            self.out.require(Capability::GroupNonUniformShuffle);
            let scope = self.scope(Scope::SubGroup);
            self.out.op(spirv::Op::GroupNonUniformShuffle, carrier, &[scope, bits, n])
        };
        match ty {
            Scalar::Bool => self.truth(moved, carrier),
            _ if ty.is_float() => self.bitcast(moved, carrier, ty),
            _ => self.convert(moved, carrier, ty),
        }
    }

    fn shuffle_words(&mut self) -> Option<Word> {
        let count = words_in_memory(self.kernel.shape, self.target)?;
        Some(*self.shuffle_words.get_or_insert_with(|| {
            let word = self.out.scalar(Scalar::U64);
            let array = self.out.array(word, count.into());
            self.out.global(StorageClass::Workgroup, array, None)
        }))
    }

    /// Each lane stores its value, and then loads that of its source. In a shift, the lanes load consecutive words, and
    /// those that have gone past the end of their sub-group keep their own value.
    fn shuffle_in_memory(&mut self, words: Word, kind: Shuffle, x: Word, n: Word) -> Word {
        let width = u64::from(self.kernel.shape.width);
        let [width, last] = [width, width - 1].map(|number| self.out.constant(Scalar::U64, number));
        let (local, lane) = (self.wide_id(Id::Local), self.wide_id(Id::Lane));
        let n = self.convert(n, Scalar::U32, Scalar::U64);
        // The vectoriser does not know that OpenCL's `min` of uniform numbers is uniform.
        let is_short = self.out.op(spirv::Op::ULessThan, Scalar::Bool, &[n, width]);
        let distance = self.out.op(spirv::Op::Select, Scalar::U64, &[is_short, n, width]);
        let mut with = |op, x, y| self.binary(op, Scalar::U64, Math::Exact, x, y);
        let own = with(BinaryOp::Add, local, width);
        let (source, other) = match kind {
            Shuffle::Down => (with(BinaryOp::Add, lane, distance), with(BinaryOp::Add, own, distance)),
            Shuffle::Up => (with(BinaryOp::Sub, lane, distance), with(BinaryOp::Sub, own, distance)),
            Shuffle::Index => {
                let (source, first) = (with(BinaryOp::And, n, last), with(BinaryOp::Sub, own, lane));
                (source, with(BinaryOp::Add, first, source))
            }
            Shuffle::Xor => unreachable!("that kind has been expanded"),
        };

        let word = self.out.scalar(Scalar::U64);
        let pointer = self.out.pointer(StorageClass::Workgroup, word);
        let [own, other] =
            [own, other].map(|index| self.out.value(spirv::Op::InBoundsAccessChain, pointer, &[words, index]));
        self.out.emit(|builder| builder.store(own, x, None, []));
        self.barrier(Scope::SubGroup);
        let moved = self.out.value(spirv::Op::Load, word, &[other]);
        self.barrier(Scope::SubGroup);
        let is_inside = self.out.op(spirv::Op::ULessThan, Scalar::Bool, &[source, width]);
        self.out.op(spirv::Op::Select, Scalar::U64, &[is_inside, moved, x])
    }
}
