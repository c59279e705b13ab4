//! Expands `Fault` into the code that fills the [fault record](crate::fault).
//!
//! Checks that have no effect between them are first merged into one branch, and the loads that they protect are put
//! after it. A check then costs a comparison, and the loads are issued together. Which check failed first is worked out
//! inside the branch.

use rustc_hash::FxHashSet;

use crate::fault::Record;
use crate::ir::{AtomicOp, BinaryOp, Builder, CompareOp, Emit, Exit, Id, Inst, Kernel, Op, Region, Scalar, Source};
use crate::ir::{Stmt, Value};

pub(super) fn lower_faults(kernel: &mut Kernel) {
    kernel.rewrite(merge_checks);
    kernel.replace_insts(|ir, inst| {
        let Op::Fault(_) = inst.op else { return false };
        let words = words(ir, inst);
        record(ir, inst, &words);
        true
    });
}

/// `if failed { fault; exit }`
struct Check {
    failed: Value,
    fault: Inst,
    exit: Exit,
}

impl Check {
    fn from(stmt: &Stmt) -> Option<Self> {
        let Stmt::If(failed, Region { stmts, exit }) = stmt else { return None };
        let [Stmt::Inst(fault @ Inst { op: Op::Fault(_), .. })] = &stmts[..] else { return None };
        Some(Self { failed: *failed, fault: fault.clone(), exit: exit.clone() })
    }
}

/// Checks that are being merged.
#[derive(Default)]
struct MergedChecks {
    checks: Vec<Check>,
    /// What has to wait until they have passed.
    held: Vec<Stmt>,
    held_results: FxHashSet<Value>,
}

fn merge_checks(ir: &mut Builder, stmts: Vec<Stmt>) {
    let mut merged = MergedChecks::default();
    for stmt in stmts {
        if let Some(check) = Check::from(&stmt) {
            if !merged.admits(ir.kernel, &check) {
                std::mem::take(&mut merged).emit(ir);
            }
            merged.checks.push(check);
            continue;
        }
        match &stmt {
            Stmt::Inst(inst) if inst.op.is_speculatable(&inst.args) && !merged.holds_any(&inst.args) => ir.push(stmt),
            Stmt::Inst(inst) if !merged.checks.is_empty() && !inst.op.has_effect() && inst.op.scope().is_none() => {
                merged.held_results.extend(inst.result.map(Value::from));
                merged.held.push(stmt);
            }
            _ => {
                std::mem::take(&mut merged).emit(ir);
                ir.push(stmt);
            }
        }
    }
    merged.emit(ir);
}

impl MergedChecks {
    fn holds_any(&self, values: &[Value]) -> bool {
        values.iter().any(|value| self.held_results.contains(value))
    }

    fn admits(&self, kernel: &Kernel, check: &Check) -> bool {
        let goes_alike = |first: &Check| match (&first.exit, &check.exit) {
            (Exit::Jump(a, x), Exit::Jump(b, y)) => (a, x) == (b, y),
            exits => matches!(exits, (Exit::Abort, Exit::Abort)),
        };
        self.checks
            .first()
            .is_none_or(|first| goes_alike(first) && stage(kernel, &first.fault) == stage(kernel, &check.fault))
            && !self.holds_any(&[check.failed])
            && !self.holds_any(&check.fault.args)
    }

    fn emit(self, ir: &mut Builder) {
        let Some((last, earlier)) = self.checks.split_last() else { return };
        ir.at = last.fault.at;
        let any = earlier.iter().fold(last.failed, |any, check| ir.binary(BinaryOp::Or, check.failed, any));
        let body = ir.region(|ir| {
            let mut first = words(ir, &last.fault);
            for check in earlier.iter().rev() {
                for (index, word) in words(ir, &check.fault).into_iter().enumerate() {
                    match first.get_mut(index) {
                        Some(later) => *later = ir.value(Op::Select, &[check.failed, word, *later]),
                        None => first.push(word),
                    }
                }
            }
            record(ir, &last.fault, &first);
            last.exit.clone()
        });
        ir.push(Stmt::If(any, body));
        ir.extend(self.held);
    }
}

/// The site's number and the operands of a `Fault` or a `Print`, as `u64`s.
pub(super) fn words(ir: &mut Builder, inst: &Inst) -> Vec<Value> {
    let (Op::Fault(site) | Op::Print(site)) = inst.op else { unreachable!("nothing else is passed") };
    ir.at = inst.at;
    let operands = inst.args.iter().map(|&operand| ir.bits(operand));
    std::iter::once((u64::from(site) + 1).into()).chain(operands).collect()
}

fn stage(kernel: &Kernel, fault: &Inst) -> u64 {
    let Op::Fault(site) = fault.op else { unreachable!("nothing else is passed") };
    kernel.sites[site as usize].stage as u64
}

fn record(ir: &mut Builder, fault: &Inst, words: &[Value]) {
    let (stage, flags) = (stage(ir.kernel, fault), ir.kernel.param(Source::FaultFlag, Scalar::Ptr));
    let flag = ir.advance(flags, stage * Scalar::U32.size());
    // In a huge launch billions of items may fail, and updates of one address take turns where loads do not.
    if ir.kernel.split {
        let raised = ir.value(Op::AtomicLoad(Scalar::U32), &[flag]);
        let may_be_first = ir.compare(CompareOp::Eq, raised, 0_u32);
        ir.when(may_be_first, |ir| record_if_first(ir, flag, stage, words));
    } else {
        record_if_first(ir, flag, stage, words);
    }
}

fn record_if_first(ir: &mut Builder, flag: Value, stage: u64, words: &[Value]) {
    let raised = ir.value(Op::Atomic(AtomicOp::Swap), &[flag, 1_u32.into()]);
    let is_first = ir.compare(CompareOp::Eq, raised, 0_u32);
    ir.when(is_first, |ir| {
        let records = ir.kernel.param(Source::FaultRecord, Scalar::Ptr);
        let record = ir.advance(records, stage * size_of::<Record>() as u64);
        let local = ir.id(Id::Local);
        let head = [words[0], ir.convert(local, Scalar::U64)];
        store_words(ir, record, &[&head, &words[1..]].concat());
    });
}

pub(super) fn store_words(ir: &mut Builder, start: Value, words: &[Value]) {
    for (index, &word) in (0..).zip(words) {
        let address = ir.advance(start, 8 * index);
        ir.store(address, word);
    }
}
