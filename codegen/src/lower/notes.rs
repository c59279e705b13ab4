//! What only the source can tell the [sanitizer](crate::interpreter). Nothing here touches a kernel without a legend.

use rustc_hash::FxHashMap;

use super::Lowerer;
use crate::ir::{Legend, Note, Op, Scope, Value};
use crate::quote::Entry;
use crate::types::Ty;

pub(super) fn legend(entry: &Entry) -> Option<Legend> {
    entry.sanitize.then(|| Legend { dimensions: entry.indexing.axes().len(), arrays: FxHashMap::default() })
}

impl Lowerer<'_> {
    pub(super) fn note(&mut self, note: Note) {
        if self.ir.kernel.legend.is_some() {
            self.ir.effect(Op::Note(note), &[]);
        }
    }

    /// To be called before an instruction of the library is emitted.
    pub(super) fn note_arrival(&mut self, op: Op) {
        // The library's own barriers are in collectives, which are defined for absent items.
        let is_users = self.frames.iter().rev().nth(1).is_some_and(|caller| !caller.function.tree.library);
        if op == Op::Barrier(Scope::WorkGroup) && is_users {
            self.note(Note::RollCall);
        }
        if matches!(op, Op::Barrier(_) | Op::Any(Scope::WorkGroup) | Op::Muster) {
            self.note(Note::Arrive);
        }
    }

    pub(super) fn note_array(&mut self, start: Value, element: &Ty) {
        if let Some(legend) = &mut self.ir.kernel.legend {
            legend.arrays.insert(start, (element.size, self.ir.at));
        }
    }
}
