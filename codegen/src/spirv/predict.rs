//! Static branch prediction.
//!
//! A driver that runs items in the lanes of a CPU's vectors executes both sides of a divergent branch under masks. It
//! skips a side that no lane takes only if it has been told that the side is unlikely.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::{CompareOp, Inst, Kernel, Op, Scalar, Source, Stmt, UnaryOp, Value};

/// A test that a float's magnitude is below at least this much is taken for a range check, such as the math library
/// makes before its fast paths.
const RANGE_LIMIT: f64 = 64.0;

/// The value that each condition nearly always has, for the conditions where that is known.
pub(super) fn likely_values(kernel: &Kernel) -> FxHashMap<Value, bool> {
    let mut likely = range_checks(kernel);
    let flags = fault_flags(kernel);
    let reports_fault = |stmts: &[Stmt]| {
        let mut start = stmts.iter().map_while(|stmt| if let Stmt::Inst(inst) = stmt { Some(inst) } else { None });
        start.any(|inst| inst.op.is_atomic() && flags.contains(&inst.args[0]))
    };
    kernel.body.visit(&mut |region| {
        for (position, stmt) in region.stmts.iter().enumerate() {
            let Stmt::If(condition, body) = stmt else { continue };
            if reports_fault(&body.stmts) {
                likely.insert(*condition, false);
            } else if reports_fault(&region.stmts[position + 1..]) {
                likely.insert(*condition, true);
            }
        }
    });
    likely
}

/// Predicts that range checks pass.
fn range_checks(kernel: &Kernel) -> FxHashMap<Value, bool> {
    let (mut magnitudes, mut likely) = (FxHashSet::default(), FxHashMap::default());
    kernel.body.for_each_inst(|Inst { op, args, result, .. }| {
        let Some(result) = result.map(Value::from) else { return };
        match (op, &args[..]) {
            (Op::Unary(UnaryOp::Abs), _) => _ = magnitudes.insert(result),
            (Op::Compare(CompareOp::Lt | CompareOp::Le), &[x, limit]) if magnitudes.contains(&x) && is_large(limit) => {
                likely.insert(result, true);
            }
            (Op::Unary(UnaryOp::Not), [x]) => likely.extend(likely.get(x).map(|&value: &bool| (result, !value))),
            _ => {}
        }
    });
    likely
}

fn is_large(limit: Value) -> bool {
    let number =
        |bits| if limit.ty() == Scalar::F32 { f32::from_bits(bits as u32).into() } else { f64::from_bits(bits) };
    limit.bits().is_some_and(|bits| number(bits) >= RANGE_LIMIT)
}

/// The addresses of the flags that a panicking item raises.
fn fault_flags(kernel: &Kernel) -> FxHashSet<Value> {
    let params = kernel.params.iter().filter(|param| param.source == Source::FaultFlag);
    let mut flags = FxHashSet::from_iter(params.map(|param| Value::from(param.var)));
    kernel.body.for_each_inst(|inst| {
        if matches!(inst.op, Op::Offset(_)) && flags.contains(&inst.args[0]) {
            flags.extend(inst.result.map(Value::from));
        }
    });
    flags
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn range_checks_pass_and_faults_are_rare() {
        let text = "kernel test [1, 1, 1] width 1
              %x: f32 = leaf(0)
              %flag: ptr = fault_flag
            {
              %size: f32 = abs %x
              %is_small: bool = lt %size, 0.5_f32
              if %is_small {
                return
              }
              %is_in_range: bool = lt %size, 126.0_f32
              %is_outside: bool = not %is_in_range
              if %is_outside {
                return
              }
              %has_failed: bool = eq %x, 1.0_f32
              if %has_failed {
                %first: u32 = atomic(swap) %flag, 1_u32
                abort
              }
              %has_passed: bool = eq %x, 2.0_f32
              if %has_passed {
                return
              }
              %second: u32 = atomic(swap) %flag, 1_u32
              abort
            }";
        let kernel: Kernel = text.parse().unwrap();
        let likely = likely_values(&kernel);
        let branches = kernel.body.stmts.iter().filter_map(|stmt| match stmt {
            Stmt::If(condition, _) => Some(likely.get(condition).copied()),
            _ => None,
        });
        assert_eq!(Vec::from_iter(branches), [None, Some(false), Some(false), Some(true)]);
    }
}
