//! Puts the sanitizer's [notes](Note) in their final places, while the kernel still has the shape of its source.

use std::borrow::Cow;

use rustc_hash::FxHashSet;

use super::tidy;
use crate::ir::{Builder, Emit, Exit, Inst, Kernel, Label, Note, Op, Region, Stmt, Storage, Value};

pub(super) fn place_notes(kernel: &mut Kernel) {
    let expects_all = |region: &Region| region.any_inst(|inst| inst.op == Op::Note(Note::ExpectAll));
    if !expects_all(&kernel.body) {
        return remove(kernel, |note| !matches!(note, Note::Arrive | Note::NextGroup));
    }
    let mut body = std::mem::take(&mut kernel.body);
    Returns { kernel, last: FxHashSet::default() }.region(&mut body);
    // An item that starts another round is live, even if the only way out of the loop is a `return`.
    let mut ir = Builder::new(kernel);
    body.visit_mut(&mut |region| match &mut region.exit {
        Exit::Loop(node, _) if expects_all(&node.body) => {
            node.body.stmts.splice(..0, ir.capture(|ir| ir.effect(Op::Note(Note::Live), &[])).0);
        }
        _ => {}
    });
    kernel.body = body;
}

impl Kernel {
    /// The kernel without its notes, and without the loads that only the sanitizer needs.
    pub fn unsanitized(&self) -> Cow<'_, Self> {
        if self.sanitizer_info.is_none() {
            return Cow::Borrowed(self);
        }
        let mut kernel = Self { sanitizer_info: None, ..self.clone() };
        remove(&mut kernel, |_| true);
        tidy(&mut kernel);
        Cow::Owned(kernel)
    }
}

fn remove(kernel: &mut Kernel, unwanted: impl Fn(Note) -> bool) {
    kernel.replace_insts(|_, inst| matches!(inst.op, Op::Note(note) if unwanted(note)));
}

/// Lowering notes every `return`, and ends the kernel's function with `Live`. This keeps the returns after which the
/// item does nothing more: those of that function, and of the calls with which it ends.
struct Returns<'k> {
    kernel: &'k Kernel,
    /// The blocks after which nothing is done.
    last: FxHashSet<Label>,
}

impl Returns<'_> {
    /// Walks backwards, and returns whether nothing is done from the region's start on.
    fn region(&mut self, region: &mut Region) -> bool {
        let mut is_over = match &mut region.exit {
            Exit::Jump(label, _) => self.last.contains(label),
            Exit::Loop(node, _) => {
                self.region(&mut node.body);
                false
            }
            Exit::Return | Exit::Abort => false,
        };
        region.stmts.reverse();
        region.stmts.retain_mut(|stmt| {
            match stmt {
                Stmt::Inst(Inst { op: Op::Note(Note::Return), .. }) => return is_over,
                Stmt::Inst(Inst { op: Op::Note(Note::Live), .. }) => is_over = true,
                Stmt::Inst(inst) => is_over &= self.is_idle(inst),
                Stmt::If(_, body) => is_over &= self.region(body),
                Stmt::Block(block) => {
                    self.last.extend(is_over.then_some(block.label));
                    is_over = self.region(&mut block.body);
                }
            }
            true
        });
        region.stmts.reverse();
        is_over
    }

    fn is_idle(&self, inst: &Inst) -> bool {
        match (inst.op, inst.args.first()) {
            (Op::Load(_) | Op::Store, Some(&Value::Address(id, _))) => {
                self.kernel.allocation(id).storage == Storage::Private
            }
            (op, _) => op.is_pure(),
        }
    }
}
