//! Starts a load before a check that would keep it waiting for another load.
//!
//! In `bins[keys[i]] += x[i]`, the check of the key comes before the load of `x[i]`, so the item would wait for memory
//! twice. An element of a buffer that nothing writes can be read early, whatever the check is there for, if that read
//! has a guard of its own. The guard also holds it in place:
//! LLVM and NVIDIA's assembler would both sink a plain load again.

use rustc_hash::FxHashSet;

use crate::analysis::{Addresses, Element};
use crate::ir::{Builder, CompareOp, Emit, Exit, Inst, Kernel, Labelled, Op, Scalar, Source, Stmt, Value};

pub(super) fn hoist_loads(kernel: &mut Kernel) {
    let addresses = Addresses::of(kernel);
    kernel.rewrite(|ir, stmts| {
        let (loaded, read) = (FxHashSet::default(), FxHashSet::default());
        let mut scan = Scan { addresses: &addresses, loaded, read, held: Vec::new(), awaited: Vec::new() };
        stmts.into_iter().for_each(|stmt| scan.stmt(ir, stmt));
        ir.extend(scan.held);
    });
}

/// Goes through the statements of one region.
struct Scan<'a> {
    addresses: &'a Addresses,
    /// The values that depend on a load.
    loaded: FxHashSet<Value>,
    /// The addresses that have been loaded from. A target merges a second load with the first, unless it has a guard.
    read: FxHashSet<Value>,
    /// The statements from a check that waits for a load, up to the next effect. Loads are put before them.
    held: Vec<Stmt>,
    /// The values that the check shows when it fails. A load at such an index has to wait as long as the check.
    awaited: Vec<Value>,
}

impl Scan<'_> {
    fn stmt(&mut self, ir: &mut Builder, stmt: Stmt) {
        let holds = match &stmt {
            Stmt::If(failed, body) if stmt.check_site().is_some() => {
                if self.held.is_empty() {
                    self.awaited.clear();
                    body.for_each_operand(|value| self.awaited.push(value));
                }
                !self.held.is_empty() || self.loaded.contains(failed)
            }
            Stmt::Inst(inst @ Inst { result: Some(result), .. })
                if !inst.op.has_effect() && inst.op.scope().is_none() =>
            {
                let is_load = matches!(inst.op, Op::Load(_));
                if is_load || inst.args.iter().any(|arg| self.loaded.contains(arg)) {
                    self.loaded.insert((*result).into());
                }
                if is_load && self.read.insert(inst.args[0]) && self.hoist(ir, inst).is_some() {
                    return;
                }
                !self.held.is_empty()
            }
            _ => false,
        };
        self.held.push(stmt);
        if !holds {
            ir.extend(std::mem::take(&mut self.held));
        }
    }

    /// Emits a load ahead of what is held, if its index is known by then.
    fn hoist(&self, ir: &mut Builder, load: &Inst) -> Option<()> {
        let (Some(result), false) = (load.result, self.held.is_empty()) else { return None };
        let element = Element::loaded_by(load, self.addresses)?;
        let is_held = |term: &Value| self.held.iter().flat_map(Stmt::results).any(|&var| *term == var.into());
        let is_late = |term| is_held(term) || self.awaited.contains(term) && self.loaded.contains(term);
        (!element.terms.iter().any(is_late)).then(|| {
            ir.at = load.at;
            let (label, len) = (ir.kernel.label(), ir.kernel.param(Source::OpaqueLength(element.slice), Scalar::U64));
            let body = ir.region(|ir| {
                let index = element.index(ir);
                let is_outside = ir.compare(CompareOp::Le, len, index);
                ir.exit_if(is_outside, Exit::Jump(label, vec![Value::zero(result.ty)]));
                let address = element.address(ir, index);
                Exit::Jump(label, vec![ir.load(result.ty, address)])
            });
            ir.push(Stmt::Block(Labelled { label, params: vec![result], body }));
        })
    }
}
