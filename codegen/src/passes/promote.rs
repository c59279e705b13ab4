//! Integer promotion: does the arithmetic of 8 and 16 bits in the upper bits of a word.
//!
//! A GPU has registers of 32 bits, and extends a narrow number again before each comparison. At the top of a word, with
//! zeros below it, a number wraps and compares as it does in its own type. So sums, minima and choices need no
//! extension among themselves, and a target can merge them as it does for words.

use rustc_hash::FxHashMap;

use crate::ir::{BinaryOp, Builder, Emit, Exit, Inst, Kernel, Op, Region, Scalar, Stmt, Value, Var};

/// Whether [`promote`] is likely to gain anything.
pub(crate) fn has_narrow_extremes(kernel: &Kernel) -> bool {
    let is_extreme = |inst: &Inst| matches!(inst.op, Op::Binary(BinaryOp::Min | BinaryOp::Max));
    kernel.body.any_inst(|inst| is_extreme(inst) && is_promoted(inst))
}

/// Each narrow variable keeps a definition from its word, which is dead code unless another instruction needs it.
pub(super) fn promote(kernel: &mut Kernel) {
    let mut narrow = Vec::new();
    kernel.body.visit(&mut |region| {
        let promoted = |stmt: &&Stmt| !matches!(stmt, Stmt::Inst(inst) if !is_promoted(inst));
        narrow.extend(region.stmts.iter().filter(promoted).flat_map(Stmt::results));
        narrow.extend(region.looped().into_iter().flat_map(|node| &node.params));
    });
    let words = Words(narrow.into_iter().filter_map(|var: Var| Some((var, kernel.var(word(var.ty)?)))).collect());
    let mut body = std::mem::take(&mut kernel.body);
    body.visit_mut(&mut |region| words.region(&mut Builder::new(kernel), region));
    kernel.body = body;
}

/// The type of 32 bits that a narrow integer is promoted to.
fn word(ty: Scalar) -> Option<Scalar> {
    (ty.is_integer() && ty.size() < 4).then_some(if ty.is_signed() { Scalar::I32 } else { Scalar::U32 })
}

fn is_promoted(inst: &Inst) -> bool {
    use BinaryOp::*;
    matches!(inst.op, Op::Binary(Add | Sub | Min | Max | And | Or | Xor) | Op::Compare(_) | Op::Select)
        && word(inst.args[1].ty()).is_some()
}

/// The word for each narrow variable that is computed in one.
struct Words(FxHashMap<Var, Var>);

impl Words {
    fn region(&self, ir: &mut Builder, Region { stmts, exit }: &mut Region) {
        let rewrite = |ir: &mut Builder| {
            stmts.drain(..).for_each(|stmt| self.stmt(ir, stmt));
            if let Exit::Jump(_, args) | Exit::Loop(_, args) = exit {
                args.iter_mut().for_each(|arg| *arg = self.raise(ir, *arg));
            }
        };
        *stmts = ir.capture(rewrite).0;
        if let Exit::Loop(node, _) = exit {
            let (start, ()) = ir.capture(|ir| node.params.iter().for_each(|&param| self.lower(ir, param)));
            node.body.stmts.splice(..0, start);
            node.params.iter_mut().for_each(|param| *param = self.of(*param));
        }
    }

    fn stmt(&self, ir: &mut Builder, mut stmt: Stmt) {
        let results = stmt.results().to_vec();
        match &mut stmt {
            Stmt::Inst(inst) if is_promoted(inst) => {
                ir.at = inst.at;
                inst.args.iter_mut().for_each(|arg| *arg = self.raise(ir, *arg));
                inst.result = inst.result.map(|result| self.of(result));
            }
            Stmt::Block(block) => block.params.iter_mut().for_each(|param| *param = self.of(*param)),
            _ => {}
        }
        ir.push(stmt);
        results.into_iter().for_each(|result| self.lower(ir, result));
    }

    /// A variable's word, or the variable itself if it has none.
    fn of(&self, var: Var) -> Var {
        self.0.get(&var).copied().unwrap_or(var)
    }

    /// Gives a narrow value as a word, and any other as it is.
    fn raise(&self, ir: &mut Builder, value: Value) -> Value {
        match (value, word(value.ty())) {
            (Value::Var(var), _) if let Some(&word) = self.0.get(&var) => word.into(),
            (_, Some(ty)) => {
                let low = ir.convert(value, ty);
                ir.binary(BinaryOp::Shl, low, spare_bits(value.ty(), ty))
            }
            _ => value,
        }
    }

    /// Defines a variable from its word, if it has one.
    fn lower(&self, ir: &mut Builder, var: Var) {
        if let Some(&word) = self.0.get(&var) {
            let low = ir.binary(BinaryOp::Shr, word.into(), spare_bits(var.ty, word.ty));
            ir.inst(Some(var), Op::Convert(var.ty), &[low]);
        }
    }
}

fn spare_bits(narrow: Scalar, word: Scalar) -> Value {
    Value::constant(word, (word.bits() - narrow.bits()).into())
}
