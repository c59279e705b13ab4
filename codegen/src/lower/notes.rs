//! What only the source can tell the [sanitizer](crate::interpreter). Nothing here touches a kernel that is not sanitized.

use rustc_hash::FxHashMap;

use super::Lowerer;
use crate::ir::{Note, Op, SanitizerInfo, Scope, Value};
use crate::quote::Entry;
use crate::types::Ty;

pub(super) fn sanitizer_info(entry: &Entry) -> Option<SanitizerInfo> {
    entry.sanitize.then(|| SanitizerInfo { dimensions: entry.indexing.axes().len(), arrays: FxHashMap::default() })
}

impl Lowerer<'_> {
    pub(super) fn note(&mut self, note: Note) {
        if self.ir.kernel.sanitizer_info.is_some() {
            self.ir.effect(Op::Note(note), &[]);
        }
    }

    /// To be called before an instruction of the library is emitted.
    pub(super) fn note_arrival(&mut self, op: Op) {
        // The library's own barriers are in collectives, which are defined for absent items.
        let is_users = self.frames.iter().rev().nth(1).is_some_and(|caller| !caller.function.tree.library);
        if op == Op::Barrier(Scope::WorkGroup) && is_users {
            self.note(Note::ExpectAll);
        }
        if matches!(op, Op::Barrier(_) | Op::Any(Scope::WorkGroup) | Op::PresenceBarrier) {
            self.note(Note::Arrive);
        }
    }

    pub(super) fn note_array(&mut self, start: Value, element: &Ty) {
        if let Some(info) = &mut self.ir.kernel.sanitizer_info {
            info.arrays.insert(start, (element.size, self.ir.at));
        }
    }
}
