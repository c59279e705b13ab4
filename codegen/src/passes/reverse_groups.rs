//! Lets a launch run its work-groups from last to first.
//!
//! A GPU starts its work-groups in order, so a launch ends with the last part of its buffers in the cache. If the next
//! launch starts there, it finds that part at hand. The runtime therefore reverses every other launch.

use super::may_spin;
use crate::ir::{BinaryOp, Id, Kernel, Op, Scalar, Source};

/// `groups` is the number of work-groups along each axis.
pub(super) fn reverse_groups(kernel: &mut Kernel, groups: [u32; 3]) {
    // No order is promised, but code from CUDA often counts on an earlier work-group having started.
    if may_spin(kernel) {
        return;
    }
    kernel.replace_insts(|ir, inst| {
        let Op::Id(id @ Id::Group(axis)) = inst.op else { return false };
        ir.at = inst.at;
        let (is_reversed, forwards) = (ir.kernel.param(Source::Reversed, Scalar::Bool), ir.id(id));
        let backwards = ir.binary(BinaryOp::Sub, (groups[axis] - 1).into(), forwards);
        ir.inst(inst.result, Op::Select, &[is_reversed, backwards, forwards]);
        true
    });
}
