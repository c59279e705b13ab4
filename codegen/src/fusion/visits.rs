//! Reads and removes the [marks](Op::Visit) by which a reduction says where a thread starts on each of its items.
//!
//! A reduction deals its items out to threads in an order of its own, which decides its bits. Fusion leaves that order
//! alone, and puts the work of the earlier stages at the marks.

use rustc_hash::FxHashMap;

use crate::ir::{Exit, Inst, Kernel, Op, Region, Source, Stmt, Value};

/// The axis whose mark comes last, and so completes an item's position.
pub(super) const LAST_AXIS: usize = 2;

fn is_mark(inst: &Inst) -> bool {
    matches!(inst.op, Op::Visit(_))
}

/// The number of places at which a kernel starts on an item. It is zero unless the kernel is a reduction.
pub(crate) fn count(kernel: &Kernel) -> usize {
    let mut count = 0;
    kernel.body.for_each_inst(|inst| count += usize::from(inst.op == Op::Visit(LAST_AXIS)));
    count
}

/// The range whose items a reduction visits, if `number` knows the parameters that give it.
pub(crate) fn range(kernel: &Kernel, number: &dyn Fn(Source) -> Option<u64>) -> Option<[usize; 3]> {
    let mut range = [Some(1); 3];
    kernel.body.for_each_inst(|inst| {
        if let Op::Visit(axis) = inst.op {
            let param = kernel.params.iter().find(|param| inst.args[1] == param.var.into());
            range[axis] = param.and_then(|param| number(param.source));
        }
    });
    Some([range[0]?, range[1]?, range[2]?].map(|count| count as usize))
}

/// Whether a panic may end a thread that still has items to visit. The earlier stages would then miss those items.
pub(super) fn may_abort_early(kernel: &Kernel) -> bool {
    fn walk(region: &Region, has_aborted: &mut bool) -> bool {
        let mut visits_late = |stmt: &Stmt| match stmt {
            Stmt::Inst(inst) => *has_aborted && is_mark(inst),
            _ => stmt.inner().is_some_and(|inner| walk(inner, has_aborted)),
        };
        if region.stmts.iter().any(&mut visits_late) {
            return true;
        }
        let Some(node) = region.looped() else {
            *has_aborted |= matches!(region.exit, Exit::Abort);
            return false;
        };
        // An abort anywhere in a loop comes before all of the next round.
        *has_aborted |= node.body.any_exit(|exit| matches!(exit, Exit::Abort));
        walk(&node.body, has_aborted)
    }
    walk(&kernel.body, &mut false)
}

/// Replaces each mark by the index that it passes on.
pub(crate) fn erase(kernel: &mut Kernel) {
    let mut indices = FxHashMap::<_, Value>::default();
    kernel.replace_insts(|_, inst| {
        indices.extend(inst.result.filter(|_| is_mark(inst)).map(|result| (result, inst.args[0])));
        is_mark(inst)
    });
    kernel.body.substitute(&indices);
}
