//! Prefetches for the loads of consecutive elements that the processor's own prefetcher does not follow.

use std::ops::Range;

use inkwell::context::Context;
use inkwell::module::Module;
use inkwell::types::AnyTypeEnum;
use inkwell::values::InstructionOpcode;

use super::Vectoriser;
use super::code::tagged;
use super::control::Rounds;
use crate::analysis::Space;
use crate::ir::{Scalar, Value};
use crate::llvm::{Code, Operand, shaped};

const CACHE_LINE: usize = 64;

/// How many bytes a prefetch is ahead of a stream.
const LEAD: u64 = 1024;

/// The metadata of a load after which the same thread is likely to go on through memory.
const STREAM: &str = "sycl-rs.stream";

/// How near to the core a prefetch brings a line, as LLVM numbers that.
#[derive(Clone, Copy)]
enum Cache {
    Second = 2,
    First = 3,
}

impl<'c> Vectoriser<'c, '_> {
    /// Asks for the bytes after those of a load, which the next sub-group will want. In a loop that strides through a
    /// buffer, each round reads from another page, and the processor sees no stream to follow.
    pub(super) fn prefetch_next(&self, address: Value, stride: u64) {
        // Without barriers, such a loop is most often one that the lanes leave one after another.
        let strides = self.rounds.is_some_and(|rounds| rounds == Rounds::ByLane || self.arranged.has_phases());
        if strides && self.spaces.may_be(address, Space::ReadGlobal) {
            let bytes = stride * u64::from(self.lanes);
            self.prefetch_lines(self.kept(address), bytes..2 * bytes, Cache::Second);
        }
    }

    /// Notes a load for [`prefetch_masked_streams`]. In a loop that all lanes run alike, a load is more likely to go down
    /// the column of a matrix that stays in a cache.
    pub(super) fn mark_stream(&self, address: Value, loaded: Operand<'c>) {
        let is_in_buffer = [Space::ReadGlobal, Space::WriteGlobal].iter().any(|&it| self.spaces.may_be(address, it));
        if is_in_buffer && self.host.has_masks && self.rounds != Some(Rounds::Alike) {
            self.tag(loaded, STREAM);
        }
    }
}

/// Prefetches ahead of each stream whose load has kept its mask through the optimiser. On AMD's Zen 5 a stream of masked
/// loads waits for memory far longer than one of plain loads does, even if the masks are full.
pub(in crate::cpu) fn prefetch_masked_streams<'c>(context: &'c Context, module: &Module<'c>) {
    for load in tagged(context, module, STREAM, InstructionOpcode::Call) {
        let (code, AnyTypeEnum::VectorType(vector)) = (Code::before(context, module, load), load.get_type()) else {
            continue;
        };
        let is_element = |&ty: &Scalar| shaped(code.ty(ty), Some(vector.get_size())) == vector.into();
        let size =
            [Scalar::U8, Scalar::U16, Scalar::U32, Scalar::F32].into_iter().find(is_element).map_or(8, Scalar::size);
        let first = load.get_operand(0).and_then(|it| it.value()).expect("a load has an address");
        code.prefetch_lines(first, LEAD..LEAD + size * u64::from(vector.get_size()), Cache::First);
    }
}

impl<'c> Code<'c, '_> {
    fn prefetch_lines(&self, start: Operand<'c>, bytes: Range<u64>, cache: Cache) {
        let [for_reading, into, as_data] = [0, cache as u64, 1].map(|flag| self.constant(Scalar::U32, flag));
        for offset in bytes.step_by(CACHE_LINE) {
            let line = self.advance(start, self.constant(Scalar::U64, offset));
            self.call("llvm.prefetch.p0", None, &[line, for_reading, into, as_data]);
        }
    }
}
