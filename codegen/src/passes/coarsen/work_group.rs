//! Lets each thread of an nd-range do the work of several items of its work-group, from different sub-groups.

use super::jam::jam;
use crate::ir::{BinaryOp, Builder, CompareOp, Emit, Exit, Id, Kernel, Scope};
use crate::passes::converge::{converge, diverges};
use crate::passes::{Converged, clean_up, if_convert};

/// Leaves a work-group with `1 / items` of its sub-groups. Returns nothing, and leaves the kernel spoilt, if its items
/// cannot all come to each barrier in step.
pub(in crate::passes) fn fold_work_group(kernel: &mut Kernel, items: u32) -> Option<()> {
    kernel.name_items_in_faults();
    fill_sub_groups(kernel);
    // An item cannot finish before the others of its thread.
    if diverges(kernel, false) {
        converge(kernel, Scope::WorkGroup);
        clean_up(kernel, Converged::NotYet);
    }
    if_convert(kernel, |_| true);
    let (body, threads, width) = (std::mem::take(&mut kernel.body), kernel.shape.items() / items, kernel.shape.width);
    kernel.shape.local = [1, 1, threads];

    let mut is_merged = true;
    kernel.body = Builder::new(kernel).region(|ir| {
        let (local, sub_group) = (ir.id(Id::Local), ir.id(Id::SubGroup));
        let ids = Vec::from_iter((0..items).map(|item| {
            vec![
                (Id::Local, ir.binary(BinaryOp::Add, local, item * threads)),
                (Id::SubGroup, ir.binary(BinaryOp::Add, sub_group, item * threads / width)),
            ]
        }));
        ir.block(vec![], |ir, end| {
            let exit = jam(ir, &body, &ids, None, end);
            is_merged = exit.is_some();
            exit.unwrap_or_default()
        });
        Exit::Return
    });
    is_merged.then_some(())
}

/// Makes a short last sub-group full, with items that return at once.
fn fill_sub_groups(kernel: &mut Kernel) {
    let (items, full) = (kernel.shape.items(), kernel.shape.sub_groups() * kernel.shape.width);
    if items < full {
        kernel.shape.local = [1, 1, full];
        let (test, ()) = Builder::new(kernel).capture(|ir| {
            let local = ir.id(Id::Local);
            let is_surplus = ir.compare(CompareOp::Le, items, local);
            ir.exit_if(is_surplus, Exit::Return);
        });
        kernel.body.stmts.splice(..0, test);
    }
}
